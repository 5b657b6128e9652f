"""Noticing that the wrench's stamps come from another clock than the poses'.

A wrench and a pose that arrive together should have about the same stamp. Only the two streams are
compared, so it does not matter whether the node's own clock agrees with them.
"""

from wrench_tools.errors import Cause
from wrench_tools.problems import Notices
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Branch

_EVERY, _WINDOW = 23_000_000, 700_000_000  # an odd period, to meet each phase of the poses
_TOLERANCE = 70_000_000


class CheckClock(Branch):
    name, is_counted = "clock check", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._warning, self._next_at, self._window_ends = "", 0, 0
        self._leads: list[tuple[int, int]] = []  # a stamp, and how far the poses were ahead of it

    def run(self, sample: Sample) -> None:
        """One wrench in each `_EVERY` is enough. One that was held back says nothing."""
        arrived, poses, delay = sample.arrived, self.cell.poses, self.cell.delay
        if arrived < self._next_at or arrived != poses.clock.now or sample.is_unstamped:
            return
        self._next_at, histories = arrived + _EVERY, poses.histories_in_use()
        if not histories or poses.settings.rules.latest:
            self._warning = ""
        elif (lead := histories[0].lead(sample.stamp, arrived)) is not None:
            if not self._leads:
                self._window_ends = arrived + _WINDOW
            self._leads.append((sample.stamp, lead))
            if min(lead, lead + delay) >= _TOLERANCE:
                self._next_at = arrived  # this may be the oldest of a burst, so see the next too
            if arrived >= self._window_ends and len(self._leads) > 2:
                self._warning, self._leads = _verdict(self._leads, delay), []
                if self._warning:
                    poses.notices[Cause.CLOCK_OFFSET] = self._warning

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):
            self._next_at, self._leads = 0, []

    def warnings(self) -> Notices:
        return {Cause.CLOCK_OFFSET: self._warning}


def _verdict(pairs: list[tuple[int, int]], delay: int) -> str:
    leads = [lead for _, lead in pairs]
    by_stamp = dict(reversed(pairs))
    if (
        len(by_stamp) <= len(pairs) / 3
        and max(lead - by_stamp[s] for s, lead in pairs) > _TOLERANCE
    ):
        how = "count whole seconds" if all(s % 10**9 == 0 for s in by_stamp) else "stand still"
        return (
            f"the wrench's stamps {how}, and are up to {max(leads) / 1e9:.2f} s behind the robot's "
            "clock, so a sample meets the wrong pose. Set input.stamp to arrival"
        )
    # A message can be late but not early, so the lead nearest to zero is the one to trust.
    offset = min(leads) if min(leads) > 0 else min(max(leads), 0)
    if min(abs(offset), abs(offset + delay)) < _TOLERANCE:
        return ""
    side, late = ("behind", "wrenches") if offset > 0 else ("ahead of", "poses")
    return (
        f"the wrench's stamps are {abs(offset) / 1e9:.2f} s {side} the robot's. Unless the {late} "
        "really arrive that late, a sample meets the wrong pose: synchronise the clocks, or set "
        f"input.stamp to arrival, or input.delay to {-offset / 1e9:.3f}"
    )
