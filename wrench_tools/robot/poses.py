"""Poses from a robot's model and its stream of joint states."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from math import pi, tau
from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.frames.clock import Clock, Moment, Times, for_each_row
from wrench_tools.frames.history import History, Step
from wrench_tools.frames.rules import PoseRules
from wrench_tools.frames.source import Chain, FixedChain, PoseSource, UnknownFrame
from wrench_tools.messages import JointState
from wrench_tools.problems import Notices
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST, FlatPose, Number, as_array

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_END_OF_TIME = 2**63
_MOST_ANSWERS = 500


class Joint(History[float]):
    """The recent positions of one joint."""

    turns = True

    def distance(self, one: float, other: float) -> float:
        return abs((other - one + pi) % tau - pi if self.turns else other - one)

    def at(self, moment: Moment) -> Number:
        time = self.time_for(moment)
        return self._between(*self.around(time)) if isinstance(time, int) else self.at_each(time)

    def at_each(self, times: Times, max_gap: int = 0) -> Number:
        return self._between(*self.around_each(times, max_gap))

    def longest_hold(self) -> int:
        last = self.stamps[-2:]
        return self._rules.longest_hold(last[-1] - last[0])

    def held_at_each(self, times: Times) -> Number:
        with suppress(SampleError):
            return self.at_each(times, self.longest_hold())
        return np.array(for_each_row(self.held_at, times, 0))

    def held_at(self, time: int, _arrived: int = 0) -> Number:
        """Return the position without waiting: the last value holds for a while."""
        if self.conflicts.stretches:
            self.check_conflicts(time)
        if not (lag := time - self.stamps[-1]):
            return self.values[-1]
        most = self.longest_hold()
        if 0 < lag <= most:
            return self.values[-1]
        if lag > 0:
            raise SampleError(
                Cause.STALE_POSE,
                f"{self.name} has been silent for {lag / 1e9:.3f} s. "
                "If it is always that slow, raise max_pose_gap",
                may_arrive=True,
            )
        if 0 < self.stamps[0] - time <= most:
            return self.values[0]
        return self._between(*self.around(time, most))

    def last_known(self, time: int, default: float) -> Number:
        """Return the position, or else the last one before this time, however old."""
        with suppress(SampleError):
            if self.stamps:
                return self.held_at(time)
        index = bisect_right(self.stamps, time)
        return self.values[max(index - 1, 0)] if self.values else default

    def _between(self, before: Number, after: Number, fraction: Number) -> Number:
        step = after - before
        if self.turns:  # an angle may wrap
            step = (step + pi) % tau - pi
        return before + fraction * step


class ModelChain(Chain):
    histories: Sequence[Joint]

    def __init__(self, tree: Tree, joints: Sequence[Joint], target: str, source: str) -> None:
        self._tree, self._frames = tree, (tree.frame(target), tree.frame(source))
        self._moving = np.array(tree.joints_between(target, source), int)
        self.histories = [joints[index] for index in self._moving]
        self._q = np.zeros(len(joints))
        self._answers: dict[tuple[Number, ...], FlatPose] = {}

    def at(self, moment: Moment) -> FlatPose:
        positions = [joint.at(moment) for joint in self.histories]
        if isinstance(moment.time, int):
            return self.pose(tuple(positions))
        return list(np.array([self.pose(tuple(row)) for row in as_array(positions).tolist()]).T)

    def pose(self, positions: tuple[Number, ...]) -> FlatPose:
        """Stages share a chain, so it keeps its latest answers."""
        if (pose := self._answers.get(positions)) is None:
            if len(self._answers) > _MOST_ANSWERS:
                self._answers.clear()
            self._q[self._moving] = positions
            pose = self._answers[positions] = self._tree.flat_pose(self._q, *self._frames)
        return pose


class ModelPoses(PoseSource):
    """The frames are the URDF's links, each with `prefix` before its name."""

    version = 0

    def __init__(self, rules: PoseRules, clock: Clock, notices: Notices, prefix: str = "") -> None:
        self._rules, self._clock, self._notices, self.prefix = rules, clock, notices, prefix
        self._tree: Tree | None = None
        self._why_no_tree = "no robot_description has arrived. Is robot_state_publisher running?"
        self.by_name: dict[str, Joint] = {}
        self.joints: list[Joint] = []
        self.chains: dict[tuple[str, str], Chain] = {}

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            raise SampleError(Cause.NO_ROBOT_MODEL, self._why_no_tree, may_arrive=True)
        return self._tree

    def set_tree(self, tree: Tree) -> None:
        self._tree, self.version, self.chains = tree, self.version + 1, {}
        self.by_name = {
            name: self.by_name.get(name)
            or Joint(f"joint {name!r}", self._rules, self._clock, self._notices)
            for name in tree.joints
        }
        self.joints = list(self.by_name.values())
        for name, joint in self.by_name.items():
            joint.turns = tree.moving[name].kind != "prismatic"

    def lose_tree(self, reason: str) -> None:
        self._tree, self._why_no_tree = None, reason
        self.version, self.chains = self.version + 1, {}

    def add(self, state: JointState) -> bool:
        """Store a joint state, and return whether it names a joint of this robot."""
        stamp, names, positions = state.stamp, state.names, state.position
        if len(names) != len(positions):
            raise SampleError(
                Cause.BAD_JOINT_STATE,
                f"a joint state has {len(names)} names but {len(positions)} positions",
            )
        is_ours, bad = False, []
        for name, position in zip(names, positions, strict=True):
            if joint := self.by_name.get(name):
                is_ours = True
                if abs(position) < LARGEST:
                    joint.add(stamp, position)
                else:
                    bad.append(name)
        if bad:
            raise SampleError(Cause.BAD_JOINT_STATE, f"the position of {listed(bad)} is not finite")
        return is_ours

    def only_extends(self, state: JointState) -> bool:
        """Tell whether this joint state leaves every earlier answer as it is."""
        joints = self.by_name
        return all(joints[name].only_extends(state.stamp) for name in state.names if name in joints)

    def note_step(self, step: Step) -> None:
        for joint in self.joints:
            joint.note_step(step)

    def frames(self) -> Collection[str]:
        return [self.prefix + link for link in self._tree.description.links] if self._tree else []

    def root(self) -> str:
        return self.prefix + self.tree.root

    def link(self, frame: str) -> str | None:
        """Return the link that a frame names, if it names one."""
        link = frame.removeprefix(self.prefix)
        is_link = frame.startswith(self.prefix) and link in self.tree.description.links
        return link if is_link else None

    def require_link(self, frame: str) -> str:
        link = self.link(frame)
        if link is None:
            raise UnknownFrame(frame, f"the robot {self.tree.description.name!r}", self)
        return link

    def chain(self, target: str, source: str) -> Chain:
        if (target, source) not in self.chains:
            links = self.require_link(target), self.require_link(source)
            chain = ModelChain(self.tree, self.joints, *links)
            self.chains[target, source] = chain if chain.histories else FixedChain(chain.pose(()))
        return self.chains[target, source]

    def positions(
        self, moment: Moment, exact: Iterable[int] = (), defaults: Mapping[int, float] | None = None
    ) -> Array:
        """Return all joints, with a row for each sample of a batch. Only `exact` are waited for.

        A gripper reports more slowly than its arm, and the arm's torques should not wait for it.
        The joints in `defaults` may be silent.
        """
        joints, defaults = self.joints, defaults or {}
        if missing := [k for k, joint in enumerate(joints) if not (joint.stamps or k in defaults)]:
            raise SampleError(
                Cause.MISSING_JOINT,
                f"joint_states has not named {listed(self.tree.joints[k] for k in missing)}",
                may_arrive=True,
            )
        known = {index: joints[index].at(moment) for index in exact if index not in defaults}
        time = joints[next(iter(known))].time_for(moment) if known else moment.time
        for index, joint in enumerate(joints):
            if index in known:
                continue
            if isinstance(time, int):  # only for a single sample does 0 mean the latest
                if index in defaults:
                    known[index] = joint.last_known(time or _END_OF_TIME, defaults[index])
                else:
                    known[index] = joint.held_at(time) if time else joint.values[-1]
            elif index in defaults:
                known[index] = np.array(
                    [joint.last_known(t, defaults[index]) for t in time.tolist()]
                )
            else:
                known[index] = joint.held_at_each(time)
        return as_array([known[index] for index in range(len(joints))])
