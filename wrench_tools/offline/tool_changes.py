"""The changes of the tool in a bag, each handed over before the first wrench that it holds for."""

from collections import deque
from typing import NamedTuple

from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import HeldPart
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.pipeline.tool.state import ToolState
from wrench_tools.pipeline.tool.text import ToolMessage
from wrench_tools.recordings.source import Source, ToolText

_LATEST = 2_000_000_000  # a change may be logged this long after a wrench that it holds for


class Change(NamedTuple):
    logged: int
    since: int
    message: HeldPart | ToolMessage


class ToolChanges:
    def __init__(self, source: Source, *, ignore_tool: bool = False) -> None:
        self._topic, self._time = source.topic, -(2**63)
        self.note = ""
        self.coming: deque[Change] = deque()
        is_first = True
        for logged, message in source.tool_changes():
            if isinstance(message, HeldPart):
                self.coming.append(Change(logged, message.stamp, message))
            elif isinstance(message, ToolText) and not ignore_tool:
                try:
                    tool = ToolMessage.from_json(message.text)
                except WrenchToolsError as error:
                    raise WrenchToolsError(f"{error}. Give --ignore-tool to do without") from error
                # The first one was latched, so it held before it was logged.
                change = Change(0 if is_first else logged, tool.entries[0][0], tool)
                self.coming.insert(0 if is_first else len(self.coming), change)
                is_first = False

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
        own, first = pipeline.settings.payload, change.message.entries[0][1]
        was_following = pipeline.keeper.is_following
        pipeline.keeper.follow(change.message, self._topic)
        is_other = own and first[:3] != ToolState.of(own)[:3]
        if is_other and pipeline.keeper.is_following and not was_following:
            self.note = (
                f"the bag's own tool state is used, and its payload (from {first.file!r}) is not "
                "that of payload_file. Give --ignore-tool to use the file"
            )
        elif own and not pipeline.keeper.is_following:
            self.note = "the bag's tool state has no payload, so payload_file is used in its place"
