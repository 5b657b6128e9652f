"""What the stages that give joint torques share."""

from collections.abc import Sequence
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.conflict import Watch
from wrench_tools.problems import Notices
from wrench_tools.robot.arm import EXACT_URDF
from wrench_tools.robot.joint_group import JointGroup
from wrench_tools.robot.leverage import leverage
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import FlatPose
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.results import TorqueResult
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.torques.loaded_link import with_tool
from wrench_tools.stages.torques.silent_joints import SilentJoints

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_MOST_LOADS = 1000


def missing_masses(cell: Cell) -> str:
    is_exact = cell.settings.values["arm_file"] == EXACT_URDF
    return cell.poses.model.tree.missing_masses(is_exact=is_exact)


class TorqueStage(Branch):
    """A stage with its own copy of the model, which carries the tool of the samples' context."""

    _tree: "Tree"
    _no_masses = ""  # why the arm's weight is unknown

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._model, self._silent = cell.poses.model, SilentJoints(cell.poses)
        self._loads: list[Array] = []  # what the motors supplied since the last warning
        self._watches: list[tuple[JointGroup, Watch]] | None = None

    def prepare(self, context: Context) -> None:
        poses = self.cell.poses
        tree, self._root = with_tool(poses.extended, context), self.poses.root()
        if not tree.joints:
            raise SampleError(Cause.NO_ROBOT_MODEL, "the robot's URDF has no joint that moves")
        if self._loads and tree.joints != self._tree.joints:
            self._loads = []
        self._tree, self._watches = tree, None
        self._no_masses = missing_masses(self.cell)
        self._silent.prepare(tree, context)
        self._root_T_world = self.poses.chain(self._root, poses.world())
        if self._root_T_world.fixed:
            gravity = self._gravity(self._root_T_world.fixed)
            tree.set_gravity(gravity)
            try:  # in the axes of gravity_frame, the start-up could not check it
                if tree.arm:
                    tree.arm.check_gravity(gravity)
            except WrenchToolsError as error:
                raise SampleError(Cause.WRONG_GRAVITY, f"by gravity_frame, {error}") from error

    def stop_waiting(self, sample: Sample) -> bool:
        return self._silent.use_defaults(sample)

    def warnings(self) -> Notices:
        loads, self._loads = self._loads, []
        share = self.cell.settings.values["effort_warning"]
        near = loads and self._tree.near_effort_limits(np.abs(loads).max(axis=0).tolist(), share)
        silent = self._silent.words if self._silent.defaults else ""
        return {
            Cause.NO_MASSES: self._no_masses,
            Cause.SILENT_JOINT: silent,
            Cause.NEAR_THE_EFFORT_LIMIT: near or "",
        }

    def _positions(self, sample: Sample, exact: Sequence[JointGroup] = ()) -> Array:
        """Return the joints' positions, and give the model the gravity of that moment."""
        if self._silent.defaults:
            self._silent.forget_those_that_spoke()
        if not self._root_T_world.fixed:
            self._tree.set_gravity(self._gravity(self._root_T_world.at_for(sample, self._gravity)))
        q = self._model.positions(sample, exact, self._silent.defaults)
        self._check_joints(sample, exact)
        return q

    def _check_joints(self, moment: Moment, exact: Sequence[JointGroup] = ()) -> None:
        for group, watch in self._watches or self._watch_joints():
            if (watch.stretches or watch.jump) and group.indices[0] not in self._silent.defaults:
                group.check(watch, group.time_for(moment) if group in exact else moment.time)

    def _watch_joints(self) -> list[tuple[JointGroup, Watch]]:
        """A joint that does not move the sensor is judged by the weight that it shifts."""
        weights = leverage(self._tree)
        for index in self._silent.needed_joints(self._tree):
            weights[index] = 1.0
        self._watches = [(group, group.watch_for(weights)) for group in self._model.groups]
        return self._watches

    def _gravity(self, root_T_world: FlatPose) -> Sequence[float]:
        return flat.turn(root_T_world, *self.cell.poses.settings.gravity)

    def _rates(self, given: Array) -> Array:
        """Return a joint state's velocities or efforts. A silent joint has none."""
        if len(given) != len(self._tree.joints):  # the robot has changed meanwhile
            return np.full(len(self._tree.joints), nan)
        if self._silent.defaults:
            given = given.copy()
            given[list(self._silent.defaults)] = 0
        return given

    def _emit(self, name: str, sample: Sample, q: Array, torques: Array) -> None:
        joints = self._tree.joints
        result = TorqueResult(name, sample.stamp, sample.row, self._root, joints, q, torques)
        self.cell.results.append(result)

    def _note_load(self, torques: Array) -> None:
        self._loads.append(torques)
        if len(self._loads) > _MOST_LOADS:
            self._loads = [np.abs(self._loads).max(axis=0)]
