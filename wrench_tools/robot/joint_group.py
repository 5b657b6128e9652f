"""The recent positions of joints that always come in the same messages."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from math import dist, hypot, pi, tau
from operator import mul
from weakref import WeakValueDictionary

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Clock, Moment
from wrench_tools.frames.conflict import Values, Watch
from wrench_tools.frames.history import History, PoseIsDue
from wrench_tools.frames.prediction import Predictor
from wrench_tools.frames.rules import PoseRules
from wrench_tools.problems import Notices
from wrench_tools.spatial.flat import LARGEST

_CATCH_UP = 256  # the values that a new watch looks back on


class JointGroup(History):
    """An arm's driver names all its joints at once, so the rules need to be asked only once.

    `indices` are the joints' places in the robot, and `turns` says which of them are angles.
    """

    def __init__(
        self,
        joints: Sequence[tuple[str, int, bool]],
        rules: PoseRules,
        clock: Clock,
        notices: Notices,
    ) -> None:
        self.joints, self.indices, self.turns = ([*column] for column in zip(*joints, strict=True))
        first, count = self.indices[0], len(self.indices)
        is_a_row = self.indices == list(range(first, first + count))
        self.places = slice(first, first + count) if is_a_row else self.indices  # a slice is faster
        others = f" (and {len(joints) - 1} more in its messages)" if len(joints) > 1 else ""
        super().__init__(f"joint {self.joints[0]!r}{others}", rules, clock, notices)
        self.watches = WeakValueDictionary()  # a watch ends with the chain that needs it
        self.needed: set[int] = set()  # the indices of the joints that lie on some chain
        self.usual_watch: Watch | None = None  # names a stray even if no sample needs it
        self.predictor = _JointPredictor(self, rules) if rules.predict else None
        self.velocities: dict[int, Values] = {}  # by stamp

    def add_velocity(self, stamp: int, velocity: Values) -> None:
        if hypot(*velocity) < LARGEST:
            self.velocities.setdefault(stamp, velocity)
        if len(self.velocities) > self.length + self.length // 8:
            for oldest in list(islice(self.velocities, self.length // 8)):
                del self.velocities[oldest]

    def difference(self, origin: Values, value: Values) -> Values:
        return difference(self.turns, origin, value)

    def distance(self, one: Values, other: Values) -> float:
        return plain if (plain := dist(one, other)) < pi else hypot(*self.difference(one, other))

    def watch_for(self, weights: Sequence[float]) -> Watch:
        """Return the watch that gives each of the robot's joints this weight, from 0 to 1."""
        own = tuple(weights[index] for index in self.indices)
        if (watch := self.watches.get(own)) is None:
            watch = self.watches[own] = Watch(partial(_weighted_distance, self.turns, own))
            past = list(zip(self.stamps, self.values, strict=True))[-_CATCH_UP:]
            for three in zip(past, past[1:], past[2:], strict=False):
                watch.judge(*three)
        return watch

    def at(self, moment: Moment) -> Values:
        return self.predictor.at(moment) if self.predictor else self.at_time(self.time_for(moment))

    def at_time(self, time: int, max_gap: int = 0) -> Values:
        before, after, share = self.around(time, max_gap)
        if not share:
            return before
        steps = self.difference(before, after)
        return [a + share * step for a, step in zip(before, steps, strict=True)]

    def longest_hold(self) -> int:
        last = self.stamps[-2:]
        return max(self._rules.longest_hold(last[-1] - last[0]), self.max_gap())

    def held_at(self, time: int) -> Values:
        """Return the positions without waiting: the last ones hold for a while."""
        if not (lag := time - self.stamps[-1]):
            return self.values[-1]
        if 0 < lag <= self._rules.max_gap:
            return self.values[-1]
        most = self.longest_hold()
        if 0 < lag <= most:
            return self.values[-1]
        if lag > 0:
            raise PoseIsDue(
                self,
                Cause.STALE_POSE,
                f"{self.name} has been silent for {lag / 1e9:.3f} s. "
                "If it is always that slow, raise max_pose_gap",
            )
        if 0 < self.stamps[0] - time <= most:
            return self.values[0]
        return self.at_time(time, most)

    def last_known(self, time: int) -> Values:
        """Return the positions, or else the last ones before this time, however old."""
        with suppress(SampleError):
            return self.held_at(time)
        return self.values[max(bisect_right(self.stamps, time) - 1, 0)]


def difference(turns: Sequence[bool], origin: Values, value: Values) -> Values:
    """Return `value` less `origin`, with each angle's change between −π and π."""
    steps = [b - a for a, b in zip(origin, value, strict=True)]
    if hypot(*steps) < pi:
        return steps
    return [(s + pi) % tau - pi if turn else s for s, turn in zip(steps, turns, strict=True)]


def _weighted_distance(turns: Sequence[bool], weights: Values, one: Values, other: Values) -> float:
    return hypot(*map(mul, weights, difference(turns, one, other)))


class _JointPredictor(Predictor):
    def __init__(self, group: JointGroup, rules: PoseRules) -> None:
        super().__init__([group], rules)
        self._group = group

    def velocity(self, stamp: int) -> Values | None:
        velocity = self._group.velocities.get(stamp)
        return velocity and self._of_needed_joints(velocity)

    def at_stamp(self, moment: Moment) -> Values:
        return self._group.at_time(self._group.time_for(moment))

    def difference(self, origin: Values, value: Values) -> Values:
        return self._of_needed_joints(self._group.difference(origin, value))

    def _of_needed_joints(self, values: Values) -> Values:
        """A finger that starts and stops abruptly must not spoil the choice of the arm's curve."""
        needed, indices = self._group.needed, self._group.indices
        return [x if index in needed else 0.0 for x, index in zip(values, indices, strict=True)]

    def moved(self, origin: Values, difference: Values) -> Values:
        return [a + b for a, b in zip(origin, difference, strict=True)]

    def angle_and_distance(self, difference: Values) -> tuple[float, float]:
        sizes = list(zip(map(abs, difference), self._group.turns, strict=True))
        angle, distance = (
            max((size for size, turns in sizes if turns == kind), default=0)
            for kind in (True, False)
        )
        return angle, distance
