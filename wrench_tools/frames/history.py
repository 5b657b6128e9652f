"""The recent values of one joint or one transform, and which times they can answer for."""

from bisect import bisect_left
from collections import deque
from itertools import pairwise
from statistics import median_low
from time import monotonic
from typing import Generic, TypeVar

from wrench_tools.errors import SampleError
from wrench_tools.frames.source import REORDERING, Timing

Value = TypeVar("Value")

LENGTH = 2048  # two seconds at 1 kHz
_IN_FLIGHT = 0.25  # seconds for which samples from before a step back in time may still come
_BACKLOG = 0.5  # seconds that it may take to work one off


class History(Generic[Value]):
    """Values in the order of their stamps. At least the last `length` are kept."""

    def __init__(self, name: str, timing: Timing, length: int = LENGTH) -> None:
        self.name, self.length, self._timing = name, length, timing
        self.stamps: list[int] = []
        self.values: list[Value] = []
        self._arrivals: deque[tuple[int, int]] = deque(maxlen=min(length, 512))  # of new stamps
        self._doubt_ends, self._stamps_agree, self._backlog_ends = 0.0, False, 0.0

    def add(self, stamp: int, value: Value) -> bool:
        """Store a value. Return whether all that was stored before still holds."""
        stamps, values, intact = self.stamps, self.values, True
        if len(stamps) > self.length + self.length // 32:  # to free more at once delays a sample
            del stamps[: -self.length], values[: -self.length]
        index = len(stamps)
        if index and stamp <= stamps[-1]:
            index = bisect_left(stamps, stamp)
            if stamp:  # static transforms have none
                self._timing.note_disorder(f"the pose of {self.name}", stamps[-1] - stamp)
            if stamps[-1] - stamp > REORDERING:
                # A lone stamp from the future goes alone. Else the past is of another day too.
                index, intact = index if index == len(stamps) - 1 else 0, False
                del stamps[index:], values[index:]
                if not index:
                    self._doubt()
            elif stamps[index] == stamp:
                intact, values[index] = values[index] == value, value
                return intact
        if index == len(stamps):
            self._arrivals.append((self._timing.now, stamp))
        stamps.insert(index, stamp)
        values.insert(index, value)
        return intact

    def rewind(self) -> None:
        """Time went back: forget a history that now lies in the future."""
        if self.stamps and self.stamps[-1] > self._timing.rewound_to:
            del self.stamps[:], self.values[:]
        if not self._timing.was_one_stamp:
            self._doubt()
        self._arrivals.clear()
        self._arrivals.extend((self._timing.now, stamp) for stamp in self.stamps[-1:])

    def has(self, stamp: int) -> bool:
        stamps = self.stamps
        return bool(stamps) and stamp <= stamps[-1] and stamps[bisect_left(stamps, stamp)] == stamp

    def _doubt(self) -> None:
        self._doubt_ends, self._stamps_agree, self._backlog_ends = (
            monotonic() + _IN_FLIGHT,
            False,
            0,
        )

    def _is_backlog(self) -> bool:
        """Tell samples that waited in DDS from those of a clock that is always behind."""
        if self._stamps_agree:
            self._stamps_agree, self._backlog_ends = False, monotonic() + _BACKLOG
        return monotonic() < self._backlog_ends

    def time_for(self, time: int) -> int:
        """Return the time to look up for a sample: its own, or the newest if that is asked for."""
        timing = self._timing
        if not self.stamps:
            raise self._unpublished()
        if time and not timing.latest:
            return time
        arrived, newest = self._arrivals[-1]
        if arrived > timing.now:  # the sample was held back, and "latest" has moved on since
            then = (each for each in reversed(self._arrivals) if each[0] <= timing.now)
            arrived, newest = next(then, self._arrivals[0])
            if arrived > timing.now + timing.timeout:
                raise SampleError("no pose", f"the sample came before any pose of {self.name}")
        age = time - newest
        if time and 2 * abs(age) <= timing.timeout:
            self._stamps_agree = True
        elif time and age < -timing.timeout and self._is_backlog():
            return time
        elif not time or age < -timing.timeout:  # the stamps tell nothing
            age = timing.now - arrived
        elif age > timing.timeout:  # the pose is old, unless the sample's clock runs ahead
            age = min(age, abs(timing.stamp_now() - newest))
        if age > timing.timeout:
            raise SampleError(
                "stale pose",
                f"the latest pose of {self.name} is {age / 1e9:.3f} s old. "
                "Has its publisher stopped? If it is only slow, raise tf_timeout",
            )
        return newest

    def period(self) -> int:
        """Return the usual time between two values."""
        if len(self.stamps) < 4:
            raise SampleError("no pose", f"{self.name} has only just started", may_arrive=True)
        return median_low(after - before for before, after in pairwise(self.stamps[-32:]))

    def around(self, time: int) -> tuple[Value, Value, float]:
        """Return the values before and after a time, and how far it lies between them."""
        if self._doubt_ends:
            if monotonic() < self._doubt_ends:
                raise SampleError(
                    "clock went back", "time went back, and this sample may be from before that"
                )
            self._doubt_ends = 0.0
        stamps = self.stamps
        index = bisect_left(stamps, time)
        if index == len(stamps):
            raise self._too_new(time - stamps[-1]) if stamps else self._unpublished()
        if stamps[index] == time:
            return self.values[index], self.values[index], 0.0
        if index == 0:
            raise SampleError(
                "no pose",
                f"the sample is {(stamps[0] - time) / 1e9:.3f} s older than the first pose of "
                f"{self.name}. If this lasts, the sensor and the robot stamp with different clocks",
            )
        gap = stamps[index] - stamps[index - 1]
        if gap > self._timing.max_gap:
            raise SampleError(
                "gap in the poses",
                f"{self.name} was silent for {gap / 1e9:.3f} s, and no pose is invented in a gap. "
                "If it is always that slow, raise max_pose_gap",
                may_arrive=True,
            )
        return self.values[index - 1], self.values[index], (time - stamps[index - 1]) / gap

    def _unpublished(self) -> SampleError:
        return SampleError("no pose", f"{self.name} has not been published", may_arrive=True)

    def _too_new(self, lead: int) -> SampleError:
        return SampleError(
            "stale pose",
            lambda: (
                f"the newest pose of {self.name} is {lead / 1e9:.3f} s older than the sample. Has "
                "its publisher stopped, or do the clocks differ? If it is only slow, raise "
                "tf_timeout"
            ),
            may_arrive=True,
        )
