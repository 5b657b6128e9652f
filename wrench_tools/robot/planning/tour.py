"""Rests that turn gravity all round the sensor, and three swings."""

from itertools import combinations, pairwise

import numpy as np
from scipy.sparse.csgraph import floyd_warshall

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.robot.planning.trajectory import SPEED_USED, Trajectory
from wrench_tools.spatial.arrays import Array

_RESTS = (1.6, 1.3, 1.8, 1.4, 1.9, 1.35, 1.7, 1.5, 1.85, 1.45)  # s: uneven, to match one delay only
_GOOD, _USABLE = 1.1, 4 / 3  # uncertainties. The second is a coverage of 75 %
_REACHES = (0.0, 0.0, 0.2, 0.5, 1.0, 2.0)  # rad: how far the large joints may go, in each attempt
_NEW_POSES, _SHORTCUT_ROUNDS = 70, 12  # in each attempt
_RAMP = 0.6  # s, to full speed
_SWING = (
    0.3,
    -0.7,
    *(1, -1) * 4,
    1,
    -0.7,
    0.3,
    0,
)  # the turning points, as shares of the amplitude
_SWING_HZ, _SWING_ACCELERATION = 1.5, 8.0  # rad/s²


def plan(scene: Scene) -> tuple[Trajectory, float]:
    """Return the tour and its uncertainty. The large joints move only if the wrist is not enough."""
    chain, roadmap = scene.chain, _Roadmap(scene)
    for reach in _REACHES:
        roadmap.grow(*chain.room(np.where(roadmap.in_wrist, np.pi, reach)))
        legs, found = roadmap.round_trip()
        if found <= _GOOD:
            break
    if found > _USABLE:
        raise WrenchToolsError(
            "the limits and the obstacles leave too little room to turn gravity round the sensor: "
            f"the best tour covers {1 / found:.0%}, and {1 / _USABLE:.0%} is needed. Widen --range, "
            "or start in a freer pose"
        )
    swings = _swings(scene, [leg[0] for leg in legs], np.flatnonzero(roadmap.in_wrist))
    trajectory = Trajectory(chain)
    trajectory.add(_RESTS[0] - trajectory.times[0], chain.start)
    for rest, leg in enumerate(legs):
        for amplitude in (each for where, each in swings if where == rest):
            for offset in np.outer(_SWING, amplitude):
                acceleration = -offset * (2 * np.pi * _SWING_HZ) ** 2
                trajectory.add(0.5 / _SWING_HZ, leg[0] + offset, a=acceleration)
        for start, end in pairwise(leg):
            cruise = max((abs(end - start) / chain.speeds).max() / SPEED_USED - _RAMP, 0.1)
            v = (end - start) / (cruise + _RAMP)
            trajectory.add(_RAMP, start + v * _RAMP / 2, v)
            trajectory.add(cruise, end - v * _RAMP / 2, v)
            trajectory.add(_RAMP, end)
        trajectory.add(_RESTS[rest + 1], leg[-1])
    return trajectory, found


def _uncertainty(down: Array) -> Array:
    """Return the worst standard deviation of a payload and a bias, over that of ideal rests.

    `down` has the shape (..., rests, 3). sensor/coverage.py explains the eigenvalues.
    """
    mean = down.mean(axis=-2, keepdims=True)
    scatter = (down - mean).swapaxes(-1, -2) @ (down - mean) / down.shape[-2]
    spread = np.linalg.eigvalsh(scatter)[..., :2].sum(axis=-1) + 1e-9
    return np.sqrt(np.maximum(2 / 3, spread + (mean**2).sum(axis=(-1, -2))) / spread)


