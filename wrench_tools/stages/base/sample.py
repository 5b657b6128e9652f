"""What travels through the stages: one sample in plain floats, or a batch in columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import numpy as np

from wrench_tools.frames.clock import Moment, Time
from wrench_tools.tool.state import ToolState
from wrench_tools.spatial.arrays import Array, Mask
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

AnySample = TypeVar("AnySample", bound="Sample")


class Context(NamedTuple):
    """What a sample's numbers mean at this stage. It changes rarely, so stages prepare for it.

    `notes` are further keys for the convention topic. `has_inertia` says whether the wrench holds
    the load of the tool's own acceleration, and `has_part` whether it holds that of a held part.
    """

    convention: Convention
    tool: ToolState
    notes: Mapping[str, object]
    has_inertia: bool = True
    has_part: bool = True


NO_CONTEXT = Context(Convention("?", "?"), ToolState(), {})


@dataclass(slots=True)
class Sample(Moment):
    """`time` is `stamp` less the sensor's delay. `row` counts the samples of a recording."""

    stamp: Time
    row: Time
    context: Context
    wrench: Six
    size: int = 1

    def only(self: AnySample, rows: Mask) -> AnySample:
        """Return some rows of a batch."""
        time, arrived, stamp, row, *wrench = (
            np.asarray(column)[rows]
            for column in (self.time, self.arrived, self.stamp, self.row, *self.wrench)
        )
        return replace(
            self, time=time, arrived=arrived, stamp=stamp, row=row, wrench=wrench, size=len(time)
        )


@dataclass(slots=True)
class JointSample(Sample):
    """The moment of a joint state. It has no wrench, and its positions are in the pose source."""

    names: tuple[str, ...] = ()  # of the joints in this message
    velocities: Array = field(default_factory=lambda: np.zeros(0))  # of all the robot's joints
    efforts: Array = field(default_factory=lambda: np.zeros(0))
