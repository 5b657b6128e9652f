"""The core of the pipeline: a message goes in, the lists of stages run, and results come out.

The nodes, recordings and `Pipeline` all come in through `add`. lists.py names the stages.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from wrench_tools.errors import Cause, SampleError
from wrench_tools.messages import JointState, Reading, Transforms
from wrench_tools.pipeline.line import Line, Queue
from wrench_tools.problems import Notices, Tally
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import NewSettings, TimeWentBack
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage

Kind = TypeVar("Kind", bound=Stage)

_CLOCK_WENT_BACK = SampleError(
    Cause.CLOCK_WENT_BACK, "time went back, or one stamp was wrong, so all queues were emptied"
)


class Lists(NamedTuple):
    for_wrenches: Sequence[Stage]
    for_joint_states: Sequence[Stage] = ()

    @classmethod
    def of(cls, *lists: Sequence[Stage | None]) -> "Lists":
        """None stands for a stage that the settings do not ask for."""
        return cls(*([stage for stage in each if stage] for each in lists))


class Core:
    def __init__(self, cell: Cell, make_lists: Callable[[Cell], Lists]) -> None:
        self.cell, self._make_lists, self._clock = cell, make_lists, cell.poses.clock
        self._wrenches, self._joints = Line(cell), Line(cell)
        self.set_stages()

    def add(self, message: object, row: int = 0) -> list[Result]:
        """Take a wrench, a pose, or an event. Return the results that are now complete."""
        cell, now = self.cell, self._clock.now
        if isinstance(message, Reading):
            stamp, frame, values = message
            sample = Sample(stamp, now, False, stamp, row, frame, values, values, cell.input)
            self._wrenches.run(sample, self._wrenches.queues)
        elif isinstance(message, Transforms):
            cell.poses.add(message)
            return self.flush()
        elif isinstance(message, JointState):
            if not cell.poses.add(message):
                return []
            if self._joints.queues:
                sample = Sample(message.stamp, now, False, message.stamp, row, context=cell.input)
                sample.joints = cell.poses.model.rates(message)
                self._joints.run(sample, self._joints.queues)
            return self.flush()
        else:
            cell.announce(message)
            return self.flush()
        results, cell.results = cell.results, []
        return results

    def flush(self, overdue: int | None = None) -> list[Result]:
        """Go on with the samples that wait. Drop those that arrived by the time `overdue`."""
        self._joints.flush(overdue)
        self._wrenches.flush(overdue)
        results, self.cell.results = self.cell.results, []
        return results

    def set_stages(self) -> None:
        """Make the lists again, after a change of what they depend on."""
        lists = self._make_lists(self.cell)
        self._wrenches.set_stages(lists.for_wrenches)
        self._joints.set_stages(lists.for_joint_states)
        self.queues: list[Queue] = self._wrenches.queues + self._joints.queues
        self.stages = [queue.stage for queue in self.queues]
        self.cell.listeners = [self, *self.stages]

    def on_event(self, event: object) -> None:
        if isinstance(event, NewSettings):
            self.set_stages()
        elif isinstance(event, TimeWentBack):
            for queue in self.queues:
                queue.drop_all(_CLOCK_WENT_BACK)

    def find(self, kind: type[Kind]) -> Kind | None:
        return next((stage for stage in self.stages if isinstance(stage, kind)), None)

    def get(self, kind: type[Kind]) -> Kind:
        """Return a stage that the lists always have."""
        return next(stage for stage in self.stages if isinstance(stage, kind))

    def tallies(self) -> list[Tally]:
        return [
            *(tally for stage in self.stages for tally in stage.tallies()),
            self.cell.parts.tally,
        ]

    def warnings(self) -> Notices:
        every = (self.cell.warnings(), *(stage.warnings() for stage in self.stages))
        return {cause: words for each in every for cause, words in each.items() if words}

    def details(self) -> dict[str, str]:
        return {key: value for stage in self.stages for key, value in stage.details().items()}
