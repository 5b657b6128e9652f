"""What the report adds to the transformer's list of stages."""

from copy import copy
from dataclasses import replace
from math import dist, hypot

from wrench_tools.errors import Cause
from wrench_tools.offline.batches import Event
from wrench_tools.offline.node_replay import WatchDrops
from wrench_tools.offline.series import NO_LABEL
from wrench_tools.pipeline import lists
from wrench_tools.pipeline.core import Lists
from wrench_tools.spatial import flat
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TimeWentBack, Withheld
from wrench_tools.stages.base.results import Label, WrenchResult
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.remove_tool import compensated, contact_with
from wrench_tools.stages.share_contact import ShareContact
from wrench_tools.stages.turn import Turn
from wrench_tools.tool.state import ZERO, ToolState

# The names of curves. No output of a user can have a space in its name.
MEASURED, CLIPPED, DRIFT = "measured contact", "clipped contact", "the drift"
NEW_ZERO, NEW_TOOL, CLOCK_RESET = "New zero", "Tool change", "Clock reset"


def transformer(cell: Cell) -> Lists:
    """The last output is the report's own. It moves before the low-pass, which lowers a peak."""
    *stages, measured = lists.transformer(cell).for_wrenches
    k = [type(each) for each in stages].index(ShareContact)
    return Lists([*stages[:k], measured, _WatchTool(cell), _Clipped(cell), *stages[k:]])


class _WatchTool(Branch):
    name, is_counted = DRIFT, False
    _last: ToolState | None = None

    def run(self, sample: Sample) -> None:
        old, new = self._last, self.cell.tool.timeline.at(sample.time)
        self._last, self._row = new, sample.row
        if new.drift:
            drift = new.drift.at(sample.time)
            self.cell.results.append(WrenchResult(DRIFT, sample.stamp, sample.row, NO_LABEL, drift))
        if old and new.payload and new.payload != old.payload:
            self._tell(NEW_TOOL, f"to {new.payload.mass:.3f} kg")
        elif old and (new.bias, new.tare) != (old.bias, old.tare):
            moved = dist(zero_of(old, sample.time)[:3], zero_of(new, sample.time)[:3])
            self._tell(NEW_ZERO, f"moved by {moved:.1f} N")

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack) and self._last:
            self._tell(CLOCK_RESET, "")

    def _tell(self, kind: str, words: str) -> None:
        watch = next(each for each in self.cell.listeners if isinstance(each, WatchDrops))
        watch.events.append(Event(self._row, kind, words))


class _Clipped(Branch):
    """The contact in each saturated reading. It waits for its pose, and reaches no other stage."""

    name, is_counted, is_idle = CLIPPED, False, True

    def on_event(self, event: object) -> None:
        if isinstance(event, Withheld) and event.error.cause is Cause.SATURATED:
            self.waiting.append(sample := copy(event.sample))
            Turn(self.cell).run(sample)

    def run(self, sample: Sample) -> None:
        state, given = self.cell.tool.timeline.at(sample.time), sample.context.convention
        frame, contact = state.sensor_frame(given), contact_with(state, sample, self.cell)
        label = Label(frame, replace(compensated(given, state), axes=frame, about=frame), {})
        self.cell.results.append(WrenchResult(CLIPPED, sample.stamp, sample.row, label, contact))


def zero_of(state: ToolState, time: int) -> flat.Six:
    drift = state.drift.at(time) if state.drift else ZERO
    return flat.add(flat.add(state.bias, state.tare or ZERO), drift)


def least_force(sample: Sample, cell: Cell) -> float:
    """Return the contact that a withheld reading proves, in any pose and at up to 1 g of motion."""
    state = cell.tool.timeline.at(sample.time)
    load = 2 * hypot(*cell.poses.settings.gravity) * state.body.mass if state.body else 0
    return hypot(*sample.measured[:3]) - hypot(*zero_of(state, sample.time)[:3]) - load
