"""The outputs of statics: joint torques for each wrench, and for each joint state."""

from collections.abc import Callable, Sequence
from math import nan
from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.stages.torques.loaded_link import loaded_link, with_tool
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Result, TorqueResult
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, JointSample, Sample
from wrench_tools.stages.torques.silent_joints import SilentJoints
from wrench_tools.stages.base.stage import Stage
from wrench_tools.problems import Tally
from wrench_tools.robot.joint_group import JointGroup
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


class TorqueStage(Stage[Result]):
    """A stage with its own copy of the model, which carries the tool of the samples' context."""

    def __init__(self, poses: Poses) -> None:
        self._poses, self._model, self.silent = poses, poses.model, SilentJoints(poses)

    def prepare(self, context: Context) -> None:
        poses, settings = self._poses.extended, self._poses.settings
        self._tree, self._root = with_tool(poses, context), poses.root()
        if not self._tree.joints:
            raise SampleError(Cause.NO_ROBOT_MODEL, "the robot's URDF has no joint that moves")
        self.silent.prepare(self._tree, context)
        self._root_T_world = poses.chain(self._root, settings.gravity_frame or self._root)
        if self._root_T_world.fixed:
            self._tree.set_gravity(
                flat.as_array(flat.turn(self._root_T_world.fixed, *settings.gravity))
            )

    def do_without(self, sample: Sample) -> bool:
        return self.silent.do_without(sample)

    def _groups_above(self, link: str) -> list[JointGroup]:
        """Return the joints that move a link."""
        histories = self._model.chain(self._root, self._model.prefix + link).histories
        return [group for group in self._model.groups if group in histories]

    def _positions(self, sample: Sample, exact: Sequence[JointGroup] = ()) -> Array:
        if self.silent.defaults:
            self.silent.forget_those_that_spoke()
        return self._model.positions(sample, exact, self.silent.defaults)

    def _each_row(self, torques: Callable[..., Array], sample: Sample, *columns: Array) -> Array:
        """Call `torques` for the sample, or for each of a batch, under its own gravity."""
        gravity, is_single = None, columns[0].ndim == 1
        if not self._root_T_world.fixed:
            in_root = flat.turn(self._root_T_world.at(sample), *self._poses.settings.gravity)
            gravity = flat.as_array(in_root).reshape(-1, 3)
        elif is_single:
            return torques(*columns)
        rows = []
        for row, state in enumerate(zip(*map(np.atleast_2d, columns), strict=True)):
            if gravity is not None:
                self._tree.set_gravity(gravity[row])
            rows.append(torques(*state))
        return rows[0] if is_single else np.stack(rows, axis=-2)

    def _rates(self, given: Array) -> Array:
        """Return a joint state's velocities or efforts. A silent joint has none."""
        if len(given) != len(self._tree.joints):  # the robot has changed meanwhile
            return np.full(len(self._tree.joints), nan)
        if self.silent.defaults:
            given = given.copy()
            given[list(self.silent.defaults)] = 0
        return given

    def _result(self, name: str, sample: Sample, q: Array, torques: Array) -> TorqueResult:
        joints = self._tree.joints
        return TorqueResult(name, sample.stamp, sample.row, self._root, joints, q, torques)


class ContactTorques(TorqueStage):
    """`external` is JᵀW of the contact alone, and `holding` is gravity less that."""

    name, doubt = "external", ""

    def prepare(self, context: Context) -> None:
        given, poses, prefix = context.convention, self._poses.extended, self._model.prefix
        link = loaded_link(poses, given, bool(context.tool.payload))
        super().prepare(context)
        tree = self._tree
        self._frame, self._groups = tree.frame(link), self._groups_above(link)
        self._to_link = Route(poses, given, (prefix + link, prefix + link))
        self._tool: Tree | None = None  # if its weight is in the wrench
        if given.weight == "included":
            self._tool = tree.with_only(tree.links_from(link))
            self._carries_tool = (
                np.isin(range(len(tree.joints)), tree.joints_between(tree.root, link)) * 1.0
            )
        self.doubt = ""
        is_outside = given.acts_on not in (link, prefix + link)
        if self._tool and is_outside and (mass := tree.inertials[link].mass):
            self.doubt = (
                f"{given.acts_on!r} is not in the URDF. It hangs from {link!r}, whose {mass:g} kg "
                "now count as part of the tool. If that is wrong, set input.acts_on"
            )

    def run(self, sample: Sample) -> list[Result]:
        q = self._positions(sample, self._groups)
        wrench_in_link = flat.as_array(self._to_link.follow(sample.wrench, sample))
        both = self._each_row(self._torques, sample, q, wrench_in_link)
        gravity, external = both[0], both[1]
        return [
            self._result("external", sample, q, external),
            self._result("holding", sample, q, gravity - external),
        ]

    def _torques(self, q: Array, wrench: Array) -> Array:
        tree = self._tree
        external = wrench.dot(tree.jacobian(q, self._frame))
        if self._tool:  # the joints feel the tool's weight as the opposite of what holds it
            if not self._root_T_world.fixed:
                self._tool.model.gravity = tree.model.gravity
            external += self._carries_tool * self._tool.gravity_torques(q)
        return np.array((tree.gravity_torques(q), external))


class GravityTorques(TorqueStage):
    """`gravity` and, for a joint state with velocities, `coriolis`."""

    name = "gravity"

    def __init__(self, poses: Poses) -> None:
        super().__init__(poses)
        self.coriolis = Tally("coriolis")

    def run(self, sample: Sample) -> list[Result]:
        q = self._positions(sample)
        gravity = self._each_row(self._tree.gravity_torques, sample, q)
        results: list[Result] = [self._result("gravity", sample, q, gravity)]
        if not isinstance(sample, JointSample):
            return results
        v = self._rates(sample.velocities)
        if v.dot(v) < LARGEST:
            coriolis = self._tree.bias_torques(q, v) - gravity
            results.append(self._result("coriolis", sample, q, coriolis))
            self.coriolis.accept()
        else:
            names = listed(np.array(self._tree.joints)[~(v * v < LARGEST)].tolist())
            words = f"~/coriolis is silent, because joint_states has no velocity for {names}"
            self.coriolis.refuse(SampleError(Cause.NO_VELOCITY, words))
        return results
