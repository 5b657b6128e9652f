"""Which tool state holds at which time."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from wrench_tools.tool.state import Drift, ToolState, offset

Entry = tuple[int, ToolState]  # a state, and the time from which it holds

_LONGEST = 2048


class Timeline:
    """The recent and the announced states. The first one also holds for all earlier times."""

    def __init__(self, state: ToolState) -> None:
        self.starts, self.states = [0], [state]
        self.has_news = False  # set by each change, and cleared by whoever passes the change on

    def at(self, time: int) -> ToolState:
        return self.states[bisect_right(self.starts, time, 1) - 1]

    def entries_from(self, time: int) -> list[Entry]:
        """Return the entry that holds at this time, and all later ones."""
        first = bisect_right(self.starts, time, 1) - 1
        return list(zip(self.starts[first:], self.states[first:], strict=True))

    def entries_before(self, time: int, most: int) -> list[Entry]:
        """Return the last entries that have ended by this time."""
        stop = bisect_right(self.starts, time, 1) - 1
        return [(self.starts[k], self.states[k]) for k in range(max(stop - most, 0), stop)]

    def change(self, since: int, change: Callable[[ToolState], ToolState]) -> None:
        """Change each state from a time on. If `change` raises, nothing is changed."""
        entries = self.entries_from(since)
        self.replace([(max(start, since), change(state)) for start, state in entries])

    def replace(self, entries: Sequence[Entry]) -> None:
        """Put these entries in the place of all that start with or after the first of them."""
        starts, states, since = self.starts, self.states, entries[0][0]
        self.has_news = True
        while starts and starts[-1] >= since:
            del starts[-1], states[-1]
        for start, state in entries:
            if not states or state != states[-1]:
                starts.append(start)
                states.append(state)
        del starts[:-_LONGEST], states[:-_LONGEST]

    def restarted(self, now: int) -> list[Entry]:
        """Return the entries for a clock that starts again. The state of `now` holds from the
        start, and what was announced for later keeps its stamp."""
        (_, state), *later = self.entries_from(now)
        drift = state.drift and Drift((0,), (offset(state.drift.at(now)),))
        return [(start, each._replace(drift=drift)) for start, each in [(0, state), *later]]

    def rewind(self, now: int) -> None:
        entries = self.restarted(now)
        self.starts, self.states = [], []
        self.replace(entries)
