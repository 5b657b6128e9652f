"""Noticing that the wrench's stamps come from another clock than the poses'.

A wrench and a pose that arrive together should have about the same stamp. Only the two streams are
compared, so it does not matter whether the node's own clock agrees with them.
"""

from wrench_tools.errors import Cause
from wrench_tools.stages.base.poses import Poses

_EVERY, _WINDOW = 23_000_000, 700_000_000  # an odd period, to meet each phase of the poses
_TOLERANCE = 70_000_000


class ClockCheck:
    def __init__(self, poses: Poses) -> None:
        self._poses, self.warning = poses, ""
        self.next_at = self._window_ends = 0
        self._leads: list[tuple[int, int]] = []  # a stamp, and how far the poses were ahead of it

    def look(self, stamp: int, arrived: int, delay: int) -> None:
        """Take a wrench that has just arrived. One in each `_EVERY` is enough: see `next_at`."""
        self.next_at, history = arrived + _EVERY, self._poses.history_in_use()
        if history is None or self._poses.settings.rules.latest:
            self.warning = ""
        elif (lead := history.lead(stamp, arrived)) is not None:
            if not self._leads:
                self._window_ends = arrived + _WINDOW
            self._leads.append((stamp, lead))
            if min(lead, lead + delay) >= _TOLERANCE:
                self.next_at = arrived  # this may be the oldest of a batch, so see the next too
            if arrived >= self._window_ends and len(self._leads) > 2:
                self.warning, self._leads = _verdict(self._leads, delay), []
                if self.warning:
                    self._poses.notices[Cause.CLOCK_OFFSET] = self.warning

    def rewind(self) -> None:
        self.next_at, self._leads = 0, []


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
