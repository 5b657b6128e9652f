"""Running samples down one list of stages. In front of each stage is a queue; nothing blocks."""

from collections import deque
from collections.abc import Sequence
from copy import copy

from wrench_tools.errors import SampleError
from wrench_tools.frames.history import PoseIsDue
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Withheld
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch, Stage


class Queue:
    """The samples that wait for one stage, and what the stage is prepared for."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.tally, self.is_branch = stage, stage.tally, isinstance(stage, Branch)
        self.waiting = stage.waiting
        self.skipped = deque[tuple[Sample, Sample]]()  # one that waits, one withheld after it
        self.later: Sequence[Queue] = ()
        self.needs_copies = False  # a later stage changes the sample while it waits here
        self.context: Context | None = None
        self.version = 0  # of the poses

    def prepare(self, context: Context, version: int) -> None:
        if context != self.context or version != self.version:
            self.context = None
            self.stage.prepare(context)
        self.context, self.version = context, version

    def drop_all(self, error: SampleError) -> None:
        if self.waiting:
            self.tally.drop(error, len(self.waiting))
            self.waiting.clear()
            self.skipped.clear()


class Line:
    def __init__(self, cell: Cell) -> None:
        self._cell, self._poses = cell, cell.poses.source
        self._rules, self._clock = cell.poses.settings.rules, cell.poses.clock
        self.queues: list[Queue] = []

    def set_stages(self, stages: Sequence[Stage]) -> None:
        """A stage of the same kind and name as an old one is the old one, with its memory.

        If the first stage changes, the input is another one, and all stages start again.
        """
        old = {(type(queue.stage), queue.stage.name): queue for queue in self.queues}
        if stages and (type(stages[0]), stages[0].name) not in old:
            old = {}
        self.queues = [old.get((type(stage), stage.name)) or Queue(stage) for stage in stages]
        for index, queue in enumerate(self.queues):
            queue.context, queue.later = None, self.queues[index + 1 :]
            queue.needs_copies = queue.is_branch and not all(q.is_branch for q in queue.later)

    def run(self, sample: Sample, queues: Sequence[Queue]) -> None:
        """Take a sample through these queues, until a stage withholds it or it must wait."""
        version = self._poses.version
        for queue in queues:
            stage = queue.stage
            if stage.is_idle:
                continue
            if queue.waiting:
                self._wait(queue, sample, None)
            else:
                try:
                    if sample.context is not queue.context or version != queue.version:
                        queue.prepare(sample.context, version := self._poses.version)
                    stage.run(sample)
                    queue.tally.published += 1
                    continue
                except SampleError as error:
                    self._wait(queue, sample, error)
            if not queue.is_branch:
                return

    def flush(self, overdue: int | None) -> None:
        """Go on with the samples whose poses have come. Drop those that arrived by `overdue`."""
        for queue in self.queues:
            if queue.waiting:
                self._run_waiting(queue, overdue)

    def _wait(self, queue: Queue, sample: Sample, error: SampleError | None) -> None:
        queue.waiting.append(copy(sample) if queue.needs_copies else sample)
        if error and not self._give_up(queue, error, None):
            return
        if error or len(queue.waiting) > self._rules.most_waiting:
            self._run_waiting(queue, None)

    def _run_waiting(self, queue: Queue, overdue: int | None) -> None:
        waiting, stage = queue.waiting, queue.stage
        while waiting:
            sample = waiting[0]
            try:
                if sample.context is not queue.context or self._poses.version != queue.version:
                    queue.prepare(sample.context, self._poses.version)
                stage.run(sample)
            except SampleError as error:
                if self._give_up(queue, error, overdue):
                    continue
                return
            waiting.popleft()
            queue.tally.published += 1
            if not queue.is_branch:
                self.run(sample, queue.later)
            if queue.skipped:
                self._skip_after(sample, queue)

    def _give_up(self, queue: Queue, error: SampleError, overdue: int | None) -> bool:
        """The first sample has failed. Return False if it should wait, and True to go on."""
        first = queue.waiting[0]
        if error.patience:
            may_wait = self._clock.now - first.arrived < error.patience
        else:
            is_overdue = overdue is not None and first.arrived <= overdue
            if is_overdue and self._clock.is_live and isinstance(error, PoseIsDue):
                is_overdue = not error.history.is_worth_waiting_for(first.arrived)
            may_wait = error.may_arrive and queue.stage.waits_for_poses and not is_overdue
        if may_wait and len(queue.waiting) <= self._rules.most_waiting:
            return False
        if not queue.stage.stop_waiting(first):
            queue.waiting.popleft()
            queue.tally.drop(error)
            if queue.stage.is_counted or not queue.is_branch:
                self._cell.announce(Withheld(first, error, queue.stage.name))
            self._skip(first, queue)
            self._skip_after(first, queue)
        return True

    def _skip(self, withheld: Sample, queue: Queue) -> None:
        """Tell this stage and the later ones, each when the samples before this one have passed."""
        queue.stage.skip(withheld)
        for later in () if queue.is_branch else queue.later:
            if not later.waiting:
                later.stage.skip(withheld)
                continue
            later.skipped.append((later.waiting[-1], withheld))
            if not later.is_branch:
                return

    def _skip_after(self, sample: Sample, queue: Queue) -> None:
        while queue.skipped and queue.skipped[0][0] is sample:
            self._skip(queue.skipped.popleft()[1], queue)
