"""The changes of the tool in a bag, each handed over before the first wrench that it holds for."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise
from math import hypot, inf
from typing import NamedTuple

from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Nodes
from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.rules import REORDERING
from wrench_tools.messages import HeldPart, Reading, ToolText
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.spatial import flat
from wrench_tools.stages.base.cell import Cell
from wrench_tools.tool.state import ZERO, Body, ToolState
from wrench_tools.tool.text import ToolMessage
from wrench_tools.tool.timeline import Entry

_LATEST = 2_000_000_000  # a change may be logged this long after a wrench that it holds for
_MOST_AHEAD = 50_000  # messages, in case the times of the log stand still
_EARLY = 100_000_000  # a joint state may be this far ahead of the wrenches
_SMALLEST_ZERO = 0.05  # N: a smaller tare or drift is worth no note

Messages = list[tuple[int, ToolMessage]]  # of one node, each with the time when it was logged


class EstimateTare(NamedTuple):
    stamp: int
    torques: tuple[float, ...] | None


class Change(NamedTuple):
    """`starts` are the stamps from which the message changes something.

    After a restart or a step back, `old_states_until` is the last start of the states that are
    gone. The new states hold for no sample up to it, whatever their stamps say.
    `only_for` names a node, while statics has a tool state of its own.
    """

    logged: int
    starts: tuple[int, ...]
    message: HeldPart | EstimateTare | ToolMessage
    old_states_until: float = -inf
    only_for: str = ""
    is_restart: bool = False

    def entries(self, first_time: int) -> list[Entry]:
        """The first message also tells of the time before the recording, which is left out."""
        if not isinstance(self.message, ToolMessage):
            return []
        return (self.message if self.logged else self.message.since(first_time)).all_entries


class ToolChanges:
    """With `ignore_tool`, only the parts of a recorded tool state count.

    `followed` has a recorded state for each payload that took the place of the parameters' one.
    """

    def __init__(self, source: Source, nodes: Nodes, *, ignore_tool: bool = False) -> None:
        self._topic, self._time, self._ignore_tool = source.topic, -(2**63), ignore_tool
        self.coming = deque(_read_changes(source, nodes))
        self.statics_has_own_tool = any(each.only_for == STATICS for each in self.coming)
        self.followed: dict[Body, ToolState] = {}
        self._steps_back = deque[int]()  # when they were logged
        self._payload_note, self._unused_zero, self._unused_payloads = "", 0.0, set[Body]()

    @property
    def notes(self) -> list[str]:
        notes = [self._payload_note]
        if self._unused_zero >= _SMALLEST_ZERO:
            notes.append(
                f"the bag's tare and drift of up to {self._unused_zero:.1f} N are not applied, so "
                "the contact may be wrong by that much. To apply them, leave out --payload and "
                "--ignore-tool"
            )
        if len(self._unused_payloads) > 1:
            notes.append(
                "the bag's tool change is not applied, so the contact is right for one of its "
                "tools at most. To apply the change, leave out --payload and --ignore-tool"
            )
        return notes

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
        before: float = self._time
        self._time, count, steps = time, 0, self._steps_back
        while steps and steps[0] <= logged:
            steps.popleft()
        # After a step back the same stamps come again, and a change then means those.
        last = min(logged + _LATEST, steps[0] - 1) if steps else logged + _LATEST
        for index, change in enumerate(self.coming):
            if change.logged > last:
                break
            if change.logged > logged and change.old_states_until > before:
                before = change.old_states_until
            if change.logged <= logged:
                count = index + 1
            for start in change.starts:
                if before < start <= time:
                    count = index + 1
        return [self.coming.popleft() for _ in range(count)]

    def apply(self, change: Change, cell: Cell, *, has_owner: bool = False) -> None:
        """With `has_owner`, the cell may have got the change from the transformer already."""
        keeper, was_following = cell.tool, cell.tool.is_following
        if change.only_for not in ("", cell.settings.node):
            return
        if isinstance(change.message, EstimateTare):
            if cell.settings.estimate and not self._ignore_tool:
                keeper.tare_estimate(change.message.torques, change.message.stamp)
            return
        if isinstance(change.message, HeldPart):
            cell.announce(change.message)
            return
        if has_owner and was_following:
            return
        if not self._ignore_tool:
            keeper.follow(change.message, self._topic)
        entries = change.entries(self._time)
        if not keeper.is_following:
            keeper.forget_announced_parts()
            for entry in entries:
                cell.announce(_part_of(*entry))
        for _, state in entries:
            if self._ignore_tool and change.message.input == self._topic:
                self._keep_unused(state, cell)
            elif keeper.is_following and state.payload:
                self.followed.setdefault(state.payload, state)
        own, present = ToolState.of(cell.settings.payload), change.message.present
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

    def _keep_unused(self, state: ToolState, cell: Cell) -> None:
        if state.payload:
            self._unused_payloads.add(state.payload)
        # A fitted bias holds the zero already. So does any payload, if the tare held the weight.
        if cell.settings.payload and not (cell.settings.payload_file and state.payload):
            return
        drift = state.drift.wrenches[-1] if state.drift and not cell.settings.drift_rate else ZERO
        force = hypot(*flat.add(state.tare or ZERO, drift)[:3])
        self._unused_zero = max(self._unused_zero, force)


def recorded_tools(source: Source) -> list[ToolMessage]:
    changes = _read_changes(source, Nodes())
    return [each.message for each in changes if isinstance(each.message, ToolMessage)]


def heaviest_part(sources: Sequence[Source]) -> float:
    """A tool state that cannot be read does not stop a fit, which does not use it."""
    for source in (each for each in sources if each.heaviest_part is None):
        source.heaviest_part = 0.0
        with suppress(WrenchToolsError):
            source.heaviest_part = _heaviest_part_in(source)
    return max((each.heaviest_part or 0.0 for each in sources), default=0.0)


def _heaviest_part_in(source: Source) -> float:
    if not (changes := _read_changes(source, Nodes())):
        return 0.0
    first = _first_time(source, changes[0].message)
    masses = [each.message.values[0] for each in changes if isinstance(each.message, HeldPart)]
    masses += [s.part.mass for each in changes for _, s in each.entries(first) if s.part]
    return max((mass for mass in masses if 0 < mass < inf), default=0.0)


def _first_time(source: Source, message: HeldPart | EstimateTare | ToolMessage) -> int:
    """The transformer went by the wrench's stamp or by its arrival. Take the one that is nearer."""
    known = message.entries[0][0] if isinstance(message, ToolMessage) else message.stamp
    for logged, each in source.messages():
        if isinstance(each, Reading):
            return each.stamp if abs(each.stamp - known) <= abs(logged - known) else logged
    return 0


