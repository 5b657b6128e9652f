"""A run of wrenches whose stamps do not fit the poses that arrive with them."""

from collections import deque

_STEADY = 15_000_000
_OLD = 700_000_000


class Doubt:
    """Either `offset` is right and a stream is late, or the clocks differ by `guess`.

    `since` and `until` are stamps. `matters` says that the doubt has changed a sample's numbers.
    """

    def __init__(self, offset: int, guess: int, stamp: int, newest_pose: int) -> None:
        self.offset, self.guess, self.since, self.until = offset, guess, stamp, stamp
        self.is_settled = self.matters = self._is_burst = False
        self.is_behind = guess < offset
        self._pose, self._poses = newest_pose, 0
        self._guesses = deque([guess], maxlen=25)  # one for each of the last poses

    @property
    def is_firm(self) -> bool:
        """Both streams have gone on, so this is more than the start of a burst."""
        return self._poses > 2

    @property
    def is_old(self) -> bool:
        return self.is_firm and self.until - self.since > _OLD

    def add(self, stamp: int, guess: int, newest_pose: int, period: int) -> None:
        """The first wrench after a pose gives the best guess, unless it starts a burst."""
        self.until, guesses = stamp, self._guesses
        if newest_pose != self._pose:
            self._pose, self._poses = newest_pose, self._poses + 1
            self._is_burst = False
            guesses.append(guess)
        if abs(guess - guesses[-1]) > period or self._is_burst:
            guesses[-1], self._is_burst = max(guesses[-1], guess), True
        if abs(max(guesses) - self.guess) > _STEADY or not self.is_firm:
            self.guess = max(guesses)
