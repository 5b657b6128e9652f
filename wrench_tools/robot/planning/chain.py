"""The joints that a plan moves, with their start and their limits. All other joints stand still."""

from collections.abc import Mapping, Sequence

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed, suggestion
from wrench_tools.robot.batches import in_joint_order
from wrench_tools.robot.tree import Tree
from wrench_tools.spatial.arrays import Array, checked

DECIMALS = 5  # of the numbers in a goal
_LEVER = 0.3  # m: a prismatic joint's metres count as radians on this lever
_FASTEST = 6.3  # rad/s: a higher limit in a URDF is a placeholder
_END_STOP = 0.1  # rad: a plan stays this far from a limit, unless it starts nearer

Ranges = Mapping[str, Sequence[float]]


class Chain:
    def __init__(
        self, tree: Tree, frame: str, start: Mapping[str, float], ranges: Ranges, share: float
    ) -> None:
        self.tree, self.frame = tree, tree.frame(frame)
        self.indices = tree.joints_between(tree.root, frame)
        self.names = [tree.joints[index] for index in self.indices]
        if not self.names:
            raise WrenchToolsError(f"no joint moves {frame!r}: give the sensor's frame in --frame")
        on_tool = tree.links_from(tree.link_of(self.names[-1]))[1:]
        fingers = (name for name in tree.joints if tree.link_of(name) in on_tool)
        self.assumed = {n: np.clip(0, *tree.moving[n].limits) for n in fingers if n not in start}
        given = in_joint_order(tree, "start (--joints)", {**self.assumed, **start})
        self._held = checked("--joints", given).round(DECIMALS)
        self.start = self._held[self.indices]
        self.units = np.where(tree.is_prismatic, _LEVER, 1.0)[self.indices]
        joints = [tree.moving[name] for name in self.names]
        if unknown := [joint.name for joint in joints if not joint.speed]:
            raise WrenchToolsError(f"the URDF lacks <limit velocity> for {listed(unknown)}: add it")
        self.speeds = share * np.minimum([joint.speed for joint in joints], _FASTEST * self.units)
        self.limits = np.array([joint.limits for joint in joints])
        for name, ends in ranges.items():
            if name not in self.names:
                raise WrenchToolsError(f"--range has {name!r}. {suggestion(name, self.names)}")
            limits, ends = self.limits[self.names.index(name)], checked("--range", ends, 2)
            limits[:] = np.clip(np.sort(ends), *limits)
        for name, value, (lower, upper) in zip(self.names, self.start, self.limits, strict=True):
            if not lower - 1e-5 <= value <= upper + 1e-5:
                raise WrenchToolsError(
                    f"{name!r} starts at {value:g}, outside its range of {lower:g} to {upper:g}. "
                    "Move it inside. Positions are in rad or m"
                )

    def whole(self, q: Array) -> Array:
        """Return the positions of all the tree's joints, for one or many of the chain's."""
        positions = np.tile(self._held, (*q.shape[:-1], 1))
        positions[..., self.indices] = q
        return positions

    def room(self, reach: Array | float) -> tuple[Array, Array]:
        """Return the least and the most positions for a plan, within `reach` rad of the start."""
        stop = np.minimum(_END_STOP * self.units, np.ptp(self.limits, axis=1) / 10)
        lower = np.maximum(self.limits[:, 0] + stop, self.start - reach * self.units)
        upper = np.minimum(self.limits[:, 1] - stop, self.start + reach * self.units)
        return np.minimum(lower, self.start), np.maximum(upper, self.start)
