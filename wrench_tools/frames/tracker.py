"""Velocities and accelerations from a stream of positions, without waiting for later ones.

Each coordinate has a Kalman filter for a constant jerk, and all share its gains. The filter reads
the stream's own velocities if they have agreed with the positions, and else the positions.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from math import dist, hypot, sqrt

import numpy as np

from wrench_tools.frames.conflict import Values
from wrench_tools.frames.history import History
from wrench_tools.frames.quality import Quality

_SNAP = 2e5  # (rad/s⁴)²·s: how freely the jerk may change
_AT_THE_START = np.diag([1.0, 1e2, 1e3, 1e5])  # the variances of a position and its derivatives
_MOST_ERROR = 2.5  # rad/s² or m/s²: a less certain acceleration is not used
_LONGEST_PERIOD, _LONGEST_GAP = 0.026, 0.06  # seconds
_LOOK_BACK, _REACH = 300_000_000, 0.04  # ns of history for a start; seconds to extrapolate
_SETTLING, _KEPT = 40, 256  # steps until the gains are steady; states
_QUIET = 150_000_000  # ns: after two jumps within this time, the filter pauses as long
_STILL = 0.005  # rad/s or m/s
_MEMORY = 0.06  # seconds over which the acceleration is compared with its error


class Tracker(ABC):
    """It reads its history only as far as it is asked. So a recording gives the live numbers."""

    def __init__(self, history: History, size: int) -> None:
        self._history, self._zeros, self.quality = history, [0.0] * size, Quality()
        self._stamps: list[int] = []
        self._states: list[tuple[Values, list[Values], float]] = []  # value, rows, share
        self._last_read: Values = ()
        self._steady_error, self._jumped_at, self._quiet = 0.0, -_QUIET, range(0)
        self._restart()

    @abstractmethod
    def read(self, index: int) -> tuple[Values, Values] | None:
        """Return a value of the history, and its velocities or (). None if it is not known."""

    @abstractmethod
    def difference(self, origin: Values, value: Values) -> Values: ...

    @property
    def why_poor(self) -> str:
        period, name = self.quality.period, self._history.name
        if period > _LONGEST_PERIOD:
            return f"{name} comes at only {1 / period:.0f} Hz"
        if self._steady_error > _MOST_ERROR**2:
            noise = 1000 * sqrt(self.quality.position_noise)
            return f"the positions of {name} scatter by {noise:.2g} mrad or mm, as under jitter"
        return ""

    def at(self, time: int) -> tuple[Values, float, Values, Values] | None:
        """Return the nearest value, the seconds since, and the velocities and accelerations."""
        self._catch_up(time)
        if not self._stamps:
            return None
        index = min(bisect_left(self._stamps, time), len(self._stamps) - 1)
        value, rows, share = self._states[index]
        t = (time - self._stamps[index]) / 1e9
        if not rows or abs(t) > _REACH + self.quality.period:
            return None
        velocities = [v + t * a for _, v, a, _ in rows]
        return value, t, velocities, [share * (a + t * j) for _, _, a, j in rows]

    def rest(self) -> Values:
        """Return the last value if it has stopped changing, and else ()."""
        if len(self._states) < 2:
            return ()
        before, last = self._states[-2][0], self._states[-1][0]
        is_still = hypot(*self.difference(before, last)) < _STILL * self.quality.period
        return last if is_still else ()

    def _catch_up(self, time: int) -> None:
        stamps, values, own = self._history.stamps, self._history.values, self._stamps
        index = bisect_left(stamps, own[-1]) + 1 if own else 0
        is_intact = 0 < index <= len(stamps) and values[index - 1] is self._last_read
        if not is_intact or (index < len(stamps) and stamps[index] < time - _LOOK_BACK):
            own.clear()
            self._states.clear()
            index = bisect_left(stamps, time - _LOOK_BACK)
        while index < len(stamps) and not (own and own[-1] >= time):
            if found := self.read(index):
                self._add(stamps[index], *found)
                self._last_read = values[index]
            index += 1
        if len(own) > 2 * _KEPT:
            del own[:_KEPT], self._states[:_KEPT]

    def _restart(self) -> None:
        self._rows: list[Values] = [(0.0,) * 4] * len(self._zeros)  # x less the value, v, a, jerk
        self._covariance, self._unsettled = _AT_THE_START, _SETTLING
        self._count, self._error = 0, float(_AT_THE_START[2, 2])
        self._energy = self._mean_energy = 0.0  # of the accelerations: half the last, and the mean
        self._uses_velocity = self._is_ready = False
        self.quality.forget_step()

    def _add(self, stamp: int, value: Values, velocities: Values) -> None:
        quality = self.quality
        dt = (stamp - self._stamps[-1]) / 1e9 if self._stamps else 0.0
        if dt > _LOOK_BACK / 1e9:  # the driver may have started again, so all is learnt again
            quality = self.quality = Quality()
        elif dt:
            steps = self.difference(self._states[-1][0], value)
            if quality.add(dt, steps, velocities):
                self._unsettled = _SETTLING
        if not 0 < dt < _LONGEST_GAP + 2 * quality.period or stamp in self._quiet:
            self._restart()
        elif velocities and quality.prefers_velocity and not self._is_jump(dt, steps, velocities):
            self._update(dt, steps, velocities)
        elif self._count < 2 or not self._is_jump(dt, steps, [row[1] for row in self._rows]):
            self._update(dt, steps, ())
        else:
            self._restart()
            if abs(stamp - self._jumped_at) < _QUIET:  # it is noise that is not learnt yet
                self._quiet = range(stamp, stamp + _QUIET)
            self._jumped_at = stamp
        # What the filter's own error can explain is left out, so an arm at rest adds no noise.
        doubt = (len(self._zeros) + 2) * self._error / 2
        level = max(self._energy, self._mean_energy)
        share = 1 - (doubt / level) ** 2 if level > doubt else 0.0
        self._stamps.append(stamp)
        self._states.append((value, self._rows if self._is_ready else [], share))

    def _is_jump(self, dt: float, steps: Values, velocities: Values) -> bool:
        """Allow for the noise, for a twentieth of the speed, and for a hard stop."""
        quality, speed = self.quality, hypot(*velocities)
        most = quality.scatter + (quality.jitter + dt / 20) * speed + dt * (0.02 + 80 * dt)
        return dist(steps, [dt * v for v in velocities]) > most

    def _update(self, dt: float, steps: Values, velocities: Values) -> None:
        uses_velocity = bool(velocities)
        if uses_velocity and not self._uses_velocity:  # the old estimate's error is no acceleration
            rows = zip(self._rows, velocities, strict=True)
            self._rows = [(x, given - dt * a, a, j) for (x, _, a, j), given in rows]
        if uses_velocity != self._uses_velocity or dt > 1.8 * self.quality.period:
            self._uses_velocity, self._unsettled = uses_velocity, _SETTLING
        if self._unsettled:
            self._find_gains(dt)
        (kx, kv, ka, kj), half, third = self._gains, dt / 2, dt / 3
        new: list[Values] = []
        energy = 0.0
        for (x, v, a, j), step, given in zip(self._rows, steps, velocities or steps, strict=True):
            j *= self._keeps_jerk
            x = 0.0 if uses_velocity else x + dt * (v + half * (a + third * j)) - step
            v += dt * (a + half * j)
            miss = given - v if uses_velocity else -x
            a += dt * j + ka * miss
            new.append((x + kx * miss, v + kv * miss, a, j + kj * miss))
            energy += a * a
        self._rows, self._count = new, self._count + 1
        if self._count > 3:
            self._energy = energy / 2
            self._mean_energy += (energy - self._mean_energy) * dt / (dt + _MEMORY)

    def _find_gains(self, dt: float) -> None:
        """One step of the covariance. It is not needed while the stream stays the same."""
        quality, measured = self.quality, int(self._uses_velocity)
        self._unsettled -= 1
        dt = dt if self._count < _SETTLING or dt > 1.8 * quality.period else quality.period
        a, b, c = dt, dt**2 / 2, dt**3 / 6
        forward = np.array([[1, a, b, c], [0, 1, a, b], [0, 0, 1, a], [0, 0, 0, 1]])
        kick = np.array([c / 4, b / 3, a / 2, 1])
        covariance = forward @ self._covariance @ forward.T + _SNAP * dt * np.outer(kick, kick)
        if self._uses_velocity:  # the position is then taken as it comes
            covariance[0] = covariance[:, 0] = 0
            covariance[0, 0] = quality.position_noise
        noise = quality.velocity_noise if self._uses_velocity else quality.position_noise
        gains = covariance[measured] / (covariance[measured, measured] + noise)
        rest = np.eye(4)
        rest[:, measured] -= gains
        self._covariance = rest @ covariance @ rest.T + noise * np.outer(gains, gains)
        if quality.is_known and self._count > 3 and self._covariance[2, 2] > 0.8 * self._error:
            self._is_ready = True  # the error of the start has died down
        self._gains, self._error = gains.tolist(), float(self._covariance[2, 2])
        self._keeps_jerk = not (self._uses_velocity and quality.is_exact)
        if not self._keeps_jerk:  # a plain difference follows even a simulator's steps of speed
            self._gains = [0.0, 1.0, 1 / dt, 0.0]
            self._error = 2 * noise / dt**2
        if self._count >= _SETTLING // 2:
            self._steady_error = self._error
