"""The joints that a plan moves, with their start and their limits. All other joints stand still."""

import numpy as np

from wrench_tools.errors import WrenchToolsError, check_choice
from wrench_tools.robot.batches import in_joint_order
from wrench_tools.robot.tree import Tree
from wrench_tools.spatial.arrays import Array, checked
from wrench_tools.spatial.si import joint_range

_LEVER = 0.3  # m: a prismatic joint's metres count as radians on this lever
_FASTEST = 6.3  # rad/s: a higher limit in a URDF is a placeholder
_END_STOP = 0.1  # rad: a plan stays this far from a limit, unless it starts nearer
Ranges = dict[str, tuple[float, float]]


class Chain:
    def __init__(
        self, tree: Tree, frame: str, start: dict[str, float], ranges: Ranges, share: float
    ) -> None:
        self.tree, self.frame = tree, tree.frame(frame)
        self.indices = tree.joints_between(tree.root, frame)
        self.names = [tree.joints[index] for index in self.indices]
        if not self.names:
            raise WrenchToolsError(f"no joint moves {frame!r}: give the sensor's frame in --frame")
        on_tool = tree.links_from(tree.link_of(self.names[-1]))[1:]
        self.fingers = [name for name in tree.moving if tree.link_of(name) in on_tool]
        given = {name: np.median([0, *tree.moving[name].limits]) for name in self.fingers} | start
        if given.keys() >= set(tree.joints):  # joint_states may hold another robot's joints too
            given = {name: given[name] for name in tree.joints}
        self._held = checked("--joints", in_joint_order(tree, "start (--joints)", given))
        self.start = self._held[self.indices]
        self.units = np.where(tree.is_prismatic, _LEVER, 1.0)[self.indices]
        self.speeds = share * _FASTEST * self.units
        self.limits = np.tile([-np.inf, np.inf], (len(self.names), 1))
        factors, offsets = tree.coupling[:, self.indices], tree.all_positions(0 * self._held)
        for row, k in np.argwhere(factors):  # a mimic joint's limits bind its leader
            joint, factor = list(tree.moving.values())[row], factors[row, k]
            if not joint.speed:
                raise WrenchToolsError(f"the URDF needs a <limit velocity> for {joint.name!r}")
            self.speeds[k] = min(self.speeds[k], share * joint.speed / abs(factor))
            self.limits[k] = np.sort((joint.limits - offsets[row]) / factor).clip(*self.limits[k])
        usual = {}  # what can be rad or m. A continuous joint may have made many turns
        for name, value in zip(tree.joints, self._held, strict=True):
            kind, limits = tree.moving[name].kind, tree.moving[name].limits
            usual[name] = np.add(joint_range(kind, limits), value if limits[1] == np.inf else 0)
        for name, words in ranges.items():
            k = self.names.index(check_choice("a joint of --range", name, self.names))
            ends = checked("--range", words)
            if ends.shape != (2,) or (ends != ends.clip(*usual[name])).any():
                raise WrenchToolsError(f"--range takes {name}=LOWER:UPPER, in rad or m")
            self.limits[k] = np.sort(ends).clip(*self.limits[k])
        usual |= zip(self.names, self.limits, strict=True)
        for value, (name, (lower, upper)) in zip(self._held, usual.items(), strict=True):
            if not lower <= value <= upper:
                raise WrenchToolsError(
                    f"{name!r} starts at {value:g}, outside its range of {lower:g} to "
                    f"{upper:g}. Move it inside. Positions are in rad or m"
                )

    def whole(self, q: Array) -> Array:
        """Return the positions of all the tree's joints, for one or many of the chain's."""
        positions = np.full((*q.shape[:-1], len(self._held)), self._held)
        positions[..., self.indices] = q
        return positions

    def poses(self, path: Array) -> Array:
        """Return root_T_frame as a 4×4 matrix for each row."""
        frames = self.tree.frame(self.tree.root), self.frame
        return np.array([self.tree.placement(q, *frames).homogeneous for q in self.whole(path)])

    def faces_the_arm(self) -> bool:
        """Tell whether +z points back or sideways, on a wrist that runs along its last axis."""
        wrist = self.tree.frame(self.tree.link_of(self.names[-2:][0]))
        back = self.tree.placement(self._held, self.frame, wrist).translation
        axis = self.tree.jacobian(self._held, self.frame)[3:, self.indices[-1]]
        along = axis @ back
        return bool(abs(along) > 0.7 * np.linalg.norm(back) and along * axis[2] > -0.1 * abs(along))

    def room(self, reach: Array | float) -> tuple[Array, Array]:
        """Return the least and the most positions for a plan, within `reach` rad of the start."""
        lower, upper = self.limits.T + np.outer([1, -1], _END_STOP * self.units)
        far = reach * self.units
        return lower.clip(self.start - far, self.start), upper.clip(self.start, self.start + far)
