"""Finding a payload and a sensor's bias in readings."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize

from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor import bias_notes, coverage, verdict
from wrench_tools.sensor.bias import BiasFit, BiasModel, BiasSearch
from wrench_tools.sensor.doctor import diagnose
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
    signal,
    spread,
    tensors,
    without_contacts,
)
from wrench_tools.sensor.misfit import CABLE, DRIFT, GAIN, Misfit, find_misfit
from wrench_tools.sensor.observations import Observations, observe, shows_inertia
from wrench_tools.sensor.parts import no_signal
from wrench_tools.sensor.readings import Readings, in_own_axes
from wrench_tools.spatial.arrays import Array, Mask
from wrench_tools.spatial.convention import SIGNS
from wrench_tools.spatial.payload import INERTIA_INDICES, Payload
from wrench_tools.spatial.vectors import Wrench

_MOST_MOVING, _MOST_SEARCHED = 5000, 600
_FAR = 0.35  # m
POOR, _USELESS = 0.05, 0.3  # shares of the signal that a fit leaves unexplained
_SLOW_POSES = 0.03  # s
_INERTIA_RESIDUAL = 0.3  # the largest residual, as a share of the inertia's own torque


@dataclass(frozen=True)
class Calibration:
    """`down` and `residuals` have a row for each observation; those not `used` were set aside.

    `bias_changes` are those of the `notes` that tell of a drift or a step of the bias.
    """

    payload: Payload
    rms: Array
    down: Array
    residuals: Array
    used: Mask
    at_rest: bool
    notes: list[str]
    unexplained: float
    bias_changes: list[str]
    fits_poorly: bool

    @property
    def coverage(self) -> float:
        return coverage.coverage(self.down[self.used])


def calibrate(readings: Readings, sign: str = "on_robot") -> Calibration:
    """Fit the poses at rest if there are enough of them, and otherwise the whole motion.

    The readings are already SI and on the robot; `sign` is the declared one, for the messages.
    """
    if fault := no_signal(readings):
        raise WrenchToolsError(fault)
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
    found = _fit(chosen, inertia=not at_rest)
    fit, used = found.fit, found.used
    _check_coverage(down[used])
    misfit = find_misfit(fit, chosen[used])
    steady = chosen.wrenches - found.change(chosen.times)
    unexplained = float((fit.rms / signal(steady[used])).max())
    doubts = _judge(fit, unexplained, misfit, readings, sign)

    found = bias_notes.with_exact_steps(found, chosen)
    bias_changes = bias_notes.describe(found, readings)
    notes = [*bias_changes, "The payload holds the last value of the bias"] if bias_changes else []
    notes += doubts + bias_notes.check_the_end(found, everything, chosen.times[used][-1])
    uncertainty, inertia = _uncertainty(fit, misfit), None
    steady = everything.wrenches - found.change(everything.times)
    if shows_inertia(everything, motion) and (
        known := _find_inertia(replace(everything, wrenches=steady))
    ):
        inertia = known[0]
        uncertainty["inertia"] = dict(zip(INERTIA_INDICES, known[1].tolist(), strict=True))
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
    payload = Payload(readings.frame, float(fit.theta[MASS]), fit.com, bias, inertia, uncertainty)
    if advice := coverage.advice(down[used]):
        notes.append(advice)
    return Calibration(
        payload,
        fit.rms,
        down,
        found.residuals,
        used,
        bool(at_rest),
        notes,
        unexplained,
        bias_changes,
        bool(misfit) or unexplained > POOR,
    )


def _fit(observations: Observations, *, inertia: bool) -> BiasFit:
    readings, wrenches, times = observations.readings, observations.wrenches, observations.times
    matrix = regressor(observations.motion(), readings.gravity, inertia=inertia)
    used, _ = without_contacts(matrix, wrenches)
    series, span = not observations.still.all(), times if readings.times is None else readings.times
    some = slice(None, None, 1 + len(times) // _MOST_SEARCHED)
    search = BiasSearch(matrix[some], wrenches[some], times[some], series=series)
    found = search.best(used[some], BiasModel(span[0], span[-1]))
    if len(found.used) == len(times):
        return found
    if len(found.model):
        used, _ = without_contacts(found.model.added_to(matrix, times), wrenches, found.fit.theta)
    return BiasSearch(matrix, wrenches, times, series=series).fitted(found.model, used)


def _uncertainty(fit: Fit, misfit: Misfit | None) -> dict[str, object]:
    gradient = np.eye(len(fit.theta))[:10]
    gradient[MOMENT, MASS] = -fit.com
    gradient[MOMENT] /= fit.theta[MASS]
    margins = np.hypot(fit.margin(gradient), misfit.margin(fit, gradient) if misfit else 0).tolist()
    return {
        "confidence": CONFIDENCE,
        "mass": margins[MASS],
        "com": margins[MOMENT],
        "bias": {"force": margins[BIAS][:3], "torque": margins[BIAS][3:]},
    }


def _check_coverage(down: Array) -> None:
    if coverage.coverage(down) < coverage.ENOUGH:
        raise WrenchToolsError(
            "the poses do not determine the payload: gravity has only one or two directions in "
            f"the sensor's axes, in all {len(down)} poses. {coverage.advice(down)}"
        )


def _judge(
    fit: Fit, unexplained: float, misfit: Misfit | None, readings: Readings, sign: str
) -> list[str]:
    """Refuse a fit that must not be saved, and return the doubts about one that may."""
    mass, margin = fit.theta[MASS], fit.mass_margin
    of_weight = signal(fit.matrix[..., :10] @ fit.theta[:10])[0]
    if mass < -margin and fit.rms[0] < _USELESS * of_weight:
        other = next(each for each in SIGNS if each != sign)
        unless = f", unless {CABLE} lifts it" if misfit and unexplained > POOR else ""
        raise WrenchToolsError(
            f"the mass comes out negative, {mass:.3f} kg: the readings' sign is {other}, not "
            f"{sign}{unless}. Give --sign {other}"
        )
    fault = verdict.fault(diagnose(readings)) if unexplained > POOR else None
    if mass <= max(margin, 1e-6) and not fault:
        raise WrenchToolsError(
            f"no weight shows in the readings ({mass:.3f} ± {margin:.3f} kg). Does the driver "
            "remove it, or use the base's axes? `doctor` can tell"
            + (f". If not, the weight is hidden. {misfit.words}" if misfit else "")
        )
    cause = misfit.words if misfit else "That looks like noise"
    if fault:
        cause = f"{fault}. Run `doctor`"
    elif unexplained > _USELESS and not misfit:
        cause = f"The cause may be noise, contacts, {CABLE}, {GAIN}, or {DRIFT}"
    if fault is None and unexplained > POOR and (misfit or unexplained > _USELESS):
        cause += ". Also run `doctor`"
    words = (
        f"payload leaves {unexplained:.1%} of the signal unexplained ({fit.rms[0]:.3g} N and "
        f"{fit.rms[1]:.3g} N·m rms)"
    )
    if unexplained > _USELESS or fault:
        raise WrenchToolsError(f"a {words}. {cause}")
    if (reach := np.linalg.norm(fit.theta[MOMENT]) / mass) > 3:
        raise WrenchToolsError(
            f"the centre of mass comes out {reach:.0f} m away. Is the torque in N*mm or lbf*in? "
            "Give --torque-unit"
        )
    wider = ". That is more than noise, so the intervals are widened" if misfit else ""
    notes = [f"A {words}{wider}. {cause}"] if misfit or unexplained > POOR else []
    far = f"The centre of mass is {reach:.2f} m away. If the tool is shorter, give --torque-unit"
    return [*notes, far] if reach > _FAR else notes


def _find_inertia(observations: Observations) -> tuple[Array, Array] | None:
    """Return the inertia about the centre of mass and its six margins, if the motion tells it."""
    readings = observations.readings
    matrix = regressor(observations.motion(), readings.gravity, inertia=True)
    used, _ = without_contacts(matrix, observations.wrenches)
    fit = least_squares(matrix[used], observations.wrenches[used], series=True)
    inertia, margins = _possible_inertia(fit)
    if readings.pose_period > _SLOW_POSES:
        # Slow poses miss the peaks of the acceleration. Half as many poses show how much that
        # matters: they make the error at least four times as large.
        coarse = replace(observations[used], step=2 * observations.step)
        matrix = regressor(coarse.motion(), readings.gravity, inertia=True)
        change = least_squares(matrix, coarse.wrenches).theta - fit.theta
        margins = margins + abs(change[INERTIA]).max() / 3
    # Noise in the accelerations shrinks an inertia, and no interval shows that.
    of_inertia = spread(fit.matrix[..., INERTIA] @ fit.theta[INERTIA])[1]
    is_clean = fit.rms[1] < _INERTIA_RESIDUAL * of_inertia
    is_known = is_clean and margins.max() < 0.5 * np.linalg.eigvalsh(inertia)[-1]
    return (inertia, margins) if is_known else None


def _possible_inertia(fit: Fit) -> tuple[Array, Array]:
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
