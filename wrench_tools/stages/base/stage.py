"""The base class of the stages, and the queue in which samples wait for a stage's poses."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.source import PoseSource
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.problems import Tally

Out = TypeVar("Out", covariant=True)

MOST_WAITING = 10_000
NOBODY, EVERYBODY = -(2**63), 2**63 - 1  # values of `overdue`
CLOCK_WENT_BACK = SampleError(
    Cause.CLOCK_WENT_BACK, "time went back, or one stamp was wrong, so all queues were emptied"
)


class Stage(ABC, Generic[Out]):
    """One step of the pipeline. Either method may raise `SampleError`, and is then tried again."""

    name: str

    @abstractmethod
    def prepare(self, context: Context) -> None:
        """Do the work that all samples with this context share, such as finding chains."""

    @abstractmethod
    def run(self, sample: Sample) -> Sequence[Out]:
        """Return what becomes of one sample or a batch. Look poses up before changing any state.

        A stage that returns samples may change them in place. An output must not: all share one.
        """

    def do_without(self, sample: Sample) -> bool:
        """The sample has waited long enough. Return True if it can now run without that pose."""
        return False

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class PoseQueue(Generic[Out]):
    """Runs samples through one stage in order, and counts them. It never blocks."""

    def __init__(self, stage: Stage[Out], poses: PoseSource) -> None:
        self.stage, self.tally, self._poses = stage, Tally(stage.name), poses
        self.waiting: deque[Sample] = deque()
        self._context: Context | None = None  # with `_version`, what the stage is prepared for
        self._version = 0

    def run(self, samples: Sequence[Sample], overdue: int | None) -> Sequence[Out]:
        """Take new samples, and return the results of those whose poses are there.

        `overdue` is a time of the clock: a sample that arrived by then waits no longer. None says
        that no new pose has come, so the samples that wait already are not tried again.
        """
        if self.waiting or len(samples) != 1:
            return self._run_in_order(samples, overdue) if samples or self.waiting else ()
        # The usual case, a thousand times a second: one sample, and none in front of it.
        (sample,), tally = samples, self.tally
        if sample.context is not self._context or self._poses.version != self._version:
            return self._run_in_order(samples, overdue)
        tally.received += sample.size
        try:
            results = self.stage.run(sample)
        except SampleError as error:
            self.waiting.append(sample)
            return (
                self._run_in_order((), NOBODY if overdue is None else overdue)
                if self._sort_out(error, overdue)
                else ()
            )
        tally.published += sample.size
        return results

    def _run_in_order(self, samples: Sequence[Sample], overdue: int | None) -> list[Out]:
        waiting, tally = self.waiting, self.tally
        results: list[Out] = []
        is_blocked = overdue is None and 0 < len(waiting) < MOST_WAITING
        for sample in samples:
            waiting.append(sample)
            tally.received += sample.size
        while waiting and not is_blocked and (first := self.first()) is not None:
            try:
                if first.context is not self._context or self._poses.version != self._version:
                    self._prepare(first.context)
                results += self.stage.run(first)
            except SampleError as error:
                is_blocked = not self._sort_out(error, overdue)
            else:
                tally.published += waiting.popleft().size
        return results

    def _prepare(self, context: Context) -> None:
        version = self._poses.version
        if context != self._context or version != self._version:
            self._context = None
            self.stage.prepare(context)
        self._context, self._version = context, version

    def first(self) -> Sample | None:
        """Return the sample or the batch whose turn it is, unless it must wait."""
        return self.waiting[0]

    def prepare_again(self) -> None:
        """The stage's settings have changed."""
        self._context = None

    def rewind(self) -> None:
        """Time went back, so the poses that the samples wait for will never come."""
        if self.waiting:
            self.tally.drop(CLOCK_WENT_BACK, sum(each.size for each in self.waiting))
            self.waiting.clear()

    def _sort_out(self, error: SampleError, overdue: int | None) -> bool:
        """Deal with a failure of the first sample or batch. Return False if it must wait."""
        waiting, first = self.waiting, self.waiting[0]
        if not error.may_arrive or len(waiting) > MOST_WAITING:
            overdue = EVERYBODY
        elif overdue is None:
            overdue = NOBODY
        if isinstance(first.arrived, int):
            if first.arrived <= overdue and not self.stage.do_without(first):
                self.tally.drop(error, waiting.popleft().size)
            return first.arrived <= overdue
        failed = np.ones(first.size, bool) if error.rows is None else error.rows
        if (lost := failed & (first.arrived <= overdue)).any():
            if self.stage.do_without(first.only(lost)):
                return True
            self.tally.drop(error, int(lost.sum()))
            parts = [~lost]
        elif failed[0]:
            return False
        else:  # the rows before the first failure need not wait
            parts = [later := np.logical_or.accumulate(failed), ~later]
        waiting.popleft()
        waiting.extendleft(first.only(rows) for rows in parts if rows.any())
        return True
