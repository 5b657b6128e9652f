"""A tare or a weighing that is under way, and its answer."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.pipeline.estimate_tare import EstimateTare
from wrench_tools.stages.torques.estimate import Estimator
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import PoseQueue
from wrench_tools.tool.keeper import ToolKeeper
from wrench_tools.tool.mean import Mean, Rest
from wrench_tools.tool.state import offset
from wrench_tools.tool.weighing import Weighing

PATIENCE = 1_000_000_000  # past the window, for slow sensors and slow poses


@dataclass
class Answer:
    """Filled in once enough samples have come."""

    done: bool = False
    success: bool = False
    message: str = ""


class Measurement:
    """With a `weighing` it weighs the part. Without, it tares the sensor and the `estimator`."""

    def __init__(
        self,
        keeper: ToolKeeper,
        poses: Poses,
        window: int,
        weighing: Weighing | None,
        estimator: Estimator | None = None,
        *,
        has_sensor: bool = True,
    ) -> None:
        self._estimator, self._has_sensor = estimator, has_sensor
        self.estimates = EstimateTare(window)
        self._keeper, self._weighing, self.answer = keeper, weighing, Answer()
        self._rest = Rest(poses, window, needs_gravity=bool(weighing))
        self.queue = PoseQueue(self._rest, poses.source)
        self._longest, self._first = window + PATIENCE, 0

    def add(self, samples: Sequence[Sample], overdue: int | None) -> None:
        if self.answer.done or not self._has_sensor:
            return
        self.queue.run([copy(each) for each in samples], overdue)  # the filter changes them
        time = int(samples[-1].time or samples[-1].arrived) if samples else self._first
        self._first = self._first or time
        is_complete = self._rest.is_complete and self._is_of_the_present_tool()
        if is_complete or time - self._first > self._longest:
            self.finish()

    def look_at_estimates(self) -> None:
        if self.estimates.is_complete and not (self._has_sensor or self.answer.done):
            self.finish()

    def finish(self) -> None:
        """Answer from the samples that have come so far."""
        try:
            words = self._use_sensor() if self._has_sensor else ""
            if self._estimator:
                words += self._tare_estimates(self._estimator)
        except WrenchToolsError as error:
            self.refuse(str(error))
        else:
            self.answer.done, self.answer.success, self.answer.message = True, True, words

    def refuse(self, reason: str) -> None:
        if self.answer.done:
            return
        verdict = "not weighed" if self._weighing else "not tared"
        self.answer.done, self.answer.message = True, f"{verdict}: {reason}"

    def _use_sensor(self) -> str:
        mean = self._rest.mean(self.queue.tally)
        if not self._is_of_the_present_tool():
            raise WrenchToolsError("the tool or the part changed meanwhile. Ask again")
        return self._weigh(mean, self._weighing) if self._weighing else self._tare(mean)

    def _tare_estimates(self, estimator: Estimator) -> str:
        try:
            estimator.zero = zero = self.estimates.mean()
        except WrenchToolsError as error:
            if self._has_sensor:
                return f". The estimated torques are not tared: {error}"
            raise
        start = ". The estimated torques are" if self._has_sensor else "the estimated torques are"
        return f"{start} tared by ({', '.join(f'{x:.3f}' for x in zero)}) N*m"

    def _is_of_the_present_tool(self) -> bool:
        context, now = self._rest.context, self._keeper.state
        return bool(context and context.tool == now._replace(frame=context.tool.frame, drift=None))

    def _weigh(self, mean: Mean, weighing: Weighing) -> str:
        part, words = weighing.add(mean)
        self._keeper.hold(part, mean.context.tool.frame)
        return words

    def _tare(self, mean: Mean) -> str:
        frame = mean.context.tool.frame
        self._keeper.tare(frame, offset(mean.wrench))
        tare = np.reshape(self._keeper.state.tare or (), (2, 3))
        force, torque = (", ".join(f"{x:.4f}" for x in part) for part in tare)
        step, size = (np.linalg.norm(each, axis=1) for each in (mean.wrench.reshape(2, 3), tare))
        return (
            f"tared by ({force}) N and ({torque}) N*m in {frame!r}, which is {size[0]:.2f} N and "
            f"{size[1]:.3f} N*m in all. This call moved the zero by {step[0]:.2f} N and "
            f"{step[1]:.3f} N*m"
        )
