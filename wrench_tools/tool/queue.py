"""The queue that gives each sample the tool state of its own time."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.sample import NO_CONTEXT, Sample
from wrench_tools.stages.base.stage import MOST_WAITING, Out, PoseQueue, Stage
from wrench_tools.tool.keeper import ToolKeeper


class ToolQueue(PoseQueue[Out]):
    def __init__(self, stage: Stage[Out], poses: Poses, keeper: ToolKeeper) -> None:
        super().__init__(stage, poses.source)
        self._keeper, self._clock = keeper, poses.clock
        self._without_tool = self._with_tool = NO_CONTEXT

    def run(self, samples: Sequence[Sample], overdue: int | None) -> Sequence[Out]:
        """A sample that has the same state as the one before need not go through `first`."""
        keeper, tool = self._keeper, self._with_tool.tool
        for sample in samples:
            is_usual = sample.context is self._without_tool and isinstance(sample.time, int)
            if (
                is_usual
                and tool is keeper.timeline.states[-1]
                and sample.time >= keeper.timeline.starts[-1]
            ):
                sample.context = self._with_tool
            elif not self.waiting:
                return self._run_in_order(samples, overdue)
        return PoseQueue.run(self, samples, overdue)

    def first(self) -> Sample | None:
        keeper, sample = self._keeper, self.waiting[0]
        if keeper.is_awaited and len(self.waiting) < MOST_WAITING:
            return None
        if isinstance(sample.time, int):
            tool = keeper.timeline.at(sample.time or self._clock.stamp_now())
        else:
            tool = keeper.timeline.at(int(sample.time[0]))
            if (count := keeper.first_rows_with_one_state(sample.time)) < sample.size:
                is_later = np.arange(sample.size) >= count
                self.waiting[0] = sample.only(is_later)
                self.waiting.appendleft(sample := sample.only(~is_later))
        given = sample.context  # it has a tool already if the sample has waited
        is_known = given is self._without_tool or given is self._with_tool
        if not (is_known and tool is self._with_tool.tool):
            self._without_tool, self._with_tool = given, given._replace(tool=tool)
        sample.context = self._with_tool
        return sample
