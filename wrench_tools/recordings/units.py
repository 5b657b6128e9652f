"""The units that a table may name, and the ways to spell them."""

import re
from math import pi

from wrench_tools.spatial.convention import FORCE_UNITS

TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
COUNTS, NO_COUNTS = "counts", "no-counts"  # for --units: do the title's counts per unit apply?


def _spelled(*units: tuple[float, str]) -> dict[str, float]:
    return {word: factor for factor, words in units for word in words.split()}


_POUND = FORCE_UNITS["lbf"]
_FORCES = _spelled(
    (1.0, "N newton newtons"),
    (1e-3, "mN"),
    (10.0, "daN"),
    (1e3, "kN"),
    (_POUND, "lbf lb lbs pound pounds"),
    (_POUND * 1e3, "klbf"),
    (_POUND / 16, "ozf"),
    (FORCE_UNITS["kgf"], "kgf kp"),
)
_LENGTHS = _spelled(
    (1.0, "m meter meters metre metres"),
    (1e-2, "cm"),
    (1e-3, "mm millimeter millimeters millimetre millimetres"),
    (1e-6, "um"),
    (0.0254, "in inch inches"),
    (0.3048, "ft"),
)
_ANGLES = _spelled((1.0, "rad radian radians"), (pi / 180, "deg ° degree degrees"))
_TIMES = _spelled(
    (1.0, "s sec secs second seconds"),
    (1e-3, "ms msec msecs millis millisec millisecond milliseconds"),
    (1e-6, "us usec usecs micros microsec microsecond microseconds"),
    (1e-9, "ns nsec nsecs nanos nanosec nanosecond nanoseconds"),
    (60.0, "min minutes"),
    (3600.0, "h hours"),
    (86400.0, "days"),
)
_TORQUES = {f"{f}*{x}": a * b for x, b in _LENGTHS.items() for f, a in _FORCES.items()}
# As in in-lb. "mN" is left out: it is a force.
_TORQUES |= {
    f"{x}*{f}": _LENGTHS[x] * _FORCES[f]
    for x in ("in", "inch", "ft")
    for f in ("lbf", "lb", "lbs", "pound", "pounds", "ozf")
}
# For each quantity, the factors that give SI.
UNITS = {
    "force": _FORCES,
    "torque": _TORQUES,
    "length": _LENGTHS,
    "angle": _ANGLES,
    "time": _TIMES,
    "acceleration": _spelled((1.0, "m/s2 m_s2"), (9.80665, "g")),
    "speed": {f"{name}/s": factor for name, factor in _LENGTHS.items()},
    "angular speed": {f"{name}/s": factor for name, factor in _ANGLES.items()} | {"rpm": pi / 30},
    "effort": _FORCES | _TORQUES | {"A": 1.0, "mA": 1e-3},
}


def factor_of(quantity: str, unit: str) -> float | None:
    """Return the factor that gives SI, or None if this is no unit of the quantity."""
    if unit.strip().startswith("MN"):  # mega, which only its letter case tells from milli
        return None
    return _BY_PLAIN_NAME.get(quantity, {}).get(_plain(unit))


def quantity_of(unit: str) -> str:
    """Return what the unit measures, or nothing if it is unknown."""
    return next((quantity for quantity in UNITS if factor_of(quantity, unit)), "")


def examples(quantity: str) -> list[str]:
    """Return the first spelling of each unit."""
    factors = UNITS[quantity]
    if quantity in ("torque", "effort"):
        return ["N*m", "N*mm", "lbf*in", "lbf*ft"]
    return [next(n for n in factors if factors[n] == f) for f in dict.fromkeys(factors.values())]


def _plain(unit: str) -> str:
    return re.sub(r"[\s*·⋅•.^_–-]", "", unit.lower()).translate(str.maketrans("µμ²º", "uu2°"))


_BY_PLAIN_NAME = {
    quantity: {_plain(name): factor for name, factor in factors.items()}
    for quantity, factors in UNITS.items()
}
