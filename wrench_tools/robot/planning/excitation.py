"""A motion for `identify`: a cubic B-spline, which a controller's quintics follow exactly.

The search starts from standing still. It keeps each random change that is better and stays clear.
"""

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import orth

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.dynamics import Dynamics
from wrench_tools.robot.identification.model import Model
from wrench_tools.robot.identification.motion import Log, motion_of
from wrench_tools.robot.identification.validation import poor_motions
from wrench_tools.robot.planning.chain import Chain
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.robot.planning.trajectory import SPEED_USED, Trajectory
from wrench_tools.spatial.arrays import Array

_PIECES, _SECONDS, _SAMPLES = 60, 0.7, 3  # the last two are of one piece
_REACH, _WANTED_RANGE = np.pi / 2, 1.2  # rad
_KNOTS = np.arange(-3, _PIECES + 4) * _SECONDS


def plan(scene: Scene, rounds: int) -> tuple[Trajectory, float]:
    """Return the motion, and the condition number of its regressor."""
    chain, random = scene.chain, np.random.default_rng(0)
    model, dynamics = Model(chain.tree, chain.names), Dynamics(chain.tree)
    anywhere = chain.start + random.normal(size=(3, 200, len(chain.start)))
    base = orth(_regressor(chain, model, dynamics, *anywhere).reshape(-1, model.size).T, 1e-6)
    times = (np.arange(_PIECES * _SAMPLES).reshape(_PIECES, -1) + 0.5) * _SECONDS / _SAMPLES
    points, least = np.tile(chain.start, (_PIECES + 3, 1)), np.inf
    normals = np.zeros((_PIECES, base.shape[1], base.shape[1]))  # one normal matrix for each piece
    for _ in range(rounds):
        trial = _changed(points, chain, random)
        if not len(moved := np.flatnonzero((trial != points).any(axis=1))):
            continue
        pieces, spline = slice(moved[0] - 3, moved[-1] + 1), BSpline(_KNOTS, trial, 3)
        states = (spline(times[pieces].ravel(), order) for order in range(3))
        rows = _regressor(chain, model, dynamics, *states).reshape(-1, model.size) @ base
        rows = rows.reshape(len(times[pieces]), -1, base.shape[1])
        new = normals.copy()
        new[pieces] = rows.swapaxes(1, 2) @ rows
        values = np.linalg.eigvalsh(new.sum(axis=0)) + 1e-4
        lacking = np.maximum(_WANTED_RANGE - np.ptp(trial, axis=0) / chain.units, 0).sum()
        score = np.log(values[-1] * (1 / values).sum()) + 3 * lacking
        fine = np.arange(pieces.start, pieces.stop + 0.01, 0.02) * _SECONDS
        if score < least and not scene.obstacle(spline(fine)):
            points, normals, least = trial, new, score

    trajectory, spline = Trajectory(chain), BSpline(_KNOTS, points, 3)
    for time in _KNOTS[4:-3]:
        trajectory.add(_SECONDS, *(spline(time, order) for order in range(3)))
    _check_richness(trajectory, model)
    values = np.linalg.eigvalsh(normals.sum(axis=0))
    return trajectory, float(np.sqrt(values[-1] / max(values[0], 1e-12)))


def _changed(points: Array, chain: Chain, random: np.random.Generator) -> Array:
    """Add a bump to some joints. The spline keeps any range and speed that its points keep."""
    step, rows = SPEED_USED * chain.speeds * _SECONDS, np.arange(len(points))[:, None]
    width = random.choice([1, 1, 2, 4, 8])
    heights = random.normal(size=len(step)) * (random.random(len(step)) < 0.3) * step
    trial = points + heights * np.maximum(width - abs(rows - random.integers(len(points))), 0)
    to_rest = step * np.maximum(np.minimum(rows, rows[::-1]) - 2, 0)
    trial = trial.clip(*chain.room(_REACH)).clip(chain.start - to_rest, chain.start + to_rest)
    for before, point in zip(trial, trial[1:], strict=False):
        point[:] = np.minimum(np.maximum(point, before - step), before + step)
    return np.where(abs(trial - points) > 1e-9, trial, points)


def _regressor(
    chain: Chain, model: Model, dynamics: Dynamics, q: Array, v: Array, a: Array
) -> Array:
    """Return the matrix from the unknowns of `identify` to the torques, for each sample."""
    spread = np.eye(len(chain.tree.joints))[chain.indices]
    states = zip(chain.whole(q), v @ spread, a @ spread, strict=True)
    bodies = np.array([dynamics.regressor(*state) for state in states])[:, chain.indices]
    drives = [each[:, None] * np.eye(q.shape[1]) for each in (np.tanh(v / 0.01), v, a, q**0)]
    return np.concatenate([bodies[..., model.columns], *drives], axis=2)


def _check_richness(trajectory: Trajectory, model: Model) -> None:
    """Judge the motion as `identify` will."""
    times, q, _ = trajectory.sampled(0.01)
    q = trajectory.chain.whole(q)
    try:
        lacks = poor_motions(model, motion_of([Log(times, q, q * np.nan, q * 0)], model.indices))
    except WrenchToolsError:
        lacks = dict.fromkeys(model.joints, "it hardly moves")
    if lacks:
        raise WrenchToolsError(
            "the limits and the obstacles leave too little room for `identify`. "
            + "".join(f"For {name!r}, {why}. " for name, why in lacks.items())
            + "Widen --range, raise --speed, or start in a freer pose"
        )
