"""Joints that nobody publishes, such as a gripper's, and how wrong the torques can be without."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from math import hypot, inf, pi, sin
from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.lineage import lineage
from wrench_tools.robot.joint_group import JointGroup
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.sample import Context
from wrench_tools.stages.torques.loaded_link import loaded_link

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_LIGHT = 0.2  # the share of the moving mass up to which a joint counts as a gripper's


class SilentJoints:
    """`defaults` has the position of each silent joint, by its index, until it speaks again."""

    def __init__(self, poses: Poses) -> None:
        self._poses, self._model = poses, poses.model
        self.defaults: dict[int, float] = {}
        self._last_stamps: dict[int, list[int]] = {}
        self._tree: Tree | None = None
        self._optional: list[int] | None = None
        self._needed: Collection[int] = ()
        self.largest_error, self.words = 0.0, ""

    def prepare(self, tree: Tree, context: Context) -> None:
        """`tree` carries the tool of this context."""
        if self._tree is None or self._tree.description is not tree.description:
            self.defaults = {}
        self._tree, self._context, self._optional = tree, context, None
        if self.defaults:
            optional = self._optional_joints(tree)
            self.defaults = {k: value for k, value in self.defaults.items() if k in optional}
            self._describe(tree)

    def require(self, joints: Collection[int]) -> None:
        self._needed, self._optional = joints, None
        self.defaults = {k: value for k, value in self.defaults.items() if k not in joints}

    def forget_those_that_spoke(self) -> None:
        for group in self._model.groups:
            for index in group.indices:
                if index in self.defaults and group.stamps[-1:] != self._last_stamps[index]:
                    del self.defaults[index]

    def use_defaults(self, moment: Moment) -> bool:
        """Give up on the joints that keep this sample waiting. Return whether there are any."""
        tree = self._tree
        if tree is None or tree.description is not self._poses.description:
            return False
        may_lack = set(self._optional_joints(tree)) - self.defaults.keys()
        silent = [
            g for g in self._model.groups if may_lack >= set(g.indices) and _is_silent(g, moment)
        ]
        for group in silent:
            for index in group.indices:
                lower, upper = tree.moving[tree.joints[index]].limits
                self.defaults[index] = 0.0 if lower <= 0 <= upper else (lower + upper) / 2
                self._last_stamps[index] = group.stamps[-1:]
        if silent:
            self._describe(tree)
            self._poses.notices[Cause.SILENT_JOINT] = self.words
        return bool(silent)

    def needed_joints(self, tree: Tree) -> list[int]:
        """Return the joints that move the sensor, and those that were required."""
        link = self._loaded_link()
        return [*self._needed, *(tree.joints_between(tree.root, link) if link else ())]

    def _loaded_link(self) -> str | None:
        with suppress(SampleError):  # there may be no wrench yet, or none at all
            return loaded_link(self._poses.extended, self._context.convention, False)
        return None

    def _optional_joints(self, tree: Tree) -> list[int]:
        """Return the joints that do not move the sensor, and lie beyond it or move little mass."""
        if self._optional is None:
            needed, loaded = self.needed_joints(tree), self._loaded_link()
            beyond = tree.links_from(loaded) if loaded else []
            masses = {link: each.mass for link, each in tree.description.links.items()}
            carried = np.zeros(len(tree.joints))
            for link, mass in masses.items():
                carried[tree.joints_between(tree.root, link)] += mass
            self._optional = [
                index
                for index, name in enumerate(tree.joints)
                if index not in needed
                and (tree.link_of(name) in beyond or carried[index] <= _LIGHT * carried.max())
            ]
        return self._optional

    def _describe(self, tree: Tree) -> None:
        sentences, moment = [], 0.0
        groups = (group for group in self._model.groups if group.values)
        last = {k: x for g in groups for k, x in zip(g.indices, g.values[-1], strict=True)}
        for index, default in self.defaults.items():
            name, position = tree.joints[index], last.get(index, default)
            sentences.append(
                f"joint {name!r} has been silent, so it is held at {position:g}"
                if index in last
                else f"joint_states has not named {name!r}, so it is taken to be at {position:g}"
            )
            moment += _largest_shift(tree, index, position)
        self.largest_error = moment * hypot(*self._poses.settings.gravity)
        size = f"by up to {self.largest_error:.2g} N·m"
        if self.largest_error == inf:
            size = "by any amount, because the URDF gives no limits"
        self.words = f"{'; '.join(sentences)}. The torques of gravity can be wrong {size}"


def _is_silent(group: JointGroup, moment: Moment) -> bool:
    with suppress(SampleError):
        if group.stamps:
            group.held_at(group.stamps[-1] if moment.is_unstamped else moment.time)
            return False
    return True


def _largest_shift(tree: Tree, index: int, position: float) -> float:
    """Return a bound on Σ mass × distance, between this position and any other allowed one."""
    travel = max(abs(limit - position) for limit in tree.moving[tree.joints[index]].limits)
    total, joint_above = 0.0, tree.description.joint_above
    for row, (name, joint) in enumerate(tree.moving.items()):
        if not (factor := abs(tree.coupling[row, index])):
            continue
        child = tree.link_of(name)
        for link in tree.links_from(child):
            if not (mass := tree.inertials[link].mass):
                continue
            if joint.kind == "prismatic":
                total += mass * factor * travel
                continue
            way = lineage(tree.parents, link)
            between = [joint_above[each] for each in way[: way.index(child)]]
            radius = hypot(*tree.inertials[link].xyz) + sum(hypot(*each.xyz) for each in between)
            radius += sum(max(map(abs, e.limits)) for e in between if e.kind == "prismatic")
            total += mass * 2 * radius * sin(min(factor * travel, pi) / 2)
    return total
