"""The way between two frames of a tree of transforms."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from wrench_tools.frames.clock import Moment, Times
from wrench_tools.frames.interpolation import between, between_each, flat_pose
from wrench_tools.frames.source import Chain, Rivals
from wrench_tools.frames.transform_history import TransformHistory
from wrench_tools.messages import Transform
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST, FlatPose

UNIT_TOLERANCE = 0.01  # of a quaternion's squared length
_MOST_ANSWERS = 500


@dataclass
class Edge:
    """A frame in its parent, as x y z qx qy qz qw: one static value, or else a history.

    `in_use` says that it lies on a chain. `new_parent_stamps` are the last few times at which the
    frame got another parent.
    """

    parent: str
    child: str
    static: Sequence[float] | None
    history: TransformHistory
    in_use: bool = False
    new_parent_stamps: tuple[int, ...] = ()


@dataclass
class Changes:
    """How many transforms the edges in use have got. A late one may change an earlier answer."""

    all: int = 0
    late: int = 0


class TreeChain(Chain):
    """Stages share a chain, so it keeps its latest answers.

    Many samples come between two poses. The rules are asked for the first of them, and the
    verdict holds for the times in `_checked` until the tree changes.
    """

    def __init__(
        self, above_target: list[Edge], above_source: list[Edge], changes: Changes
    ) -> None:
        self._above_target, self._above_source = above_target, above_source
        self._moving = [edge for edge in above_target + above_source if not edge.static]
        self.histories = [edge.history for edge in self._moving]
        self._watches = [edge.history.watch for edge in self._moving]
        self._changes, self._seen = changes, Changes(-1, -1)
        self._answers: dict[int, FlatPose] = {}
        self._computed = 0  # of those answers, the ones that were not read ahead
        self._checked, self._arrived = range(0), 0
        self._latest: FlatPose | None = None

    def at(self, moment: Moment) -> FlatPose:
        time, arrived = moment.time, moment.arrived
        is_checked = self._seen.all == self._changes.all and time in self._checked
        if is_checked and not moment.is_unstamped:
            if not self._latest:
                return self._answers.get(time) or self._look_up(time)
            if arrived >= self._arrived:
                return self._latest
        # With `latest`, this is the time that all edges have reached.
        pose = self.at_time(min([history.time_for(moment) for history in self.histories]))
        if not (moment.is_unstamped or any(w.stretches or w.jump for w in self._watches)):
            spans = [history.same_verdict(time, arrived) for history in self.histories]
            self._checked = range(max([s.start for s in spans]), min([s.stop for s in spans]))
            self._seen.all, self._arrived = self._changes.all, arrived
            self._latest = pose if self.histories[0].takes_latest else None
        return pose

    def at_time(self, time: int) -> FlatPose:
        if self._seen.late != self._changes.late:
            self._seen.late, self._answers = self._changes.late, {}
        for history, watch in zip(self.histories, self._watches, strict=True):
            history.around(time)  # raises if the rules refuse this time
            if watch.stretches or watch.jump:
                history.check(watch, time)
        return self._answers.get(time) or self._look_up(time)

    def with_rivals(self, moment: Moment) -> tuple[FlatPose, Rivals]:
        time = min(history.time_for(moment) for history in self.histories)
        poses, rivals = self._moving_poses(time), []
        for edge, watch in zip(self._moving, self._watches, strict=True):
            pairs = watch.rivals(time)
            if not pairs and watch.covers(time):  # the frame keeps changing its parent
                edge.history.check(watch, time)
            for pair in pairs:
                one, other = (
                    self._joined(poses | {edge.child: flat_pose(value)}) for value in pair
                )
                rivals.append((one, other))
        return self._joined(poses), rivals

    def read_ahead(self, coming: Mapping[tuple[str, str], list[Transform]], times: Times) -> None:
        """Find the poses at these times at once, from the transforms that are about to come.

        This only fills the answers, and only where the transforms are valid and in order.
        """
        columns, first = {}, int(times.min())
        for edge in self._moving:
            history, new = edge.history, coming.get((edge.parent, edge.child), [])
            start = max(bisect_left(history.stamps, first) - 1, 0)
            stamps = np.array(history.stamps[start:] + [each[0] for each in new], np.int64)
            values = np.array(history.values[start:] + [each[3] for each in new])
            if len(stamps) < 2 or (np.diff(stamps) <= 0).any() or not _are_valid(values):
                return
            times = times[(stamps[0] <= times) & (times <= stamps[-1])]
            columns[edge.child] = stamps, values
        pose = self._joined({child: between_each(*each, times) for child, each in columns.items()})
        self._answers = dict(zip(times.tolist(), np.column_stack(pose).tolist(), strict=True))
        self._seen.late, self._computed = self._changes.late, 0

    def _look_up(self, time: int) -> FlatPose:
        pose = self._compute(time)
        self._computed += 1
        if self._computed > _MOST_ANSWERS:
            self._answers, self._computed = {}, 0
        self._answers[time] = pose
        return pose

    def _compute(self, time: int) -> FlatPose:
        return self._joined(self._moving_poses(time))

    def _moving_poses(self, time: int) -> dict[str, FlatPose]:
        return {edge.child: between(*edge.history.around(time)) for edge in self._moving}

    def _joined(self, moving: Mapping[str, FlatPose]) -> FlatPose:
        def from_the_top(edges: list[Edge]) -> FlatPose:
            poses = [flat_pose(e.static) if e.static else moving[e.child] for e in reversed(edges)]
            return reduce(flat.compose, poses or [flat.IDENTITY])

        top_T_source = from_the_top(self._above_source)
        if not self._above_target:
            return top_T_source
        return flat.compose(flat.inverse(from_the_top(self._above_target)), top_T_source)


def _are_valid(transforms: Array) -> bool:
    if not (abs(transforms) < LARGEST**0.5 / 2).all():
        return False
    return bool((abs(np.sum(transforms[:, 3:] ** 2, axis=1) - 1) < UNIT_TOLERANCE).all())
