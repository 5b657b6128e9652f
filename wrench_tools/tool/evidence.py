"""Checking against the readings that removing the tool's inertia helps.

The readings, less the weight, are fitted as a gain times the predicted load. Under a contact,
neither 0 nor 1 fits, so the gain is learnt only as fast as one of them does. The steady parts of
both are left out. A guiding hand looks like a lower gain, so a gain that a free motion has proved
falls only on clear evidence.
"""

from math import hypot

from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six
from wrench_tools.tool.state import LEVER, ZERO

_FIRST_STEP, _MEMORY, _PEAK_MEMORY = 0.001, 0.2, 1.0  # seconds
_RISE, _FALL = 2.0, 20.0  # seconds to learn, if the predicted load is as large as the misfit
_FADE, _RETURN, _WHOLE = 0.4, 0.6, 0.8  # gains
_MARGIN = 1.5  # on the largest recent reading: no more than that is removed
_LEAST = 0.5  # m/s²: a smaller load may be the estimate's own noise, so it proves little
_MATTERS = 1.0  # N: a larger load is worth a warning
_CLEARLY = 10  # times the misfit


class Evidence:
    """`matters` says that the readings and the prediction both show a load at present."""

    def __init__(self) -> None:
        self.is_against = self.matters = self._is_proved = False
        self._gain = 1.0
        self._forget_readings()

    def _forget_readings(self) -> None:
        self._time = 0
        self._last: tuple[Six, Six] | None = None
        self._seen: Six = ZERO
        self._predicted: Six = ZERO
        self._seen_squared = self._product = self._predicted_squared = self._peak = 0.0

    def pause(self) -> None:
        """The motion is not known, or the tool has changed. So the next step proves nothing."""
        self._last = None

    def share(self, time: int, left: Six, load: Six, mass: float) -> float:
        """Take what the weight alone leaves, and the predicted load. Return how much to remove."""
        if abs(time - self._time) > 4e9 * _MEMORY:
            self._forget_readings()
        dt = min(abs(time - self._time) / 1e9, _MEMORY) if self._last else _FIRST_STEP
        is_missing = not self._time and _MARGIN * hypot(*left) < hypot(*load)
        last_left, last_load = self._last or ((ZERO, ZERO) if is_missing else (left, load))
        self._time = time
        self._last, keep, new = (left, load), _MEMORY / (_MEMORY + dt), dt / (_MEMORY + dt)
        self._seen = _changes(self._seen, left, last_left, keep)
        self._predicted = _changes(self._predicted, load, last_load, keep)
        (a, b, c, d, e, f), (g, h, i, j, k, m) = self._seen, self._predicted
        seen, predicted = hypot(a, b, c, d, e, f), hypot(g, h, i, j, k, m)
        self._product += new * (a * g + b * h + c * i + d * j + e * k + f * m - self._product)
        self._seen_squared += new * (seen * seen - self._seen_squared)
        self._predicted_squared += new * (predicted * predicted - self._predicted_squared)
        self._peak = max(seen, self._peak * _PEAK_MEMORY / (_PEAK_MEMORY + dt))
        self.matters = self._product > max(_MATTERS**2, self._predicted_squared / 5)
        if (size := self._predicted_squared) > 1e-18:
            gain = min(max(self._product / size, 0.0), 1.0)
            misfit = self._seen_squared - max(2 * self._product - size, 0.0)
            clarity = size / max(misfit, (_LEAST * mass) ** 2, 1e-18)
            self._is_proved |= clarity > _CLEARLY and gain > _WHOLE
            if gain > self._gain or clarity > _CLEARLY or not self._is_proved:
                seconds = _RISE if gain > self._gain else _FALL
                self._gain += (gain - self._gain) * min(dt / seconds * clarity**2, 1.0)
            self.is_against = self._gain < (_RETURN if self.is_against else _FADE)
        most = _MARGIN * self._peak / predicted if predicted else 1.0
        return min(self._gain / _WHOLE, most, 1.0)


def _changes(before: Six, wrench: Six, last: Six, keep: float) -> Six:
    """Do one step of a high-pass filter. A torque counts as the force on `LEVER`."""
    step = flat.scale(flat.subtract(wrench, last), 1, 1 / LEVER)
    return flat.scale(flat.add(before, step), keep, keep)
