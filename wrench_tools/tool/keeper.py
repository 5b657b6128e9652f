"""The one place where a pipeline's tool state changes."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.config.settings import Settings
from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.clock import Times
from wrench_tools.stages.base.poses import Poses
from wrench_tools.tool.drift import BLOCK, DriftTracker
from wrench_tools.tool.state import LEVER, ZERO, Body, Offset, ToolState, offset
from wrench_tools.tool.text import ToolMessage
from wrench_tools.tool.timeline import Entry, Timeline
from wrench_tools.spatial import flat

_FAR_AHEAD = 10_000_000_000
_EARLIER_STATES = 6  # in a message. Drift makes two a second, and a new statics waits up to 2.5 s


class ToolKeeper:
    """Keeps the state itself, or follows that of a transformer.

    `now` is just after the newest sample that has arrived, and `unused_from` just after the newest
    one that was compensated. Both are in the samples' own time, whatever clock that is.
    """

    def __init__(self, settings: Settings, poses: Poses) -> None:
        self._poses, self._own_tool = poses, ToolState.of(settings.payload, settings.payload_file)
        self.timeline, self.now, self.unused_from = Timeline(self._own_tool), 0, 0
        self._announced: dict[int, ToolState] = {}  # parts, by their stamps
        self.is_following = False
        self._last_followed: ToolMessage | None = None
        self.is_awaited = False  # a state to follow may be about to come, so samples wait
        self._own_tare: ToolState | None = None  # of a follower, on top of the transformer's zero
        self._followed_zero = self._own_tool.bias, self._own_tool.tare
        self._tracker, self._settings = DriftTracker(settings), settings

    @property
    def state(self) -> ToolState:
        return self.timeline.at(self.now)

    @property
    def removes_drift(self) -> bool:
        return bool(self._settings.drift_rate)

    @property
    def tracker(self) -> DriftTracker | None:
        return self._tracker if self.removes_drift and not self.is_following else None

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._tracker.configure(settings)

    def hold(self, part: Body | None, frame: str, stamp: int = 0) -> None:
        """Hold a part from a stamp on, or from now. It cannot change samples that are out.

        Parts that were announced for later stay, unless their stamps are far ahead.
        """
        since = max(stamp, self.unused_from) if stamp else self.now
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
                return _without_unused_frame(state._replace(part=None))
            moved = held.in_frame(state.frame or held.frame, self._poses.source)
            return state._replace(frame=moved.frame, part=moved.part)

        self.timeline.change(since, change)

    def change_tool(self, new: ToolState) -> None:
        if self.is_following:
            raise WrenchToolsError("this node follows wrench_transformer: set payload_file there")
        self.timeline.change(self.now, lambda state: state.with_tool(new, self._poses.source))
        self._own_tool, self._own_tare = new, None

    def tare(self, frame: str, reading: Offset) -> None:
        """Add what the sensor reads at rest to its zero. The tare takes the drift over."""
        if self.is_following:
            self._tare_as_follower(frame, reading)
            return

        def change(state: ToolState) -> ToolState:
            tare = flat.add(state.tare or ZERO, reading)
            if state.drift:
                tare = flat.add(tare, state.drift.at(self.now))
            return state._replace(frame=frame, tare=offset(tare), drift=None)

        self.timeline.change(self.now, change)
        self._own_tare = ToolState(frame, tare=self.state.tare)
        self._tracker.restart(is_zeroed=True)

    def _tare_as_follower(self, frame: str, reading: Offset) -> None:
        """If we are behind, the transformer may have a newer zero already. That one stays."""
        zero, newest = (self.state.bias, self.state.tare), self.timeline.states[-1]
        if (newest.bias, newest.tare) == zero:
            self._own_tare = self._with_own_tare(ToolState(frame, tare=reading))

        def change(state: ToolState) -> ToolState:
            if (state.bias, state.tare) != zero:
                return state
            return state._replace(frame=frame, tare=offset(flat.add(state.tare or ZERO, reading)))

        self.timeline.change(self.now, change)

    def clear_tare(self) -> None:
        self.timeline.change(
            self.now, lambda s: _without_unused_frame(s._replace(tare=None, drift=None))
        )
        self._own_tare = None
        self._tracker.restart()

    def follow(self, message: ToolMessage, topic: str) -> None:
        """Take over a transformer's state, if it is about `topic`, the input of this pipeline."""
        last, self._last_followed = self._last_followed, message
        if last and self.is_following:  # in the times that we know, our own tare or payload stays
            message = message.news_after(last)
        entries = message.entries_for(topic)
        present = entries[len(message.earlier)][1] if entries else None
        if present and (self.is_following or present.payload or not self._own_tool.payload):
            self._take_over(entries, present)
        elif self.is_following:
            self.is_following, self._own_tare = False, None
            self.timeline = Timeline(self._own_tool)

    def _take_over(self, entries: list[Entry], present: ToolState) -> None:
        if not self.is_following:
            while self._own_tool.payload and not entries[0][1].payload:
                del entries[0]  # for those times, our own payload holds
            if (first := entries[0][1]).drift:
                entries[0] = 0, first  # no older state is known, and this one is the nearest
        # Our own tare belongs to the zero on which it was measured.
        zero = self._followed_zero
        self.timeline.replace(
            [(t, self._with_own_tare(s) if (s.bias, s.tare) == zero else s) for t, s in entries]
        )
        if (present.bias, present.tare) != zero:
            self._followed_zero, self._own_tare = (present.bias, present.tare), None
        self.is_following = True

    def future_warning(self) -> str:
        if not self.now or (ahead := self.timeline.starts[-1] - self.now) < _FAR_AHEAD:
            return ""
        return (
            f"the stamp of held_part is {ahead / 1e9:.0f} s ahead of the wrench's. If the two have "
            "different clocks, send the part with the stamp 0"
        )

    def drift_warning(self) -> str:
        if not (self.tracker and self.tracker.is_at_limit):
            return ""
        limit = self._settings.drift_limit
        return (
            f"the sensor's zero has drifted as far as drift.limit, {limit:g} N or "
            f"{limit * LEVER:g} N·m, and is followed no further. Free the tool, and tare"
        )

    def message(self, topic: str, outputs: Sequence[str]) -> ToolMessage:
        """Return the message of `~/tool`, for a transformer with this input and these outputs."""
        earlier = self.timeline.entries_before(self.now, _EARLIER_STATES)
        return ToolMessage(topic, outputs, self.timeline.entries_from(self.now), earlier)

    def rewind(self) -> None:
        self.timeline.rewind(self.now)
        self._announced = {t: each for t, each in self._announced.items() if t > self.now}
        self.now = self.unused_from = 0
        self._tracker.start_block(None)

    def first_rows_with_one_state(self, times: Times) -> int:
        """Count the rows at the start of a batch that share a state, and a block of the tracker."""
        keys = np.searchsorted(self.timeline.starts[1:], times, "right")
        differs = keys != keys[0]
        if self.tracker:
            differs |= times // BLOCK != times[0] // BLOCK
        return int(differs.argmax()) or len(times)

    def end_drift_block(self, time: int, frame: str) -> None:
        """Learn from the block that a sample at this time has ended."""
        entries = self.timeline.entries_from(time)
        state = entries[0][1]
        drift = self._tracker.end_block(time // BLOCK, state.drift)
        zeros = {(each.frame, each.bias, each.tare) for _, each in entries}
        if drift and len(zeros) == 1:  # or else a new zero is about to hold
            self.timeline.change(time + 1, lambda s: s._replace(frame=frame, drift=drift))

    def _with_own_tare(self, state: ToolState) -> ToolState:
        if self._own_tare is None:
            return state
        own = self._own_tare.in_frame(state.frame or self._own_tare.frame, self._poses.source)
        tare = offset(flat.add(state.tare or ZERO, own.tare or ZERO))
        return state._replace(frame=own.frame, tare=tare)


def _without_unused_frame(state: ToolState) -> ToolState:
    return ToolState() if state._replace(frame="") == ToolState() else state
