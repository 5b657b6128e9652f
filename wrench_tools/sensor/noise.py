"""Whether a sensor's latest readings were noisy. A noisy sensor does not repeat itself."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.spatial.arrays import Array

HISTORY = 768  # readings that `chances_of_a_repeat` can use
_FEWEST, _MOST, _FEWEST_COMPONENTS = 12, 48, 3
_STRIDES, _LONGEST_STRIDE = (4, 16), 20_000_000  # filtered noise shows between readings far apart
_LOUDEST = np.repeat([2.0, 0.5], 3)  # N and N·m
_ROUNDING = 1e-6  # of the largest value: a simulator's arithmetic is no noise
_ZIGZAG, _FLICKER = 0.4, 0.3  # white noise reverses its bend at 0.73 of the readings, motion seldom


def noise_of(values: Array) -> Array:
    """Return each column's standard deviation. A smooth motion or a few steps do not count."""
    return 0.6 * np.median(abs(np.diff(values, 2, axis=0)), axis=0)


def chances_of_a_repeat(times: Sequence[int], wrenches: Sequence[Sequence[float]]) -> Array:
    """Return how likely each component is to read the same twice. Without noise, that is 1.

    A vibration can look like noise too, but it is larger, or in fewer components.
    """
    period = (times[-1] - times[0]) / len(times) if times else 0
    for stride in (1, *(each for each in _STRIDES if each * period < _LONGEST_STRIDE)):
        stamps, values = (np.array(each[::-stride][:_MOST]) for each in (times, wrenches))
        if len(values) < _FEWEST:
            break
        chances = np.array([_chance(stamps, column) for column in values.T])
        chances[noise_of(values) > _LOUDEST] = 1
        if (chances < 1).sum() >= _FEWEST_COMPONENTS:
            return chances ** (1 / stride)
    return np.ones(6)


def _chance(times: Array, values: Array) -> float:
    steps, least = np.diff(values), _ROUNDING * abs(values).max()
    bends = np.diff(steps)
    size = float(np.median(abs(bends)))
    # A smooth signal that is sampled unevenly zigzags too, but its slope does not.
    slopes = steps / np.maximum(abs(np.diff(times)), 1)
    if size <= least or min(_reversals(bends), _reversals(np.diff(slopes))) < _ZIGZAG:
        return 1.0
    gaps = np.diff(np.sort(abs(bends)), prepend=0)
    resolution = gaps[gaps > least].min(initial=size)
    if size > 1.5 * resolution:
        return float(resolution / size)
    return 2 / 3 if _reversals(steps) >= _FLICKER else 1.0  # a coarse ramp never goes back


def _reversals(values: Array) -> float:
    return float(np.mean(values[1:] * values[:-1] < 0))
