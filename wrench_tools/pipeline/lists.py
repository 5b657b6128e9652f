"""The way of a wrench, and of a joint state, through each of the two nodes.

A sample goes down a list from the top. A `Stage` may change it or withhold it. A `Branch` only
reads it. To add a stage, write its class in a file of stages/, and name it here.
"""

from wrench_tools.pipeline.core import Lists
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.choose_state import ChooseState
from wrench_tools.stages.clock_check import CheckClock
from wrench_tools.stages.clock_watch import WatchClock
from wrench_tools.stages.complete_part import CompletePart
from wrench_tools.stages.driver_zero import FollowDriverZero
from wrench_tools.stages.filters import RunFilters
from wrench_tools.stages.find_tool import FindTool, FindToolForJoints
from wrench_tools.stages.learn_drift import LearnDrift
from wrench_tools.stages.low_pass import LowPass
from wrench_tools.stages.measure import Measure
from wrench_tools.stages.output import WrenchOutput
from wrench_tools.stages.payload_check import CheckPayload
from wrench_tools.stages.read_input import ReadContact, ReadInput
from wrench_tools.stages.remove_tool import RemoveTool
from wrench_tools.stages.repeats import WatchRepeats
from wrench_tools.stages.saturation import CheckComponents, CheckRange
from wrench_tools.stages.share_contact import ShareContact
from wrench_tools.stages.stamps import WatchStamps
from wrench_tools.stages.to_si import ToSI
from wrench_tools.stages.torques.contact import ContactTorques
from wrench_tools.stages.torques.estimate import Estimator
from wrench_tools.stages.torques.gravity import GravityTorques
from wrench_tools.stages.touch import Touch
from wrench_tools.stages.turn import Turn


def transformer(cell: Cell) -> Lists:
    for_wrenches = [
        *_from_reading_to_contact(cell),
        ShareContact(cell),
        LowPass(cell) if cell.settings.low_pass_hz else None,
        Touch(cell),  # before the outputs, so that it goes out first
        *(WrenchOutput(cell, output.name) for output in cell.settings.outputs),
    ]
    return Lists.of(for_wrenches)


def statics(cell: Cell) -> Lists:
    settings = cell.settings
    for_wrenches = [
        *(_shared_contact(cell) if cell.reads_contact else _from_reading_to_contact(cell)),
        LowPass(cell) if settings.low_pass_hz else None,
        ContactTorques(cell),
    ]
    for_joint_states = [
        FindToolForJoints(cell),
        GravityTorques(cell),
        Estimator(cell, settings.estimate) if settings.estimate else None,
    ]
    return Lists.of(for_wrenches, for_joint_states)


def statics_for_rows(cell: Cell, *, has_wrenches: bool) -> Lists:
    """A recording gives torques for its rows. Without wrenches, each joint state is a row."""
    estimate = cell.settings.estimate
    for_joint_states = [FindToolForJoints(cell), Estimator(cell, estimate)] if estimate else []
    if has_wrenches:
        return Lists(statics(cell).for_wrenches, for_joint_states)
    for_rows = [WatchStamps(cell), FindToolForJoints(cell), GravityTorques(cell)]
    return Lists(for_rows, for_joint_states)


def _from_reading_to_contact(cell: Cell) -> list[Stage | None]:
    """The stages of the node that owns the tool."""
    return [
        ReadInput(cell),
        WatchClock(cell),
        WatchStamps(cell),
        CheckClock(cell),
        ToSI(cell),
        CheckRange(cell) if cell.settings.input.limits else None,
        CheckComponents(cell),
        Turn(cell) if cell.settings.input.turn else None,
        ChooseState(cell),
        FollowDriverZero(cell),
        RemoveTool(cell),
        WatchRepeats(cell),
        LearnDrift(cell) if cell.settings.drift_rate else None,
        CheckPayload(cell),
        Measure(cell),
        CompletePart(cell),
        RunFilters(cell) if cell.filters else None,
    ]


def _shared_contact(cell: Cell) -> list[Stage | None]:
    """Statics goes on from where the transformer's `ShareContact` stands."""
    return [ReadContact(cell), WatchStamps(cell), FindTool(cell)]
