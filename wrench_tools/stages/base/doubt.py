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
        self._guesses = deque([guess], maxlen=25)  # one for each of the last poses

    @property
    def is_firm(self) -> bool:
        """Both streams have gone on, so this is more than the start of a burst."""
        return len(self._guesses) > 3

    @property
    def is_old(self) -> bool:
        return self.is_firm and self.until - self.since > _OLD

    def add(self, guess: int, *, has_new_pose: bool) -> None:
        """The wrench that was the least late gives the best guess."""
        guesses = self._guesses
        guesses.append(guess if has_new_pose else max(guesses.pop(), guess))
        if abs(max(guesses) - self.guess) > _STEADY or not self.is_firm:
            self.guess = max(guesses)
