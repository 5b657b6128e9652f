"""Input shaping: mix a move with itself half a period later, and the two swings cancel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import asin, ceil, exp, pi, sqrt

import numpy as np

from wrench_tools.rod.move import Move
from wrench_tools.rod.swing import Simulation, Swing
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.pose import Pose

_ENOUGH = 0.03  # of the planned move's residual swing
_STILL = 1e-5  # of the length
_ROW_PERIOD = 0.002


@dataclass(frozen=True, eq=False)
class ShapedMove:
    """The new move, and the swing before and after."""

    times: Array
    poses: Pose
    planned: Swing
    shaped: Swing
    detour: float  # m by which the mount strays from the planned path, or misses a part of it
    detour_angle: float  # the same for its orientation, in rad


def shape(simulation: Simulation, move: Move) -> ShapedMove:
    """Try longer and longer shapers on the nonlinear rod, until the swing is small enough."""
    rod = simulation.grid.rod
    start, middle, end = (simulation.frequencies(move, s * move.duration) for s in (0, 0.5, 1))
    first_pair = [(start[0] + end[0]) / 2, end[1]]
    on_the_way = [end[0], end[1], middle[0]]
    planned = simulation.run(move)
    best, swing = move, planned
    for hertz in (first_pair, [*first_pair, end[2]], [*on_the_way, end[2]],
                  [*on_the_way, start[0], end[2], end[3], end[4]]):  # fmt: skip
        if swing.residual_swing < max(_ENOUGH * planned.residual_swing, _STILL * rod.length):
            break
        candidate = _shaped(move, hertz, rod.damping)
        if (its_swing := simulation.run(candidate)).residual_swing < swing.residual_swing:
            best, swing = candidate, its_swing
    paths = [each.rows_at(np.linspace(0, each.duration, 20_000)) for each in (move, best)]
    detour, chord = (_distance(*(path[:, part] for path in paths)) for part in np.s_[:3, 3:])
    return ShapedMove(best.times, best.poses(), planned, swing, detour, 4 * asin(chord / 2))


def _shaped(move: Move, frequencies: Sequence[float], damping: float) -> Move:
    rows_at: Callable[[Array], Array] = move.rows_at
    duration = move.duration
    for hertz in frequencies:
        ratio = min(pi * hertz * damping, 0.7)
        delay = 0.5 / hertz / sqrt(1 - ratio**2)
        left = exp(-2 * pi * hertz * ratio * delay)  # of the first swing, when the second starts
        rows_at, duration = partial(_mixed, rows_at, delay, left / (1 + left)), duration + delay
    period = min(_ROW_PERIOD, move.duration / 100)
    times = period * np.arange(ceil(duration / period) + 1.0)
    return Move(times, rows_at(times))


def _mixed(rows_at: Callable[[Array], Array], delay: float, share: float, times: Array) -> Array:
    early, late = rows_at(times), rows_at(times - delay)
    cosine = np.clip((early[:, 3:] * late[:, 3:]).sum(axis=1, keepdims=True), -1, 1)
    half_turns = np.arccos(cosine) / pi
    # Slerp in the direction in which the move turns. SciPy's Slerp would take the shorter way.
    turns = (1 - share) * np.sinc((1 - share) * half_turns) * early[:, 3:]
    turns += share * np.sinc(share * half_turns) * late[:, 3:]
    places = (1 - share) * early[:, :3] + share * late[:, :3]
    return np.hstack([places, turns / np.linalg.norm(turns, axis=1, keepdims=True)])


def _distance(first: Array, second: Array) -> float:
    """Return the largest distance from one path to the other, less half the points' spacing."""
    from scipy.spatial import KDTree  # slow to import

    gaps = (
        KDTree(np.unique(path, axis=0)).query(other[::10])[0].max()
        - np.linalg.norm(np.diff(path, axis=0), axis=1).max() / 2
        for path, other in ((first, second), (second, first))
    )
    return float(max(0, *gaps))
