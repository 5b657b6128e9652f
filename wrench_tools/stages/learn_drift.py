"""Learning the drift of the sensor's zero from what the compensation leaves."""

from math import hypot

from wrench_tools.errors import Cause
from wrench_tools.problems import Notices
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import ClearTare, Tared, TimeWentBack
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.tool.drift import BLOCK, DriftTracker
from wrench_tools.tool.state import LEVER


class LearnDrift(Branch):
    name, is_counted = "drift", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._tracker, self._context = DriftTracker(cell.settings), NO_CONTEXT

    def prepare(self, context: Context) -> None:
        frame = context.tool.frame
        self._to_sensor = Route(self.poses, context.convention, (frame, frame))
        self._tracker.configure(self.cell.settings)
        if context != self._context:
            self._context = context
            self._tracker.start_block(None)

    def run(self, sample: Sample) -> None:
        if self.cell.tool.is_following:
            return
        contact, tracker = self._to_sensor.follow(sample.wrench, sample), self._tracker
        if tracker.block is None or sample.time // BLOCK > tracker.block:
            self._end_block(sample.time)
        tracker.add(sample.time, contact)

    def on_event(self, event: object) -> None:
        if isinstance(event, Tared | ClearTare):
            self._tracker.restart(is_zeroed=isinstance(event, Tared))
        elif isinstance(event, TimeWentBack):
            self._tracker.start_block(None)

    def warnings(self) -> Notices:
        limit = self.cell.settings.drift_limit
        words = (
            f"the sensor's zero has drifted as far as drift.limit, {limit:g} N or "
            f"{limit * LEVER:g} N·m, and is followed no further. Free the tool, and tare"
        )
        return {Cause.DRIFT_LIMIT: words} if self._tracker.is_at_limit else {}

    def details(self) -> dict[str, str]:
        drift = self.cell.tool.state.drift
        size = hypot(*drift.wrenches[-1][:3]) if drift else 0
        return {"drift": f"{size:.3f} N, {'learning' if self._tracker.is_learning else 'paused'}"}

    def _end_block(self, time: int) -> None:
        timeline, frame = self.cell.tool.timeline, self._context.tool.frame
        entries = timeline.entries_from(time)
        drift = self._tracker.end_block(time // BLOCK, entries[0][1].drift)
        zeros = {(each.frame, each.bias, each.tare) for _, each in entries}
        if drift and len(zeros) == 1:  # or else a new zero is about to hold
            timeline.change(time + 1, lambda state: state._replace(frame=frame, drift=drift))
        if self._tracker.is_at_limit:
            self.cell.poses.notices |= self.warnings()
