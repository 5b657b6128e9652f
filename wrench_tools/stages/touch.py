"""Whether the tool touches something, and whether that is known."""

from collections import deque
from math import hypot, inf

from wrench_tools.errors import Cause
from wrench_tools.frames.rules import REORDERING
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import NewSettings, TimeWentBack, Withheld
from wrench_tools.stages.base.pulse import Pulse
from wrench_tools.stages.base.results import TouchResult
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.tool.state import RELEASE

_QUIET = 100_000_000  # a touch ends once the wrench has stayed below `RELEASE` for so long
_SHORTEST_SILENCE = 0.2  # seconds without a verdict
_MOST_SATURATED = 50_000
_LEAST_PERIOD = 500_000  # for stamps that repeat
_LASTING = 2_000_000_000  # a touch that stays this long after its push may be a shifted zero
_HINT = (
    "the push has ended, but the touch stays on: what remains is above "
    f"{RELEASE:.0%} of the threshold. A push can shift a sensor's zero. If the tool is free, tare"
)


class Touch(Branch):
    name = "touch"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.is_on = False
        self._is_loaded, self._loaded_at = False, 0  # as of the last sample that was judged
        self._peak, self._pushed_at = 0.0, 0  # of the present touch
        self._saturated: deque[int] = deque(maxlen=_MOST_SATURATED)  # ahead of the waiting samples
        self._pulse, self._time = Pulse(_SHORTEST_SILENCE), 0
        self.doubt = _LEAST_PERIOD  # for this long, samples must pass before the verdict counts
        self._configure()

    def seconds_ready(self) -> float:
        """Return for how much longer the verdict counts, if no new sample comes."""
        if self.doubt > 0 or not any(self.cell.settings.touch):
            return -inf
        return self._pulse.seconds_left(self.cell.poses.longest_period())

    def prepare(self, context: Context) -> None:
        given, sensor = context.convention, context.tool.frame
        place = given.axes, given.about
        if self._torque < inf and sensor != given.about:
            is_on_the_tool = self.poses.chain(sensor, given.about).fixed
            place = place if is_on_the_tool else (sensor, sensor)
        self._to_tool = Route(self.poses, given, place)

    def run(self, sample: Sample) -> None:
        fx, fy, fz, tx, ty, tz = self._to_tool.follow(sample.wrench, sample)
        self._judge(
            sample.time, max(hypot(fx, fy, fz) / self._force, hypot(tx, ty, tz) / self._torque)
        )
        self._tell(sample, self._is_loaded)

    def on_event(self, event: object) -> None:
        if isinstance(event, Withheld):
            self.doubt = _QUIET
            if event.error.cause is Cause.SATURATED:
                self._saturated.append(event.sample.time)  # it needs no pose, so it is told at once
                self.is_idle = False
                self._tell(event.sample, True)
        elif isinstance(event, TimeWentBack):
            self._is_loaded |= bool(self._saturated)
            self._saturated.clear()
        elif isinstance(event, NewSettings):
            self._configure()

    def _configure(self) -> None:
        settings = self.cell.settings
        self._force, self._torque = (each or inf for each in settings.touch)
        self.is_counted = bool(any(settings.touch) or settings.input.limits)
        self.is_idle = not (self.is_counted or self.is_on)

    def _judge(self, time: int, load: float) -> None:
        """`load` is 1 at a threshold."""
        if self.doubt > 0:  # the first step may span the withheld samples
            self.doubt -= max(min(time - self._time, _QUIET // 2), _LEAST_PERIOD)
        self._time = time
        while self._saturated and self._saturated[0] <= time:
            self._is_loaded, self._loaded_at = True, self._saturated.popleft()
        if load > (RELEASE if self._is_loaded else 1):
            self._is_loaded, self._loaded_at = True, time
        elif time < self._loaded_at - REORDERING:  # time went back
            self._loaded_at = time
        elif time - self._loaded_at >= _QUIET:
            self._is_loaded = False
        self._peak = max(self._peak, load) if self._is_loaded else 0.0
        is_pushed = load > min(max(1, self._peak / 5), 2)  # a push leaves only a small share
        if is_pushed or not self._is_loaded or time < self._pushed_at:
            self._pushed_at = time
        elif load > RELEASE and time - self._pushed_at >= _LASTING:
            self.cell.poses.notices[Cause.LASTING_TOUCH] = _HINT

    def _tell(self, sample: Sample, touch: bool) -> None:
        self._pulse.beat()
        self.is_on = touch or bool(self._saturated)
        self.cell.results.append(
            TouchResult(self.name, sample.stamp, sample.row, touch, self.is_on)
        )
