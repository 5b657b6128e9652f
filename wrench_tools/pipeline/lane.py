"""A queue of samples that wait for their poses, and the count of what became of each."""

from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from wrench_tools.errors import SampleError
from wrench_tools.frames.source import PoseSource

MOST_WAITING = 10_000

Step = Callable[[int, int, Any], None]  # takes the stamp, the time of measurement and the value


class Tally:
    """Every sample received is published, dropped under a cause, or still waiting."""

    def __init__(self, name: str) -> None:
        self.name, self.received, self.published = name, 0, 0
        self.dropped: Counter[str] = Counter()
        self.news: dict[str, SampleError] = {}  # the last error of each cause, until it is reported

    def drop(self, error: SampleError, count: int = 1) -> None:
        self.dropped[error.cause] += count
        self.news[error.cause] = error


class Lane:
    """Runs samples through one step, in order, and never blocks.

    `plan(key)` prepares the step for a kind of sample. It is called again when the key, usually a
    convention, or the pose source's version changes.
    """

    def __init__(self, name: str, plan: Callable[[Any], Step], poses: PoseSource) -> None:
        self.tally = Tally(name)
        self.waiting: deque[tuple[int, int, int, Any, Any]] = deque()
        self._plan, self._poses, self._timing = plan, poses, poses.timing
        self._step: Step
        self._key: Any = None
        self._version = -1

    def push(self, stamp: int, time: int, value: Any, key: Any) -> None:
        self.tally.received += 1
        if self.waiting or not self._settle(stamp, time, value, key, self._timing.latest):
            self.waiting.append((self._timing.now + self._timing.timeout, stamp, time, value, key))
            if len(self.waiting) > MOST_WAITING:
                self._settle(*self.waiting.popleft()[1:], True)

    def flush(self, expire: bool = False) -> None:
        """Go on with the samples whose poses have come, and give up on the overdue if told to."""
        waiting, now = self.waiting, self._timing.now
        while waiting and self._settle(*waiting[0][1:], expire and now >= waiting[0][0]):
            waiting.popleft()

    def plan_again(self) -> None:
        self._version = -1

    def rewind(self) -> None:
        """The clock went back: what waits belongs to a past that is gone."""
        if self.waiting:
            self.tally.drop(CLOCK_WENT_BACK, len(self.waiting))
            self.waiting.clear()

    def _settle(self, stamp: int, time: int, value: Any, key: Any, last_chance: bool) -> bool:
        try:
            if key is not self._key or self._version != self._poses.version:
                self._version = -1
                self._step, self._key = self._plan(key), key
                self._version = self._poses.version
            self._step(stamp, time, value)
        except SampleError as error:
            if error.may_arrive and not last_chance:
                return False
            self.tally.drop(error)
        else:
            self.tally.published += 1
        return True


CLOCK_WENT_BACK = SampleError(
    "clock went back", "time went back, or one stamp was wrong, so all queues were emptied"
)
