"""Poses from a robot's model and its stream of joint states."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from math import remainder, tau
from typing import TYPE_CHECKING, Any

import numpy as np

from wrench_tools.errors import SampleError, listed
from wrench_tools.frames.history import History
from wrench_tools.frames.source import Chain, Timing, UnknownFrame
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST, FlatPose

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


class ModelPoses:
    """A `PoseSource` whose frames are the URDF's links, each behind `prefix`."""

    def __init__(self, timing: Timing, prefix: str = "") -> None:
        self.timing, self.prefix, self.version = timing, prefix, 0
        self._tree: Tree | None = None
        self._absence = "no robot_description has arrived. Is robot_state_publisher running?"
        self._histories: dict[str, History[float]] = {}
        self._in_order: list[tuple[History[float], bool]] = []
        self._chains: dict[tuple[str, str], Chain] = {}  # shared, and so is each one's last pose

    @property
    def tree(self) -> Tree:
        if self._tree is None:
            raise SampleError("no robot model", self._absence, may_arrive=True)
        return self._tree

    def set_tree(self, tree: Tree) -> None:
        self._tree, self.version, self._chains = tree, self.version + 1, {}
        self._histories = {
            name: self._histories.get(name) or History(f"joint {name!r}", self.timing)
            for name in tree.joints
        }
        self._in_order = [
            (history, tree.moving[name].kind != "prismatic")
            for name, history in self._histories.items()
        ]

    def lose_tree(self, reason: str) -> None:
        self._tree, self._absence, self.version = None, reason, self.version + 1
        self._chains = {}

    def add(self, stamp: int, names: Sequence[str], positions: Sequence[float]) -> bool:
        """Store a joint state, and return whether it names a joint of this robot."""
        if len(names) != len(positions):
            raise SampleError(
                "bad joint state",
                f"a joint state has {len(names)} names but {len(positions)} positions",
            )
        ours, bad = False, []
        for name, position in zip(names, positions, strict=True):
            if history := self._histories.get(name):
                ours = True
                if abs(position) < LARGEST:
                    history.add(stamp, position)
                else:
                    bad.append(name)
        if bad:
            raise SampleError("bad joint state", f"the position of {listed(bad)} is not finite")
        return ours

    def rewind(self) -> None:
        for history in self._histories.values():
            history.rewind()

    def frames(self) -> Collection[str]:
        return [self.prefix + link for link in self._tree.description.links] if self._tree else []

    def root(self) -> str:
        return self.prefix + self.tree.root

    def top(self, frame: str) -> str:
        return self.root()

    def link(self, frame: str) -> str | None:
        """Return the link that a frame names, if it names one."""
        link = frame.removeprefix(self.prefix)
        return (
            link if frame.startswith(self.prefix) and link in self.tree.description.links else None
        )

    def require_link(self, frame: str) -> str:
        link = self.link(frame)
        if link is None:
            raise UnknownFrame(frame, f"the robot {self.tree.description.name!r}", self.frames)
        return link

    def chain(self, target: str, source: str) -> Chain:
        if (target, source) not in self._chains:
            self._chains[target, source] = self._new_chain(target, source)
        return self._chains[target, source]

    def _new_chain(self, target: str, source: str) -> Chain:
        tree, links = self.tree, (self.require_link(target), self.require_link(source))
        frames, indices = [tree.frame(link) for link in links], tree.joints_between(*links)
        q = np.zeros(len(tree.joints))
        pose = flattened(tree.placement(q, *frames))
        if not indices:
            return Chain.rigid(pose)
        columns, last = np.array(indices), [0.0] * len(indices)

        def at(time: int) -> FlatPose:
            nonlocal pose, last
            positions = self._interpolated(time, indices)
            if positions != last:
                last = q[columns] = positions
                pose = flattened(tree.placement(q, *frames))
            return pose

        return Chain(at, None, [self._in_order[index][0] for index in indices])

    def positions(self, time: int, exact: Sequence[int] = ()) -> Array:
        """Return all joints at a time. Those not in `exact` keep their last value for a while.

        A gripper reports more slowly than its arm, and the arm's torques should not wait for it.
        """
        names = self.tree.joints
        if missing := [name for name in names if not self._histories[name].stamps]:
            raise SampleError(
                "missing joint", f"joint_states has not named {listed(missing)}", may_arrive=True
            )
        known = dict(zip(exact, self._interpolated(time, exact), strict=True))
        if exact:
            time = self._in_order[exact[0]][0].time_for(time)
        return np.array(
            [known[k] if k in known else self._held(time, k) for k in range(len(names))]
        )

    def _interpolated(self, time: int, indices: Iterable[int]) -> list[float]:
        positions = []
        for index in indices:
            history, turns = self._in_order[index]
            positions.append(_between(*history.around(history.time_for(time)), turns))
        return positions

    def _held(self, time: int, index: int) -> float:
        history, turns = self._in_order[index]
        last = history.stamps[-2:]
        lag, most = time - last[-1], self.timing.longest_hold(last[-1] - last[0])
        if 0 <= lag <= most or not time:
            return history.values[-1]
        if lag > 0:
            raise SampleError(
                "stale pose",
                f"{history.name} has been silent for {lag / 1e9:.3f} s. "
                "If it is always that slow, raise max_pose_gap",
                may_arrive=True,
            )
        if 0 < history.stamps[0] - time <= most:
            return history.values[0]
        return _between(*history.around(time), turns)


def _between(before: float, after: float, fraction: float, turns: bool) -> float:
    step = after - before
    return before + fraction * (remainder(step, tau) if turns else step)  # an angle may wrap


def flattened(placement: Any) -> FlatPose:
    """Return Pinocchio's SE3 as a flat pose."""
    (a, b, c, x), (d, e, f, y), (g, h, i, z), _ = placement.homogeneous.tolist()
    return a, b, c, d, e, f, g, h, i, x, y, z
