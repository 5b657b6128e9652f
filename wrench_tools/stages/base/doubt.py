"""A run of wrenches whose stamps do not fit the poses that arrive with them."""

from collections import deque

USUAL_LATENCY = 45_000_000  # healthy streams are often this late
_STEADY, _OLD = 15_000_000, 700_000_000


class Doubt:
    """Either `offset` is right and a stream is late, or the clocks differ by `guess`.

    `since` and `until` are stamps. `matters` says that the doubt has changed a sample's numbers.
    """

    def __init__(self, offset: int, guess: int, stamp: int) -> None:
        self.offset, self.guess, self.since, self.until = offset, guess, stamp, stamp
        self.is_settled = self.is_abandoned = self.matters = False
        self._poses_on_time = 0
        self._guesses = deque([guess], maxlen=25)  # one for each of the last poses

    @property
    def is_firm(self) -> bool:
        """Both streams have gone on, so this is more than the start of a burst."""
        return len(self._guesses) > 3

    @property
    def is_old(self) -> bool:
        return self.is_firm and self.until - self.since > _OLD

    def add(self, guess: int, *, has_new_pose: bool) -> None:
        """The wrenches that were the least late give the best guess, unless a pose was late."""
        guesses, self._poses_on_time = self._guesses, 0
        guesses.append(guess if has_new_pose else max(guesses.pop(), guess))
        best = sorted(guesses)[2 * len(guesses) // 3]
        if abs(best - self.guess) > _STEADY or not self.is_firm:
            self.guess = best

    def is_ended_by_one_on_time(self, *, has_new_pose: bool) -> bool:
        """Late poses can hide an offset for a moment, so an old doubt needs several."""
        self._poses_on_time += has_new_pose
        return not self.is_old or self._poses_on_time > 5
