"""Finding the coordinate of a part's centre that one weighing had to guess.

If the centre lies `shift` further along the guess, the compensation leaves the torque
shift × lever, where lever = guess × the part's weight. The lever is 0 in the pose of the weighing,
and grows with the tilt. So a wrong centre leaves no force, and a torque in proportion to the lever.
A contact does not.
"""

from dataclasses import dataclass
from math import dist, exp, hypot, inf, radians, sin, sqrt

from wrench_tools.spatial.flat import Three

LEAST_TURN = radians(20)  # of gravity in the sensor's axes, to measure the third coordinate

_FREE, _FREE_SHARE = 1.0, 0.05  # more force than this is a contact: N, and of the part's weight
_REACH = 0.25  # m: a smaller force may still cause a torque on this arm
_FINE = 0.005  # N·m: a smaller torque needs no correction
_MISFIT, _MISFIT_ARM = 0.02, 0.002  # the errors of a real sensor: N·m, and m × the part's weight
_GROWTH = 3  # a lever must change by this factor, to tell its torque from a steady one
_FARTHEST, _PRECISION = 1.0, 0.03  # m
_SMOOTHING, _MEMORY, _SETTLED = 0.02, 0.1, 0.3  # s


@dataclass
class _Stretch:
    """Samples with levers from `least` to `most`. Each shift from `low` to `high` fits them."""

    least: float = inf
    most: float = 0.0
    low: float = -_FARTHEST
    high: float = _FARTHEST
    products: float = 0.0  # the two sums of a least-squares fit
    squares: float = 0.0

    def take(self, along: float, lever: float, error: float, seconds: float) -> bool:
        """Add a torque along its lever, if it fits. The last, long levers give the shift."""
        low, high = max(self.low, (along - error) / lever), min(self.high, (along + error) / lever)
        if low > high:
            return False
        self.low, self.high = low, high
        self.least, self.most = min(self.least, lever), max(self.most, lever)
        if lever > self.most / 2:
            kept = exp(-seconds / _MEMORY)
            self.products = kept * self.products + along * lever / error**2
            self.squares = kept * self.squares + (lever / error) ** 2
        return True

    @property
    def shift(self) -> float:
        """Levers that are too short to show anything give 0."""
        return self.products / (self.squares + 1 / _FARTHEST**2)


class _Smoothed:
    """The recent mean of a vector. `noise` is its usual step from one sample to the next."""

    def __init__(self) -> None:
        self.mean: Three = ()
        self.noise = 0.0
        self._last: Three = ()
        self._before: Three = ()

    def watch_noise(self, value: Three, least: float) -> None:
        """A second difference leaves a ramp out, and its limit a knock."""
        if self._before:
            expected = [2 * a - b for a, b in zip(self._last, self._before, strict=True)]
            step = min(dist(value, expected) / sqrt(3), 3 * self.noise + least)
            self.noise += (step - self.noise) / 20
        self._before, self._last = self._last, value

    def add(self, value: Three, share: float) -> None:
        self.mean = [a + share * (b - a) for a, b in zip(self.mean or value, value, strict=True)]


class CentreSearch:
    """`shift` changes seldom: before it leaves a torque, when the lever doubles, and at the end."""

    def __init__(self, weight: float) -> None:
        self.shift, self.is_complete = 0.0, False
        self._weight, self._lever_of_shift = weight, inf
        self._force, self._torque, self._lever = _Smoothed(), _Smoothed(), _Smoothed()
        self._present = self._trusted = _Stretch(least=0.0)  # the weighing is its first sample
        self._longest, self._settled = 0.0, 0.0  # a lever, and for how long none was longer
        self._absent_at: Three = ()

    def add(self, seconds: float, force: Three, torque: Three, weight: Three, lever: Three) -> None:
        """Take the part's weight, and what is left of a reading if the shift is 0."""
        self._force.watch_noise(force, _FREE)
        self._torque.watch_noise(torque, _MISFIT)
        if hypot(*force) > _FREE + _FREE_SHARE * self._weight + 2 * self._force.noise:
            self._add_contact(force, weight)
            return
        self._absent_at, share = (), 1 - exp(-seconds / _SMOOTHING)
        self._force.add(force, share)
        self._torque.add(torque, share)
        self._lever.add(lever, share)
        noise_left = sqrt(share / (2 - share))
        real_force = max(hypot(*self._force.mean) - noise_left * self._force.noise, 0)
        noise, of_force = noise_left * self._torque.noise, _REACH * real_force
        if self._fits(of_force + 2 * noise + _MISFIT + _MISFIT_ARM * self._weight, seconds):
            self._correct(hypot(*lever), of_force + noise + _FINE, seconds)

    def _add_contact(self, force: Three, weight: Three) -> None:
        """If the tool tilts without the part's weight, the next weight may be another part's."""
        missing = hypot(*(a + b for a, b in zip(force, weight, strict=True)))
        if missing < 0.1 * self._weight + 2 * self._force.noise:
            self._absent_at = self._absent_at or weight
            if dist(self._absent_at, weight) > sin(LEAST_TURN) * self._weight:
                self._trusted = _Stretch()
                self._force.mean = self._torque.mean = self._lever.mean = ()
        self._present, self._settled = self._trusted, 0.0

    def _fits(self, error: float, seconds: float) -> bool:
        """Tell whether a wrong centre explains the torque, as it did while the lever changed."""
        torque, lever = self._torque.mean, self._lever.mean
        length = max(hypot(*lever), 1e-9)
        along = sum(a * b for a, b in zip(torque, lever, strict=True)) / length
        point = along, length, error, seconds
        may_resume = self._present is not self._trusted and length < _GROWTH * self._trusted.most
        if hypot(*torque) > hypot(along, error):
            self._present = _Stretch()
        elif may_resume and self._trusted.take(*point):
            self._present = self._trusted
        elif not self._present.take(*point):
            self._present = _Stretch()
        if self._present.most < _GROWTH * self._present.least:
            self._settled = 0.0
            return False
        self._trusted = self._present
        return True

    def _correct(self, lever: float, error: float, seconds: float) -> None:
        """The search ends once the tilt has, because a sensor is at its best at rest."""
        is_clear = lever > max(sin(LEAST_TURN) * self._weight, error / _PRECISION)
        self._settled = self._settled + seconds if is_clear else 0.0
        if lever > 1.02 * self._longest:
            self._longest, self._settled = lever, 0.0
        self.is_complete = self._settled > _SETTLED
        shift = self._trusted.shift
        is_wrong = abs(shift - self.shift) * lever > error
        if is_wrong or self.is_complete or lever > 2 * self._lever_of_shift:
            self.shift, self._lever_of_shift = shift, lever
