"""The third stage, if `low_pass_hz` is set: a first-order low-pass filter."""

from collections.abc import Sequence
from math import exp, tau

import numpy as np

from wrench_tools.frames.rules import REORDERING
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.state import ZERO
from wrench_tools.spatial.flat import Number, as_array


class LowPass(Stage[Sample]):
    """It goes by the samples' times, so that its corner frequency holds at any rate."""

    name = "filter"

    def __init__(self, hertz: float) -> None:
        self.hertz, self._time = hertz, 0
        self._state: Sequence[Number] = ()
        self._given = NO_CONTEXT

    def prepare(self, context: Context) -> None:
        """The state outlasts a change of the tool: one raw sample in its place could be a touch."""
        (old, old_tool, *_), (new, tool, *_) = self._given, context
        if (old.axes, old.about) != (new.axes, new.about):
            self._state = ()
        elif self._state and tool.tare not in (None, old_tool.tare) and tool.bias == old_tool.bias:
            self._state = ZERO  # that is what a tare has just made of the mean
        self._given = context
        self._context = context._replace(notes={**context.notes, "low_pass_hz": self.hertz})

    def run(self, sample: Sample) -> list[Sample]:
        if isinstance(sample.time, int):
            wrench = self.step(sample.time or int(sample.arrived), sample.wrench)
        else:
            rows = map(self.step, sample.time.tolist(), as_array(sample.wrench).tolist())
            wrench = list(np.array(list(rows)).T)
        sample.context, sample.wrench = self._context, wrench
        return [sample]

    def step(self, time: int, wrench: Sequence[Number]) -> Sequence[Number]:
        if self._state and time >= self._time:
            kept = exp(tau * self.hertz * (self._time - time) / 1e9)
            wrench = [
                new + kept * (old - new) for old, new in zip(self._state, wrench, strict=True)
            ]
        elif self._state and self._time - time <= REORDERING:
            return self._state  # out of order; any further back, and the filter starts again
        self._state, self._time = wrench, time
        return wrench
