"""The tables that vendors' tools write. To add one, add a `Layout` to `LAYOUTS`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wrench_tools.recordings.cells import is_number
from wrench_tools.recordings.columns import (
    GRAVITY,
    JOINT_FIELDS,
    POSITION,
    QUATERNION,
    ROTATION_VECTOR,
    WRENCH,
)

TCP_OFFSET = "tcp_offset"  # the group of columns that holds the TCP's pose in the flange
_RDT_SEQUENCE = "RDT[ _]?Sequence"


@dataclass(frozen=True)
class Layout:
    """A table has this layout if each pattern in `columns` and in `title` is found in it."""

    name: str = ""
    convention: str = ""  # for the note that says how the table was read
    columns: Sequence[str] = ()
    title: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)  # our name for each; - skips a column
    skips_the_others: bool = False
    joints: Sequence[str] = ()  # the ends of their names, in the order of their numbers
    time_unit: str = ""
    counter: str = ""  # a pattern for the column that counts the samples, also the lost ones
    rate: str = ""  # the title's key for the samples a second
    averaged: str = ""  # the title's key for the samples that make one row
    negated: bool = False
    in_base_axes: bool = False

    def our_name(self, name: str) -> str:
        ours = {theirs.lower(): each for theirs, each in self.names.items()}
        return ours.get(name.lower(), "-" if self.skips_the_others else name)

    def fits(self, title: str, names: Sequence[str]) -> bool:
        return all(re.search(each, title, re.I) for each in self.title) and all(
            any(re.fullmatch(each, name, re.I) for name in names) for each in self.columns
        )


def _numbered(stem: str, names: Sequence[str]) -> dict[str, str]:
    return {f"{stem}_{k}": name for k, name in enumerate(names)}


LAYOUTS = (
    Layout(
        "UR's RTDE log",
        "the wrench is in the base's axes, and a joint's effort is its current in A",
        columns=[rf"actual_(TCP_force|TCP_pose|q)_{k}" for k in range(6)],
        names={
            "timestamp": "t",
            **_numbered("actual_TCP_force", WRENCH),
            **_numbered("actual_TCP_pose", POSITION + ROTATION_VECTOR),
            **_numbered(TCP_OFFSET, [f"{TCP_OFFSET}/{end}" for end in POSITION + ROTATION_VECTOR]),
            **{f"actual_{field}_{k}": f"{field}{k}" for field in ("q", "qd") for k in range(6)},
            **{f"actual_current_{k}": f"effort{k}" for k in range(6)},
        },
        skips_the_others=True,
        joints=[
            f"{name}_joint"
            for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
        ],
        time_unit="s",
        in_base_axes=True,
    ),
    Layout(
        "ATI's Net F/T log",
        "the time is RDT Sequence over the title's rate, or over --rate",
        columns=[_RDT_SEQUENCE, *WRENCH],
        names={"Time": "-"},  # it has whole seconds only
        counter=_RDT_SEQUENCE,
        rate="RDT Sample Rate",
    ),
    Layout(
        "ATI's DAQ F/T log",
        "the rows a second are its Frequency over its Averaging Level",
        columns=[rf"{part} {axis}.*" for part in ("Force", "Torque") for axis in "XYZ"],
        title=["Frequency *=", "Averaging Level *="],
        rate="Frequency",
        averaged="Averaging Level",
    ),
    Layout(
        "the output of rostopic echo -p",
        "the times are in nanoseconds",
        columns=["%?time", r"field\..+"],
        title=["%time"],
        time_unit="ns",
    ),
    Layout(
        "force_torque_tools' measurements",
        "that tool stores each wrench negated, so the sign is turned back",
        columns=GRAVITY + WRENCH,
        title=[r"% *(gravity *, *f/t measurements|\[gx, gy, gz, fx, fy, fz, tx, ty, tz\])"],
        negated=True,
    ),
    Layout("PlotJuggler's export", "each topic's numbers are as it sent them", ["__time", "/.+"]),
)
_STAMPED = ("sec", "nanosec", "frame_id")
_ECHOED = {"WrenchStamped": WRENCH, "PoseStamped": POSITION + QUATERNION}


def layout_of(title: str, names: Sequence[str]) -> Layout:
    return next((layout for layout in LAYOUTS if layout.fits(title, names)), Layout())


def echoed(cells: Sequence[str]) -> tuple[Layout, Sequence[str]] | None:
    """Name the columns of `ros2 topic echo --csv`, which writes no header, by its first row."""
    if len(cells) < 5 or not (cells[0].isdigit() and cells[1].isdigit()) or is_number(cells[2]):
        return None
    count = sum(bool(cell) and not is_number(cell) for cell in cells[3:])
    slots = [f"{field}{k}" for field in ("name", *JOINT_FIELDS) for k in range(count)]
    for message, names in ({"JointState": slots} if count else _ECHOED).items():
        if count or len(cells) == len(_STAMPED) + len(names):
            words = f"each row is a {message}"
            return Layout("the output of ros2 topic echo --csv", words), (*_STAMPED, *names)
    return None
