"""One whole convention from a diagnosis, or else a refusal that names the flag which settles it.

Weight alone cannot tell a unit from a mass, or a negated torque from a mirrored centre of mass.
A swing can: it puts the centre's place, in metres, into the force. Nor can weight tell a sign
from a base that hangs, but an acceleration can.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor.diagnosis import Diagnosis, Option, numbers
from wrench_tools.sensor.fit import BIAS, MASS, MOMENT, least_squares, regressor, without_contacts
from wrench_tools.sensor.observations import Observations, observe
from wrench_tools.sensor.parts import unexplained
from wrench_tools.sensor.readings import Readings, at_the_sensor, in_own_axes
from wrench_tools.sensor.units import FARTHEST, HEAVIEST, may_be_error_of_payload
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import FORCE_UNITS, SI, SIGNS, TORQUE_UNITS

Facts = Mapping[str, Any]  # by the names of `Diagnosis`
_MASS_ERROR, _LEVER_ERROR = 1.3, 0.12  # what a data sheet, and a flexible wrist, may be wrong by
_CLEARLY = 1.2  # a residual must be this much larger
_SUMMED = 4  # rows: jitter in the poses shrinks the lever, but cancels in such a sum
_IZZ = 15  # its place in `regressor`
_CAUSES = (
    "Check that the poses' stamps are right to 1 ms. "
    "Set the driver's payload to zero. If the torque is about another point, such as the TCP, "
    "name a frame there in --frame. If the base hangs, give --gravity. If the driver"
)
_COUNTS = f"{_CAUSES} sends counts or negates a torque, give the six factors in --scale"


class _Candidate(NamedTuple):
    when: str
    facts: Facts
    mass: float
    tells_sign: bool
    izz_sign: int  # of the inertia about the centre of mass, or 0 if the swings cannot tell


def decide(diagnosis: Diagnosis, readings: Readings, known: Facts, mass: float | None) -> Facts:
    """`readings` are raw, and on time. `known` are the facts that the user has stated."""
    options, is_settled = diagnosis.choices[0]
    observations = observe(readings).thinned(1500)
    found = [each for option in options for each in _fitting(option, observations, known)]
    if not found:
        rare = f"A tool above {HEAVIEST:g} kg needs --force-unit, and a mix of units --torque-unit"
        raise WrenchToolsError(f"no usual units fit the weight and the swings. {_COUNTS}. {rare}")
    for fact, value in known.items():
        if not (agreeing := [each for each in found if each.facts[fact] == value]):
            flag = f"--{fact.replace('_', '-')}"
            raise WrenchToolsError(f"the tour contradicts {flag}. Remove the flag, or correct it")
        found = agreeing
    found = _by_force_unit(found, mass, known)
    if not (mass or "sign" in known or found[0].tells_sign):
        raise WrenchToolsError(
            f"the readings show only {found[0].mass:.3g} kg, which may be the error of the "
            "driver's payload. Set that payload to zero, and give the tool's --mass"
        )
    usual = [each for each in found if options[0].facts.items() <= each.facts.items()]
    found = usual if is_settled and usual else found
    found = [each for each in found if SI.items() <= each.facts.items()] or found
    if len(units := {each.facts["torque_unit"] for each in found}) > 1:
        raise WrenchToolsError(f"the torque is in {' or '.join(sorted(units))}. Give --torque-unit")
    # A torque about a point beyond the centre of mass looks negated. Only the inertia tells.
    scale, izz_sign = found[0].facts["scale"] or [1] * 6, found[0].izz_sign
    is_mirrored = scale[3:] == [-each for each in scale[:3]]
    if "scale" not in known and (izz_sign <= 0 if is_mirrored else izz_sign < 0):
        signs = numbers(scale if is_mirrored else [*scale[:5], -scale[5]])
        raise WrenchToolsError(
            f"a torque looks negated. {_CAUSES} negates it, give --scale {signs}"
        )
    if len(found) > 1:
        raise WrenchToolsError(_which(found))
    return {**found[0].facts, "izz_sign": izz_sign}


def in_si(wrenches: Array, poses: Array, facts: Facts) -> Array:
    """Return raw wrenches in N and N·m, on the robot and at the sensor."""
    units = FORCE_UNITS[facts["force_unit"]], TORQUE_UNITS[facts["torque_unit"]]
    factors = SIGNS[facts["sign"]] * np.repeat(units, 3) * (facts["scale"] or 1)
    mount = Rotation.from_euler("xyz", facts["mount_rpy"] or (0, 0, 0))
    turned = mount.apply((wrenches * factors).reshape(-1, 3)).reshape(-1, 6)
    return at_the_sensor(turned, poses, facts["axes"], facts["about"])


def _fitting(option: Option, observations: Observations, known: Facts) -> list[_Candidate]:
    """Return the option with each pair of units that gives a possible tool, and the right lever."""
    facts: Facts = option.facts
    motion, readings = observations.motion(), observations.readings
    gravity = np.array(facts["gravity"] or readings.gravity)
    wrenches = in_si(observations.wrenches, motion.poses, {**facts, **SI, "about": "sensor"})
    # The force gets a first moment of its own, and a torque about the base a factor on p × f.
    matrix = regressor(motion, gravity, inertia=True)
    matrix = np.dstack([matrix, matrix[..., MOMENT] * np.repeat([1, 0], 3)[:, None]])
    matrix[:, :3, MOMENT] = 0
    if facts["about"] == "base":
        moment = np.cross(in_own_axes(motion.poses, motion.poses[:, 9:]), wrenches[:, :3])
        matrix = np.dstack([matrix, np.hstack([0 * moment, moment])])
    used, _ = without_contacts(matrix, wrenches)
    if gravity @ readings.gravity > gravity @ gravity / 2:  # beyond 60°, both ways are options
        causes = (regressor(motion, each)[used, :3, :4] for each in (gravity, -gravity))
        stated, reverse = (unexplained(each, wrenches[used, :3]) for each in causes)
        if stated > _CLEARLY * reverse + 1e-4:
            raise WrenchToolsError(f"the base seems to hang. Give --gravity {numbers([*-gravity])}")
    moves = not observations.still.all()
    starts = np.arange(0, used.sum(), _SUMMED if moves else 1)
    matrix, wrenches = (np.add.reduceat(each[used], starts) for each in (matrix, wrenches))
    fit = least_squares(matrix, wrenches, series=moves)
    theta, gradient = fit.theta, np.zeros((1, len(fit.theta)))
    moment = np.linalg.norm(theta[MOMENT]) + 1e-12
    if facts["about"] == "base":
        gradient[0, -1] = 1
    elif readings.has_position and moves:
        gradient[0, -3:] = theta[MOMENT] / moment**2
    measured, margin = (gradient @ theta)[0], 2 * fit.margin(gradient)[0]
    has_bias = np.linalg.norm(theta[BIAS][:3]) > 0.2 * theta[MASS] * np.linalg.norm(gravity)
    izz_margin = 2 * fit.margin(np.eye(len(theta))[[_IZZ]])[0] + _LEVER_ERROR * abs(theta[_IZZ])
    found = []
    for (force, newtons), (torque, size) in product(FORCE_UNITS.items(), TORQUE_UNITS.items()):
        is_proved = moment > FARTHEST * theta[MASS] or (torque == "lbf*in" and margin < 0.05)
        if force == "N" and torque != "N*m" and not (is_proved or "torque_unit" in known):
            continue  # jitter, or a torque about another point, is likelier than this mix of units
        expected = newtons / size if facts["about"] == "base" else size / newtons
        fits = not gradient.any() or abs(measured - expected) < _LEVER_ERROR * expected + margin
        mass = theta[MASS] * newtons
        heaviest = np.inf if force == known.get("force_unit") else HEAVIEST
        if fits and 0 < mass < heaviest and moment * size < FARTHEST * mass:
            whole = {**facts, "force_unit": force, "torque_unit": torque}
            tells_sign = not may_be_error_of_payload(mass, has_bias=bool(has_bias))
            izz = theta[_IZZ] - (theta[MOMENT][:2] ** 2).sum() * size / mass
            izz_sign = np.sign(izz) if gradient.any() and abs(izz) > izz_margin else 0
            found.append(_Candidate(option.when, whole, mass, tells_sign, izz_sign))
    return found


def _by_force_unit(found: list[_Candidate], mass: float | None, known: Facts) -> list[_Candidate]:
    masses = {each.facts["force_unit"]: each.mass for each in found}
    shown = " or ".join(f"{kg:.3g} kg if the force is in {unit}" for unit, kg in masses.items())
    if not (mass or "force_unit" in known or list(masses) == ["N"]):  # another unit may be counts
        raise WrenchToolsError(f"the tool weighs {shown}. Give its --mass, or --force-unit")
    near = [each for each in found if not mass or 1 / _MASS_ERROR < each.mass / mass < _MASS_ERROR]
    if not near:
        raise WrenchToolsError(f"--mass is {mass:g} kg, but the readings show {shown}. {_COUNTS}")
    unit = near[0].facts["force_unit"]
    if unit != "N" and any(SI.items() <= each.facts.items() for each in found):
        raise WrenchToolsError(
            f"the force is in {unit}, or else the driver removes a part of the weight. Set the "
            "driver's payload to zero, and give --force-unit"
        )
    return near


def _which(found: list[_Candidate]) -> str:
    """Name the first fact in which the candidates differ, and its flag for each of them."""
    is_turned = any(each.facts["mount_rpy"] for each in found)  # no flag states a turn
    for fact in () if is_turned else ("gravity", "axes", "about", "sign", "scale"):
        values = [each.facts[fact] for each in found]
        if any(value != values[0] for value in values):
            unset = [0, 0, -9.81] if fact == "gravity" else [1.0] * 6
            words = (v if isinstance(v, str) else numbers(v or unset) for v in values)
            ways = (f"if {c.when}, give --{fact} {w}" for c, w in zip(found, words, strict=True))
            return f"several conventions fit the tour: {'; '.join(ways)}"
    ways = (each.when for each in found)
    return f"either {'; or '.join(ways)}. Free the cable, and run a tour from `plan tour`"
