"""A tare or a weighing: the mean of the contact over a short window, and what follows from it."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.spatial import flat
from wrench_tools.stages.base.answer import PATIENCE
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Tare, TareEstimate, TimeWentBack, Weigh, Withheld
from wrench_tools.stages.base.route import Route, input_chain
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.complete_part import shows_the_centre
from wrench_tools.tool.mean import Mean, mean_at_rest
from wrench_tools.tool.state import offset
from wrench_tools.tool.weighing import Weighing

_MOST_ROWS = 200_000


class Measure(Branch):
    """It is idle between two requests. The window starts again when the context changes."""

    name, is_counted, is_idle = "tare and weighing", False, True

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._request: Tare | Weigh | None = None
        self._weighing, self._context = Weighing(), NO_CONTEXT
        self._rows: list[Sequence[float]] = []
        self._started: int | None = None

    def on_event(self, event: object) -> None:
        if isinstance(event, Tare | Weigh):
            self._start(event)
        elif self._request and isinstance(event, TimeWentBack):
            self._request.answer.refuse("the clock went back")
        elif self._request and isinstance(event, Withheld) and event.error.cause is Cause.SATURATED:
            self._request.answer.refuse("the sensor is saturated")

    def prepare(self, context: Context) -> None:
        if context != self._context:
            self._context, self._rows = context, []

    def run(self, sample: Sample) -> None:
        request = self._request
        if not request or request.answer.is_given:
            self._request, self._rows, self.is_idle = None, [], True
            return
        try:
            self._rows.append(self._row(sample, needs_gravity=isinstance(request, Weigh)))
        except SampleError as error:
            request.answer.why_unusable = f"cannot tell whether the arm moves: {error}"
            raise
        count, window = len(self._rows), self.cell.settings.tare_window
        if count == 1:
            self._first = self._last = sample.time
        if count == 1 or sample.time > self._last:
            self._last = sample.time
            request.answer.renew(count)
        self._started = sample.time if self._started is None else self._started
        is_complete = count >= _MOST_ROWS or sample.time - self._first >= window
        is_late = sample.time - self._started > window + PATIENCE
        if count > 1 and (is_late or (is_complete and self._is_of_the_present_tool())):
            self._finish(request)

    def _start(self, request: Tare | Weigh) -> None:
        if self._request and not self._request.answer.done:
            request.answer.refuse("a tare or a weighing is under way")
        else:
            self._request, self._rows, self.is_idle = request, [], False
            self._started = None

    def _row(self, sample: Sample, *, needs_gravity: bool) -> Sequence[float]:
        """A bias turns with the sensor, so it is measured in the sensor's frame."""
        given, sensor, poses = self._context.convention, self._context.tool.frame, self.poses
        wrench = Route(poses, given, (sensor, sensor)).follow(sample.wrench, sample)
        down: Sequence[float] = self.cell.poses.settings.gravity
        if needs_gravity:
            down = flat.turn(poses.chain(sensor, self.cell.poses.world()).at(sample), *down)
        return (*wrench, *down, *input_chain(poses, given, poses.top(sensor), sensor).at(sample))

    def _is_of_the_present_tool(self) -> bool:
        tool = self._context.tool
        return tool == self.cell.tool.state._replace(frame=tool.frame, drift=None)

    def _finish(self, request: Tare | Weigh) -> None:
        self._request = None
        try:
            mean = mean_at_rest(self._rows)
            if not self._is_of_the_present_tool():
                raise WrenchToolsError("the tool or the part changed meanwhile. Ask again")
            words = self._weigh(mean) if isinstance(request, Weigh) else self._tare(mean)
        except WrenchToolsError as error:
            request.answer.refuse(error)
            return
        if isinstance(request, Tare) and self.cell.settings.estimate:
            request.answer.add_words(words)
            self.cell.announce(TareEstimate(request.answer))
        else:
            request.answer.succeed(words)

    def _weigh(self, mean: Mean) -> str:
        convention, tool, notes, _, has_part = self._context
        if convention.weight == "included":
            raise WrenchToolsError(
                "the tool's own weight is still in the wrench. Set payload_file, or input.weight "
                "if the driver removes it"
            )
        if not has_part and "estimated" not in notes:
            raise WrenchToolsError("the input comes from another transformer: weigh the part there")
        sees_tilts = shows_the_centre(self._context)
        part, words = self._weighing.add(mean, tool, convention.weight, sees_tilts=sees_tilts)
        self.cell.tool.hold(part, tool.frame)
        return words

    def _tare(self, mean: Mean) -> str:
        keeper, frame = self.cell.tool, self._context.tool.frame
        keeper.tare(frame, offset(mean.wrench))
        tare = np.reshape(keeper.state.tare or (), (2, 3))
        force, torque = (", ".join(f"{x:.4f}" for x in part) for part in tare)
        step, size = (np.linalg.norm(each, axis=1) for each in (mean.wrench.reshape(2, 3), tare))
        return (
            f"tared by ({force}) N and ({torque}) N*m in {frame!r}, which is {size[0]:.2f} N and "
            f"{size[1]:.3f} N*m in all. This call moved the zero by {step[0]:.2f} N and "
            f"{step[1]:.3f} N*m"
        )
