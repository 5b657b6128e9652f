"""The changes of the tool in a bag, each handed over before the first wrench that it holds for."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from math import hypot, inf
from typing import NamedTuple

from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import HeldPart
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.pipeline.tool.state import Body, ToolState
from wrench_tools.pipeline.tool.text import ToolMessage
from wrench_tools.recordings.source import Source, ToolText

_LATEST = 2_000_000_000  # a change may be logged this long after a wrench that it holds for


class Change(NamedTuple):
    logged: int
    since: int
    message: HeldPart | ToolMessage


class ToolChanges:
    """With `ignore_tool`, only the parts of a recorded tool state count.

    `followed` is the first recorded state that took the place of the parameters' payload.
    """

    def __init__(self, source: Source, *, ignore_tool: bool = False) -> None:
        self._topic, self._time, self.note = source.topic, -(2**63), ""
        self._ignore_tool, recorded = ignore_tool, source.tool_changes()
        parts = [Change(t, each.stamp, each) for t, each in recorded if isinstance(each, HeldPart)]
        tools = [_tool_change(t, each) for t, each in recorded if isinstance(each, ToolText)]
        if tools:  # the first one was latched, so it held before it was logged
            tools[0] = tools[0]._replace(logged=0)
        # A tool state knows of each part, and of each release too.
        self.coming = deque(tools or parts)
        self.followed: ToolState | None = None

    def heaviest_part(self) -> float:
        """Return the largest mass that the tool holds in the changes to come, in kg."""
        parts = [part for change in self.coming for part in _parts_of(change.message)]
        return max((mass for part in parts if 0 < (mass := part.values[0]) < inf), default=0.0)

    def due(self, logged: int, time: int) -> list[Change]:
        """Return the changes that must come before a wrench with this time."""
        before, self._time, count = self._time, time, 0
        for index, change in enumerate(self.coming):
            if change.logged - logged > _LATEST:
                break
            if change.logged <= logged or (change.since and before < change.since <= time):
                count = index + 1
        return [self.coming.popleft() for _ in range(count)]

    def apply(self, change: Change, pipeline: Pipeline) -> None:
        if isinstance(change.message, HeldPart):
            pipeline.held_parts.add(change.message)
            return
        own, first = ToolState.of(pipeline.settings.payload), change.message.entries[0][1]
        keeper, was_following = pipeline.keeper, pipeline.keeper.is_following
        if not self._ignore_tool:
            keeper.follow(change.message, self._topic)
        if not keeper.is_following:
            for part in _parts_of(change.message):
                pipeline.held_parts.add(part)
        elif first.payload:
            self.followed = self.followed or first
        is_other = (first.payload, first.bias) != (own.payload, own.bias)
        if own.payload and not first.payload and not keeper.is_following:
            self.note = "the bag's tool state has no payload, so payload_file is used in its place"
        elif self._ignore_tool and pipeline.settings.payload_file and first.tare:
            self.note = (
                f"the bag's tare of {hypot(*first.tare[:3]):.1f} N is not applied, so the contact "
                "may be wrong by that much. To apply it, give --config alone"
            )
        elif own.payload and is_other and keeper.is_following and not was_following:
            self.note = (
                f"the bag's own tool state is used, and its payload (from {first.file!r}) is "
                "not that of payload_file. Give --ignore-tool to use the file"
            )


def heaviest_part(sources: Iterable[Source]) -> float:
    """A tool state that cannot be read does not stop a fit, which does not use it."""
    masses = [0.0]
    for source in sources:
        with suppress(WrenchToolsError):
            masses.append(ToolChanges(source).heaviest_part())
    return max(masses)


def _tool_change(logged: int, recorded: ToolText) -> Change:
    message = ToolMessage.from_json(recorded.text)
    return Change(logged, message.entries[0][0], message)


def _parts_of(message: HeldPart | ToolMessage) -> list[HeldPart]:
    if isinstance(message, HeldPart):
        return [message]
    return [_part_of(start, state) for start, state in message.entries]


def _part_of(start: int, state: ToolState) -> HeldPart:
    mass, com, inertia = state.part or Body(0, (0, 0, 0))
    return HeldPart(start, state.frame, (mass, *com, *(inertia[k] for k in (0, 1, 2, 4, 5, 8))))
