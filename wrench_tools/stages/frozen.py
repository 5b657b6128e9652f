"""Noticing a sensor that repeats one reading, although the tool's weight has turned."""

from math import dist

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Times
from wrench_tools.stages.base.sample import Sample
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import Six, as_array

# A driver's dead band, or a coarse resolution, can hide a change of up to this much.
_FORCE, _TORQUE = 2.0, 1.0
# A driver may repeat a reading until it has a new one, and a simulated arm may jump to a pose. So
# the load must still be changing after this long.
_PATIENCE, _STILL_CHANGING = 100_000_000, 0.1
DEAD_BAND = 2.5  # N on each axis, within which a driver may send zeros


class FrozenCheck:
    """Follows the present run of equal readings. Once frozen, a run stays so until it ends."""

    def __init__(self) -> None:
        self._reading: Six = ()
        self._first_load: Six = ()
        self._first_time = 0
        self._later_load: list[float] = []
        self._is_frozen = False
        self._rows_checked = 0

    def check(self, sample: Sample, load: Six) -> None:
        """Raise for the samples that cannot be true. `load` is what the tool alone would read."""
        if not isinstance(sample.time, int):
            self._check_batch(
                np.asarray(sample.row), sample.time, as_array(sample.wrench), as_array(load)
            )
        elif self._step(sample.time or int(sample.arrived), sample.wrench, load):
            raise _error(self._reading)

    def _step(self, time: int, reading: Six, load: Six) -> bool:
        if reading != self._reading or time < self._first_time:
            self._reading, self._first_load, self._first_time = reading, load, time
            self._is_frozen, self._later_load = False, []
        elif not self._is_frozen and time - self._first_time >= _PATIENCE:
            now, first = [*map(float, load)], [*map(float, self._first_load)]
            self._later_load = self._later_load or now
            has_changed = dist(now[:3], first[:3]) > _FORCE or dist(now[3:], first[3:]) > _TORQUE
            is_in_dead_band = not any(reading) and max(map(abs, now[:3])) < DEAD_BAND
            is_changing = (
                dist(now[:3], self._later_load[:3]) > _STILL_CHANGING
                or dist(now[3:], self._later_load[3:]) > _STILL_CHANGING
            )
            self._is_frozen = has_changed and is_changing and not is_in_dead_band
        return self._is_frozen

    def _check_batch(self, rows: Times, times: Times, readings: Array, loads: Array) -> None:
        if rows[-1] < self._rows_checked:
            return  # these are the good rows of a batch that was checked already
        self._rows_checked = int(rows[-1]) + 1
        loads, is_frozen = np.broadcast_to(loads, readings.shape), np.zeros(len(rows), bool)
        repeats = (readings[1:] == readings[:-1]).all(axis=1)
        for row in np.flatnonzero(np.r_[True, repeats] | np.r_[repeats, True]).tolist():
            if row and not repeats[row - 1]:
                self._reading = ()  # other readings lie between
            if self._step(int(times[row]), reading := readings[row].tolist(), loads[row].tolist()):
                is_frozen[row], frozen_reading = True, reading
        if is_frozen.any():
            raise _error(frozen_reading).in_rows(is_frozen)


def _error(reading: Six) -> SampleError:
    what = "repeats one reading" if any(reading) else "sends only zeros"
    return SampleError(
        Cause.FROZEN_SENSOR,
        f"the sensor {what}, although the arm has turned and the tool's weight must show. Check "
        "its cable, and restart its driver",
    )
