"""Whether a sensor's latest readings were noisy. A noisy sensor does not repeat itself."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.spatial.arrays import Array

_FEWEST, _FEWEST_COMPONENTS = 12, 3
_LOUDEST = np.repeat([2.0, 0.5], 3)  # N and N·m
_ROUNDING = 1e-6  # of the largest value: a simulator's arithmetic is no noise
_ZIGZAG = 0.4  # white noise changes the sign of its bend at 0.73 of the readings, and motion seldom


def noise_of(values: Array) -> Array:
    """Return each column's standard deviation. A smooth motion or a few steps do not count."""
    return 0.6 * np.median(abs(np.diff(values, 2, axis=0)), axis=0)


def is_noisy(times: Sequence[int], wrenches: Sequence[Sequence[float]]) -> bool:
    """A vibration can look like noise too, but it is larger, or in fewer components."""
    if len(wrenches) < _FEWEST:
        return False
    values = np.array(wrenches)
    small = values.T[noise_of(values) < _LOUDEST].tolist()
    return sum(chance_of_a_repeat(times, each) < 1 for each in small) >= _FEWEST_COMPONENTS


def chance_of_a_repeat(times: Sequence[int], values: Sequence[float]) -> float:
    """Return how likely one component is to read the same twice, or 1 if it shows no noise."""
    if len(values) < _FEWEST:
        return 1.0
    steps, least = np.diff(values), _ROUNDING * max(map(abs, values))
    bends = np.diff(steps)
    size = float(np.median(abs(bends)))
    # A smooth signal that is sampled unevenly zigzags too, but its slope does not.
    slopes = steps / np.maximum(np.diff(times), 1)
    if size <= least or not (_zigzags(bends) and _zigzags(np.diff(slopes))):
        return 1.0
    gaps = np.diff(np.sort(abs(bends)), prepend=0)
    resolution = gaps[gaps > least].min(initial=size)
    return float(resolution / size) if size > 1.5 * resolution else 1.0


def _zigzags(bends: Array) -> bool:
    return bool(np.mean(bends[1:] * bends[:-1] < 0) >= _ZIGZAG)
