"""What the stages of one node share: the settings, the poses, the tool, and the events."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause
from wrench_tools.messages import HeldPart
from wrench_tools.problems import Notices
from wrench_tools.stages.base.events import (
    ClearTare,
    Follow,
    NewSettings,
    Release,
    Tare,
    TareEstimate,
    TimeWentBack,
)
from wrench_tools.stages.base.filter import Filter
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.base.sample import NO_CONTEXT
from wrench_tools.stages.base.tool_motion import ToolMotion
from wrench_tools.tool.held_parts import HeldParts
from wrench_tools.tool.keeper import ToolKeeper
from wrench_tools.tool.state import ToolState
from wrench_tools.tool.text import ToolMessage


class Listener(Protocol):
    def on_event(self, event: object) -> None: ...


class Cell:
    """`input` is what the last reading meant, and `delay` how long before its stamp it was made.

    `offset` is the delay that the data have proved. It is used unless a delay is stated.
    `reads_contact` says that the readings are the contact that a transformer shares.
    """

    def __init__(self, settings: Settings, poses: Poses, filters: Sequence[Filter] = ()) -> None:
        self.settings, self.poses, self.filters = settings, poses, filters
        self.reads_contact = self.has_wrenches = False
        self.tool = ToolKeeper(settings, poses.source)
        self.parts = HeldParts(settings, poses.source, self.tool)
        known = replace(NO_CONTEXT.convention, acts_on=settings.input.facts.get("acts_on"))
        self.input = NO_CONTEXT._replace(convention=known)
        self.delay, self.offset = settings.input.delay, 0
        self.results: list[Result] = []
        self.listeners: Sequence[Listener] = ()
        self._motions: dict[str, ToolMotion] = {}
        poses.needs_joints |= bool(settings.payload and settings.compensate_inertia)

    def motion_of(self, frame: str) -> ToolMotion:
        if frame not in self._motions:
            self._motions[frame] = ToolMotion(self.poses, frame)
        return self._motions[frame]

    @property
    def only_estimates(self) -> bool:
        """Tell whether the node estimates the contact, and no sensor's wrench has come."""
        has_sensor = self.has_wrenches and "estimated" not in self.input.notes
        return bool(self.settings.estimate) and not has_sensor

    def announce(self, event: object) -> None:
        """Apply an event to the tool, and then tell each stage."""
        match event:
            case HeldPart():
                self.parts.add(event)
            case Release():
                self.parts.forget()
                self.tool.hold(None, "")
            case Tare(answer) if self.only_estimates:
                event = TareEstimate(answer)
            case ClearTare():
                self.tool.clear_tare()
            case TimeWentBack():
                self.tool.rewind()
            case Follow(message, topic):
                self._follow(message, topic)
            case NewSettings(settings, changes):
                if "payload_file" in changes:  # first, because only this can still fail
                    self.tool.change_tool(ToolState.of(settings.payload, settings.payload_file))
                self.settings = settings
        for listener in self.listeners:
            listener.on_event(event)

    def _follow(self, message: ToolMessage, topic: str) -> None:
        """Use the transformer's contact only if the parameters about the sensor agree."""
        self.tool.follow(message, topic)
        agrees = self.settings.sensor_parameters.items() <= message.parameters.items()
        is_shared = bool(message.node) and message.input == topic
        reads_contact = self.tool.is_following and is_shared and agrees
        if reads_contact != self.reads_contact:
            self.reads_contact = reads_contact
            self.announce(NewSettings(self.settings, ()))

    def warnings(self) -> Notices:
        return {
            Cause.PART_WAITS: str(self.parts.why_waiting or ""),
            Cause.PART_IN_THE_FUTURE: self.tool.future_warning(),
        }
