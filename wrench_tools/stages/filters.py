"""Running users' own filters."""

from math import hypot

from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.frames.rules import REORDERING
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.spatial.vectors import Wrench
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Tared, TimeWentBack
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage

_GAP = 3  # a silence of more periods than this, and of more than `REORDERING`, is a gap


class RunFilters(Stage):
    name = "your filters"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._place: tuple[str, str] | None = None
        self._time: int | None = None
        self._period = 0

    def prepare(self, context: Context) -> None:
        place = context.convention.axes, context.convention.about
        if self._place != place:  # also at the start: the filter may have served before
            self._reset()
        names = [type(each).__name__ for each in self.cell.filters]
        self._place = place
        self._context = context._replace(notes={**context.notes, "filters": names})

    def run(self, sample: Sample) -> None:
        if self._time is not None:
            silence = sample.time - self._time
            usual = _GAP * self._period or self.cell.poses.settings.rules.max_gap
            if silence > max(usual, REORDERING):
                self._reset()
            self._period = max(silence, self._period * 9 // 10)  # a burst must not shorten it
        self._time = sample.time
        wrench = Wrench.from_vector(sample.wrench, "force_torque")
        for each in self.cell.filters:
            wrench = each.update(sample.stamp, wrench)
            if not isinstance(wrench, Wrench) or wrench.shape:
                raise WrenchToolsError(f"{type(each).__name__}.update must return one Wrench")
        sample.wrench, sample.context = wrench.as_vector("force_torque").tolist(), self._context
        if not hypot(*sample.wrench) < LARGEST:
            self._reset()
            raise SampleError(Cause.NOT_FINITE, "one of your filters is unstable")

    def on_event(self, event: object) -> None:
        if isinstance(event, Tared | TimeWentBack):
            self._reset()

    def _reset(self) -> None:
        self._time = None
        for each in self.cell.filters:
            each.reset()
