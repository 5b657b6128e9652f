"""The torques of the motion, M a + C v. They need later positions, so only recordings get them."""

from math import tau

import numpy as np

from wrench_tools.frames.clock import Moment
from wrench_tools.problems import Notices
from wrench_tools.robot.joint_group import JointGroup
from wrench_tools.robot.urdf import Inertial
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.torques.loaded_link import add_part, loaded_link
from wrench_tools.stages.torques.torque_stage import TorqueStage

_OFFSETS = range(-5, 6)
_FIT = np.linalg.pinv(np.vander(_OFFSETS, 5, increasing=True))[1:3]  # Savitzky and Golay's quartic
_SAMPLES_PER_STEP = 100  # so often, the joints' period is asked for again
_LARGEST_TURN = tau / 3  # in a step. A spindle that is faster has no speed that positions can tell


class MotionTorques(TorqueStage):
    name, is_counted = "motion", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.waits_for_poses = True  # whatever `pose_time` says

    def prepare(self, context: Context) -> None:
        from wrench_tools.robot.dynamics import Dynamics  # a recording with tf needs no Pinocchio

        super().prepare(context)
        tree = self._tree
        tree.set_gravity((0, 0, 0))
        self._whole_robot, self._sensed_joints = Dynamics(tree), []
        self._step = 0
        if self.cell.has_wrenches and context.has_inertia:
            # The wrench holds the tool's inertial load, so the model must not add it again.
            poses = self.cell.poses.extended
            link = loaded_link(poses, context.convention, bool(context.tool.payload))
            massless = dict.fromkeys(tree.links_from(link), Inertial())
            without_tool = tree.with_inertials(massless)
            if "inertia_removed" in context.notes:  # that of the part alone
                add_part(without_tool, poses, context.tool)
            self._without_tool = Dynamics(without_tool)
            self._sensed_joints = tree.joints_between(tree.root, link)

    def run(self, sample: Sample) -> None:
        self._silent.forget_those_that_spoke()
        silent = self._silent.defaults
        heard = [group for group in self._model.groups if group.indices[0] not in silent]
        q = self._model.positions(sample, (), silent)  # names a joint that is missing
        if not self._step or sample.row % _SAMPLES_PER_STEP == 0:
            fastest = max(heard, key=lambda group: len(group.stamps), default=None)
            period = fastest.period() if fastest else 0
            self._step = max(self.cell.settings.inertia_step // 2, period)
        rates = np.zeros((2, len(q)))
        for group in heard:
            q[group.places], rates[:, group.places] = _fit(group, sample.time, self._step)
        for k in _OFFSETS:
            self._check_joints(Moment(sample.time + k * self._step, sample.arrived))
        seconds, sensed = self._step / 1e9, self._sensed_joints
        state = q, rates[0] / seconds, rates[1] * (2 / seconds**2)
        torques = self._whole_robot.torques(*state, {}).copy()
        if sensed:
            torques[sensed] = self._without_tool.torques(*state, {})[sensed]
        self._emit(self.name, sample, q, torques)

    def warnings(self) -> Notices:
        """The other torque stages give them."""
        return {}


def _fit(group: JointGroup, time: int, step: int) -> tuple[Array, Array]:
    """Return the positions, and the linear and square terms of the curve through them."""
    hold = group.longest_hold()
    found = [group.around(time + k * step, hold) for k in reversed(_OFFSETS)]  # the last may wait
    before, after, shares = zip(*reversed(found), strict=True)
    pairs = np.array([before, after])
    if np.ptp(pairs, axis=(0, 1)).max() > tau / 2:  # an angle may wrap
        pairs -= tau * np.round((pairs - pairs[0, len(_OFFSETS) // 2]) / tau) * group.turns
    path = pairs[0] + (pairs[1] - pairs[0]) * np.array(shares)[:, None]
    steps = np.vstack([np.diff(path, axis=0), pairs[1] - pairs[0]])
    is_followed = abs(steps).max(axis=0) < _LARGEST_TURN
    return path[len(_OFFSETS) // 2], _FIT @ (path - path[0]) * is_followed
