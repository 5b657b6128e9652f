"""The base classes of the stages. To add a stage, write a subclass and name it in lists.py."""

from abc import ABC, abstractmethod
from collections import deque

from wrench_tools.problems import Notices, Tally
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Context, Sample


class Stage(ABC):
    """One step of the pipeline. It may change a sample, which then goes on to the next stage.

    To withhold a sample, `prepare` or `run` raises `SampleError`. If a pose may still arrive, the
    sample waits and is tried again. So look poses up before you change anything.
    """

    name: str
    is_idle = False  # samples pass an idle stage untouched
    is_counted = True  # whether the diagnostics show its counts, and a drop here is a loss
    tries_again = False  # a sample that has waited in vain runs once more, as `given_up`
    given_up: Sample | None = None

    def __init__(self, cell: Cell) -> None:
        self.cell, self.poses = cell, cell.poses.source
        self.tally = Tally(self.name)
        self.waiting: deque[Sample] = deque()  # the core queues samples here, the present one first
        self.tally.waiting = self.waiting
        self.waits_for_poses = not cell.poses.settings.rules.latest

    def prepare(self, context: Context) -> None:  # noqa: B027
        """Do the work that all samples with this context share, such as finding chains.

        This runs again when the frames or the settings change.
        """

    @abstractmethod
    def run(self, sample: Sample) -> None: ...

    def skip(self, sample: Sample) -> None:  # noqa: B027
        """This sample is withheld. The call comes in the sample's turn, in place of `run`."""

    def on_event(self, event: object) -> None:  # noqa: B027
        """Take one of events.py, or a message that is neither a sample nor a pose."""

    def stop_waiting(self, sample: Sample) -> bool:
        """The sample has waited long enough. Return True if it can now run without that pose."""
        is_first_time, self.given_up = sample is not self.given_up, sample
        return is_first_time and self.tries_again

    def warnings(self) -> Notices:
        """Return what looks wrong at present, although samples pass. Empty words are left out."""
        return {}

    def details(self) -> dict[str, str]:
        """Return values for the diagnostics."""
        return {}

    def tallies(self) -> list[Tally]:
        return [self.tally] if self.is_counted else []

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class Branch(Stage):
    """A stage that only reads a sample, and may add to `cell.results`.

    The sample goes on to the next stage at once, even if this one waits for a pose or drops it.
    """
