"""What the ROS messages that a pipeline reads hold, as plain tuples. Stamps are nanoseconds."""

from collections.abc import Sequence
from typing import NamedTuple

Transform = tuple[int, str, str, Sequence[float]]  # stamp, parent, child, x y z qx qy qz qw


class Transforms(NamedTuple):
    transforms: Sequence[Transform]
    static: bool = False


class JointState(NamedTuple):
    stamp: int
    names: tuple[str, ...]
    position: Sequence[float]
    velocity: Sequence[float] = ()
    effort: Sequence[float] = ()


class Reading(NamedTuple):
    """A `WrenchStamped` as the driver sent it: force, then torque."""

    stamp: int
    frame: str
    values: Sequence[float]


class ConventionText(NamedTuple):
    """The text of the input's convention topic. None forgets it."""

    text: str | None


class ToolText(NamedTuple):
    """The text of a node's `~/tool`."""

    text: str


class HeldPart(NamedTuple):
    """An `InertiaStamped`: the mass, its centre, then ixx ixy ixz iyy iyz izz."""

    stamp: int
    frame: str
    values: Sequence[float]
