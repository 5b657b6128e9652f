"""Noticing an outlier, or two publishers of one joint or transform, from the values alone.

A message does not say who sent it. But two streams in one topic make the value jump away and
come back, faster than an arm can. If that is rare, it is an outlier, and costs only the time next
to it. If not, nothing tells which stream is the true one, so neither is used.
Distances are in radians or metres.
"""

from collections.abc import Callable, Sequence

Values = Sequence[float]
Stamped = tuple[int, Values]

SMALLEST_JUMP = 0.02
_ACCELERATION, _SPEED = 60.0, 10.0  # more than an arm has, per s² and per s
_JITTER = 0.01  # seconds by which stamps may be wrong
_HOLD, _MOST = 750_000_000, 256
_CROWD = 900_000_000  # three outliers in this time are a second publisher


class Watch:
    """The times at which one history cannot be trusted, as far as `distance` sees its values.

    `jump` has the stamps before and after the newest value, if that may be an outlier.
    """

    def __init__(self, distance: Callable[[Values, Values], float]) -> None:
        self._distance = distance
        self.reset()

    def reset(self) -> None:
        # Lists, because tf may have thousands of frames, and an empty deque is large.
        self.stretches: list[tuple[int, int]] = []
        self.jump: tuple[int, int] | None = None
        self.is_held = False  # whether the last stretch is that of two publishers
        self._jumped_from: list[Stamped] = []
        self._starts: list[int] = []  # of the last three outliers
        self._rivals: list[tuple[int, Values, Values]] = []
        self.jump_values: tuple[Values, Values] = (), ()

    def judge(self, first: Stamped, middle: Stamped, last: Stamped) -> bool:
        """Take three values in the order of arrival. Return whether the middle one is a stray."""
        away, back = self._distance(first[1], middle[1]), self._distance(middle[1], last[1])
        self.jump = None
        if back > SMALLEST_JUMP + 3 * away:
            self._jumped_from = [*self._jumped_from[-7:], middle]
            if back > SMALLEST_JUMP + _possible(middle[0], last[0], 2 * last[0] - middle[0]):
                self.jump, self.jump_values = (middle[0], last[0]), (middle[1], last[1])
        if min(away, back) <= SMALLEST_JUMP / 2:
            return False
        stamps, across = (first[0], middle[0], last[0]), self._distance(first[1], last[1])
        overshoot = (away + back - across) / 2  # zero for a motion that does not turn round
        is_held = self.is_held and self.covers(last[0])
        # Noise goes back and forth too, but does not return to where it was.
        least = across / 2 if is_held else max(3 * across, SMALLEST_JUMP)
        if overshoot <= _possible(*stamps) + least:
            return False
        start = min(stamps)
        self._rivals = [*self._rivals[-_MOST:], (middle[0], middle[1], last[1])]
        self._starts = [*self._starts[-2:], start]
        # If the new stream is the faster one, it began with a jump, and this is the old one again.
        earlier = [
            time
            for time, value in self._jumped_from
            if start - _HOLD < time < start and self._distance(value, middle[1]) < away / 2
        ]
        self._jumped_from.clear()
        if len(self._starts) == 3 and start - self._starts[0] < _CROWD:
            earlier.append(self._starts[1])
        self.add(min([start, *earlier]), max(stamps), is_held=is_held or bool(earlier))
        return True

    def add(self, start: int, end: int, *, is_held: bool) -> None:
        """Distrust the time after `start` up to `end` and, for two publishers, a while longer."""
        start, self.is_held = start + 1, is_held
        end += _HOLD if is_held else 1
        while self.stretches and start <= self.stretches[-1][1]:
            before = self.stretches.pop()
            start, end = min(start, before[0]), max(end, before[1])
        self.stretches.append((start, end))
        del self.stretches[:-_MOST]

    def forget_before(self, time: int) -> None:
        while self.stretches and self.stretches[0][1] < time:
            del self.stretches[0]

    def covers(self, time: int) -> bool:
        for start, end in reversed(self.stretches):
            if time >= start:
                return time < end
        return False

    def is_undecided(self, time: int, *, trusts_new_value: bool) -> bool:
        """Only the next value shows whether a jump was an outlier.

        With `trusts_new_value`, the value after the jump counts at once, until the first outlier.
        """
        if not self.jump or time <= self.jump[0]:
            return False
        return time < self.jump[1] or bool(self._rivals) or not trusts_new_value

    def rivals(self, time: int) -> list[tuple[Values, Values]]:
        """Return pairs of values that contradict each other, next to a time that is in doubt."""
        pairs = [self.jump_values] if self.jump and time > self.jump[0] else []
        if self.covers(time):
            pairs += [each[1:] for each in self._rivals if each[0] <= time][-1:]
            pairs += [each[1:] for each in self._rivals if each[0] > time][:1]
        return pairs


def why_in_doubt(name: str) -> str:
    return (
        f"{name} jumps to and fro between two values, so it has outliers or two publishers, such "
        "as a driver and a joint_state_publisher. Stop the one that is wrong"
    )


def _possible(first: int, middle: int, last: int) -> float:
    """Return how far a real motion can go out and come back between these stamps."""
    seconds = (max(first, middle, last) - min(first, middle, last)) / 1e9 + _JITTER
    disorder = max(first - middle, middle - last, 0) / 1e9
    return _ACCELERATION * seconds**2 / 8 + _SPEED * disorder
