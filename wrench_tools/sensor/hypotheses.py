"""The ways in which a sensor may report, and how well each explains the tool's weight."""

from dataclasses import dataclass, field, replace
from itertools import product
from math import dist

import numpy as np

from wrench_tools.sensor.fit import MASS, MOMENT, Fit, least_squares, regressor
from wrench_tools.sensor.observations import Motion, Observations
from wrench_tools.sensor.readings import LEVEL, at_the_sensor, in_own_axes, rotations
from wrench_tools.spatial.arrays import Array

NONE_NEGATED, _MOST_NEGATIONS = (1,) * 6, 8
_LEAST_LEVER_UNIT = 0.5  # no real pair of units gives less
_ONE_NEGATED = np.array([(1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1)])  # with ±, all eight


@dataclass(frozen=True)
class Hypothesis:
    """`mount` is None, or the sign under which a missing mounting rotation is sought.

    `signs` are factors on the six readings, which undo negated components.
    """

    swapped: bool = False
    axes: str = "sensor"
    about: str = "sensor"
    mount: float | None = None
    tilt: bool = False
    signs: tuple[int, ...] = NONE_NEGATED

    @property
    def negates(self) -> bool:
        return self.signs != NONE_NEGATED

    @property
    def complexity(self) -> int:
        """Negated axes are simpler than the half turn that gives the same readings."""
        return 2 * self.extras + self.negates

    @property
    def extras(self) -> int:
        return (self.mount is not None) + self.tilt


@dataclass(frozen=True)
class SensorModel:
    """A hypothesis with the values that suit it best. The sign is that of the fitted mass."""

    hypothesis: Hypothesis
    gravity: Array
    frame_R_sensor: Array = field(default_factory=lambda: np.eye(3))
    lever_unit: float = 1.0  # a force unit times a metre, in torque units

    def system(self, observations: Observations, motion: Motion) -> tuple[Array, Array]:
        """Return the regressor, and the readings in the frame that the poses describe."""
        matrix = regressor(motion, self.gravity, inertia=observations.fits_inertia)
        matrix[:, :3, MOMENT] /= self.lever_unit  # the fitted moment is in the torque's unit
        return matrix, self.in_frame(observations.wrenches, motion)

    def in_frame(self, wrenches: Array, motion: Motion) -> Array:
        hypothesis = self.hypothesis
        wrenches = np.roll(wrenches, 3, axis=1) if hypothesis.swapped else wrenches
        turned = (wrenches * hypothesis.signs).reshape(-1, 3) @ self.frame_R_sensor.T
        poses = motion.poses * np.repeat([1, self.lever_unit], [9, 3])
        return at_the_sensor(turned.reshape(-1, 6), poses, hypothesis.axes, hypothesis.about)

    def as_read(self, wrenches: Array, motion: Motion) -> Array:
        """Undo `in_frame`."""
        maps = [self.in_frame(np.tile(unit, (len(wrenches), 1)), motion) for unit in np.eye(6)]
        return np.asarray(np.linalg.solve(np.dstack(maps), wrenches[..., None])[..., 0], float)


