"""Following the slow drift of the sensor's zero, while nothing touches the tool.

The readings are averaged in blocks of time. What one block teaches is applied as a ramp, two
blocks later. So the outputs have no steps, and a bag gets each ramp before it starts.
"""

from math import inf

import numpy as np

from wrench_tools.config.settings import Settings
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import Six
from wrench_tools.tool.state import LEVER, RELEASE, ZERO, Drift, offset

BLOCK = 500_000_000
_NOISE = 0.3  # N: a block's mean may differ by this much and still count as no contact
_LARGEST_STEP = 2.0  # N: more than this is a contact, at the start or without touch.force
_POINTS = 4


class DriftTracker:
    """Force and torque are each judged by their length. Arrays of two hold one value for each."""

    def __init__(self, settings: Settings) -> None:
        self.configure(settings)
        self.restart()

    def restart(self, *, is_zeroed: bool = False) -> None:
        self.is_learning = self.is_at_limit = False
        # How far the zero may be from the estimate. It grows while nothing is learnt.
        self._doubt = np.array([1, LEVER]) * (0 if is_zeroed else _LARGEST_STEP)
        self.start_block(None)

    def configure(self, settings: Settings) -> None:
        on_lever, (force, torque) = np.array([1, LEVER]), settings.touch
        self._rate, self._noise = settings.drift_rate * on_lever, _NOISE * on_lever
        self._limit = (settings.drift_limit or inf) * on_lever
        force = RELEASE * force or _LARGEST_STEP
        self._contact = np.array([force, RELEASE * torque or force * LEVER])

    def start_block(self, block: int | None) -> None:
        self.block, self._count, self._time_sum = block, 0, 0
        self._sum: Six = ZERO

    def add(self, time: int, contact: Six) -> None:
        """Take a compensated sample of this block."""
        self._sum = flat.add(self._sum, contact)
        self._count += 1
        self._time_sum += time

    def end_block(self, next_block: int, drift: Drift | None) -> Drift | None:
        """Start the next block. Return the longer curve, if this block taught something."""
        total, count, time_sum = self._sum, self._count, self._time_sum
        blocks = next_block - (self.block or 0)
        self.start_block(next_block)
        if not count:
            return None
        ramp_starts = (next_block + 1) * BLOCK
        estimate = np.array(drift.at(ramp_starts) if drift else ZERO).reshape(2, 3)
        # Within a block the drift is a straight line, so its mean is its value at the mean time.
        removed = drift.at(time_sum // count) if drift else ZERO
        error = (np.array(total) / count + removed).reshape(2, 3) - estimate
        size, step = np.linalg.norm(error, axis=1), self._rate * BLOCK / 1e9
        self._doubt = self._doubt + step * blocks
        self.is_learning = bool((size < np.minimum(self._noise + self._doubt, self._contact)).all())
        if not self.is_learning:
            return None
        new = estimate + _shortened(error, step)
        self.is_at_limit = bool((np.linalg.norm(new, axis=1) >= self._limit).any())
        # A limit that was lowered meanwhile is reached at the usual rate too.
        new = estimate + _shortened(_shortened(new, self._limit) - estimate, step)
        self._doubt = np.maximum(np.minimum(self._doubt, size) - step, 0)
        points = dict(zip(*drift, strict=True)) if drift else {}
        points = {time: wrench for time, wrench in points.items() if time < ramp_starts}
        points[ramp_starts] = offset(estimate.ravel())
        points[ramp_starts + BLOCK] = offset(new.ravel())
        return Drift(tuple(points)[-_POINTS:], tuple(points.values())[-_POINTS:])


def _shortened(vectors: Array, longest: Array) -> Array:
    lengths = np.maximum(np.linalg.norm(vectors, axis=1), 1e-12)
    return vectors * np.minimum(longest / lengths, 1)[:, None]
