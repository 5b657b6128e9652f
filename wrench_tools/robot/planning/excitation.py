"""A motion for `identify`: a cubic B-spline, which a controller's quintics follow exactly."""

from itertools import pairwise

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import orth

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.identification.model import Equations, Model
from wrench_tools.robot.identification.motion import STILL, Motion, Signals
from wrench_tools.robot.identification.validation import poor_motions
from wrench_tools.robot.planning.chain import Chain
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.robot.planning.trajectory import SPEED_USED, Trajectory
from wrench_tools.spatial.arrays import Array

ROUNDS, _PIECES, _PIECE = 3000, 60, 0.7  # a piece takes 0.7 s
_REACH, _WANTED_RANGE = np.pi / 2, 1.2  # rad
_KNOTS = np.arange(-3, _PIECES + 4) * _PIECE


def plan(scene: Scene) -> tuple[Trajectory, dict[str, float]]:
    """Start from standing still. Keep each random change that is better, and stays clear."""
    chain, random = scene.chain, np.random.default_rng(0)
    model, points = Model(chain.tree, chain.names), np.tile(chain.start, (_PIECES + 3, 1))
    anywhere = _regressor(model, _signals(chain, points + random.normal(size=points.shape), 2))
    base, least, condition = orth(anywhere.T, 1e-6), np.inf, np.inf  # what torques can determine
    for _ in range(ROUNDS):
        trial = _changed(points, chain, random)
        rows = _regressor(model, _signals(chain, trial, 2)) @ base
        values = np.linalg.eigvalsh(rows.T @ rows) + 1e-6
        lacking = (_WANTED_RANGE - np.ptp(trial, axis=0) / chain.units).clip(0).sum()
        score = np.log(values[-1] * (1 / values).sum()) + 3 * lacking
        if score < least and len(moved := np.flatnonzero((abs(trial - points) > 1e-9).any(axis=1))):
            times = np.arange(moved[0] - 3, moved[-1] + 1, 0.02) * _PIECE
            if not scene.obstacle(BSpline(_KNOTS, trial, 3)(times)):
                points, least, condition = trial, score, float(np.sqrt(values[-1] / values[0]))

    signals = _signals(chain, points, 30)
    slides = abs(signals.v) > 2 * STILL
    if lacks := poor_motions(model, Motion(signals, signals, slides, _PIECES * _PIECE)):
        raise WrenchToolsError(
            "".join(f"too little room for {name!r}: {why}. " for name, why in lacks.items())
            + "Widen --range, raise --speed, or start in a freer pose"
        )
    trajectory, spline = Trajectory(scene), BSpline(_KNOTS, points, 3)
    for time in _KNOTS[4:-3]:
        trajectory.add(_PIECE, *(spline(time, order) for order in range(3)))
    return trajectory, {"condition_number": condition}


def _changed(points: Array, chain: Chain, random: np.random.Generator) -> Array:
    """Add a bump to some joints. The spline keeps any range and speed that its points keep."""
    step, rows = SPEED_USED * chain.speeds * _PIECE, np.arange(len(points))[:, None]
    heights = random.normal(size=len(step)) * (random.random(len(step)) < 0.3) * step
    bump = (random.choice([1, 1, 2, 4, 8]) - abs(rows - random.integers(len(points)))).clip(0)
    to_rest = step * (np.minimum(rows, rows[::-1]) - 2).clip(0)
    trial = (points + heights * bump).clip(*chain.room(_REACH))
    trial = trial.clip(chain.start - to_rest, chain.start + to_rest)
    for before, point in pairwise(trial):
        point[:] = point.clip(before - step, before + step)
    return trial


def _signals(chain: Chain, points: Array, samples_a_piece: int) -> Signals:
    times = np.arange(0, _PIECES, 1 / samples_a_piece) * _PIECE
    q, v, a = (BSpline(_KNOTS, chain.whole(points), 3)(times, order) for order in range(3))
    return Signals(q, v, a, np.zeros_like(q), np.tanh(v / STILL)[..., None])


def _regressor(model: Model, signals: Signals) -> Array:
    equations = Equations(model, signals)
    return np.vstack([equations.matrix(joint, 0) for joint in range(len(model.joints))])