def hypotheses(observations: Observations, motion: Motion) -> list[Hypothesis]:
    """Return all that these poses can test. In base axes, a mounting rotation changes nothing."""
    readings = observations.readings
    has_base = readings.base != LEVEL
    found = [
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
    plains = [each for each in found if not (each.extras or each.swapped)]
    negated = _negations(observations, motion, plains)
    return found + negated + [replace(each, tilt=True) for each in negated[:2] if has_base]


def _negations(
    observations: Observations, motion: Motion, plains: list[Hypothesis]
) -> list[Hypothesis]:
    """Return the few sets of negated components that may fit, the best first.

    The force's signs are found first, and then the torque's. Both signs of the whole torque are
    kept: they differ only in the side on which the centre of mass lies.
    """
    readings, poses, costs = observations.readings, motion.poses, {}
    matrix = regressor(motion, readings.gravity, inertia=observations.fits_inertia)
    tilts = rotations(motion.mean_poses).transpose(0, 2, 1)[..., : 3 * (readings.base != LEVEL)]
    options = [observations.wrenches * np.tile(signs, 2) for signs in _ONE_NEGATED]
    for plain in plains:
        both = np.dstack([at_the_sensor(each, poses, plain.axes, "sensor") for each in options])
        of_force = _residuals(np.dstack([matrix[:, :3, :7], tilts]), both[:, :3])
        for k in np.flatnonzero(of_force <= 2 * of_force.min()):
            causes = matrix[:, 3:]
            if plain.about == "base":
                lever = np.cross(in_own_axes(poses, poses[:, 9:]), both[:, :3, k])
                causes = np.dstack([causes, lever])
            for torque, cost in zip(_ONE_NEGATED, _residuals(causes, both[:, 3:]), strict=True):
                for side in (1, -1):
                    signs = (*_ONE_NEGATED[k].tolist(), *(side * torque).tolist())
                    costs[replace(plain, signs=signs)] = of_force[k] * cost
    best = sorted(costs, key=lambda each: costs[each])[:_MOST_NEGATIONS]
    return [each for each in best if each.negates and costs[each] <= 4 * costs[best[0]]]


def _residuals(causes: Array, options: Array) -> Array:
    """Return the rms that the causes leave of each option."""
    floor = 0.003 * options.std(axis=0).mean() + 1e-12
    causes, flat = causes.reshape(-1, causes.shape[2]), options.reshape(-1, options.shape[2])
    left = flat - causes @ np.linalg.lstsq(causes, flat, rcond=1e-9)[0]
    return np.hypot(left.std(axis=0), floor)


def fit_hypothesis(
    hypothesis: Hypothesis, observations: Observations, motion: Motion
) -> tuple[SensorModel, Fit]:
    moves = not observations.still.all()

    def fitted(felt_by: Motion, lever_unit: float) -> tuple[SensorModel, Fit]:
        model = _aligned(hypothesis, observations, felt_by)
        if hypothesis.about == "base":
            model = _with_lever_unit(model, observations, motion)
        else:
            model = replace(model, lever_unit=lever_unit)
        system = model.system(observations, motion)
        return model, least_squares(*system, series=moves)

    model, fit = fitted(motion, 1.0)
    if moves and hypothesis.about == "sensor" and (unit := _lever_unit_of_the_swing(fit)):
        again = fitted(motion, unit)
        if again[1].rms.prod() < 0.8 * fit.rms.prod():
            model, fit = again
    # The force follows the acceleration of the centre of mass, which only a fit can locate.
    for _ in range(6 if moves and hypothesis.extras and fit.theta[MASS] else 0):
        swing = fit.matrix[:, :3, MOMENT] @ fit.theta[MOMENT] / fit.theta[MASS]
        felt_by = motion._replace(linear=motion.linear - swing)
        before, again = fit.rms.prod(), fitted(felt_by, model.lever_unit)
        if again[1].rms.prod() < before:
            model, fit = again
        if fit.rms.prod() > 0.9 * before:
            break
    return model, fit


def _aligned(hypothesis: Hypothesis, observations: Observations, motion: Motion) -> SensorModel:
    """Find the mounting rotation and the direction of gravity from the forces, alternately."""
    stated = observations.readings.gravity
    model = SensorModel(hypothesis, stated)
    if not hypothesis.extras:
        return model
    force = observations.wrenches[:, 3:] if hypothesis.swapped else observations.wrenches[:, :3]
    force = force * hypothesis.signs[:3]
    force = _centred(in_own_axes(motion.poses, force) if hypothesis.axes == "base" else force)
    causes = np.dstack([rotations(motion.mean_poses).transpose(0, 2, 1), motion.linear])
    causes = _centred(causes).reshape(-1, 4)
    solve, gravity, turn = np.linalg.pinv(causes, 1e-4), stated, np.eye(3)
    for _ in range(25 if hypothesis.extras == 2 else 1):
        before = gravity
        if hypothesis.mount:
            turn = _best_rotation(force, hypothesis.mount * _centred(motion.felt(gravity)))
        if hypothesis.tilt:
            weight = solve[:3] @ (force @ turn.T).ravel()
            if size := np.linalg.norm(weight):  # of the two signs, take the one that tilts less
                gravity = np.copysign(np.linalg.norm(stated) / size, weight @ stated) * weight
        if dist(gravity, before) < 1e-6:
            break
    return replace(model, gravity=gravity, frame_R_sensor=turn)


def _with_lever_unit(model: SensorModel, observations: Observations, motion: Motion) -> SensorModel:
    """A torque about the base holds p × f, whose size tells how the two units relate."""
    matrix, once = model.system(observations, motion)
    never = replace(model, lever_unit=0.0).in_frame(observations.wrenches, motion)
    unit = least_squares(np.dstack([_without_swing(matrix), never - once]), never).theta[-1]
    return replace(model, lever_unit=float(unit)) if unit > _LEAST_LEVER_UNIT else model


def _lever_unit_of_the_swing(fit: Fit) -> float | None:
    """Return how the two units relate, if the motion shows that they differ from N and N·m.

    The swing of the centre of mass adds to the force, but the torque tells where that centre is.
    """
    apart = least_squares(_without_swing(fit.matrix), fit.matrix @ fit.theta + fit.residuals)
    swing = (fit.matrix[:, :3, MOMENT] @ apart.theta[MOMENT]).ravel()
    share = float(apart.residuals[:, :3].ravel() @ swing / (swing @ swing + 1e-30))
    # A clearly negative share is no matter of units: it comes from a negated torque.
    return 1 / max(share, 1e-7) if -0.3 < share < 0.6 else None


def _without_swing(matrix: Array) -> Array:
    """Return a regressor whose force and torque share no unknown, so they may have any units."""
    matrix = matrix.copy()
    matrix[:, :3, MOMENT] = 0
    return matrix


def _best_rotation(given: Array, wanted: Array) -> Array:
    left, _, right = np.linalg.svd(wanted.T @ given)
    return left * (1, 1, np.linalg.det(left @ right)) @ right


def _centred(rows: Array) -> Array:
    return rows - rows.mean(axis=0)