class _Roadmap:
    """A tree of poses grows from the start, so each is in reach. Shortcuts are checked on use."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._random, chain = scene, np.random.default_rng(0), scene.chain
        self._poses = chain.start[None]
        self._is_clear: dict[tuple[int, int], bool] = {}
        turns = chain.units == 1
        self.in_wrist = turns & (np.cumsum(turns[::-1])[::-1] <= 3)
        self._weights = np.where(self.in_wrist, 1, 3) / chain.units

    def grow(self, lower: Array, upper: Array) -> None:
        for target in self._random.uniform(lower, upper, (_NEW_POSES, len(lower))):
            nearest = int((abs(self._poses - target) @ self._weights).argmin())
            start = self._poses[nearest]
            for end in start + np.outer([1, 0.5, 0.2], target - start):
                if not self._scene.obstacle(np.array([start, end])):
                    self._is_clear[nearest, len(self._poses)] = True
                    self._poses = np.vstack([self._poses, end])
                    break

    def round_trip(self) -> tuple[list[Array], float]:
        """Return the poses on the way from each rest to the next, and the uncertainty."""
        poses, chain = self._poses, self._scene.chain
        tree, root = chain.tree, chain.tree.frame(chain.tree.root)
        up = tree.model.gravity.linear / np.linalg.norm(tree.model.gravity.linear)
        down = np.array(
            [up @ tree.placement(q, root, chain.frame).rotation for q in chain.whole(poses)]
        )
        lengths = (abs(poses[:, None] - poses) * self._weights).max(axis=2) + 0.5
        stops = np.zeros(len(_RESTS), int)
        for round_ in range(_SHORTCUT_ROUNDS + 1):
            is_open = np.full(lengths.shape, round_ < _SHORTCUT_ROUNDS)  # at last, no more trials
            for (a, b), is_clear in self._is_clear.items():
                is_open[a, b] = is_open[b, a] = is_clear
            costs, before = floyd_warshall(lengths * is_open, return_predecessors=True)
            stops = _best_stops(stops, down, costs)
            legs = [[a] for a in stops[:-1]]
            for leg, end in zip(legs, stops[1:], strict=True):
                while leg[-1] != end:
                    leg.append(before[end, leg[-1]])
            edges = {(min(pair), max(pair)) for leg in legs for pair in pairwise(leg)}
            for a, b in sorted(edges - self._is_clear.keys()):
                self._is_clear[a, b] = not self._scene.obstacle(poses[[a, b]])
            if all(self._is_clear[edge] for edge in edges):
                break
        return [poses[leg] for leg in legs], float(_uncertainty(down[stops]))


def _best_stops(stops: Array, down: Array, costs: Array) -> Array:
    """Take each rest out in turn, and put the best pose in, where it lengthens the way least."""
    for turn in range(4 * len(stops)):
        others = np.delete(stops, 1 + turn % (len(stops) - 2))
        detours = costs[others[:-1]] + costs[others[1:]] - costs[others[:-1], others[1:], None]
        trials = np.column_stack([np.tile(others, (len(down), 1)), np.arange(len(down))])
        is_repeat = (down @ down[others].T).max(axis=1) > np.cos(0.4)
        score = np.log(_uncertainty(down[trials])) + 0.01 * detours.min(axis=0) + is_repeat
        stops = np.insert(others, detours[:, score.argmin()].argmin() + 1, score.argmin())
    return stops


def _swings(scene: Scene, rests: list[Array], wrist: Array) -> list[tuple[int, Array]]:
    """Return three swings of one joint each, as the rest and the amplitudes, about distinct axes."""
    chain, omega, swings, axes = scene.chain, 2 * np.pi * _SWING_HZ, [], []
    sizes = np.diag(np.minimum(SPEED_USED * chain.speeds, _SWING_ACCELERATION / omega) / omega)
    for rest, q in enumerate(rests):
        turning = chain.tree.jacobian(chain.whole(q), chain.frame)[3:, chain.indices]
        for amplitude in sizes[wrist]:
            ends = np.array([q - amplitude, q + amplitude])
            if (ends == ends.clip(*chain.limits.T)).all() and not scene.obstacle(ends):
                swings.append((rest, amplitude))
                axes.append(turning @ amplitude / sizes[wrist].max())
    triples = np.array(list(combinations(range(len(swings)), 3)), int).reshape(-1, 3)
    least = np.linalg.svd(np.reshape(axes, (-1, 3))[triples], compute_uv=False)[:, -1]
    if least.max(initial=0) < 0.2:
        raise WrenchToolsError(
            "the limits and the obstacles leave too little room to swing the sensor about three "
            "axes. Widen --range, or start in a freer pose"
        )
    return [swings[index] for index in triples[least.argmax()]]
