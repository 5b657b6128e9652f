"""The way between two links of a robot's model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.frames.clock import Moment
from wrench_tools.frames.source import Chain, Rivals
from wrench_tools.robot.joint_group import JointGroup
from wrench_tools.spatial.flat import FlatPose

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_MOST_ANSWERS = 500


class ModelChain(Chain):
    histories: Sequence[JointGroup]

    def __init__(self, tree: Tree, groups: Sequence[JointGroup], target: str, source: str) -> None:
        self._tree, self._frames = tree, (tree.frame(target), tree.frame(source))
        moving = set(tree.joints_between(target, source))
        self.histories = [group for group in groups if moving & set(group.indices)]
        for group in self.histories:
            group.needed |= moving
        weights = [float(index in moving) for index in range(len(tree.joints))]
        self._watches = [(group, group.watch_for(weights)) for group in self.histories]
        self._indices = np.array([k for group in self.histories for k in group.indices], int)
        self._q = np.zeros(len(tree.joints))
        self._answers: dict[tuple[float, ...], FlatPose] = {}
        self._last: tuple[Moment | None, int, FlatPose] = None, 0, ()

    def at(self, moment: Moment) -> FlatPose:
        if moment is self._last[0] and moment.time == self._last[1]:  # the next stage asks too
            return self._last[2]
        positions: tuple[float, ...] = ()
        for group, watch in self._watches:
            positions += tuple(group.at(moment))
            if watch.stretches or watch.jump:
                group.check(watch, group.time_for(moment))
        self._last = moment, moment.time, self.pose(positions)
        return self._last[2]

    def at_time(self, time: int) -> FlatPose:
        for group, watch in self._watches:
            group.check(watch, time)
        return self.pose(tuple(q for group in self.histories for q in group.at_time(time)))

    def with_rivals(self, moment: Moment) -> tuple[FlatPose, Rivals]:
        values = {group: group.at(moment) for group in self.histories}

        def pose(changes: Mapping[JointGroup, Sequence[float]]) -> FlatPose:
            return self.pose(tuple(x for each in {**values, **changes}.values() for x in each))

        return pose({}), [
            (pose({group: one}), pose({group: other}))
            for group, watch in self._watches
            for one, other in watch.rivals(group.time_for(moment))
        ]

    def pose(self, positions: tuple[float, ...]) -> FlatPose:
        """Stages share a chain, so it keeps its latest answers."""
        if (pose := self._answers.get(positions)) is None:
            if len(self._answers) > _MOST_ANSWERS:
                self._answers.clear()
            self._q[self._indices] = positions
            pose = self._answers[positions] = self._tree.flat_pose(self._q, *self._frames)
        return pose
