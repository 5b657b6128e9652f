"""A tool's inertia, from a lively motion."""

from dataclasses import replace

import numpy as np
from scipy import optimize

from wrench_tools.sensor.fit import (
    INERTIA,
    MASS,
    MOMENT,
    TENSOR,
    Fit,
    least_squares,
    regressor,
    spread,
    tensors,
    untouched,
)
from wrench_tools.sensor.observations import Observations
from wrench_tools.spatial.arrays import Array

SLOW_POSES = 0.03  # s
_UNEXPLAINED = 0.3  # the largest residual, as a share of the inertia's own torque


def find_inertia(observations: Observations) -> tuple[Array, Array] | None:
    """Return the inertia about the centre of mass and its six margins, if the motion tells it."""
    readings = observations.readings
    matrix = regressor(observations.motion(), readings.gravity, inertia=True)
    used, _ = untouched(matrix, observations.wrenches)
    fit = least_squares(matrix[used], observations.wrenches[used], series=True)
    inertia, margins = _nearest_possible(fit)
    if readings.pose_period > SLOW_POSES:
        # Slow poses miss the peaks of the acceleration. Half as many poses show how much that
        # matters: they make the error at least four times as large.
        coarse = replace(observations[used], step=2 * observations.step)
        matrix = regressor(coarse.motion(), readings.gravity, inertia=True)
        change = least_squares(matrix, coarse.wrenches).theta - fit.theta
        margins = margins + abs(change[INERTIA]).max() / 3
    # Noise in the accelerations shrinks an inertia, and no interval shows that.
    of_inertia = spread(fit.matrix[..., INERTIA] @ fit.theta[INERTIA])[1]
    is_clean = fit.rms[1] < _UNEXPLAINED * of_inertia
    is_known = is_clean and margins.max() < 0.5 * np.linalg.eigvalsh(inertia)[-1]
    return (inertia, margins) if is_known else None


def _nearest_possible(fit: Fit) -> tuple[Array, Array]:
    """Return the nearest possible inertia about the centre of mass, and its margins."""

    def about_com(theta: Array) -> Array:
        moment = theta[MOMENT]
        shift = (moment @ moment * np.eye(3) - np.outer(moment, moment)) / theta[MASS]
        return theta[INERTIA] - shift[TENSOR]

    free = about_com(fit.theta)
    gradient = np.stack([(about_com(fit.theta + d) - free) / 1e-7 for d in 1e-7 * np.eye(16)], 1)
    margins = fit.margin(gradient)

    # A body's inertia is tr(S) 1 − S, for a second moment S = L Lᵀ.
    def of_factor(factor: Array) -> Array:
        second = factor.reshape(3, 3) @ factor.reshape(3, 3).T
        return np.trace(second) * np.eye(3) - second

    values, vectors = np.linalg.eigh(np.trace(tensors(free)) / 2 * np.eye(3) - tensors(free))
    start = (vectors * np.sqrt(np.maximum(values, 1e-3 * abs(values).max()))).ravel()
    nearest = optimize.least_squares(
        lambda factor: (of_factor(factor)[TENSOR] - free) / (margins + 1e-12), start
    )
    return of_factor(nearest.x), margins
