"""What a stream of positions is worth: its period, its noise, and whether its velocities agree.

The noise is what a polynomial leaves of a short block. It includes the encoders' resolution, and
the jitter of the stamps times the speed.
"""

from collections import deque
from itertools import repeat
from math import hypot, inf, sqrt
from operator import sub
from statistics import median_low

import numpy as np

from wrench_tools.frames.conflict import Values

_BLOCK, _FEWEST_ROWS, _TERMS = 0.05, 8, 5  # seconds and rows in a block; of the polynomial
_LEAST_NOISE = 2e-6**2
_BANDWIDTH = 120.0  # rad/s, at which the noise of velocities and of positions is compared
_MOST_SLIP, _MOST_LAG = 0.05, 0.002  # a share of the way, and seconds
_PROBATION = 0.5  # seconds of motion in which velocities that were wrong must agree again


class Quality:
    """The noises are variances. Noise adds up to `scatter` to a step, and `jitter` to its time."""

    def __init__(self) -> None:
        self.period, self.position_noise, self.velocity_noise = 0.0, 1e-9, inf
        self.scatter, self.jitter = inf, 0.0
        self._rows: list[Values] = []
        self._blocks: deque[Values] = deque(maxlen=7)
        self._velocities: Values = ()
        self._slips: Values = ()
        self._allowed: Values = ()
        self._seconds = self._probation = self._probation_before = 0.0
        self._are_better = False

    @property
    def prefers_velocity(self) -> bool:
        return self._are_better and self._probation < 0

    @property
    def is_known(self) -> bool:
        """Where the stamps jitter, one block is too short to show the noise."""
        return len(self._blocks) > (2 if self.jitter > self.period else 0)

    @property
    def is_exact(self) -> bool:
        return self.period < 0.005 and self.velocity_noise < (0.02 * self.period) ** 2

    def add(self, dt: float, steps: Values, velocities: Values) -> bool:
        """Take the change since the last value. Return True if the period or a noise is new."""
        self._probation_before = self._probation
        if velocities and self._velocities:
            self._compare(dt, steps, velocities)
        self._velocities = velocities
        self._rows.append((dt, *steps, *(velocities or [0.0] * len(steps))))
        self._seconds += dt
        if len(self._rows) < _FEWEST_ROWS or (self._seconds < _BLOCK and self.period):
            return False
        self._end_block(len(steps))
        periods, of_positions, of_velocities, jitters = zip(*self._blocks, strict=True)
        # Jitter and coarse encoders show only in motion, so that noise may rise faster.
        noise = max(median_low(of_positions), min(of_positions[-2:]))
        found = median_low(periods), noise, median_low(of_velocities)
        self.scatter, self.jitter = 4 * sqrt(2 * len(steps) * noise), 4 * median_low(jitters)
        self._are_better = found[2] < _BANDWIDTH**2 * noise
        known = self.period, self.position_noise, self.velocity_noise
        if all(a / k < b < a * k for a, b, k in zip(known, found, (1.2, 2, 2), strict=True)):
            return False
        self.period, self.position_noise, self.velocity_noise = found
        return True

    def forget_step(self) -> None:
        """A gap or a jump says nothing about the velocities."""
        self._slips, self._probation = (), self._probation_before

    def _compare(self, dt: float, steps: Values, velocities: Values) -> None:
        """Sum up, over about one block, how far each velocity misses the way that was gone."""
        keep, half, before = _BLOCK / (_BLOCK + dt), dt / 2, self._velocities
        rows = zip(self._slips or [0.0] * len(steps), steps, before, velocities, strict=True)
        self._slips = [keep * slip + step - half * (a + b) for slip, step, a, b in rows]
        self._allowed = [
            keep * allowed + _MOST_SLIP * dt * abs(b) + _MOST_LAG * abs(b - a)
            for allowed, a, b in zip(self._allowed or repeat(0.0), before, velocities, strict=False)
        ]
        speed = hypot(*velocities)
        if max(map(sub, map(abs, self._slips), self._allowed)) > self.scatter + self.jitter * speed:
            self._probation = _PROBATION
        elif speed * _BLOCK > 2 * self.scatter or (speed and not self._probation):
            self._probation -= dt  # new velocities are trusted at once, unless they are zeros

    def _end_block(self, size: int) -> None:
        table = np.array(self._rows)
        dts, sums = table[:, 0].tolist(), table.cumsum(axis=0)
        table[:, 1 : size + 1] = sums[:, 1 : size + 1]
        powers = np.vander(2 * sums[:, 0] / self._seconds - 1, _TERMS)
        left = table - powers @ np.linalg.lstsq(powers, table, rcond=None)[0]
        of_dt, *squares = ((left * left).sum(axis=0) / (len(table) - _TERMS)).tolist()
        of_positions, of_velocities = sum(squares[:size]) / size, sum(squares[size:]) / size
        if not table[:, size + 1 :].any():  # a driver's zeros at rest hide the noise in motion
            of_velocities = (_BANDWIDTH / 2) ** 2 * of_positions
        noises = of_positions + _LEAST_NOISE, of_velocities + _LEAST_NOISE
        self._blocks.append((median_low(dts), *noises, sqrt(of_dt)))
        self._rows, self._seconds = [], 0.0
