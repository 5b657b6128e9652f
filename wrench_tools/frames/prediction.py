"""`pose_time: predict`: the pose at a sample's time, from the poses that came before the sample."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from math import hypot
from typing import NamedTuple

from wrench_tools.errors import SampleError
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.conflict import Values
from wrench_tools.frames.curves import POINTS, best_curve
from wrench_tools.frames.rules import PoseRules
from wrench_tools.frames.source import AnyHistory, Chain, Rivals
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import FlatPose


class Curve(NamedTuple):
    """From `start` on, the value moves away from `origin` by speed × t + bend × t²."""

    start: int
    origin: Values
    speed: Values = ()
    bend: Values = ()


class Predictor(ABC):
    """It uses only what had arrived before a sample, so a recording gives the live numbers.

    Where it cannot predict, the sample gets the pose at its stamp, and waits for that.
    `largest_errors` are in radians and metres, since somebody last reset them.
    """

    def __init__(self, histories: Sequence[AnyHistory], rules: PoseRules) -> None:
        self._histories, self._max_gap = histories, rules.max_gap
        self._reach = min(rules.timeout, rules.max_gap)
        self.largest_errors: tuple[float, float] | None = None
        self._ends: list[list[int]] = []  # with `_arrived`, what the next three were found for
        self._arrived = 0
        self._slowest, self._newest, self._period = histories[0], 0, 0
        self._curves: dict[int, Curve | None] = {}  # by the number of poses between two points
        self._unmeasured: deque[tuple[int, Curve]] = deque(maxlen=200)
        self._last: tuple[int, Values] = 0, ()

    @abstractmethod
    def at_stamp(self, moment: Moment) -> Values:
        """Return the interpolated value."""

    @abstractmethod
    def difference(self, origin: Values, value: Values) -> Values: ...

    @abstractmethod
    def moved(self, origin: Values, difference: Values) -> Values: ...

    @abstractmethod
    def angle_and_distance(self, difference: Values) -> tuple[float, float]: ...

    def at_time(self, time: int) -> Values:
        return self.at_stamp(Moment(time, 0))

    def velocity(self, stamp: int) -> Values | None:
        return None

    def at(self, moment: Moment) -> Values:
        predicted = None if moment.is_unstamped else self._predict(moment.time, moment.arrived)
        return predicted or self.at_stamp(moment)

    def _predict(self, time: int, arrived: int) -> Values | None:
        if arrived < self._arrived or [each.stamps[-1:] for each in self._histories] != self._ends:
            self._look_at_poses(arrived)
        ahead = time - self._newest
        if not 0 < ahead <= self._reach or not self._period or self._slowest.is_stepping:
            return None
        if time == self._last[0]:
            return self._last[1]
        # The points lie about as far apart as the prediction reaches, or noise would grow too much.
        stride = 1 << (2 * ahead // (3 * self._period)).bit_length()
        if stride not in self._curves:
            self._curves[stride] = self._fit(stride)
        if (curve := self._curves[stride]) is None:
            return None
        if self._unmeasured and self._unmeasured[-1][1] is curve:
            self._unmeasured.pop()
        self._unmeasured.append((time, curve))
        self._last = time, self._along(curve, time)
        return self._last[1]

    def _along(self, curve: Curve, time: int) -> Values:
        start, origin, speed, bend = curve
        if not speed:
            return origin
        t = (time - start) / 1e9
        return self.moved(origin, [t * (v + c * t) for v, c in zip(speed, bend, strict=True)])

    def _look_at_poses(self, arrived: int) -> None:
        """Find the time that all streams had reached when a sample arrived."""
        histories = self._histories
        counts = [each.count_at(arrived) for each in histories]
        is_present = counts == [len(each.stamps) for each in histories]
        self._ends = [each.stamps[-1:] for each in histories] if is_present else []
        self._arrived = arrived
        if min(counts) < POINTS or any(map(_is_in_doubt, histories)):
            self._newest, self._period, self._curves = 0, 0, {}
            return
        newest = [each.stamps[count - 1] for each, count in zip(histories, counts, strict=True)]
        index = newest.index(min(newest))
        if newest[index] != self._newest:
            self._slowest, self._newest = histories[index], newest[index]
            first = self._slowest.stamps[counts[index] - POINTS]
            self._period = (self._newest - first) // (POINTS - 1)
            self._curves, self._last = {}, (0, ())
            self._measure()

    def _measure(self) -> None:
        """Compare each curve with the first pose after the last sample that it served."""
        stamps = self._slowest.stamps
        while self._unmeasured and self._unmeasured[0][0] <= self._newest:
            time, curve = self._unmeasured.popleft()
            stamp = stamps[bisect_left(stamps, time)]
            if stamp - time <= 2 * self._period and (value := self._value(stamp)):
                errors = self.angle_and_distance(self.difference(self._along(curve, stamp), value))
                angle, distance = map(max, errors, self.largest_errors or errors)
                self.largest_errors = angle, distance

    def _value(self, stamp: int) -> Values | None:
        try:
            return self.at_time(stamp)
        except SampleError:
            return None

    def _fit(self, stride: int) -> Curve | None:
        stamps = self._slowest.stamps
        last = bisect_left(stamps, self._newest)
        if (first := last - (POINTS - 1) * stride) < 0:
            return None
        if max(b - a for a, b in pairwise(stamps[first : last + 1])) > self._max_gap:
            return None
        chosen = stamps[first : last + 1 : stride]
        values = [value for value in map(self._value, chosen) if value]
        if len(values) < POINTS:
            return None
        origin, velocities = values[-1], [each for each in map(self.velocity, chosen[-3:]) if each]
        points = [self.difference(origin, value) for value in values]
        seconds = [(stamp - self._newest) / 1e9 for stamp in chosen]
        return Curve(self._newest, origin, *best_curve(seconds, points, velocities))


def _is_in_doubt(history: AnyHistory) -> bool:
    """A curve through an outlier would be wrong too."""
    oldest = history.stamps[-POINTS]
    return any(
        watch.jump or (watch.stretches and watch.stretches[-1][1] > oldest)
        for watch in history.watches.values()
    )


class PredictedChain(Predictor, Chain):
    """For transforms. A difference is a rotation vector in the origin's axes, and a shift."""

    def __init__(self, chain: Chain, rules: PoseRules) -> None:
        super().__init__(chain.histories, rules)
        self._chain, self.histories = chain, chain.histories

    def at_stamp(self, moment: Moment) -> FlatPose:
        return self._chain.at(moment)

    def with_rivals(self, moment: Moment) -> tuple[FlatPose, Rivals]:
        return self._chain.with_rivals(moment)

    def at_time(self, time: int) -> FlatPose:
        return self._chain.at_time(time)

    def difference(self, origin: Values, value: Values) -> Values:
        shift = value[9] - origin[9], value[10] - origin[10], value[11] - origin[11]
        return (*flat.turn_between(origin, value), *shift)

    def moved(self, origin: Values, difference: Values) -> Values:
        x, y, z, dx, dy, dz = difference
        return (*flat.turned_by(origin, x, y, z), origin[9] + dx, origin[10] + dy, origin[11] + dz)

    def angle_and_distance(self, difference: Values) -> tuple[float, float]:
        return hypot(*difference[:3]), hypot(*difference[3:])
