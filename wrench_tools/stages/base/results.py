"""What comes out of a pipeline. Stamps are nanoseconds.

`process` gives all samples of an output as one result, in which each number is an array.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from wrench_tools.messages import Transform
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention, is_withheld
from wrench_tools.spatial.flat import Six
from wrench_tools.spatial.vectors import Wrench


class Label(NamedTuple):
    """A wrench output's `header.frame_id`, and the content of its convention topic."""

    frame: str
    convention: Convention
    notes: Mapping[str, object]

    @property
    def sends_zeros(self) -> bool:
        return self.notes.get("on_fault") == "zero"


@dataclass(slots=True)
class WrenchResult:
    """If the label's frame is the output's own, `transforms` are due to be sent for it."""

    name: str
    stamp: int
    row: int
    label: Label
    values: Six
    transforms: Sequence[Transform] = ()

    @property
    def is_withheld(self) -> Any:
        """Whether the values are the zeros of `on_fault`. For many rows, this is a mask."""
        return self.label.sends_zeros & is_withheld(self.values)

    @property
    def wrench(self) -> Wrench:
        return Wrench.from_vector(self.values, "force_torque")

    @property
    def frame(self) -> str:
        return self.label.frame

    @property
    def convention(self) -> Convention:
        return self.label.convention


@dataclass(slots=True)
class TorqueResult:
    """`positions` and `torques` are in the order of `joints`. `frame` is the robot's root."""

    name: str
    stamp: int
    row: int
    frame: str
    joints: tuple[str, ...]
    positions: Array
    torques: Array


@dataclass(slots=True)
class TouchResult:
    """`touch` is this sample's verdict. `is_on` also counts later samples that were saturated."""

    name: str
    stamp: int
    row: int
    touch: bool
    is_on: bool = False


Result = WrenchResult | TorqueResult | TouchResult
