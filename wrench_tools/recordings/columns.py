"""What a table's column names mean."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wrench_tools.recordings.units import factor_of

WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")
POSITION, QUATERNION, GRAVITY = ("x", "y", "z"), ("qx", "qy", "qz", "qw"), ("gx", "gy", "gz")
MATRIX = tuple(f"r{row}{column}" for row in "123" for column in "123")
ROTATION_VECTOR, RX_RY_RZ = ("rotvec_x", "rotvec_y", "rotvec_z"), ("rx", "ry", "rz")
ROLL_PITCH_YAW, A_B_C = ("roll", "pitch", "yaw"), ("a", "b", "c")
CONVENTION = ("axes", "about", "sign", "weight")  # as `process` writes them
# The words for each field of a joint. One stands before or after a joint's name or number.
JOINT_FIELDS = {
    "position": "position|pos|q|angle|theta",
    "velocity": "velocity|vel|dq|qd|qdot",
    "effort": "effort|eff|tau|tau_j|torque|trq",
}

Joints = Mapping[str, str]  # the kind of each moving joint, by its name

_QUANTITIES = {
    **dict.fromkeys(WRENCH[:3], "force"),
    **dict.fromkeys(WRENCH[3:], "torque"),
    **dict.fromkeys(POSITION, "length"),
    **dict.fromkeys(GRAVITY, "acceleration"),
    **dict.fromkeys(ROTATION_VECTOR + RX_RY_RZ + ROLL_PITCH_YAW + A_B_C, "angle"),
    **dict.fromkeys(("t", "stamp", "elapsed"), "time"),
    "position": "angle",
    "velocity": "angular speed",
    "effort": "effort",
}
_OF_A_PRISMATIC_JOINT = {"position": "length", "velocity": "speed"}
_WIDE_BRACKETS = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")
_S = r"[/._ -]?"  # an optional separator
_POSE = rf"(?:(?:pose|transform){_S})?"
# Patterns for the end of a column's name, and the start of its role. The pattern's own group ends
# the role. The text before the pattern, such as a topic, is the column's group.
_ENDINGS = [
    (rf"(?:header{_S}stamp{_S})?secs?()", "sec"),
    (rf"(?:header{_S}stamp{_S})?(?:nanosec|nsec)s?()", "nanosec"),
    (rf"header{_S}stamp()", "stamp"),
    (rf"child{_S}frame{_S}id()", "child_frame_id"),
    (rf"(?:header{_S})?frame{_S}id()", "frame_id"),
    (rf"(?:(?:time|date){_S})?(?:t|time|stamp)()", "t"),
    (r"^date()", "date"),
    (rf"(?:wrench{_S})?(?:f|force){_S}([xyz])", "f"),
    (rf"(?:wrench{_S})?(?:t|m|torque|moment){_S}([xyz])", "t"),
    (rf"{_POSE}(?:q|quat|quaternion|orientation|rotation){_S}([xyzw])", "q"),
    (rf"(?:g|gravity){_S}([xyz])", "g"),
    (r"r([123]{2})", "r"),
    (rf"(?:rotvec|rotation{_S}vector){_S}([xyz])", "rotvec_"),
    (rf"r{_S}([xyz])", "r"),
    (rf"{_POSE}(?:(?:orientation|rotation|rpy|euler){_S})?(roll|pitch|yaw)", ""),
    (rf"{_POSE}(?:p|pos|position|translation){_S}([xyz])", ""),
    (r"([xyz])", ""),
    (r"^([abc])", ""),
    (rf"(?:wrench{_S})?({'|'.join(CONVENTION)})", ""),
]
_PATTERNS = [(re.compile(rf"(?:(.*?)[/._ ]+)??(?:{end})", re.I), stem) for end, stem in _ENDINGS]
# A joint with a number, or with its name in a cell: one joint a row, or name0, position0 and so on.
_FIELD = "|".join(f"(?P<{field}>{words})" for field, words in JOINT_FIELDS.items())
_GROUP = r"(?:(?P<group>.*?)[/.])??"
_SLOTS = [
    rf"{_GROUP}(?:joint|j){_S}(?P<slot>\d+)(?:{_S}(?:{_FIELD}))?",
    rf"{_GROUP}(?:joint[_ ]?)?(?:(?P<name>name|joint)|{_FIELD})[/._ \[(]?(?P<slot>\d*)[\])]?",
]
# These end in a time's unit, but say how long something took, or how fast it was.
_NO_CLOCK = re.compile(
    r"(?<![a-z])(dt|delta|δt|step|period|interval|duration|delay|latency|cycle|exposure)"
    r"|(/|(?<![a-z])(m|mm|rad|deg|per)_)s_?$|^s$",
    re.I,
)


class Column(NamedTuple):
    """A `role` such as "fx", "frame_id" or "position".

    A joint's column names its `joint`, or else has a `slot`, whose column "name" holds the joint.
    """

    group: str
    role: str
    joint: str = ""
    slot: str = ""
    unit: str = ""

    def quantity(self, joints: Joints) -> str:
        if joints.get(self.joint) == "prismatic" and self.role in _OF_A_PRISMATIC_JOINT:
            return _OF_A_PRISMATIC_JOINT[self.role]
        return _QUANTITIES.get(self.role, "")


def meaning(header: str, joints: Joints) -> Column | None:
    """Read "Fx [N]", "Fx_N_", "/ft/wrench/force/x" or a joint's name. Other columns are None."""
    if len(header) > 300:
        return None
    name, unit = name_and_unit(header)
    if column := _column(name, joints):
        return column._replace(unit=unit)
    endings = [
        (name[: gap.start()], name[gap.end() :].strip("_"))
        for gap in re.finditer(r" in |[_ /,]+", name)
        if gap.start()
    ]
    for start, ending in endings:  # as in fx_N, or MATLAB's Tx_N_m_
        column = _column(start, joints)
        if column and factor_of(column.quantity(joints), ending):
            return column._replace(unit=ending)
    if _NO_CLOCK.search(name):
        return None
    for ending in [unit] if unit else [name, *(ending for _, ending in endings)]:
        if factor_of("time", ending) and (unit or ending.lower() not in ("min", "h")):
            return Column("", "elapsed", unit=ending)
    return Column("", "elapsed") if name.lower() == "elapsed" else None


