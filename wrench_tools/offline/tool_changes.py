"""The changes of the tool in a bag, each handed over before the first wrench that it holds for."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import hypot, inf
from typing import NamedTuple

from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.rules import REORDERING
from wrench_tools.messages import HeldPart, Reading
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.pipeline.tool.state import ZERO, Body, ToolState
from wrench_tools.pipeline.tool.text import ToolMessage
from wrench_tools.pipeline.tool.timeline import Entry
from wrench_tools.recordings.source import Logged, Source, ToolText
from wrench_tools.spatial import flat

_LATEST = 2_000_000_000  # a change may be logged this long after a wrench that it holds for
_MOST_AHEAD = 50_000  # messages, in case the times of the log stand still
_SMALLEST_ZERO = 0.05  # N: a smaller tare or drift is worth no note


class Change(NamedTuple):
    """`starts` are the stamps from which the message changes something."""

    logged: int
    starts: tuple[int, ...]
    message: HeldPart | ToolMessage

    @property
    def states(self) -> list[ToolState]:
        """Those of the recording's time. The first message also tells of the time before."""
        if isinstance(self.message, HeldPart):
            return []
        entries = self.message.all_entries if self.logged else self.message.entries
        return [state for _, state in entries]


class ToolChanges:
    """With `ignore_tool`, only the parts of a recorded tool state count.

    `followed` has a recorded state for each payload that took the place of the parameters' one.
    """

    def __init__(self, source: Source, *, ignore_tool: bool = False) -> None:
        self._topic, self._time, self._ignore_tool = source.topic, -(2**63), ignore_tool
        self.coming = deque(_read_changes(source))
        self.followed: dict[Body, ToolState] = {}
        self._steps_back = deque[int]()  # when they were logged
        self._payload_note, self._unused_zero, self._unused_payloads = "", 0.0, set[Body]()

    @property
    def notes(self) -> list[str]:
        notes = [self._payload_note]
        if self._unused_zero >= _SMALLEST_ZERO:
            notes.append(
                f"the bag's tare and drift of up to {self._unused_zero:.1f} N are not applied, so "
                "the contact may be wrong by that much. To apply them, give --config alone"
            )
        if len(self._unused_payloads) > 1:
            notes.append(
                "the bag's tool change is not applied, so the contact is right for one of its "
                "tools at most. To apply the change, give --config alone"
            )
        return notes

    def heaviest_part(self) -> float:
        """Return the largest mass that the tool holds in the changes to come, in kg."""
        masses = [each.values[0] for _, _, each in self.coming if isinstance(each, HeldPart)]
        masses += [state.part.mass for each in self.coming for state in each.states if state.part]
        return max((mass for mass in masses if 0 < mass < inf), default=0.0)

    def reading_ahead(self, messages: Iterable[Logged]) -> Iterator[Logged]:
        """Pass the messages on, but read far enough ahead to see time go back."""
        ahead, stamp = deque[Logged](), -(2**63)
        for each in messages:
            logged, message = each
            if isinstance(message, Reading):
                if stamp - message.stamp > REORDERING:
                    self._steps_back.append(logged)
                stamp = message.stamp
            ahead.append(each)
            while logged - ahead[0][0] > _LATEST or len(ahead) > _MOST_AHEAD:
                yield ahead.popleft()
        yield from ahead

    def due(self, logged: int, time: int) -> list[Change]:
        """Return the changes that must come before a wrench with this time."""
        before, self._time, count, steps = self._time, time, 0, self._steps_back
        while steps and steps[0] <= logged:
            steps.popleft()
        # After a step back the same stamps come again, and a change then means those.
        last = min(logged + _LATEST, steps[0] - 1) if steps else logged + _LATEST
        for index, change in enumerate(self.coming):
            if change.logged > last:
                break
            if change.logged <= logged:
                count = index + 1
            for start in change.starts:
                if before < start <= time:
                    count = index + 1
        return [self.coming.popleft() for _ in range(count)]

    def apply(self, change: Change, pipeline: Pipeline) -> None:
        if isinstance(change.message, HeldPart):
            pipeline.held_parts.add(change.message)
            return
        keeper, was_following = pipeline.keeper, pipeline.keeper.is_following
        if not self._ignore_tool:
            keeper.follow(change.message, self._topic)
        if not keeper.is_following:
            keeper.forget_announced_parts()
            for entry in change.message.all_entries:
                pipeline.held_parts.add(_part_of(*entry))
        for state in change.states:
            if self._ignore_tool:
                self._keep_unused(state, pipeline)
            elif keeper.is_following and state.payload:
                self.followed.setdefault(state.payload, state)
        own, present = ToolState.of(pipeline.settings.payload), change.message.present
        is_other = (present.payload, present.bias) != (own.payload, own.bias)
        if own.payload and not present.payload and not keeper.is_following:
            self._payload_note = (
                "the bag's tool state has no payload, so payload_file is used in its place"
            )
        elif own.payload and is_other and keeper.is_following and not was_following:
            self._payload_note = (
                f"the bag's own tool state is used, and its payload (from {present.file!r}) is "
                "not that of payload_file. Give --ignore-tool to use the file"
            )

    def _keep_unused(self, state: ToolState, pipeline: Pipeline) -> None:
        """A bias that was fitted to this recording holds the tare and the drift already."""
        if not state.payload:
            return
        self._unused_payloads.add(state.payload)
        if pipeline.settings.payload_file:
            tracks_by_itself = pipeline.keeper.removes_drift
            drift = state.drift.wrenches[-1] if state.drift and not tracks_by_itself else ZERO
            force = hypot(*flat.add(state.tare or ZERO, drift)[:3])
            self._unused_zero = max(self._unused_zero, force)


def heaviest_part(sources: Iterable[Source]) -> float:
    """A tool state that cannot be read does not stop a fit, which does not use it."""
    masses = [0.0]
    for source in sources:
        if source.heaviest_part is None:
            source.heaviest_part = 0.0
            with suppress(WrenchToolsError):
                source.heaviest_part = ToolChanges(source).heaviest_part()
        masses.append(source.heaviest_part)
    return max(masses)


def _read_changes(source: Source) -> list[Change]:
    parts, tools, known = list[Change](), list[Change](), set[Entry]()
    for logged, recorded in source.tool_changes():
        if isinstance(recorded, HeldPart):
            parts.append(Change(logged, (recorded.stamp,), recorded))
        elif isinstance(recorded, ToolText):
            message = ToolMessage.from_json(recorded.text)
            # The first one was latched, so it held before it was logged.
            tools.append(_news_of(message, known, logged if tools else 0))
            known = set(message.all_entries)
    return tools or parts  # a tool state knows of each part, and of each release too


def _news_of(message: ToolMessage, known: set[Entry], logged: int) -> Change:
    """Leave out the earlier states that the message before has brought."""
    entries = message.all_entries
    differing = known.symmetric_difference(entries)
    starts = sorted({start for start, _ in differing if start >= entries[0][0]})
    first_news = starts[0] if starts else inf
    ends = (start for start, _ in entries[1:])
    earlier = [each for each, end in zip(message.earlier, ends, strict=False) if end > first_news]
    return Change(logged, tuple(starts), message._replace(earlier=earlier))


def _part_of(start: int, state: ToolState) -> HeldPart:
    mass, com, inertia = state.part or Body(0, (0, 0, 0))
    return HeldPart(start, state.frame, (mass, *com, *(inertia[k] for k in (0, 1, 2, 4, 5, 8))))
