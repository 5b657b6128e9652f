"""The wrench on a link, from the torques that the joints measure."""

from math import nan

import numpy as np

from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.pipeline.results import Label, WrenchResult
from wrench_tools.pipeline.sample import JointSample
from wrench_tools.problems import Tally
from wrench_tools.robot.inverse_statics import estimate, in_words
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import LARGEST, Six


class Estimator:
    """It counts its own failures, because the other torques of a joint state are still right."""

    def __init__(self, model: ModelPoses, frame: str) -> None:
        self.tally, self._model, self._frame = Tally("estimated"), model, frame
        self._version = -1

    def run(self, sample: JointSample, q: Array, expected: Array) -> list[WrenchResult]:
        """`expected` are the torques that the model gives without a contact."""
        try:
            if self._version != self._model.version:
                self._prepare()
            wrench = self._wrench(sample, q, expected)
        except SampleError as error:
            self.tally.refuse(error)
            return []
        self.tally.accept()
        return [WrenchResult("estimated", sample.stamp, sample.row, self._label, wrench)]

    def _prepare(self) -> None:
        model, tree = self._model, self._model.tree
        is_link = self._frame in tree.description.links
        self._link = self._frame if is_link else model.require_link(self._frame)
        self._joints = tree.joints_between(tree.root, self._link)
        frame = model.prefix + self._link
        convention = Convention(frame, frame, frame, weight="removed")
        self._label, self._version = Label(frame, convention, {"estimated": True}), model.version

    def _wrench(self, sample: JointSample, q: Array, expected: Array) -> Six:
        tree, joints = self._model.tree, self._joints
        measured = {tree.joints[k]: sample.efforts.get(tree.joints[k], nan) for k in joints}
        if missing := [joint for joint, value in measured.items() if not abs(value) < LARGEST]:
            raise SampleError(Cause.NO_EFFORT, f"joint_states has no effort for {listed(missing)}")
        external = np.zeros(len(q))
        external[joints] = expected[joints] - list(measured.values())
        wrench, blind = estimate(tree, tree.jacobian(q, tree.frame(self._link)), external)
        if blind.shape[0]:
            raise SampleError(
                Cause.SINGULAR,
                f"~/estimated/wrench is silent: in {self._label.frame!r}, the joints cannot feel "
                + in_words(blind),
            )
        return wrench.as_vector("force_torque").tolist()
