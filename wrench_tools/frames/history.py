"""The recent values of one joint or one transform, and which times they can answer for."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, MutableMapping
from enum import Enum, auto
from itertools import pairwise
from statistics import median_low

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Clock, Moment
from wrench_tools.frames.conflict import SMALLEST_JUMP, Stamped, Values, Watch, why_in_doubt
from wrench_tools.frames.rules import IN_FLIGHT, REORDERING, SLOW_PERIOD, Disorder, PoseRules
from wrench_tools.problems import Notices

_IF_SLOW = "If it is only slow, raise tf_timeout"
_BACKLOG = 500_000_000  # how long a node may take to work off the messages that waited in DDS
_FEWEST_FOR_A_JUMP = 3  # values, to know what is usual


class Step(Enum):
    """Whose time went back. Samples and poses are not matched until both have stepped."""

    POSES = auto()
    SAMPLES = auto()
    CLOCK = auto()


class PoseIsDue(SampleError):
    """The next pose of this history may settle the matter."""

    def __init__(self, history: "History", cause: Cause, words: str, live_advice: str = "") -> None:
        super().__init__(cause, words, may_arrive=True, live_advice=live_advice)
        self.history = history


class History(ABC):
    """Values in the order of their stamps. At least the last `length` are kept.

    Whoever uses the values holds one of the `watches`, and asks it whether they can be trusted.
    """

    def __init__(self, name: str, rules: PoseRules, clock: Clock, notices: Notices) -> None:
        self.name, self.length = name, rules.history_length
        self._rules, self._clock, self._notices = rules, clock, notices
        self.takes_latest = rules.latest
        self.stamps: list[int] = []
        self.values: list[Values] = []
        self._arrivals: list[int] = []  # when the history first reached each stamp
        self._step: Step | None = None
        self._step_ends: int | None = None  # a stamp
        self._clocks_agree, self._backlog_ends = False, 0
        self._disorder = Disorder(f"the pose of {name}", notices)
        self.watches: MutableMapping[object, Watch] = {}
        self._last_two: tuple[Stamped, ...] = ()  # in the order of arrival
        self._has_moved = False

    @abstractmethod
    def distance(self, one: Values, other: Values) -> float:
        """Return how far two values are apart, in radians or metres."""

    def add(self, stamp: int, value: Values) -> bool:
        """Store a value, unless its stamp has one. Return False if older values were forgotten."""
        stamps, is_intact, last_two = self.stamps, True, self._last_two
        if last_two:
            has_moved = self.distance(last_two[1][1], value) > SMALLEST_JUMP / 2
            if has_moved or self._has_moved:
                self._judge(last_two[0], last_two[1], (stamp, value))
            self._last_two, self._has_moved = (last_two[1], (stamp, value)), has_moved
        else:
            self._last_two = ((stamp, value),) * 2
        if len(stamps) > self.length + self.length // 32:  # to free more at once delays a sample
            self._forget(0, -self.length)
            for watch in self.watches.values():
                watch.forget_before(stamps[0])
        if stamps and stamp <= stamps[-1]:
            index = bisect_left(stamps, stamp)
            if not self._disorder.is_step(stamps[-1], stamp):
                if stamps[index] != stamp:
                    stamps.insert(index, stamp)
                    self.values.insert(index, value)
                    self._arrivals.insert(index, self._arrivals[index])
                return True
            is_intact = False
            if 0 < index == len(stamps) - 1 and self._step is None:
                self._forget(index)  # only the newest stamp is ahead, so only that one was wrong
            else:
                self._forget(0)
                self.note_step(Step.POSES)
        if self._step:
            is_intact &= self._wait_out_step(stamp)
        stamps.append(stamp)
        self.values.append(value)
        self._arrivals.append(self._clock.now)
        return is_intact

    def _judge(self, first: Stamped, middle: Stamped, last: Stamped) -> None:
        for watch in self.watches.values():
            if watch.judge(first, middle, last) and self.is_worth_a_notice(watch):
                self._notices[Cause.TWO_PUBLISHERS] = why_in_doubt(self.name)
            if len(self.stamps) < _FEWEST_FOR_A_JUMP:
                watch.jump = None

    def is_worth_a_notice(self, watch: Watch) -> bool:
        return True

    @property
    def has_just_jumped(self) -> bool:
        return any(watch.jump for watch in self.watches.values())

    def doubted_times(self) -> list[tuple[int, int]]:
        return [each for watch in self.watches.values() for each in watch.stretches]

    def note_step(self, step: Step) -> None:
        if step is Step.CLOCK:
            self._forget(0)
        if step is not Step.SAMPLES:
            self._last_two = ()
            for watch in self.watches.values():
                watch.reset()
        if {self._step, step} == {Step.POSES, Step.SAMPLES}:
            self._step = None
        elif self._step is not Step.CLOCK:
            self._step = step
        self._step_ends, self._clocks_agree, self._backlog_ends = None, False, 0

    def _wait_out_step(self, stamp: int) -> bool:
        """If the other stream does not step within `IN_FLIGHT`, it has a clock of its own."""
        if self._step_ends is None:
            self._step_ends = stamp + IN_FLIGHT
        if stamp < self._step_ends:
            return True
        step, self._step = self._step, None
        if step is Step.SAMPLES:  # slow poses can hide a step, so they may be from before it
            self._forget(0)
        return step is not Step.SAMPLES

    def _forget(self, start: int, stop: int | None = None) -> None:
        del self.stamps[start:stop], self.values[start:stop], self._arrivals[start:stop]

    @property
    def is_stepping(self) -> bool:
        return self._step is not None

    def count_at(self, arrived: int) -> int:
        """Return how many of the values were there when a sample arrived."""
        return bisect_right(self._arrivals, arrived)

    def copy_from(self, other: "History", part: Callable[[Values], Values]) -> None:
        """Start with a part of each value of another history."""
        self.stamps, self._arrivals = other.stamps.copy(), other._arrivals.copy()
        self.values = list(map(part, other.values))
        self._step, self._step_ends = other._step, other._step_ends
        self._disorder = other._disorder

    def period(self) -> int:
        """Return the usual time between two values."""
        if len(self.stamps) < 4:
            raise SampleError(Cause.NO_POSE, f"{self.name} has only just started", may_arrive=True)
        return median_low(after - before for before, after in pairwise(self.stamps[-32:]))

    def usual_step(self, *, of_arrivals: bool = False) -> int:
        """Return the present period, but no more than that of a slow publisher."""
        times = self._arrivals if of_arrivals else self.stamps
        steps = [after - before for before, after in pairwise(times[-16:])]
        return min(median_low(steps or [SLOW_PERIOD]), SLOW_PERIOD)

    def max_gap(self) -> int:
        return self._limit(self._rules.max_gap, self._rules.max_gap_adapts)

    def timeout(self) -> int:
        return self._limit(self._rules.timeout, self._rules.timeout_adapts)

    def _limit(self, given: int, adapts: bool) -> int:
        """A healthy publisher may jitter, or lose one message."""
        return max(given, self.usual_step() * 9 // 4) if adapts else given

    def is_worth_waiting_for(self, arrived: int) -> bool:
        """A sample has waited for `tf_timeout`. By default it waits on while poses come."""
        if not (self._rules.timeout_adapts and self.stamps):
            return False
        period = self.usual_step(of_arrivals=True)  # is longer in a slow simulation or replay
        now, timeout = self._clock.now, max(self.timeout(), period * 9 // 4)
        return now - self._arrivals[-1] < timeout and now - arrived < timeout + self._rules.timeout

    def time_for(self, moment: Moment) -> int:
        """Return the time to look up for a sample: its own, or that of the latest value."""
        if moment.is_unstamped:
            return self.latest_stamp(None, moment.arrived)
        return self.latest_stamp(moment.time, moment.arrived) if self.takes_latest else moment.time

    def latest_stamp(self, time: int | None, arrived: int) -> int:
        """Return the stamp that was the newest when a sample arrived, unless it was stale."""
        if self._step or not self.stamps:
            raise self._not_ready()
        timeout, index = self._rules.timeout, max(bisect_right(self._arrivals, arrived) - 1, 0)
        newest, silence = self.stamps[index], arrived - self._arrivals[index]
        if silence < -timeout:
            raise SampleError(Cause.NO_POSE, f"the sample came before any pose of {self.name}")
        age = 0 if time is None else time - newest
        if time is None:
            age = silence
        elif 2 * abs(age) <= timeout:
            self._clocks_agree = True
        elif age < -timeout and self._is_backlog(arrived):
            return time
        elif age < -timeout:  # the sample's stamp says nothing about the pose's age
            age = silence
        elif age > timeout:  # the pose is old, unless the sensor's clock runs ahead
            stamp_at_arrival = self._clock.stamp_now() - (self._clock.now - arrived)
            age = min(age, abs(stamp_at_arrival - newest))
        if age > timeout and age > self.timeout():
            raise SampleError(
                Cause.STALE_POSE,
                f"the latest pose of {self.name} is {age / 1e9:.3f} s old. "
                "Has its publisher stopped?",
                live_advice=_IF_SLOW,
            )
        return newest

    def _is_backlog(self, arrived: int) -> bool:
        """Tell samples that waited in DDS from those of a clock that is always behind."""
        if self._clocks_agree:
            self._clocks_agree, self._backlog_ends = False, arrived + _BACKLOG
        return arrived < self._backlog_ends

    def around(self, time: int, max_gap: int = 0) -> tuple[Values, Values, float]:
        """Return the values before and after a time, and how far it lies between them."""
        stamps = self.stamps
        if self._step or not stamps:
            raise self._not_ready()
        index = bisect_left(stamps, time)
        if index == len(stamps):
            raise PoseIsDue(
                self,
                Cause.STALE_POSE,
                f"the newest pose of {self.name} is {(time - stamps[-1]) / 1e9:.3g} s older than "
                "the sample. Has its publisher stopped, or do the clocks differ?",
                live_advice=_IF_SLOW,
            )
        if stamps[index] == time:
            return self.values[index], self.values[index], 0.0
        if index == 0:
            raise SampleError(
                Cause.NO_POSE,
                f"the sample is {(stamps[0] - time) / 1e9:.3f} s older than the first pose of "
                f"{self.name}. If this lasts, the sensor and the robot stamp with different clocks",
            )
        gap = stamps[index] - stamps[index - 1]
        if gap > (max_gap or self._rules.max_gap) and (max_gap or gap > self.max_gap()):
            raise SampleError(
                Cause.GAP_IN_THE_POSES,
                f"{self.name} was silent for {gap / 1e9:.3f} s, and no pose is invented in a gap. "
                "If it is always that slow, raise max_pose_gap",
                may_arrive=stamps[-1] - stamps[index] < REORDERING,
            )
        return self.values[index - 1], self.values[index], (time - stamps[index - 1]) / gap

    def same_verdict(self, time: int, arrived: int) -> range:
        """A sample has just got its value. Return the times for which the rules say the same."""
        stamps = self.stamps
        if self.takes_latest:
            margin = self._rules.timeout // 2
            fresh = range(stamps[-1] - margin, stamps[-1] + margin)
            return fresh if arrived >= self._arrivals[-1] and time in fresh else range(0)
        index = bisect_left(stamps, time)
        return range(stamps[index - 1], stamps[index] + 1) if stamps[index] != time else range(0)

    def check(self, watch: Watch, time: int) -> None:
        """Raise if the value for this time may be an outlier, or another publisher's."""
        if watch.covers(time):
            raise SampleError(Cause.TWO_PUBLISHERS, why_in_doubt(self.name))
        if watch.jump and watch.is_undecided(time, trusts_new_value=self.may_jump(watch)):
            words = f"{self.name} has jumped, and no later pose has shown that it stays there"
            raise PoseIsDue(self, Cause.NO_POSE, words)

    def may_jump(self, watch: Watch) -> bool:
        """A simulator may set a joint at once."""
        return True

    def lead(self, stamp: int, arrived: int) -> int | None:
        """Return how far this stream's clock is ahead of a stamp that has just arrived."""
        if len(self.stamps) < 3 or self._step:
            return None
        period, silence = self.stamps[-1] - self.stamps[-2], arrived - self._arrivals[-1]
        if silence > max(period, REORDERING):
            return None
        return self.stamps[-1] + min(silence, period, self._rules.max_gap) - stamp

    def _not_ready(self) -> SampleError:
        if self._step is None:
            return SampleError(
                Cause.NO_POSE, f"{self.name} has not been published", may_arrive=True
            )
        return SampleError(
            Cause.CLOCK_WENT_BACK,
            "time went back, and the sample and the poses may lie on different sides of that step",
            may_arrive=self._step is Step.SAMPLES,
        )