def _read_changes(source: Source, nodes: Nodes) -> list[Change]:
    """A tool state knows of each part and each release. Statics adds the estimate's tare."""
    parts: list[Change] = []
    of_transformer: Messages = []
    of_statics: Messages = []
    for logged, recorded in source.tool_changes():
        if isinstance(recorded, HeldPart):
            parts.append(Change(logged, (recorded.stamp,), recorded))
        elif isinstance(recorded, ToolText):
            message = ToolMessage.from_json(recorded.text)
            (of_statics if message.kind == STATICS else of_transformer).append((logged, message))
    if _starts_with_own_tool(nodes, of_transformer, of_statics):
        changes = _changes_of_each_node(of_transformer, of_statics, parts)
    else:
        changes = [*_tool_changes(of_transformer or of_statics)] or parts
    return sorted([*changes, *_estimate_tares(of_statics)], key=lambda each: each.logged)


def _starts_with_own_tool(nodes: Nodes, of_transformer: Messages, of_statics: Messages) -> bool:
    """Tell whether only statics has a payload, so that it does not follow the transformer."""
    if not (of_statics and nodes.statics) or (nodes.transformer and nodes.transformer.payload):
        return False
    if of_transformer:
        return bool(of_statics[0][1].present.payload and not of_transformer[0][1].present.payload)
    return bool(nodes.transformer and nodes.statics.payload)


def _changes_of_each_node(
    of_transformer: Messages, of_statics: Messages, parts: list[Change]
) -> list[Change]:
    """Statics has its own changes until the transformer gets a payload."""
    end = next((logged for logged, each in of_transformer if each.present.payload), inf)
    own = [each._replace(only_for=STATICS) for each in _tool_changes(of_statics)]
    return [each for each in own if each.logged < end] + [
        each._replace(only_for=TRANSFORMER) if each.logged < end else each
        for each in [*_tool_changes(of_transformer)] or parts
    ]


def _tool_changes(messages: Messages) -> Iterator[Change]:
    if messages:  # the first was latched, so it held before it was logged
        yield Change(0, (), messages[0][1])
    for (_, last), (logged, message) in pairwise(messages):
        starts, until = _new_starts(message, last), _old_states_until(message, last)
        is_restart = until > -inf or (message == last and not message.earlier)  # it has no past
        yield Change(logged, starts, message.news_after(last), until, is_restart=is_restart)


def _estimate_tares(messages: Messages) -> Iterator[Change]:
    last = None
    for index, (logged, message) in enumerate(messages):
        tares = [EstimateTare(start, state.estimate_tare) for start, state in message.all_entries]
        starts = [next(same) for _, same in groupby(tares, lambda each: each.torques)]
        for tare in starts[-1:] if index else starts:
            if tare.torques != last:
                last = tare.torques
                yield Change(logged if index else 0, (tare.stamp - _EARLY,), tare)


def _new_starts(message: ToolMessage, last: ToolMessage) -> tuple[int, ...]:
    """Return the starts of the new states, and of the announced ones that are cancelled.

    After a restart or a step back, the old states are gone and the first one starts at 0.
    That says nothing about the samples before, so it does not count.
    """
    entries = set(message.all_entries)
    new, cancelled = entries - set(last.all_entries), set(last.entries[1:]) - entries
    return tuple(start for start, _ in new | cancelled if start)


def _old_states_until(message: ToolMessage, last: ToolMessage) -> float:
    """A message starts anew if it goes back to 0, and lacks a state that has held already."""
    starts = {start for start, _ in message.all_entries}
    have_held = {start for start, _ in (*last.earlier, last.entries[0])}
    return last.entries[-1][0] if 0 in starts and have_held - starts else -inf


def _part_of(start: int, state: ToolState) -> HeldPart:
    mass, com, inertia, _ = state.part or Body(0, (0, 0, 0))
    return HeldPart(start, state.frame, (mass, *com, *(inertia[k] for k in (0, 1, 2, 4, 5, 8))))
