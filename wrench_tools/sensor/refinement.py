"""Delay, mounting rotation and tilt, fitted together: each can look like another."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.sensor.fit import correlation_length, least_squares
from wrench_tools.sensor.hypotheses import SensorModel
from wrench_tools.sensor.observations import Observations
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.arrays import Array

LONGEST_DELAY = 0.2
_STEPS = np.array([0.02, *[1e-3] * 6])  # s and rad
_COARSE_STEP = 0.05  # s: with shorter steps, jitter in the poses hides the delay's slope
_PRIORS = np.array([LONGEST_DELAY, *[1.0] * 6])


@dataclass(frozen=True)
class Refinement:
    """The delay, and the standard deviations of the delay (s) and of the two angles (rad)."""

    delay: float
    delay_error: float
    mount_error: float
    tilt_error: float


def refine(model: SensorModel, observations: Observations, delay: float = 0.0) -> Refinement:
    """Gauss–Newton on the delay, a further mounting rotation and a further tilt."""
    hypothesis, moves = model.hypothesis, not observations.still.all()
    can_tilt = observations.readings.base != LEVEL
    # Without rests to pin them, the angles must be free even if the hypothesis has none.
    free = np.repeat([moves, hypothesis.axes == "sensor", can_tilt], [1, 3, 3])
    if not moves:
        free &= np.repeat([False, hypothesis.mount is not None, hypothesis.tilt], [1, 3, 3])
    coarse = replace(observations, step=max(observations.step, _COARSE_STEP))

    def system(x: Array) -> tuple[Array, Array]:
        mount, tilt = Rotation.from_rotvec(x[1:].reshape(2, 3)).as_matrix()
        nearby = replace(
            model, frame_R_sensor=mount @ model.frame_R_sensor, gravity=tilt @ model.gravity
        )
        motion = at_x if x[0] == estimate[0] else coarse.motion(x[0])
        return nearby.system(observations, motion)

    estimate, covariance = np.array([delay, 0, 0, 0, 0, 0, 0]), np.diag(_PRIORS**2)
    for _ in range(8 if free.any() else 0):
        at_x = observations.motion(estimate[0])
        matrix, wrenches = system(estimate)
        fit = least_squares(matrix, wrenches)
        slopes = np.zeros((*wrenches.shape, len(free)))
        for k in np.flatnonzero(free):
            step = _STEPS * np.eye(len(free))[k]
            (ahead, first), (back, second) = system(estimate + step), system(estimate - step)
            slopes[..., k] = ((ahead - back) @ fit.theta - (first - second)) / (2 * _STEPS[k])
        noise = np.sqrt(np.sum(fit.residuals**2, axis=0) / fit.freedom) + 1e-3 / fit.weights
        worth = np.sqrt(correlation_length(fit.residuals)) if moves else 1
        rows = (np.dstack([matrix, slopes]) / (noise * worth)[:, None]).reshape(wrenches.size, -1)
        linear, slope = np.split(rows, [matrix.shape[2]], axis=1)
        slope = slope - linear @ np.linalg.lstsq(linear, slope, rcond=1e-10)[0]
        covariance = np.linalg.inv(slope.T @ slope + np.diag(_PRIORS**-2))
        pull = slope.T @ (fit.residuals / (noise * worth)).ravel() - estimate * free / _PRIORS**2
        change = covariance @ pull
        estimate = estimate + change
        estimate[0] = np.clip(estimate[0], -LONGEST_DELAY, LONGEST_DELAY)
        if not moves or abs(change[0]) < 2e-5:
            break

    down = model.gravity / np.linalg.norm(model.gravity)
    tilt_variance = np.trace(covariance[4:, 4:]) - down @ covariance[4:, 4:] @ down  # without yaw
    return Refinement(
        float(estimate[0]),
        float(np.sqrt(covariance[0, 0])) if abs(estimate[0]) < LONGEST_DELAY else np.inf,
        float(np.sqrt(np.trace(covariance[1:4, 1:4]))),
        float(np.sqrt(max(tilt_variance, 0))),
    )
