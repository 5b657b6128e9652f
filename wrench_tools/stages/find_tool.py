"""Giving each sample the tool state of its own time."""

from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Tared, ToolChanged
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.keeper import awaited
from wrench_tools.tool.state import ToolState


class FindTool(Stage):
    """Later stages do not see the drift, so that they need not prepare at each of its steps."""

    name, is_counted = "tool", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._state: ToolState | None = None
        self._tool: ToolState | None = None  # that state without its drift
        self._given = self._context = NO_CONTEXT
        self._has_drift = False

    def prepare(self, context: Context) -> None:
        self._given, self._state, self._context = context, None, NO_CONTEXT

    def run(self, sample: Sample) -> None:
        self.state_at(sample.time)
        sample.context = self._context

    def state_at(self, time: int) -> ToolState:
        cell = self.cell
        if cell.parts.has_work:
            cell.parts.retry()
        state = cell.tool.timeline.at(time)
        if state is not self._state:
            self._take(state)
        return state

    def context_with(self, given: Context, state: ToolState) -> Context:
        """Prepare for a state, and return the context of the samples that have it."""
        frame = state.sensor_frame(given.convention)
        return given._replace(tool=state._replace(frame=frame, drift=None))

    def announce(self, event: object) -> None:
        self.cell.announce(event)

    def _take(self, state: ToolState) -> None:
        before, tool = self._tool, state._replace(drift=None)
        if self._context is NO_CONTEXT or (tool, bool(state.drift)) != (before, self._has_drift):
            self._context = self.context_with(self._given, state)
        self._state, self._tool, self._has_drift = state, tool, bool(state.drift)
        if before and tool.tare and tool.tare_id != before.tare_id:
            self.announce(Tared())
        elif before and tool._replace(frame=before.frame) != before:
            self.announce(ToolChanged())


class FindToolForJoints(FindTool):
    """For joint states. Without a sensor, their stamps set `ToolKeeper.now`."""

    def run(self, sample: Sample) -> None:
        if self.cell.tool.is_awaited:
            raise awaited()
        if not self.cell.has_wrenches:
            self.cell.tool.now = sample.time + 1
        super().run(sample)

    def context_with(self, given: Context, state: ToolState) -> Context:
        return given._replace(tool=state._replace(drift=None))

    def announce(self, event: object) -> None:
        """Say nothing: the wrenches' stage tells the filters, at the first changed wrench."""
