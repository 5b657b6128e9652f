"""A reading that comes again: it is a slow sensor's, a steady one, or that of a frozen sensor."""

from collections import deque
from itertools import pairwise
from math import dist, hypot
from operator import ne

from wrench_tools.errors import Cause, SampleError
from wrench_tools.sensor.noise import HISTORY, chances_of_a_repeat
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.state import ZERO

DEAD_BAND = 2.5  # N on each axis, within which a driver may send zeros
NOTHING = 1e-9  # a reading of zeros, but for rounding
_LONGEST_PERIOD = 1_100_000_000  # of a slow sensor on a faster topic
_USUAL_PERIOD = 250_000_000  # is allowed before the sensor has shown its own
FROZEN_AFTER, _FROZEN_PERIODS = 150_000_000, 2.5
_FORCE, _TORQUE = 2.0, 1.0  # a dead band or a coarse resolution can hide a change of this much
_INTO_DEAD_BAND, _SUPPORTED = 3 * DEAD_BAND, 0.5  # N


class WatchRepeats(Stage):
    """A slow sensor's reading keeps the contact and the time that it had when it was new.

    A sensor is frozen if it was noisy, or if the tool's weight has turned. It stays so until its
    reading changes.
    """

    name = "sensor check"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._reading: Six = ()
        self._recent: deque[tuple[int, Six, int]] = deque(maxlen=HISTORY)  # time, reading, count
        self._count, self._new = 0, Sample(0, 0)
        self._why_frozen, self._period = "", 0
        self._last_load: Six = ()

    def run(self, sample: Sample) -> None:
        self._count += 1
        if sample.reading != self._reading:
            before, self._new, self._new_wrench = self._new, sample, sample.wrench
            self._reading, self._context, self._repeats = sample.reading, sample.context, 0
            self._recent.append((sample.time, sample.measured, self._count))
            self._why_frozen = ""
            if hypot(*sample.measured) < NOTHING and _misses_the_weight(sample):
                is_a_jump = len(self._recent) == 1 or hypot(*before.measured[:3]) > _INTO_DEAD_BAND
                self._why_frozen = "the tool's weight must show" if is_a_jump else ""
                self._withhold_if_frozen(sample)
            return
        if not self._repeats:
            self._is_past_judged = False
            self._last_load = self._new.load
            self._period = self._slow_period()
        self._repeats += 1
        if (
            self._why_frozen
            and hypot(*sample.measured) < NOTHING
            and not _misses_the_weight(sample)
        ):
            self._why_frozen = ""  # the release of a part can be declared late
        if self._is_past_judged and not self._why_frozen and sample.load == self._last_load:
            self._new, self._new_wrench = sample, sample.wrench  # a steady sensor at rest
            return
        age = self._age(sample)
        is_held = abs(age) < self._period
        is_at_rest = sample.load == self._last_load and not is_held  # so it may be new just now
        if is_at_rest or sample.context != self._context:
            self._new, self._new_wrench, self._context = sample, sample.wrench, sample.context
        self._last_load = sample.load
        self._why_frozen = self._why_frozen or self._judge(sample, age)
        self._withhold_if_frozen(sample)
        if sample is self._new or not self._may_be_held(sample):
            return
        if is_held or not _is_supported(sample):
            sample.time = self._new.time
            sample.wrench, sample.load = self._new_wrench, self._new.load

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):
            self._reading = ()
            self._recent.clear()

    def _withhold_if_frozen(self, sample: Sample) -> None:
        if self._why_frozen:
            what = "repeats one reading" if any(sample.reading) else "sends only zeros"
            words = f"the sensor {what}, although {self._why_frozen}"
            advice = "Check its cable, and restart its driver"
            raise SampleError(Cause.FROZEN_SENSOR, f"{words}. {advice}")

    def _age(self, sample: Sample) -> float:
        """A driver may repeat the stamp too. Then the number of repeats tells the time."""
        (first_time, _, first_count), (time, _, count) = self._recent[0], self._recent[-1]
        spacing = (time - first_time) / max(count - first_count, 1)
        return sample.time - time or self._repeats * spacing

    def _slow_period(self) -> int:
        """Return the time between the last readings, if the driver sent each several times."""
        recent = self._recent
        if len(recent) < 2 or recent[-1][2] - recent[-2][2] < 2:
            return 0
        times = [recent[k][0] for k in range(-min(len(recent), 4), 0)]
        *before, period = (later - earlier for earlier, later in pairwise(times))
        is_alike = [abs(period - each) < period / 4 for each in before]
        is_whole = all(map(ne, recent[-1][1], recent[-2][1]))  # as a coarse sensor's step is not
        longest = _USUAL_PERIOD if is_whole or any(is_alike[-1:]) else 0
        if sum(is_alike) == 2:  # a simulator's rests may be alike by chance, but seldom three
            longest = _LONGEST_PERIOD
        return period if period <= longest else 0

    def _judge(self, sample: Sample, age: float) -> str:
        """Return why the sensor must be frozen, or nothing."""
        if age < max(FROZEN_AFTER, _FROZEN_PERIODS * self._period) or self._repeats < 3:
            return ""
        if not self._is_past_judged:
            self._is_past_judged = True
            if reason := self._judge_the_past(sample):
                return reason
            self._recent = deque(list(self._recent)[-4:], HISTORY)  # it can stand still
        if not sample.load or self._may_be_held(sample) or _is_supported(sample):
            return ""
        if _differ(sample.load, self._new.load, _FORCE, _TORQUE):
            return "the arm has turned and the tool's weight must show"
        return ""

    def _may_be_held(self, sample: Sample) -> bool:
        return abs(sample.time - self._new.time) <= max(_USUAL_PERIOD, 1.5 * self._period)

    def _judge_the_past(self, sample: Sample) -> str:
        times, readings, _ = zip(*self._recent, strict=True)
        was_outside_band = len(readings) > 1 and all(readings[-2])
        if not (any(sample.reading) or (was_outside_band and _misses_the_weight(sample))):
            return ""  # these may be the zeros of a dead band
        return "it was noisy until then" if chances_of_a_repeat(times, readings).min() < 1 else ""


def _misses_the_weight(sample: Sample) -> bool:
    return max(map(abs, sample.load[:3]), default=0) > DEAD_BAND


def _is_supported(sample: Sample) -> bool:
    """A sensor whose tool lies on a support reads its own zero, however it turns."""
    zero = flat.add(sample.context.tool.bias, sample.context.tool.tare or ZERO)
    return bool(sample.load) and not _differ(sample.measured, zero, _SUPPORTED, _SUPPORTED)


def _differ(one: Six, other: Six, force: float, torque: float) -> bool:
    return dist(one[:3], other[:3]) > force or dist(one[3:], other[3:]) > torque
