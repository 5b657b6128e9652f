"""The torques of the motion, M a + C v. They need later positions, so only recordings get them."""

import numpy as np

from wrench_tools.errors import SampleError
from wrench_tools.robot.urdf import Inertial
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import as_array
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import TorqueResult
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.torques.loaded_link import loaded_link, with_tool
from wrench_tools.stages.torques.silent_joints import SilentJoints

_OFFSETS = range(-5, 6)
_FIT = np.linalg.pinv(np.vander(_OFFSETS, 5, increasing=True))  # Savitzky and Golay's quartic


class MotionTorques(Stage[TorqueResult]):
    name = "motion"

    def __init__(self, poses: Poses, inertia_step: int, *, has_wrenches: bool) -> None:
        self._poses, self._least_step, self._has_wrenches = poses, inertia_step // 2, has_wrenches
        self._silent = SilentJoints(poses)

    def prepare(self, context: Context) -> None:
        from wrench_tools.robot.dynamics import Dynamics  # a recording with tf needs no Pinocchio

        self._tree = tree = with_tool(self._poses.extended, context)
        self._silent.prepare(tree, context)
        tree.set_gravity((0, 0, 0))
        self._whole_robot, self._sensed_joints = Dynamics(tree), []
        if self._has_wrenches and context.has_inertia:
            # The wrench holds the tool's inertial load, so the model must not add it again.
            link = loaded_link(self._poses.extended, context.convention, bool(context.tool.payload))
            massless = dict.fromkeys(tree.links_from(link), Inertial())
            self._without_tool = Dynamics(tree.with_inertials(massless))
            self._sensed_joints = tree.joints_between(tree.root, link)

    def do_without(self, sample: Sample) -> bool:
        return self._silent.do_without(sample)

    def run(self, sample: Sample) -> list[TorqueResult]:
        q, v, a = self._state(sample)
        torques, sensed = np.empty(q.shape), self._sensed_joints
        for row, state in enumerate(zip(q, v, a, strict=True)):
            torques[row] = self._whole_robot.torques(*state, {})
            if sensed:
                torques[row, sensed] = self._without_tool.torques(*state, {})[sensed]
        joints = self._tree.joints
        return [TorqueResult(self.name, sample.stamp, sample.row, "", joints, q, torques)]

    def _state(self, sample: Sample) -> tuple[Array, Array, Array]:
        """Return positions, and smoothed velocities and accelerations."""
        model, time = self._poses.model, np.asarray(sample.time)
        self._silent.forget_those_that_spoke()
        silent = self._silent.defaults
        held = model.positions(sample, (), silent)  # names a joint that is missing
        heard = [group for group in model.groups if group.indices[0] not in silent]
        fastest = max(heard, key=lambda group: len(group.stamps), default=None)
        step = max(self._least_step, fastest.period() if fastest else 0)
        # Whatever `pose_time` says, a derivative needs the positions at these very times.
        times = np.add.outer(step * np.array(_OFFSETS), time)
        path = np.repeat(held[None], len(times), axis=0)
        try:
            for group in heard:
                positions = as_array(group.at_time(times.ravel(), group.longest_hold()))
                path[..., group.places] = positions.reshape(*times.shape, -1)
        except SampleError as error:
            if error.rows is not None:
                error.rows = np.logical_or.reduce(error.rows.reshape(times.shape))
            raise
        q, turns = (
            path[len(_OFFSETS) // 2].copy(),
            [self._tree.moving[name].kind != "prismatic" for name in self._tree.joints],
        )
        path[..., turns] = np.unwrap(path[..., turns], axis=0)
        v, half_a = np.tensordot(_FIT[1:3], path - path[0], 1)
        return q, v / (step / 1e9), 2 * half_a / (step / 1e9) ** 2
