"""A large offset between the clocks of the wrenches and of the poses.

Under every convention the weight's reading is linear in the sensor's rotation matrix, so the search
needs no hypothesis. It compares changes over a short time, which a drift or a tare hardly touch.
"""

from dataclasses import replace

import numpy as np

from wrench_tools.sensor.fit import lengths
from wrench_tools.sensor.observations import is_stream
from wrench_tools.sensor.readings import Readings, interpolate
from wrench_tools.spatial.arrays import Array, Mask

LONGEST_OFFSET, RESOLUTION = 10.0, 0.1  # s
_SPAN = 0.8  # s, over which a change is taken
_MOVING_ROWS, _STILL_ROWS = 200, 60
_GOOD, _FAIR = 0.1, 0.6  # shares of the change that a shift leaves unexplained


def find_offsets(readings: Readings) -> list[float]:
    """Return the delays that fit alike, the smallest first: a tour that repeats has several.

    The list is [0] if no large offset shows, and empty if nothing fits at all.
    """
    if readings.times is None or not is_stream(readings):
        return [0.0]
    times = readings.times
    tried = times[:: 1 + len(times) // 5000]
    turns, is_known = _changes(times, readings.poses[:, :9], tried)
    moves = np.linalg.norm(turns, axis=1) > 0.02
    moving, still = np.flatnonzero(is_known & moves), np.flatnonzero(is_known & ~moves)
    if len(moving) < 30:
        return []
    rows = np.r_[
        moving[:: 1 + len(moving) // _MOVING_ROWS], still[:: 1 + len(still) // _STILL_ROWS]
    ]

    def shares(shifts: Array) -> Array:
        changes, known = _changes(times, readings.wrenches, tried[rows] + shifts[:, None])
        # A short overlap of the two streams is easy to fit, so it must fit that much better.
        overlap = known[:, moves[rows]].mean(axis=1)[:, None]
        left = _unexplained(turns[rows], changes, known) / np.maximum(overlap, 0.01)
        return np.where(overlap > 0.4, left, 2) + 0.03

    near = shares(RESOLUTION * np.arange(-2, 3, dtype=float))
    if near[2].min() < _GOOD and near.prod(axis=1).argmin() == 2:
        return [0.0]
    count = round(LONGEST_OFFSET / RESOLUTION) + 3
    shifts = RESOLUTION * np.arange(-count, count + 1, dtype=float)
    left = shares(shifts)
    costs = left.prod(axis=1)
    if left[costs.argmin()].min() > _FAIR:
        return []
    if costs[count - 1 : count + 2].min() < 1.5 * costs.min():
        return [0.0]
    offsets = []
    for k in range(1, 2 * count):
        if costs[k] == costs[max(k - 5, 0) : k + 6].min() and costs[k] < 3 * costs.min():
            fine = shifts[k] + RESOLUTION * np.linspace(-1, 1, 21)
            fine_costs = shares(fine).prod(axis=1)
            offsets.append((float(fine_costs.min()), float(fine[fine_costs.argmin()])))
    return sorted((shift for cost, shift in offsets if cost < 2 * min(offsets)[0]), key=abs)


def shifted(readings: Readings, delay: float) -> Readings:
    """Put each pose beside the wrench that is stamped `delay` later."""
    if readings.times is None or not delay:
        return readings
    wrenches, known = interpolate(readings.times, readings.wrenches, readings.times + delay)
    return replace(
        readings,
        times=readings.times[known],
        wrenches=wrenches[known],
        poses=readings.poses[known],
        start=readings.start + delay,
        delay=readings.delay + delay,
    )


def _unexplained(turns: Array, changes: Array, known: Mask) -> Array:
    """Return, for each shift, the shares of force and torque that are not linear in `turns`."""
    changes, weights = changes * known[..., None], known.astype(float)
    totals = lengths(changes).sum(axis=1) + 1e-12
    for _ in range(3):  # the start and the end of a contact get less weight
        weighted = turns.T * weights[:, None]
        left = changes - turns @ np.linalg.solve(
            weighted @ turns + 1e-6 * np.eye(9), weighted @ changes
        )
        sizes = lengths(left) * known[..., None]
        scaled = (sizes / (sizes.mean(axis=1, keepdims=True) + 1e-12)).max(axis=2)
        weights = known / np.maximum(scaled, 1) ** 2
    return (sizes.sum(axis=1) + 1e-12) / totals


def _changes(times: Array, values: Array, starts: Array) -> tuple[Array, Mask]:
    first, has_first = interpolate(times, values, starts)
    last, has_last = interpolate(times, values, starts + _SPAN)
    return last - first, has_first & has_last
