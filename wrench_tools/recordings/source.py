"""A recording as a stream of messages, in the order in which a node would have got them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from math import isclose
from pathlib import Path

from wrench_tools import cdr
from wrench_tools.messages import (
    ConventionText,
    HeldPart,
    JointState,
    Reading,
    ToolText,
    Transforms,
)
from wrench_tools.robot import urdf
from wrench_tools.spatial.convention import FORCE_UNITS, TORQUE_UNITS

Message = (
    HeldPart | ToolText | Reading | Transforms | JointState | ConventionText | urdf.Description
)
Logged = tuple[int, Message]  # when a message was recorded, in nanoseconds


class EarlyConvention(ConventionText):
    """A provisional one. It tells only whether the input sends the zeros of `on_fault`."""


class Kind(Enum):
    WRENCH = auto()
    TF = auto()
    STATIC_TF = auto()
    JOINTS = auto()
    CONVENTION = auto()
    DESCRIPTION = auto()
    HELD_PART = auto()
    TOOL = auto()


@dataclass
class Source:
    """One bag or table. `size` counts its wrenches.

    Without wrenches, an empty `Reading` marks each joint state. A table can say more than a bag:
    its `gravity` in `base`, its units, or that it has no time.
    """

    size: int = 0
    path: Path = Path()
    description: urdf.Description | None = None
    has_wrenches: bool = True
    has_moving_tf: bool = False
    has_joints: bool = False
    has_positions: bool = True
    has_times: bool = True
    is_from_controller: bool = False  # the robot's own log, so no driver has negated the torque
    unit_factors: tuple[float | None, float | None] = None, None  # that made force and torque SI
    stated_units: dict[str, float] = field(default_factory=dict)  # the factor, by its quantity
    base: str = ""
    gravity: tuple[float, ...] | None = None
    unreadable: int = 0
    is_bag: bool = False
    topic: str = ""  # of the wrenches
    namespace_topic: str = ""  # a name in the namespace that the nodes probably ran in
    heaviest_part: float | None = None  # kg, cached by `heaviest_part`
    notes: list[str] = field(default_factory=list)  # for the user; a recording's sources share them

    @property
    def units_in_file(self) -> dict[str, str]:
        """A file that names its units is read in SI, but the driver still sends those units."""
        found = {}
        kinds = ("force_unit", FORCE_UNITS, "N"), ("torque_unit", TORQUE_UNITS, "N*m")
        for (fact, units, si), factor in zip(kinds, self.unit_factors, strict=True):
            if factor:
                named = (n for n, size in units.items() if isclose(size, factor, rel_tol=1e-6))
                found[fact] = next(named, si)
        return found

    def messages(self) -> Iterator[Logged]:
        return iter(())

    def tool_changes(self) -> Iterator[Logged]:
        """Return the messages of `held_part` and `~/tool`, which `messages` leaves out."""
        return iter(())


def add_notes(notes: list[str], *more: str) -> None:
    """A recording may be read several times, but says each thing once."""
    notes += [each for each in dict.fromkeys(more) if each and each not in notes]


def read_message(kind: Kind, logged: int, data: bytes, frame: str) -> Message:
    """A stamp of 0 becomes the time of logging. Any `frame` replaces a wrench's own."""
    if kind is Kind.WRENCH:
        stamp, own_frame, values = cdr.read_wrench(data)
        return Reading(stamp or logged, frame or own_frame, values)
    if kind is Kind.TF or kind is Kind.STATIC_TF:
        transforms = [t if t[0] else (logged, *t[1:]) for t in cdr.read_transforms(data)]
        return Transforms(transforms, kind is Kind.STATIC_TF)
    if kind is Kind.JOINTS:
        state = cdr.read_joint_state(data)
        return state if state.stamp else state._replace(stamp=logged)
    if kind is Kind.HELD_PART:
        return cdr.read_inertia(data)
    text = cdr.read_text(data)
    if kind is Kind.TOOL:
        return ToolText(text)
    if kind is Kind.DESCRIPTION:
        return urdf.parse(text)
    with suppress(ValueError, AttributeError, RecursionError):  # the pipeline reports bad JSON
        if json.loads(text).get("provisional") is True:
            return EarlyConvention(text)
    return ConventionText(text)
