"""The rules about stamps, for the stream of wrenches."""

from wrench_tools.frames.history import Step
from wrench_tools.frames.rules import Disorder
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage

_NO_STAMP = -(2**63)


class WatchStamps(Stage):
    """Announces that time went back, and sets the tool's present time."""

    name, is_counted = "stamps", False
    _before_last = _last = _NO_STAMP

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._disorder = Disorder("the wrench", cell.poses.notices)

    def run(self, sample: Sample) -> None:
        stamp = sample.stamp
        if sample.is_unstamped:
            self.cell.tool.now = sample.time
            return
        if stamp <= self._last:
            self._note_fall(stamp)
        if stamp > self._last:
            self.cell.tool.now = stamp - self.cell.delay + 1
        self._before_last, self._last = self._last, stamp

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):
            self._last = _NO_STAMP

    def _note_fall(self, stamp: int) -> None:
        cell = self.cell
        if not self._disorder.is_step(self._last, stamp):
            return
        if _NO_STAMP < self._before_last <= stamp:  # only the last stamp was wrong
            cell.tool.now = self._before_last - cell.delay + 1
        else:
            cell.poses.note_step(Step.SAMPLES)
        cell.announce(TimeWentBack())
