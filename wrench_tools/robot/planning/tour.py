"""Rests that turn gravity all round the sensor, and three swings."""

from functools import cache
from itertools import combinations, pairwise

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.robot.planning.trajectory import SPEED_USED, Trajectory
from wrench_tools.spatial.arrays import Array, Mask

_RESTS = (1.3, 1.8, 1.4, 1.9, 1.35, 1.7, 1.5, 1.85, 1.45)  # s: uneven, so that one delay fits
_GOOD, _USABLE = 1.12, 4 / 3  # uncertainties. The second is a coverage of 75 %
_REACHES = (0.0, 0.0, 0.2, 0.5, 1.0, 1.0, 2.0)  # rad: how far the large joints may go, in turn
_TURNS, _CANDIDATES, _CHECKED = 56, 100, 8  # for each reach, and twice for each turn
_RAMP = 0.6  # s, to full speed
_SWING = (0.3, -0.7, *(1, -1) * 4, 1, -0.7, 0.3, 0)  # the turning points, for an amplitude of 1
_OMEGA, _SWING_SPEED = 2 * np.pi * 1.5, 0.85  # rad/s: together 8 rad/s²
_NO_ROOM = "too little room to {}. Widen --range, or start in a freer pose"


def plan(scene: Scene) -> tuple[Trajectory, dict[str, float]]:
    chain, trajectory = scene.chain, Trajectory(scene)
    turns = chain.units == 1
    in_wrist = turns & (np.cumsum(turns[::-1])[::-1] <= 3)
    rests, uncertainty = _rests(scene, in_wrist)
    swings = _swings(scene, rests[:-1], in_wrist)
    trajectory.add(0.6, chain.start)
    for rest, (start, end) in enumerate(pairwise(rests)):
        for amplitude in (each for where, each in swings if where == rest):
            for offset in np.outer(_SWING, amplitude):
                trajectory.add(np.pi / _OMEGA, start + offset, a=-offset * _OMEGA**2)
        cruise = max((abs(end - start) / chain.speeds).max() / SPEED_USED - _RAMP, 0.1)
        v = (end - start) / (cruise + _RAMP)
        trajectory.add(_RAMP, start + v * _RAMP / 2, v)
        trajectory.add(cruise, end - v * _RAMP / 2, v)
        trajectory.add(_RAMP, end)
        trajectory.add(_RESTS[rest], end)
    return trajectory, {"uncertainty": uncertainty}


def _rests(scene: Scene, in_wrist: Mask) -> tuple[Array, float]:
    """Start from standing still. Replace one rest after the other, while the way stays clear."""
    chain, random = scene.chain, np.random.default_rng(0)
    gravity = chain.tree.model.gravity.linear / np.linalg.norm(chain.tree.model.gravity.linear)
    is_clear = cache(lambda *ends: not scene.obstacle(np.array(ends)))
    rests, least = np.tile(chain.start, (len(_RESTS) + 1, 1)), np.inf
    for reach in _REACHES:
        room = chain.room(np.where(in_wrist, np.pi, reach))
        for turn in range(_TURNS):
            out = 1 + turn % (len(rests) - 2)
            targets = random.uniform(*room, (_CANDIDATES, len(in_wrist)))
            new = rests[out] + random.random((_CANDIDATES, 1)) ** 2 * (targets - rests[out])
            poses, others = np.vstack([rests, new]), np.delete(np.arange(len(rests)), out)
            places = np.where(
                np.arange(len(new)) % 2, out, random.integers(1, len(others), len(new))
            )
            tours = np.array([np.insert(others, at, k) for k, at in enumerate(places, len(rests))])
            down = gravity @ chain.poses(poses)[:, :3, :3]
            steps = abs(np.diff(poses[tours], axis=1)) / chain.units
            way = (steps.max(axis=2) + steps @ ~in_wrist).sum(axis=1)
            repeats = (down[tours] @ down[tours].swapaxes(1, 2) > 0.95).sum(axis=(1, 2))
            uncertainties = _uncertainty(down[tours])
            scores = np.log(uncertainties) + 0.01 * way + 0.03 * repeats
            for k in scores.argsort()[:_CHECKED]:
                legs = pairwise(map(tuple, poses[tours[k]]))
                if scores[k] < least and all(is_clear(*leg) for leg in legs):
                    rests, least = poses[tours[k]], scores[k]
        found = float(_uncertainty(gravity @ chain.poses(rests)[:, :3, :3]))
        if found <= _GOOD:
            break
    if found > _USABLE:
        raise WrenchToolsError(_NO_ROOM.format("turn gravity all round the sensor"))
    return rests, found


def _uncertainty(down: Array) -> Array:
    """Return the worst deviation of a payload or a bias, over the ideal. See sensor/coverage.py."""
    mean = down.mean(axis=-2, keepdims=True)
    scatter = (down - mean).swapaxes(-1, -2) @ (down - mean) / down.shape[-2]
    spread = np.linalg.eigvalsh(scatter)[..., :2].sum(axis=-1) + 1e-9
    return np.sqrt(np.maximum(2 / 3, spread + (mean**2).sum(axis=(-1, -2))) / spread)


def _swings(scene: Scene, rests: Array, in_wrist: Mask) -> list[tuple[int, Array]]:
    """Return three swings of one joint each, about distinct axes, as the rest and the amplitude."""
    chain, swings, axes = scene.chain, [], []
    amplitudes = np.diag(np.minimum(SPEED_USED * chain.speeds, _SWING_SPEED) / _OMEGA)[in_wrist]
    for rest, q in enumerate(rests):
        turning = chain.tree.jacobian(chain.whole(q), chain.frame)[3:, chain.indices]
        for amplitude in amplitudes:
            ends = np.array([q - amplitude, q + amplitude])
            if (ends == ends.clip(*chain.limits.T)).all() and not scene.obstacle(ends):
                swings.append((rest, amplitude))
                axes.append(turning @ amplitude / amplitudes.max())
    triples = np.array(list(combinations(range(len(swings)), 3)), int).reshape(-1, 3)
    least = np.linalg.svd(np.reshape(axes, (-1, 3))[triples], compute_uv=False)[:, -1]
    if least.max(initial=0) < 0.2:
        raise WrenchToolsError(_NO_ROOM.format("swing the sensor about three axes"))
    return [swings[index] for index in triples[least.argmax()]]
