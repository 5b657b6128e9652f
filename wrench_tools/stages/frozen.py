"""Noticing a sensor that repeats one reading, although the tool's weight has turned."""

from math import dist

from wrench_tools.errors import Cause, SampleError
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage

# A driver's dead band, or a coarse resolution, can hide a change of up to this much.
_FORCE, _TORQUE = 2.0, 1.0
# A driver may repeat a reading until it has a new one, and a simulated arm may jump to a pose. So
# the load must still be changing after this long.
_PATIENCE, _STILL_CHANGING = 100_000_000, 0.1
DEAD_BAND = 2.5  # N on each axis, within which a driver may send zeros


class CheckFrozen(Stage):
    """Follows the present run of equal readings. Once frozen, a run stays so until it ends."""

    name = "sensor check"

    def prepare(self, context: Context) -> None:
        self._reading: Six = ()
        self._first_time, self._is_frozen = 0, False

    def run(self, sample: Sample) -> None:
        time, reading, load = sample.time, sample.reading, sample.load
        if not load:
            return
        if reading != self._reading or time < self._first_time:
            self._reading, self._first_load, self._first_time = reading, load, time
            self._is_frozen = False
            self._later_load: Six = ()
        elif not self._is_frozen and time - self._first_time >= _PATIENCE:
            self._later_load = self._later_load or load
            has_changed = _differ(load, self._first_load, _FORCE, _TORQUE)
            is_changing = _differ(load, self._later_load, _STILL_CHANGING, _STILL_CHANGING)
            is_in_dead_band = not any(reading) and max(map(abs, load[:3])) < DEAD_BAND
            self._is_frozen = has_changed and is_changing and not is_in_dead_band
        if self._is_frozen:
            what = "repeats one reading" if any(reading) else "sends only zeros"
            raise SampleError(
                Cause.FROZEN_SENSOR,
                f"the sensor {what}, although the arm has turned and the tool's weight must show. "
                "Check its cable, and restart its driver",
            )


def _differ(one: Six, other: Six, force: float, torque: float) -> bool:
    return dist(one[:3], other[:3]) > force or dist(one[3:], other[3:]) > torque
