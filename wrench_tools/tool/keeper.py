"""The one place where a pipeline's tool state changes."""

from collections.abc import Sequence

from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, NotYet, WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.spatial import flat
from wrench_tools.tool.choice import Choice, after_restart, after_tool_change, without_zero
from wrench_tools.tool.state import ZERO, Body, Offset, ToolState, offset
from wrench_tools.tool.text import ToolMessage
from wrench_tools.tool.timeline import Entry, Timeline

_FAR_AHEAD = 10_000_000_000
_EARLIER_STATES = 6  # in a message. Drift makes two a second


class ToolKeeper:
    """Owns the state, or follows that of a transformer: live, or as a bag recorded it.

    `now` is just after the newest sample that has arrived. `compensated_until` is just after the
    newest one that was compensated. Both are on the clock of the samples' stamps.
    While `is_awaited` is true, samples wait for the first tool state of the transformer.
    `choice` is set while the readings must still show which of several states is right.
    """

    def __init__(self, settings: Settings, poses: PoseSource) -> None:
        self._poses, self._own_tool = poses, ToolState.of(settings.payload, settings.payload_file)
        self.timeline, self.now, self.compensated_until = Timeline(self._own_tool), 0, 0
        self._announced: dict[int, ToolState] = {}  # parts, by their stamps
        self._estimate_since = 0  # the start of the estimate's last tare
        self.is_following = self.is_awaited = False
        self.choice: Choice | None = None

    @property
    def state(self) -> ToolState:
        return self.timeline.at(self.now)

    def hold(self, part: Body | None, frame: str, stamp: int = 0) -> None:
        """Hold a part from a stamp on, or from now. Published samples do not change.

        Parts that were announced for later stay, unless their stamps are far ahead.
        """
        since = max(stamp, self.compensated_until) if stamp else self.now
        self._set_part(since, ToolState(frame, part=part))
        soon = range(self.now + 1, max(since, self.now + _FAR_AHEAD))
        self._announced = {start: each for start, each in self._announced.items() if start in soon}
        self._announced[since] = ToolState(frame, part=part)
        for start in sorted(start for start in self._announced if start > since):
            self._set_part(start, self._announced[start])

    def forget_announced_parts(self) -> None:
        """The next `hold` replaces them."""
        self._announced = {}

    def _set_part(self, since: int, held: ToolState) -> None:
        def change(state: ToolState) -> ToolState:
            if held.part is None:
                return state._replace(part=None).without_unused_frame()
            moved = held.in_frame(state.frame or held.frame, self._poses)
            return state._replace(frame=moved.frame, part=moved.part)

        self.timeline.change(since, change)

    def change_tool(self, new: ToolState) -> None:
        if self.is_following:
            raise WrenchToolsError("this node follows wrench_transformer: set payload_file there")
        old = self.state
        self.timeline.change(self.now, lambda state: state.with_tool(new, self._poses))
        self._own_tool = new
        self.choice = after_tool_change(old, self.state, self.now, self._poses)

    def restore(self, entries: Sequence[Entry], input_frame: str) -> None:
        """Start with saved states, which were made for an input in this frame."""
        self.timeline.replace(entries)
        self.choice = after_restart(self.state, self._own_tool, input_frame)

    def tare(self, frame: str, reading: Offset, since: int | None = None) -> None:
        """Add what the sensor reads at rest to its zero. The tare takes the drift over."""
        since = self.now if since is None else since

        def change(state: ToolState) -> ToolState:
            tare = flat.add(state.tare or ZERO, reading)
            if state.drift:
                tare = flat.add(tare, state.drift.at(since))
            return state._replace(frame=frame, tare=offset(tare), drift=None, tare_id=since)

        self.timeline.change(since, change)

    def clear_tare(self) -> None:
        """Go back to the payload's own bias. A follower has only the estimate's tare to clear."""
        self.tare_estimate(None, self.now)
        if not self.is_following:
            self.timeline.change(self.now, without_zero)
            self.choice = None

    def tare_estimate(self, torques: tuple[float, ...] | None, since: int) -> None:
        self._estimate_since = since
        self.timeline.change(since, lambda state: state._replace(estimate_tare=torques))

    def follow(self, message: ToolMessage, topic: str) -> None:
        """Take over a transformer's state, if it is about `topic`, the input of this pipeline."""
        entries, own = message.entries_for(topic), self._own_tool
        present = entries[len(message.earlier)][1] if entries else None
        if not (present and (self.is_following or present.payload or not own.payload)):
            entries = [(0, own)] if self.is_following else []
            self.is_following = False
        else:
            while own.payload and present.payload and not entries[0][1].payload:
                del entries[0]  # for those times, our own payload holds
            if entries[0][1].drift and not self.is_following:
                entries[0] = 0, entries[0][1]  # no older state is known, so use the oldest
            self.is_following = True
        if entries:
            self.choice = None
            self._take_over(entries)

    def _take_over(self, entries: Sequence[Entry]) -> None:
        """The estimate's tare stays our own."""
        since = max(self._estimate_since, entries[0][0])
        before = self.timeline.at(since - 1).estimate_tare
        last = self.timeline.states[-1].estimate_tare
        self.timeline.replace([(t, state._replace(estimate_tare=before)) for t, state in entries])
        self.tare_estimate(last, since)

    def future_warning(self) -> str:
        if not self.now or (ahead := self.timeline.starts[-1] - self.now) < _FAR_AHEAD:
            return ""
        return (
            f"the stamp of held_part is {ahead / 1e9:.0f} s ahead of the wrench's. If the two have "
            "different clocks, send the part with the stamp 0"
        )

    def message(self, settings: Settings, topic: str, outputs: Sequence[str] = ()) -> ToolMessage:
        """Return the message of `~/tool`, for a node with this input and these outputs."""
        earlier = self.timeline.entries_before(self.now, _EARLIER_STATES)
        entries = self.timeline.entries_from(self.now)
        node = settings.full_name, settings.node, settings.sensor_parameters
        return ToolMessage(topic, outputs, entries, earlier, *node)

    def rewind(self) -> None:
        self.timeline.rewind(self.now)
        self.choice = self.choice and self.choice._replace(since=0)
        self._announced = {t: each for t, each in self._announced.items() if t > self.now}
        self.now = self.compensated_until = self._estimate_since = 0


def awaited() -> NotYet:
    """Return the error that makes a sample wait for the tool state of the transformer."""
    return NotYet(Cause.NO_TRANSFORMER, "the transformer's tool state has not come yet", 60)
