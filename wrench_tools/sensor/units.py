"""What a fitted payload says about a sensor's units, and whether it is the tool's whole weight."""

from dataclasses import dataclass, field

import numpy as np

from wrench_tools.sensor.diagnosis import Choice, Option
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import FORCE_UNITS, TORQUE_UNITS

FARTHEST, HEAVIEST = 1.0, 300.0  # m and kg, for any tool
# kg: a driver's payload may be wrong by this much; or by more, if the driver removed the bias too
_PAYLOAD_ERROR, _PAYLOAD_ERROR_WITHOUT_BIAS = 0.15, 0.5
_LEAST_MASS = 0.1  # kg: less than this is not stated as a tool's mass


@dataclass
class Units:
    """`mass` and `com` assume N or N·m where the unit is unknown. `metres` scales a raw centre."""

    choice: Choice
    doubts: list[str] = field(default_factory=list)
    force: str | None = None
    torque: str | None = None
    mass: float | None = None
    com: list[float] | None = None
    metres: float = 1.0
    tells_sign: bool = True


def judge(
    mass: float, com: Array | None, lever: float | None, known_mass: float | None, *, has_bias: bool
) -> Units:
    """`mass` and `com` are fitted to raw numbers; `lever` is force unit · m / torque unit."""
    reach = 0.0 if com is None else float(np.linalg.norm(com))
    may_be_si = reach < FARTHEST if lever is None else _is_near(lever, 1)
    newtons = known_mass / mass if known_mass else 0
    force = next((unit for unit, size in FORCE_UNITS.items() if _is_near(newtons, size)), None)
    if known_mass and force != "N" and (may_be_si or not force):
        return _other_mass(mass, com, lever, known_mass, force)
    if not known_mass and may_be_error_of_payload(mass, has_bias=has_bias):
        options = [
            option
            for unit in FORCE_UNITS
            for option in _raw_options(mass, reach, lever, unit)
            if mass * FORCE_UNITS[unit] < HEAVIEST
        ]
        doubt = (
            f"The data cannot tell the sign: the readings show only {mass:.3g} kg, which may "
            "be the error of the driver's payload. Record the raw stream, and give --mass"
        )
        found = Units(Choice(options, is_settled=False), [doubt], tells_sign=False)
        return found if mass < _LEAST_MASS else _with_payload(found, mass, com)

    options = _raw_options(mass, reach, lever, force or "N")
    is_si = any(each.facts["torque_unit"] == "N*m" for each in options) and force in (None, "N")
    found = Units(Choice(options, is_si or len(options) == 1), force=force)
    if found.choice.is_settled:
        torque = str(options[0].facts["torque_unit"])
        found.torque = torque if (lever and force) or torque != "N*m" else None
        facts = {"force_unit": force, "torque_unit": found.torque, "weight": "included"}
        found.choice = Choice([Option("" if force else options[0].when, dict(facts))], True)
    if not force:
        found.doubts.append(
            "The force unit needs the tool's mass: give --mass. These results assume N and a raw "
            "stream. If the driver removes a payload, they describe the error of that payload"
        )
    if not force and not is_si:  # other force units explain such a torque too
        others = [
            option
            for unit, size in FORCE_UNITS.items()
            for option in _raw_options(mass, reach, lever, unit)
            if unit != "N" and mass * size < HEAVIEST
        ]
        if others:
            found.choice, found.torque = Choice(options + others, is_settled=False), None
    if not found.choice.is_settled:
        found.doubts.append(
            "The data cannot tell the torque unit, and it is not N*m with a force in N: check the "
            "centre of mass with a ruler"
        )
        return _with_payload(found, mass, None)
    if com is not None and found.torque is None:
        found.doubts.append(
            "The torque unit shows only in the centre of mass: check that with a ruler"
        )
    return _with_payload(found, mass, com)


def may_be_error_of_payload(mass: float, *, has_bias: bool) -> bool:
    return mass < (_PAYLOAD_ERROR if has_bias else _PAYLOAD_ERROR_WITHOUT_BIAS)


def _with_payload(found: Units, mass: float, com: Array | None) -> Units:
    newtons = FORCE_UNITS[found.force or "N"]
    found.mass, found.metres = float(mass * newtons), TORQUE_UNITS[found.torque or "N*m"] / newtons
    found.com = None if com is None else (com * found.metres).tolist()
    return found


def _raw_options(mass: float, reach: float, lever: float | None, force: str) -> list[Option]:
    """Return each torque unit that suits this force unit, for a stream that holds the weight."""
    newtons = FORCE_UNITS[force]
    return [
        Option(
            f"the tool weighs {mass * newtons:.3g} kg, "
            f"with its centre {reach * size / newtons:.2g} m away",
            {"force_unit": force, "torque_unit": torque, "weight": "included"},
        )
        for torque, size in TORQUE_UNITS.items()
        if (
            _is_near(lever * size, newtons)
            if lever
            else _may_be_centre(reach * size / newtons, torque)
        )
    ]


def _may_be_centre(metres: float, torque_unit: str) -> bool:
    return metres < FARTHEST and (metres > 5e-4 or torque_unit != "N*mm")


def _other_mass(
    mass: float, com: Array | None, lever: float | None, known_mass: float, force: str | None
) -> Units:
    """The readings do not show the known mass in N. A unit, counts or a driver may be the cause."""
    reach, factor = 0.0 if com is None else float(np.linalg.norm(com)), known_mass / mass
    options = _raw_options(mass, reach, lever, force) if force else []
    options = [each._replace(when=f"the force is in {force}, and {each.when}") for each in options]
    causes = [f"the force is in {force}"] if force else []
    if not force and 0.5 < factor < 2:
        causes.append("--mass lacks the adapter or the sensor's own outer half, or a cable pulls")
        options += _raw_options(mass, reach, lever, "N")
    elif not force:
        causes.append("the driver sends counts")
        gains = [factor] * 3 + [factor / (lever or 1)] * 3
        centre = f"the centre of mass is {reach / (lever or 1):.2g} m away"
        when = f"the driver sends counts, and {centre} (or else scale the torque to suit)"
        options.append(Option(when, {"gains": gains, "weight": "included"}))
    for removed, is_reversed in ((known_mass + mass, True), (known_mass - mass, False)):
        if 0 < removed < 2 * known_mass:
            causes.append(f"it is in N, and the driver removes a payload of {removed:.3g} kg")
            facts = {"force_unit": "N", "weight": "removed", "is_reversed": is_reversed}
            options.append(Option(f"the driver removes a payload of {removed:.3g} kg", facts))
    is_most = factor < 2
    cause = f"Either {'; or '.join(causes)}" if causes[1:] else f"It may be that {causes[0]}"
    doubt = (
        f"The readings show {mass:.3g} kg, not {known_mass:g} kg, so the data cannot tell the "
        f"{'unit' if is_most else 'sign or the unit'}. {cause}. Check the "
        "driver's settings, and record with its payload set to zero"
    )
    found = Units(Choice(options, is_settled=False), [doubt], tells_sign=is_most)
    return _with_payload(found, mass, com) if is_most else found


def _is_near(size: float, other: float) -> bool:
    return abs(size / other - 1) < 0.12
