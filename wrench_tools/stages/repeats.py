"""A reading that comes again: it is a slow sensor's, a steady one, or that of a frozen sensor."""

from collections import deque
from math import dist
from operator import ne

from wrench_tools.errors import Cause, SampleError
from wrench_tools.sensor.noise import is_noisy
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage

DEAD_BAND = 2.5  # N on each axis, within which a driver may send zeros
LONGEST_PERIOD = 1_100_000_000  # of a slow sensor on a faster topic
_USUAL_PERIOD = 250_000_000  # is allowed before the sensor has shown its own
_FROZEN_AFTER, _FROZEN_PERIODS = 150_000_000, 2.5
_FORCE, _TORQUE = 2.0, 1.0  # a dead band or a coarse resolution can hide a change of this much
_STILL_CHANGING = 0.1  # a simulated arm may jump to a pose, so the load must go on changing


class WatchRepeats(Stage):
    """A slow sensor's reading keeps the contact and the time that it had when it was new.

    A sensor is frozen if it was noisy, or if the tool's weight has turned. It stays so until its
    reading changes.
    """

    name = "frozen check"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._reading: Six = ()
        self._recent: deque[tuple[int, Six, int]] = deque(maxlen=32)  # time, reading, count
        self._count = 0

    def run(self, sample: Sample) -> None:
        self._count += 1
        if sample.reading != self._reading:
            self._reading, self._new, self._new_wrench = sample.reading, sample, sample.wrench
            self._context, self._repeats = sample.context, 0
            self._recent.append((sample.time, sample.reading, self._count))
            return
        if not self._repeats:
            self._first_repeat()
        self._repeats += 1
        if sample.context != self._context:  # the tool has changed, and so has its load
            self._new, self._new_wrench, self._context = sample, sample.wrench, sample.context
        age = sample.time - self._recent[-1][0]
        self._why_frozen = self._why_frozen or self._judge(sample, age)
        if self._why_frozen:
            what = "repeats one reading" if any(sample.reading) else "sends only zeros"
            words = f"the sensor {what}, although {self._why_frozen}"
            raise SampleError(
                Cause.FROZEN_SENSOR, f"{words}. Check its cable, and restart its driver"
            )
        if age <= self._longest_hold and (self._period or sample.load != self._new.load):
            sample.time, sample.wrench, sample.load = (
                self._new.time,
                self._new_wrench,
                self._new.load,
            )

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):
            self._reading = ()
            self._recent.clear()

    def _first_repeat(self) -> None:
        self._why_frozen, self._is_noise_judged = "", False
        self._later_load: Six = ()
        self._period = self._slow_period()
        self._longest_hold = max(_USUAL_PERIOD, 3 * self._period // 2)

    def _slow_period(self) -> int:
        """Return the time between the last readings, if the driver sent each several times."""
        recent = self._recent
        if len(recent) < 2 or recent[-1][2] - recent[-2][2] < 2:
            return 0
        period = recent[-1][0] - recent[-2][0]
        before = recent[-2][0] - recent[-3][0] if len(recent) > 2 else 0
        is_whole = all(map(ne, recent[-1][1], recent[-2][1]))  # as a coarse sensor's step is not
        is_regular = abs(period - before) < period / 4
        return period if (is_whole or is_regular) and period <= LONGEST_PERIOD else 0

    def _judge(self, sample: Sample, age: int) -> str:
        if age < max(_FROZEN_AFTER, _FROZEN_PERIODS * self._period) or self._repeats < 3:
            return ""
        load, first_load = sample.load, self._new.load
        if not any(sample.reading) and max(map(abs, load[:3]), default=0) < DEAD_BAND:
            return ""
        if not self._is_noise_judged:
            self._is_noise_judged = True
            times, readings, _ = zip(*self._recent, strict=True)
            if len(readings) == 1 and not any(sample.reading):
                return "the tool's weight must show"
            if is_noisy(times, readings):
                return "it was noisy until then"
        if not load or age <= self._longest_hold:
            return ""
        self._later_load = self._later_load or load
        has_changed = _differ(load, first_load, _FORCE, _TORQUE)
        if has_changed and _differ(load, self._later_load, _STILL_CHANGING, _STILL_CHANGING):
            return "the arm has turned and the tool's weight must show"
        return ""


def _differ(one: Six, other: Six, force: float, torque: float) -> bool:
    return dist(one[:3], other[:3]) > force or dist(one[3:], other[3:]) > torque
