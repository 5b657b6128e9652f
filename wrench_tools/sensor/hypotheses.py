"""The ways in which a sensor may report, and how well each explains the tool's weight."""

from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from wrench_tools.sensor.fit import MASS, MOMENT, Fit, least_squares, regressor
from wrench_tools.sensor.observations import Motion, Observations
from wrench_tools.sensor.readings import LEVEL, Readings, at_the_sensor, in_own_axes, rotations
from wrench_tools.spatial.arrays import Array


@dataclass(frozen=True)
class Hypothesis:
    """`mount` is None, or the sign under which a missing mounting rotation is sought."""

    swapped: bool = False
    axes: str = "sensor"
    about: str = "sensor"
    mount: float | None = None
    tilt: bool = False

    @property
    def extras(self) -> int:
        return (self.mount is not None) + self.tilt


@dataclass(frozen=True)
class Trial:
    """A hypothesis with the values that suit it best. The sign is that of the fitted mass."""

    hypothesis: Hypothesis
    gravity: Array
    frame_R_sensor: Array = field(default_factory=lambda: np.eye(3))
    lever_unit: float = 1.0  # a force unit times a metre, in torque units

    def system(self, wrenches: Array, motion: Motion, lively: bool) -> tuple[Array, Array]:
        """Return the regressor, and the readings in the frame that the poses describe."""
        hypothesis = self.hypothesis
        wrenches = np.roll(wrenches, 3, axis=1) if hypothesis.swapped else wrenches
        wrenches = (wrenches.reshape(-1, 3) @ self.frame_R_sensor.T).reshape(-1, 6)
        poses = motion.poses * np.repeat([1, self.lever_unit], [9, 3])
        in_frame = at_the_sensor(wrenches, poses, hypothesis.axes, hypothesis.about)
        return regressor(motion, self.gravity, inertia=lively), in_frame


def hypotheses(readings: Readings) -> list[Hypothesis]:
    """Return all that these poses can test. In base axes, a mounting rotation changes nothing."""
    has_base = readings.base != LEVEL
    return [
        Hypothesis(swapped, axes, about, mount, tilt)
        for swapped, axes, about, mount, tilt in product(
            (False, True),
            ("sensor", "base") if has_base else ("sensor",),
            ("sensor", "base") if readings.has_position else ("sensor",),
            (None, 1.0, -1.0),
            (False, True) if has_base else (False,),
        )
        if axes == "sensor" or mount is None
    ]


def attempt(
    hypothesis: Hypothesis, observations: Observations, motion: Motion, lively: bool
) -> tuple[Trial, Fit]:
    moves = not observations.still.all()

    def fitted(felt_by: Motion) -> tuple[Trial, Fit]:
        trial = _aligned(hypothesis, observations, felt_by)
        if hypothesis.about == "base":
            trial = _with_lever_unit(trial, observations, motion, lively)
        system = trial.system(observations.wrenches, motion, lively)
        return trial, least_squares(*system, series=moves)

    trial, fit = fitted(motion)
    # The force follows the acceleration of the centre of mass, which only a fit can locate.
    for _ in range(6 if moves and hypothesis.extras and fit.theta[MASS] else 0):
        swing = fit.matrix[:, :3, MOMENT] @ fit.theta[MOMENT] / fit.theta[MASS]
        before, again = fit.rms.prod(), fitted(motion._replace(linear=motion.linear - swing))
        if again[1].rms.prod() < before:
            trial, fit = again
        if fit.rms.prod() > 0.9 * before:
            break
    return trial, fit


def _aligned(hypothesis: Hypothesis, observations: Observations, motion: Motion) -> Trial:
    """Find the mounting rotation and the direction of gravity from the forces, each in turn."""
    stated = observations.readings.gravity
    trial = Trial(hypothesis, stated)
    if not hypothesis.extras:
        return trial
    force = observations.wrenches[:, 3:] if hypothesis.swapped else observations.wrenches[:, :3]
    force = _centred(in_own_axes(motion.poses, force) if hypothesis.axes == "base" else force)
    causes = np.dstack([rotations(motion.mean_poses).transpose(0, 2, 1), motion.linear])
    causes = _centred(causes).reshape(-1, 4)
    solve, gravity, turn = np.linalg.pinv(causes, 1e-4), stated, np.eye(3)
    for _ in range(25 if hypothesis.extras == 2 else 1):
        if hypothesis.mount:
            turn = _best_rotation(force, hypothesis.mount * _centred(motion.felt(gravity)))
        if hypothesis.tilt:
            weight = solve[:3] @ (force @ turn.T).ravel()
            if size := np.linalg.norm(weight):  # of the two signs, take the one that tilts less
                gravity = np.copysign(np.linalg.norm(stated) / size, weight @ stated) * weight
    return replace(trial, gravity=gravity, frame_R_sensor=turn)


def _with_lever_unit(
    trial: Trial, observations: Observations, motion: Motion, lively: bool
) -> Trial:
    """A torque about the base holds p × f, whose size tells how the two units relate."""
    matrix, once = trial.system(observations.wrenches, motion, lively)
    _, never = replace(trial, lever_unit=0.0).system(observations.wrenches, motion, lively)
    unit = least_squares(np.dstack([matrix, never - once]), never).theta[-1]
    return (
        replace(trial, lever_unit=float(unit)) if unit > 0.5 else trial
    )  # real units give 1 or more


def _best_rotation(given: Array, wanted: Array) -> Array:
    left, _, right = np.linalg.svd(wanted.T @ given)
    return left * (1, 1, np.linalg.det(left @ right)) @ right


def _centred(rows: Array) -> Array:
    return rows - rows.mean(axis=0)
