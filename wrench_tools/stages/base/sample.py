"""What travels through the stages: one sample, in plain floats."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from wrench_tools.frames.clock import Moment
from wrench_tools.robot.poses import NO_RATES, JointRates
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.doubt import Doubt
from wrench_tools.tool.state import ToolState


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
    """One wrench. `time` is `stamp` less the sensor's delay.

    `reading` stays as the driver sent it, and the stages change `wrench`. `load` is what was taken
    away for the tool, if that has a mass. `row` counts the samples of a recording.
    """

    stamp: int = 0
    row: int = 0
    frame: str = ""
    reading: Six = ()
    wrench: Six = ()
    context: Context = NO_CONTEXT
    load: Six = ()
    inertial: Six = ()  # what was taken away for the tool's motion, beside `load`
    measured: Six = ()  # the reading in SI
    doubt: Doubt | None = None  # about the clock of its stamp
    joints: JointRates = NO_RATES  # in place of a wrench, in the list for joint states