def name_and_unit(header: str) -> tuple[str, str]:
    """Split off a unit in brackets. A number in brackets is an index."""
    header = header.translate(_WIDE_BRACKETS)
    if match := re.fullmatch(r"(.*?)\s*[\[(](?!\d+[\])])([^\[\]()]*)[\])]", header.strip()):
        return match[1], match[2].strip(" -")
    return header.strip(), ""


def _column(name: str, joints: Joints) -> Column | None:
    if column := _joint(name, joints):
        return column
    for pattern, stem in _PATTERNS:
        if match := pattern.fullmatch(name):
            return Column(match[1] or "", stem + match[2].lower())
    for spelling in _SLOTS:
        if match := re.fullmatch(spelling, name, re.I):
            slot = str(int(match["slot"])) if match["slot"] else "row"
            return Column(match["group"] or "", _field(match), slot=slot)
    return None


def _joint(name: str, joints: Joints) -> Column | None:
    """A joint's own name, [<topic>/]<joint>/position, or pos_<joint>."""
    for joint in sorted((j for j in joints if j.lower() in name.lower()), key=len, reverse=True):
        own = re.escape(joint)
        for spelling in (own, rf"{own}[/._ ](?:{_FIELD})", rf"(?:{_FIELD})[/._ ]{own}"):
            group = "(?P<group>)" if spelling == own else "(?:(?P<group>.*)/)??"
            if match := re.fullmatch(group + spelling, name, re.I):
                return Column(match["group"] or "", _field(match), joint)
    return None


def _field(match: re.Match[str]) -> str:
    return next((key for key in ("name", *JOINT_FIELDS) if match.groupdict().get(key)), "position")


def numbered_joints(columns: Mapping[int, Column], arm: Sequence[str]) -> dict[int, Column]:
    """Give q0, q1… or q1, q2… the arm's joints, if they are as many and nothing else names them."""
    named: dict[int, Column] = {}
    for group, field in {(c.group, c.role) for c in columns.values() if c.role in JOINT_FIELDS}:
        found = {k: c for k, c in columns.items() if c.group == group and c.role in (field, "name")}
        first = 0 if any(column.slot == "0" for column in found.values()) else 1
        joints = {str(number): joint for number, joint in enumerate(arm, first)}
        if sorted(column.slot for column in found.values()) == sorted(joints):
            named |= {k: c._replace(joint=joints[c.slot], slot="") for k, c in found.items()}
    return named
