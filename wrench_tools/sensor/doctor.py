"""Finding a sensor's convention, by testing each hypothesis against the tool's weight.

A fact is stated only if every rival that denies it fits clearly worse. Of hypotheses that fit
alike, one that needs no negated axis, no mounting rotation and no tilt is preferred.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from wrench_tools.sensor import coverage, units
from wrench_tools.sensor.diagnosis import Choice, Diagnosis, Option
from wrench_tools.sensor.explanations import condition, find_explanations, unproven_angles
from wrench_tools.sensor.fit import BIAS, MASS, spread
from wrench_tools.sensor.misfit import CABLE, GAIN
from wrench_tools.sensor.observations import observe, shows_inertia
from wrench_tools.sensor.offset import LONGEST_OFFSET, RESOLUTION, find_offsets, shifted
from wrench_tools.sensor.parts import fit_parts, no_signal
from wrench_tools.sensor.ranking import STRONGEST_CABLE, Ranking
from wrench_tools.sensor.readings import LEVEL, Readings, in_own_axes
from wrench_tools.sensor.refinement import LONGEST_DELAY, Refinement, refine

_MOST_MOVING, _MOST_OFFSETS = 400, 3
_DELAY_ERROR = 0.002  # s: the largest standard deviation at which a small delay is stated
_OFFSET_ERROR = RESOLUTION / 10  # s: the finest step of the search for a clock offset
_INVERTED = (
    "The poses fit far better inverted: they seem to be the base's pose in the sensor's frame. "
    "Give the sensor's pose in the base"
)
_NO_WEIGHT = (
    "No hypothesis finds a tool's weight in the readings. A stream whose weight is removed "
    "shows no sign: record it raw, with the driver's payload set to zero, or hang a known "
    "mass on the tool. If the stream is raw, check that the poses are the sensor's, that "
    f"contacts are few, that no cable pulls, that the clocks agree to {LONGEST_OFFSET:g} s, and "
    "that a table's times are in seconds (see --time-unit)"
)


def diagnose(readings: Readings, known_mass: float | None = None) -> Diagnosis:
    if fault := no_signal(readings):
        return Diagnosis(fault=fault)
    if any(offsets := find_offsets(readings)):
        # The search knows no inertial load, so each offset must also show the weight.
        found = {
            each: _diagnose(shifted(readings, each), known_mass) for each in offsets[:_MOST_OFFSETS]
        }
        if fitting := [each for each in found.values() if each.choices]:
            best = _with_delays(fitting)
            if (best.delay_margin or 0) < RESOLUTION / 4:
                return best
            plain = _diagnose(readings, known_mass)
            return plain if plain.choices and _residual(plain) <= _residual(best) else best
    return _diagnose(readings, known_mass)


def _residual(diagnosis: Diagnosis) -> float:
    return diagnosis.rivals[0]["force_rms"] * diagnosis.rivals[0]["torque_rms"]


def _with_delays(fitting: list[Diagnosis]) -> Diagnosis:
    """Return the diagnosis with the least residual. If others fit alike, it states no delay."""
    alike = [
        each for each in fitting if _residual(each) <= 10 * min(map(_residual, fitting)) + 1e-4
    ]
    diagnosis, delays = alike[0], [each.delay or 0.0 for each in alike]
    if len(alike) > 1:
        options = [
            Option(f"the wrench's clock is {each:+.2f} s off", {"delay": each}) for each in delays
        ]
        diagnosis.choices.append(Choice(options, is_settled=False))
        diagnosis.delay = diagnosis.delay_margin = None
        diagnosis.doubts.append(
            "The data cannot tell the delay, because the tour repeats itself. Compare the two "
            "clocks, or record rests of unequal lengths"
        )
    return diagnosis


def _diagnose(readings: Readings, known_mass: float | None, *, may_shift: bool = True) -> Diagnosis:
    observations = observe(readings, LONGEST_DELAY).thinned(_MOST_MOVING)
    down = in_own_axes(observations.poses, readings.gravity)
    if coverage.coverage(down) < coverage.ENOUGH or len(coverage.directions(down)) < 4:
        advice = coverage.advice(down) or "Add more of them"
        return Diagnosis(doubts=[f"The poses are too few, or too much alike, to tell. {advice}"])
    fits_inertia = shows_inertia(observations, observations.motion())
    observations = replace(observations, fits_inertia=fits_inertia)
    ranking = Ranking(observations, 0.0)
    if readings.base != LEVEL and ranking.prefers_inverted_poses():
        return Diagnosis(doubts=[_INVERTED])
    refinement = refine(ranking.winner.model, ranking.used)
    if abs(refinement.delay) > 0.75 * LONGEST_DELAY and may_shift:  # it may lie beyond that limit
        again = _diagnose(shifted(readings, refinement.delay), known_mass, may_shift=False)
        if again.delay_margin is not None and again.delay_margin < RESOLUTION / 2:
            return again
    first, ranked_at = refinement.delay, 0.0
    if refinement.delay_error < 5 * _DELAY_ERROR and abs(first) > 0.001:
        ranking, ranked_at = Ranking(observations, first), first
        refinement = refine(ranking.winner.model, ranking.used, refinement.delay)
    if ranking.bias_changes:  # the fit of a changing bias can take in a part of the delay
        error = max(refinement.delay_error, abs(refinement.delay - first) / 2)
        refinement = replace(refinement, delay_error=error)

    diagnosis, fit = Diagnosis(rivals=_rivals(ranking)), ranking.winner.fit
    is_unexplained = fit.rms[0] > 0.3 * spread(fit.matrix @ fit.theta)[0]
    parts = fit_parts(observations, ranked_at)
    if abs(fit.theta[MASS]) < 3 * fit.mass_margin + 1e-9 or is_unexplained or parts.are_mixed:
        diagnosis.fault = parts.words or None
        if not parts.words:
            diagnosis.doubts.append(_NO_WEIGHT)
        if not parts.are_mixed:
            diagnosis.doubts += unproven_angles(ranking)
        return diagnosis
    _add_convention(diagnosis, ranking, refinement, known_mass)
    if diagnosis.about is None and parts.force and not parts.torque:
        diagnosis.doubts.insert(0, parts.words)
    if not readings.wrenches[:, 3:].any():
        diagnosis.com = None
        diagnosis.doubts.append("The data cannot tell the centre of mass: every torque is zero")
    least_error = 0.0
    if readings.delay and ranking.bias_changes and ranking.unexplained(ranking.winner)[1]:
        # A step in the bias, fitted at a wrong offset, holds the refined delay near that offset.
        least_error = max(_OFFSET_ERROR, abs(refinement.delay - ranked_at))
    _add_delay(diagnosis, refinement, readings.delay, least_error)
    if ranking.bias_changes:
        diagnosis.doubts.append("The bias drifts or steps during the tour: `calibrate` tells how")
    return diagnosis


def _add_convention(
    diagnosis: Diagnosis, ranking: Ranking, refinement: Refinement, known_mass: float | None
) -> None:
    winner, doubts = ranking.winner, diagnosis.doubts
    found, is_settled = find_explanations(ranking, refinement, doubts)
    first, fit = found[0], winner.fit
    diagnosis.swapped = ranking.agreed(lambda each: each.hypothesis.swapped)
    for fact, value in first.facts().items():
        if is_settled or all(each.facts()[fact] == value for each in found):
            setattr(diagnosis, fact, value)
    weight = first.mass * np.linalg.norm(winner.model.gravity)
    if fit.rms[1] > max(0.3 * spread(fit.matrix @ fit.theta)[1], 0.01 * weight):
        diagnosis.about, is_settled = None, False
    if ranking.used.readings.base == LEVEL:
        doubts.append("With gravity alone, the base's axes and a tilt were not tested")
    if diagnosis.about is None:
        doubts.append(
            "The data cannot tell the torque's point: move the sensor, and record its x y z"
        )
    if None in (diagnosis.axes, diagnosis.swapped) or len({each.sign for each in found}) > 1:
        doubts.append("Several hypotheses fit equally well: tilt the tool about two axes")
    if first.is_half_turn or (
        first.scale and min(first.scale[:3]) < 0 and first.scale.count(-1) > 1
    ):
        diagnosis.sign = None
        doubts.append(
            "The data cannot tell the driver's sign by itself: one negated axis equals a reversed "
            "sign plus a half turn. Both give the same wrench, so the parameters hold for either"
        )
    if diagnosis.swapped is None:
        return

    shares, has_misfit = ranking.unexplained(winner)
    if has_misfit:
        doubts.append(
            f"The weight leaves {shares.max():.1%} of the signal unexplained, which is more than "
            f"noise. The likely causes are {CABLE}, {GAIN}, or drift"
        )
    lever = winner.model.lever_unit if diagnosis.about == "base" else None
    has_bias = np.linalg.norm(fit.theta[BIAS][:3]) > 0.2 * weight
    com = first.com if diagnosis.about or first.about == "sensor" else None
    judged = units.judge(first.mass, com, lever, known_mass, has_bias=bool(has_bias))
    diagnosis.force_unit, diagnosis.torque_unit = judged.force, judged.torque
    diagnosis.mass, doubts[:] = judged.mass, doubts + judged.doubts
    if diagnosis.about and (is_settled or all(each.factors == first.factors for each in found)):
        diagnosis.com = judged.com
    if not judged.tells_sign:
        diagnosis.sign = None
    elif has_misfit and shares[0] > 0.05 and weight < STRONGEST_CABLE and not judged.force:
        diagnosis.sign, is_settled = None, False
        found += [replace(each.upside_down(), gravity=None) for each in found]
        doubts.append("The data cannot tell the sign, because a cable can lift so light a tool")
    options = [Option(condition(each, found, judged.metres), each.facts()) for each in found]
    diagnosis.choices += [Choice(options, is_settled), judged.choice]


def _add_delay(
    diagnosis: Diagnosis, refinement: Refinement, offset: float, least_error: float
) -> None:
    delay, error = refinement.delay, refinement.delay_error
    if error > RESOLUTION / 4 and offset:
        delay, error = 0.0, RESOLUTION / 2  # as the search for the offset found it
    error = max(error, least_error)
    if error < _DELAY_ERROR or offset or abs(delay) > max(0.03, 8 * error):
        diagnosis.delay, diagnosis.delay_margin = offset + delay, 2 * error
    else:
        diagnosis.doubts.append(
            "The data cannot tell the delay. A delay does not show at rest, and looks like a "
            "rotation in a steady turn. Record fast swings of the wrist, with time stamps"
        )


def _rivals(ranking: Ranking) -> list[dict[str, Any]]:
    """Return the winner, the plain hypotheses, and the winner with each extra, best first."""
    best, rivals = ranking.winner.hypothesis, []
    for each in sorted(ranking.results, key=lambda each: each is not ranking.winner):
        it = each.hypothesis
        like_best = (it.swapped, it.axes, it.about) == (best.swapped, best.axes, best.about)
        is_near = like_best and it.extras == 1 and not it.negates
        if not it.complexity or each is ranking.winner or is_near:
            rivals.append(
                {
                    "sign": each.sign, "axes": it.axes, "about": it.about, "swapped": it.swapped,
                    "mount": it.mount is not None, "tilt": it.tilt, "negated": it.negates,
                    "force_rms": float(each.rms[0]), "torque_rms": float(each.rms[1]),
                }
            )  # fmt: skip
    return rivals
