"""What a table's column names mean."""

import re
from collections.abc import Collection
from math import pi
from typing import NamedTuple

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.spatial.convention import FORCE_UNITS, TORQUE_UNITS

WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")
POSITION, QUATERNION, GRAVITY = ("x", "y", "z"), ("qx", "qy", "qz", "qw"), ("gx", "gy", "gz")
MATRIX = tuple(f"r{row}{column}" for row in "123" for column in "123")
TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_ACCELERATIONS = {"m/s2": 1.0, "g": 9.80665}
_UNITS = {
    **dict.fromkeys(WRENCH[:3], FORCE_UNITS | {"lb": FORCE_UNITS["lbf"]}),
    **dict.fromkeys(WRENCH[3:], TORQUE_UNITS | {"mN*m": 1e-3, "N*cm": 1e-2}),
    **dict.fromkeys(POSITION, _LENGTHS),
    **dict.fromkeys(GRAVITY, _ACCELERATIONS),
    **dict.fromkeys(("t", "stamp"), TIME_UNITS | {"sec": 1.0, "seconds": 1.0}),
    "joint": _LENGTHS | {"rad": 1.0, "deg": pi / 180, "°": pi / 180},
    "velocity": {"rad/s": 1.0, "deg/s": pi / 180, "m/s": 1.0, "mm/s": 1e-3},
    "effort": FORCE_UNITS | TORQUE_UNITS | {"A": 1.0},
}
_S = r"[/._ -]?"  # an optional separator
# Patterns for the end of a column's name. The text before it, such as a topic, is the group.
_ENDINGS = [
    (rf"header{_S}stamp{_S}(sec|nanosec)|(sec|nanosec)", ""),
    (rf"header{_S}stamp()", "stamp"),
    (rf"(?:header{_S})?frame{_S}id()", "frame_id"),
    (rf"(?:time{_S})?(?:t|time|stamp)()", "t"),
    (rf"(?:wrench{_S})?(?:f|force){_S}([xyz])", "f"),
    (rf"(?:wrench{_S})?(?:t|m|torque|moment){_S}([xyz])", "t"),
    (rf"(?:(?:pose|transform){_S})?(?:q|quat|orientation|rotation){_S}([xyzw])", "q"),
    (rf"(?:g|gravity){_S}([xyz])", "g"),
    (r"r([123]{2})", "r"),
    (rf"(?:(?:pose|transform){_S})?(?:p|pos|position|translation){_S}([xyz])", ""),
    (r"^([xyz])", ""),
]


class Column(NamedTuple):
    """A `role` such as "fx", "frame_id" or "joint"."""

    group: str
    role: str
    scale: float | None = None  # to SI, if the header names a unit
    joint: str = ""


def meaning(header: str, joints: Collection[str] = ()) -> Column | None:
    """Read "Fx [N]", "force_x", "/ft/wrench/force/x" or a joint's name. Other columns are None."""
    name, unit = header.strip(), ""
    if match := re.fullmatch(r"(.*?)\s*[\[(]([^\[\]()]*)[\])]", name):
        name, unit = match.groups()
    column = _joint(name, joints) or _named(name)
    if column is None and (match := re.fullmatch(r"(.+?)(?:_| in | ?/ ?)([^_ /]+)", name)):
        column, unit = _joint(match[1], joints) or _named(match[1]), match[2]  # as in fx_N
        if column is None or _scale(column.role, unit) is None:
            return None
    if column is None or unit.strip() in ("", "-") or column.role not in _UNITS:
        return column
    scale = _scale(column.role, unit)
    if scale is None:
        raise WrenchToolsError(
            f"the column {header!r} has the unit {unit!r}; known are {listed(_UNITS[column.role])}"
        )
    return column._replace(scale=scale)


def is_unit(header: str, unit: str, joints: Collection[str]) -> bool:
    column = meaning(header, joints)
    return column is not None and _scale(column.role, unit) is not None


def _named(name: str) -> Column | None:
    for ending, stem in _ENDINGS:
        if match := re.fullmatch(rf"(?:(.*?)[/._ ]+)??(?:{ending})", name, re.IGNORECASE):
            return Column(match[1] or "", stem + (match[match.lastindex or 0] or "").lower())
    return None


def _joint(name: str, joints: Collection[str]) -> Column | None:
    """A joint's own name, or [<topic>/]<joint>/position, /velocity or /effort."""
    bare, _, field = name.lower().rpartition("/")
    if field not in ("position", "velocity", "effort"):
        bare, field = name.lower(), ""
    role = field if field in ("velocity", "effort") else "joint"
    for joint in sorted(joints, key=len, reverse=True):
        if bare == joint.lower():
            return Column("", role, joint=joint)
        if field and bare.endswith(f"/{joint.lower()}"):
            return Column(name[: len(bare) - len(joint) - 1], role, joint=joint)
    return None


def _scale(role: str, unit: str) -> float | None:
    def plain(text: str) -> str:
        return re.sub(r"[\s*·⋅.^-]", "", text.lower()).translate(str.maketrans("µμ²", "uu2"))

    return {plain(name): scale for name, scale in _UNITS.get(role, {}).items()}.get(plain(unit))
