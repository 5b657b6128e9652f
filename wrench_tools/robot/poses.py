"""Poses from a robot's model and its stream of joint states."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from math import hypot, nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wrench_tools.errors import Cause, SampleError, listed
from wrench_tools.frames.clock import Clock, Moment
from wrench_tools.frames.history import Step
from wrench_tools.frames.rules import PoseRules
from wrench_tools.frames.source import Chain, FixedChain, PoseSource, UnknownFrame
from wrench_tools.messages import JointState
from wrench_tools.problems import Notices
from wrench_tools.robot.joint_group import JointGroup
from wrench_tools.robot.leverage import leverage
from wrench_tools.robot.model_chain import ModelChain
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_MOST_LAYOUTS = 64
_GARBLED = 50_000_000  # for this long, or one period, a bad position spoils its whole message


class JointRates(NamedTuple):
    """The names in one joint state, and the last velocities and efforts of all the robot's joints.

    NaN stands for not known.
    """

    names: tuple[str, ...]
    velocities: Array
    efforts: Array


NO_RATES = JointRates((), np.zeros(0), np.zeros(0))


class _Layout(NamedTuple):
    """Where a message with certain names has each group's joints. None means just as they come."""

    groups: list[tuple[JointGroup, list[int] | None]]
    columns: list[int]  # of all of the robot's joints that the message names…
    indices: list[int] | slice  # …and their places in the robot


