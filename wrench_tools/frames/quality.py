"""What a stream of positions is worth: its period, its noise, and whether its velocities agree.

The noise is what a polynomial leaves of a short block. It includes the encoders' resolution, and
the jitter of the stamps times the speed.
"""

from collections import deque
from math import hypot, inf, sqrt
from statistics import median_low

import numpy as np

from wrench_tools.frames.conflict import Values

_BLOCK, _FEWEST_ROWS, _TERMS = 0.05, 8, 5  # seconds and rows in a block; of the polynomial
_LEAST_NOISE = 2e-6**2
_BANDWIDTH = 120.0  # rad/s, at which the noise of velocities and of positions is compared
_MOST_SLIP, _MOST_LAG = 0.05, 0.002  # a share of the way, and seconds
_PROBATION = 0.5  # seconds of motion in which velocities that were wrong must agree again


class Quality:
    """The noises are variances. `scatter` is the most that noise adds to the length of a step."""

    def __init__(self) -> None:
        self.period, self.position_noise, self.velocity_noise = 0.0, 1e-9, inf
        self.scatter, self.prefers_velocity, self.is_exact = inf, False, False
        self._rows: list[Values] = []
        self._blocks: deque[Values] = deque(maxlen=7)
        self._seconds = self._agreed = 0.0

    def add(self, dt: float, steps: Values, velocities: Values) -> bool:
        """Take the change since the last value. Return True if the period or a noise is new."""
        self._rows.append((dt, *steps, *(velocities or [0.0] * len(steps))))
        self._seconds += dt
        if len(self._rows) < _FEWEST_ROWS or (self._seconds < _BLOCK and self.period):
            return False
        self._judge_block(len(steps))
        self._rows, self._seconds = [], 0.0
        found = period, of_position, of_velocity = [*map(median_low, zip(*self._blocks, strict=True))]
        self.scatter = 4 * sqrt(2 * len(steps) * of_position)
        self.prefers_velocity = self._agreed > 0 and of_velocity < _BANDWIDTH**2 * of_position
        self.is_exact = period < 0.005 and sqrt(of_velocity) < 0.02 * period
        known = self.period, self.position_noise, self.velocity_noise
        limits = 1.2, 2, 2
        if all(a / k < b < a * k for a, b, k in zip(known, found, limits, strict=True)):
            return False
        self.period, self.position_noise, self.velocity_noise = found
        return True

    def _judge_block(self, size: int) -> None:
        table = np.array(self._rows)
        dts, sums, velocities = table[:, 0], table.cumsum(axis=0), table[:, size + 1 :]
        table[:, 1 : size + 1] = positions = sums[:, 1 : size + 1]
        powers = np.vander(2 * sums[:, 0] / self._seconds - 1, _TERMS)
        left = table - powers @ np.linalg.lstsq(powers, table, rcond=None)[0]
        squares = ((left * left).sum(axis=0) / ((len(table) - _TERMS) * size)).tolist()
        noise = sum(squares[1 : size + 1]) + _LEAST_NOISE
        period = median_low(dts.tolist())
        self._blocks.append((period, noise, sum(squares[size + 1 :]) + _LEAST_NOISE))
        way = positions[-1] - positions[0]
        slip = hypot(*(way - dts[1:] @ (velocities[1:] + velocities[:-1]) / 2).tolist())
        length, change = hypot(*way.tolist()), hypot(*(velocities[-1] - velocities[0]).tolist())
        scatter = 4 * sqrt(2 * size * max(noise, self.position_noise))
        if slip > scatter + _MOST_SLIP * length + _MOST_LAG * change:
            self._agreed = -_PROBATION
        elif length > 2 * scatter:
            self._agreed += self._seconds
