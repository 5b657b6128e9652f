"""Finding a payload and a sensor's bias in readings."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor import coverage
from wrench_tools.sensor.fit import (
    BIAS,
    CONFIDENCE,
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
from wrench_tools.sensor.observations import Motion, Observations, observe
from wrench_tools.sensor.readings import Readings, in_own_axes
from wrench_tools.spatial.arrays import Array, Mask
from wrench_tools.spatial.convention import SIGNS
from wrench_tools.spatial.payload import INERTIA_INDICES, Payload
from wrench_tools.spatial.vectors import Wrench

_MOST_MOVING = 5000
_LIVELY = 2.0  # rad/s²: the rms angular acceleration that an inertia needs about every axis
_FAR = 0.35  # m
_SLOW_POSES = 0.03  # s
_POOR, _USELESS = 0.05, 0.3  # shares of the signal that a fit leaves unexplained


@dataclass(frozen=True)
class Calibration:
    """`down` and `residuals` have a row for each observation; those not `used` were set aside."""

    payload: Payload
    rms: Array
    down: Array
    residuals: Array
    used: Mask
    at_rest: bool
    notes: list[str]

    @property
    def coverage(self) -> float:
        return coverage.coverage(self.down[self.used])


def calibrate(readings: Readings, sign: str = "on_robot") -> Calibration:
    """Fit the poses at rest if there are enough of them, and otherwise the whole motion.

    The readings are already SI and on the robot; `sign` is the declared one, for the messages.
    """
    everything = observe(readings).thinned(_MOST_MOVING)
    motion = everything.motion()
    down = in_own_axes(motion.poses, readings.gravity)

    rests = down[everything.still]
    at_rest = everything.still.all() or (
        len(rests) >= 6 and coverage.coverage(rests) >= coverage.coverage(down) / 2
    )
    rows = everything.still | (not at_rest)
    chosen, down = everything[rows], down[rows]
    _check_coverage(down)
    fit, used = _fit(chosen, inertia=not at_rest)
    _check_coverage(down[used])
    notes = _judge(fit, chosen[used], sign)

    mass, com = fit.theta[MASS], fit.com
    gradient = np.eye(len(fit.theta))[:10]
    gradient[MOMENT, MASS] = -com
    gradient[MOMENT] /= mass
    margins = fit.margin(gradient).tolist()
    uncertainty = {"confidence": CONFIDENCE, "mass": margins[MASS], "com": margins[MOMENT]}
    uncertainty["bias"] = {"force": margins[BIAS][:3], "torque": margins[BIAS][3:]}
    inertia = None
    if is_lively(everything, motion):
        moving = _fit(everything, inertia=True)[0] if at_rest else fit
        inertia, margin = _inertia(moving)
        # Noise in the accelerations shrinks an inertia, and no interval shows that.
        of_inertia = spread(moving.matrix[..., INERTIA] @ moving.theta[INERTIA])[1]
        is_clean = moving.rms[1] < _USELESS * of_inertia
        if is_clean and margin.max() < 0.5 * np.linalg.eigvalsh(inertia)[-1]:
            uncertainty["inertia"] = dict(zip(INERTIA_INDICES, margin.tolist(), strict=True))
        else:
            inertia = None
    if inertia is None and not everything.still.all():
        notes.append(
            "The motion does not determine the inertia. For that, record clean poses with their "
            "positions, and shake the wrist briskly about all three axes"
        )
    if not at_rest and readings.pose_period > _SLOW_POSES:
        notes.append(
            f"Poses come only every {readings.pose_period:.2f} s, and the intervals do not cover "
            "the error of interpolating them. Record rests, or faster poses"
        )
    bias = Wrench.from_vector(fit.theta[BIAS], "force_torque")
    payload = Payload(readings.frame, float(mass), com, bias, inertia, uncertainty)
    matrix = regressor(chosen.motion(), readings.gravity, inertia=not at_rest)
    residuals = chosen.wrenches - matrix @ fit.theta
    if advice := coverage.advice(down[used]):
        notes.append(advice)
    return Calibration(payload, fit.rms, down, residuals, used, bool(at_rest), notes)


def is_lively(observations: Observations, motion: Motion) -> bool:
    alpha = motion.alpha[~observations.still]
    if len(alpha) < 30 or not observations.readings.has_position:
        return False
    return bool(np.linalg.eigvalsh(alpha.T @ alpha / len(alpha))[0] > _LIVELY**2)


def _fit(observations: Observations, *, inertia: bool) -> tuple[Fit, Mask]:
    matrix = regressor(observations.motion(), observations.readings.gravity, inertia=inertia)
    used, _ = untouched(matrix, observations.wrenches)
    series = not observations.still.all()
    return least_squares(matrix[used], observations.wrenches[used], series=series), used


def _check_coverage(down: Array) -> None:
    if coverage.coverage(down) < coverage.ENOUGH:
        raise WrenchToolsError(
            "the poses do not determine the payload: gravity has only one or two directions in "
            f"the sensor's axes, in all {len(down)} poses. {coverage.advice(down)}"
        )


def _judge(fit: Fit, used: Observations, sign: str) -> list[str]:
    """Refuse a fit that must not be saved, and return the doubts about one that may."""
    mass, margin = fit.theta[MASS], fit.mass_margin
    signal = spread(used.wrenches) + 1e-9
    signal[1] = max(signal[1], 0.05 * signal[0])  # a balanced tool gives no torque to explain
    unexplained = float((fit.rms / signal).max())
    if mass < -margin and fit.rms[0] < _USELESS * signal[0]:
        other = next(each for each in SIGNS if each != sign)
        raise WrenchToolsError(
            f"the mass comes out negative, {mass:.3f} kg: the readings' sign is {other}, not "
            f"{sign}. Give --sign {other}"
        )
    if mass <= max(margin, 1e-6):
        raise WrenchToolsError(
            f"no weight shows in the readings ({mass:.3f} ± {margin:.3f} kg). Does the driver "
            "remove it, or use the base's axes? `doctor` can tell"
        )
    words = (
        f"a payload leaves {unexplained:.0%} of the signal unexplained ({fit.rms[0]:.3g} N and "
        f"{fit.rms[1]:.3g} N·m rms). Unless that is noise, the convention is wrong: run `doctor`"
    )
    if unexplained > _USELESS:
        raise WrenchToolsError(words)
    if (reach := np.linalg.norm(fit.theta[MOMENT]) / mass) > 3:
        raise WrenchToolsError(
            f"the centre of mass comes out {reach:.0f} m away. Is the torque in N*mm or lbf*in? "
            "Give --torque-unit"
        )
    notes = [words[0].upper() + words[1:]] if unexplained > _POOR else []
    far = f"The centre of mass is {reach:.2f} m away. If the tool is shorter, give --torque-unit"
    return [*notes, far] if reach > _FAR else notes


def _inertia(fit: Fit) -> tuple[Array, Array]:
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
