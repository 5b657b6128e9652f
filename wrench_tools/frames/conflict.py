"""Noticing that two publishers send the same joint or transform, from the values alone.

A message does not say who sent it. But two streams in one topic make the value jump away and
come back, faster than an arm can. Nothing tells which stream is the true one, so neither is used.
Distances are in radians or metres.
"""

from collections import deque

SMALLEST_JUMP = 0.02
_ACCELERATION, _SPEED = 60.0, 10.0  # more than an arm has, per s² and per s
_JITTER = 0.01  # seconds by which stamps may be wrong
_SHORTEST_HOLD, _LONGEST_PERIOD = 750_000_000, 2_500_000_000


class Conflicts:
    """The stretches of time in which one history cannot be trusted."""

    def __init__(self) -> None:
        self.stretches: deque[tuple[int, int]] = deque(maxlen=256)
        self.jumps: deque[int] = deque(maxlen=8)  # the last stamp before each sudden change
        self._last_end: int | None = None

    def judge(self, stamps: tuple[int, int, int], away: float, back: float, across: float) -> bool:
        """Take three values in the order of arrival: their stamps, and the distances among them."""
        first, middle, last = stamps
        overshoot = (away + back - across) / 2  # zero for a motion that does not turn round
        seconds = (max(stamps) - min(stamps)) / 1e9 + _JITTER
        disorder = max(first - middle, middle - last, 0) / 1e9
        possible = _ACCELERATION * seconds**2 / 8 + _SPEED * disorder
        # Noise goes back and forth too, but does not return to where it was.
        least = across / 2 if self.covers(last) else max(3 * across, SMALLEST_JUMP)
        if is_conflict := overshoot > possible + least:
            self.add(min(stamps), max(stamps))
        return is_conflict

    def add(self, start: int, end: int, *, is_repeated: bool = False) -> None:
        """Distrust the time between two values and, unless that was all, until the next is due."""
        since = end - self._last_end if self._last_end is not None else _LONGEST_PERIOD
        # If the new stream is the faster one, it began with a jump that did not return at once.
        earlier = [time for time in self.jumps if start - _SHORTEST_HOLD < time < start]
        start, self._last_end = min([start, *earlier]) + 1, end
        self.jumps.clear()
        if since < _LONGEST_PERIOD:
            end += max(_SHORTEST_HOLD, since * 3 // 2)
        elif earlier or is_repeated:
            end += _SHORTEST_HOLD
        if self.stretches and start <= self.stretches[-1][1]:
            before = self.stretches.pop()
            start, end = min(start, before[0]), max(end, before[1])
        self.stretches.append((start, end))

    def forget_before(self, time: int) -> None:
        while self.stretches and self.stretches[0][1] < time:
            self.stretches.popleft()

    def covers(self, time: int) -> bool:
        for start, end in reversed(self.stretches):
            if time >= start:
                return time < end
        return False