class ModelPoses(PoseSource):
    """The frames are the URDF's links, each with `prefix` before its name."""

    version = 0

    def __init__(self, rules: PoseRules, clock: Clock, notices: Notices, prefix: str = "") -> None:
        self._rules, self._clock, self._notices, self.prefix = rules, clock, notices, prefix
        self._tree: Tree | None = None
        self._why_no_tree = "no robot_description has arrived. Is robot_state_publisher running?"
        self.groups: list[JointGroup] = []
        self._places: dict[str, tuple[int, bool]] = {}  # each joint's index, and whether it turns
        self._layouts: dict[tuple[str, ...], _Layout] = {}
        self.chains: dict[tuple[str, str], Chain] = {}
        self._rates = NO_RATES
        self._leverage: list[float] = []

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            raise SampleError(Cause.NO_ROBOT_MODEL, self._why_no_tree, may_arrive=True)
        return self._tree

    def set_tree(self, tree: Tree) -> None:
        """Joints that the new tree has too keep their histories."""
        self._tree, new = tree, set(tree.joints) - self._places.keys()
        self._places = {name: (k, not tree.is_prismatic[k]) for k, name in enumerate(tree.joints)}
        self._leverage = leverage(tree)
        kept = [self._part(group, self._places) for group in self.groups]
        self._set_groups([*kept, self._group([name for name in tree.joints if name in new])])

    def _group(self, names: Sequence[str]) -> JointGroup | None:
        joints = [(name, *self._places[name]) for name in names]
        return JointGroup(joints, self._rules, self._clock, self._notices) if joints else None

    def _part(self, group: JointGroup, names: Collection[str]) -> JointGroup | None:
        columns = [k for k, name in enumerate(group.joints) if name in names]
        columns.sort(key=lambda k: self._places[group.joints[k]])
        if part := self._group([group.joints[k] for k in columns]):
            part.copy_from(group, lambda value: [value[k] for k in columns])
        return part

    def _set_groups(self, groups: Sequence[JointGroup | None]) -> None:
        self.groups = [group for group in groups if group]
        for group in self.groups:
            group.usual_watch = group.watch_for(self._leverage)
        self.version, self.chains, self._layouts = self.version + 1, {}, {}

    def _layout(self, names: tuple[str, ...]) -> _Layout:
        """Split each group of which this message has only some joints."""
        column_of = {
            name: k for k, name in reversed(list(enumerate(names))) if name in self._places
        }
        groups: list[JointGroup | None] = []
        for group in self.groups:
            absent = {name for name in group.joints if name not in column_of}
            is_split = 0 < len(absent) < len(group.joints)
            groups += (
                [self._part(group, column_of), self._part(group, absent)] if is_split else [group]
            )
        if len(groups) > len(self.groups):
            self._set_groups(groups)
        if len(self._layouts) >= _MOST_LAYOUTS:
            self._layouts.clear()
        named = [
            (group, None if tuple(group.joints) == names else [column_of[n] for n in group.joints])
            for group in self.groups
            if group.joints[0] in column_of
        ]
        is_whole = names == tuple(self._places)
        indices = slice(None) if is_whole else [self._places[name][0] for name in column_of]
        self._layouts[names] = layout = _Layout(named, list(column_of.values()), indices)
        return layout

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
        if not hypot(*positions) < LARGEST:
            return self._add_finite_ones(state)
        layout = self._layouts.get(names) or self._layout(names)
        for group, columns in layout.groups:
            is_intact = group.add(
                stamp, positions if columns is None else [positions[k] for k in columns]
            )
            if not is_intact:
                group.velocities.clear()
            if len(v := state.velocity) == len(names):
                group.add_velocity(stamp, v if columns is None else [v[k] for k in columns])
        return bool(layout.groups)

    def _add_finite_ones(self, state: JointState) -> bool:
        pairs = list(zip(state.names, state.position, strict=True))
        good = {
            name: position for name, position in pairs if abs(position) < LARGEST / len(pairs) / 2
        }
        bad = [name for name in state.names if name in self._places and name not in good]
        rest = JointState(state.stamp, tuple(good), list(good.values()))
        if not bad:
            return self.add(rest)
        # If a joint that was fine just now turns to garbage, the rest of the message may be too.
        groups = (group for group in self.groups if group.stamps and bad[0] in group.joints)
        if not any(
            abs(state.stamp - group.stamps[-1]) < max(group.usual_step() * 3 // 2, _GARBLED)
            for group in groups
        ):
            self.add(rest)
        raise SampleError(Cause.BAD_JOINT_STATE, f"the position of {listed(bad)} is not finite")

    def rates(self, state: JointState) -> JointRates:
        """Merge a joint state with the joints of other messages."""
        names, (_, velocities, efforts) = state.names, self._rates
        velocities = self._merged(velocities, names, state.velocity)
        self._rates = JointRates(names, velocities, self._merged(efforts, names, state.effort))
        return self._rates

    def _merged(self, old: Array, names: tuple[str, ...], values: Sequence[float]) -> Array:
        _, columns, indices = self._layouts.get(names) or self._layout(names)
        is_given = len(values) == len(names)
        if is_given and isinstance(indices, slice):
            return np.array(values)
        new = old.copy() if len(old) == len(self._places) else np.full(len(self._places), nan)
        new[indices] = [values[k] for k in columns] if is_given else nan
        return new

    def note_step(self, step: Step) -> None:
        self.version += 1  # as tf does, so that the estimate of the motion starts again
        for group in self.groups:
            group.note_step(step)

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

    def named_link(self, name: str) -> str:
        """Return the link for a name that may lack the prefix."""
        return name if name in self.tree.description.links else self.require_link(name)

    def chain(self, target: str, source: str) -> Chain:
        if (target, source) not in self.chains:
            links = self.require_link(target), self.require_link(source)
            chain = ModelChain(self.tree, self.groups, *links)
            self.chains[target, source] = chain if chain.histories else FixedChain(chain.pose(()))
        return self.chains[target, source]

    def positions(
        self,
        moment: Moment,
        exact: Sequence[JointGroup] = (),
        defaults: Mapping[int, float] | None = None,
    ) -> Array:
        """Return the positions of all joints. Only `exact` are waited for.

        A gripper reports more slowly than its arm, and the arm's torques should not wait for it.
        The joints in `defaults` may be silent.
        """
        groups, defaults = self.groups, defaults or {}
        if len(groups) == 1 and groups[0].stamps and not defaults:
            (group,) = groups  # the usual case: one driver sends all joints
            if exact:
                return np.array(group.at(moment))
            return np.array(group.held_at(moment.time))
        if missing := [g for g in groups if not (g.stamps or g.indices[0] in defaults)]:
            names = listed(name for group in missing for name in group.joints)
            raise SampleError(
                Cause.MISSING_JOINT, f"joint_states has not named {names}", may_arrive=True
            )
        q = np.empty(len(self._places))
        for group in exact:
            q[group.places] = group.at(moment)
        time = exact[0].time_for(moment) if exact else moment.time
        for group in groups:
            if not group.stamps:
                q[group.places] = [defaults[index] for index in group.indices]
            elif group not in exact:
                look_up = group.last_known if group.indices[0] in defaults else group.held_at
                q[group.places] = look_up(time)
        return q
