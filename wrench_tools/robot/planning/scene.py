"""The arm, its tool, the floor and the boxes, and the proof that a path keeps them apart."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from wrench_tools.robot.planning.chain import Chain
from wrench_tools.robot.planning.shapes import coal, corners, far_part
from wrench_tools.robot.tree import pin
from wrench_tools.spatial.arrays import Array

CLEARANCE = 0.02  # m
_RESERVE = 0.001  # m: the search keeps this much more, so that rounding cannot spoil a plan
_FINEST = 0.0002  # m: a pair this near its clearance counts as too near, so that a check ends
_HOUSING = 0.01  # m: near links that are never farther apart than this form a joint's housing
_NEAR_JOINTS, _TRIAL_POSES = 2, 60


class Scene:
    """`tool` is a cylinder's radius and length. A box is two opposite corners."""

    def __init__(
        self, chain: Chain, shapes: Sequence[Any], tool: Array, floor: float, boxes: Array
    ) -> None:
        self.chain, self.floor, self.boxes = chain, floor, boxes
        self._geometry, frame = pin.GeometryModel(), chain.tree.model.frames[chain.frame]
        placement = frame.placement * pin.SE3(np.eye(3), np.array([0, 0, tool[1] / 2]))
        cylinder = pin.GeometryObject(
            "the tool", frame.parentJoint, placement, coal.Cylinder(*tool)
        )
        arm = [self._add(shape) for shape in (*shapes, cylinder)]
        ground = coal.Halfspace(np.array([0.0, 0.0, 1.0]), floor)
        fixed = [self._add(pin.GeometryObject("the floor", 0, pin.SE3.Identity(), ground))]
        for number, (one, other) in enumerate(boxes, 1):
            middle, box = pin.SE3(np.eye(3), (one + other) / 2), coal.Box(abs(one - other))
            fixed.append(self._add(pin.GeometryObject(f"box {number}", 0, middle, box)))
        clearances = self._own_clearances(combinations(arm, 2), may_cut=True)
        clearances |= {(a, b): CLEARANCE for a in arm for b in fixed if self._joints(a, b).any()}
        self._use(clearances)
        self._clearances = np.array(list(clearances.values()))
        self._levers = np.array([self._pair_levers(*pair) for pair in clearances])

    def obstacle(self, path: Array, error: Array | None = None) -> str:
        """Say what comes too near on the straight lines through these positions, if anything does.

        `error` is how far each joint can be off those lines. A stretch is clear of a pair if no
        point can move as far as the pair's distance in its middle allows. If not, it is halved.
        """
        needed = self._clearances + (_RESERVE if error is None else self._levers @ error)
        stretches = deque([(path, np.arange(len(needed)))])
        while stretches:
            path, pairs = stretches.popleft()
            if len(path) == 2:
                path = np.array([path[0], (path[0] + path[1]) / 2, path[1]])
            middle = len(path) // 2
            distances = self._distances(path[middle], pairs.tolist())
            spare = distances - needed[pairs]
            if not spare.min() > _FINEST:
                return self._describe(int(pairs[spare.argmin()]), distances[spare.argmin()])
            pairs = pairs[self._levers[pairs] @ abs(path - path[middle]).max(axis=0) > spare]
            if len(pairs):
                stretches += [(path[: middle + 1], pairs), (path[middle:], pairs)]
        return ""

    def _describe(self, pair: int, distance: float) -> str:
        one, other = (self._shape(index).name for index in self._pairs[pair])
        needed = 1000 * (self._clearances[pair] + _RESERVE)
        gap = f"is {1000 * distance:.0f} mm from" if distance > 0 else "touches"
        return f"{one} {gap} {other}, and needs more than {needed:.0f} mm"

    def _own_clearances(
        self, pairs: Iterable[tuple[int, int]], *, may_cut: bool
    ) -> dict[tuple[int, int], float]:
        """Links that are built close together keep half of the most that their joints allow."""
        clearances = {pair: CLEARANCE for pair in pairs if self._joints(*pair).any()}
        near = [pair for pair in clearances if self._joints(*pair).sum() <= _NEAR_JOINTS]
        self._use(near)
        chain, random = self.chain, np.random.default_rng(0)
        ends = np.array([chain.tree.moving[name].limits for name in chain.names])
        poses = random.uniform(
            *np.nan_to_num(ends.T, posinf=3, neginf=-3), (_TRIAL_POSES, len(ends))
        )
        widest = np.max(
            [self._distances(q, range(len(near))) for q in (chain.start, *poses)], axis=0
        )
        parts = []
        for pair, gap in zip(near, widest, strict=True):
            clearances[pair] = min(CLEARANCE, gap / 2)
            if gap < _HOUSING:
                del clearances[pair]
                parts += self._outside_housing(*pair) if may_cut else []
        return clearances | (self._own_clearances(parts, may_cut=False) if parts else {})

    def _outside_housing(self, *pair: int) -> list[tuple[int, int]]:
        """Pair each shape with the part of the other that is too far out to be their housing."""
        shapes, data = [self._shape(index) for index in pair], self.chain.tree.data
        joint = data.oMi[max(shape.parentJoint for shape in shapes)].translation
        size = sum(np.ptp(corners(shape), axis=0).min() for shape in shapes)
        parts = [far_part(s, data.oMi[s.parentJoint].actInv(joint), size) for s in shapes]
        return [(self._add(p), k) for p, k in zip(parts, pair[::-1], strict=True) if p is not None]

    def _pair_levers(self, *pair: int) -> Array:
        """Return how far the two shapes can move against each other, for a unit of each joint."""
        tree, levers = self.chain.tree, np.zeros(len(self.chain.tree.moving))
        model, joints = tree.model, list(tree.moving.values())
        for shape, other in (map(self._shape, each) for each in (pair, pair[::-1])):
            body, shared = shape.parentJoint, list(model.supports[other.parentJoint])
            reach = 0 if body in shared else np.linalg.norm(corners(shape), axis=1).max()
            while body not in shared:
                slides = joints[body - 1].kind == "prismatic"
                levers[body - 1] = 1.0 if slides else reach
                reach += np.linalg.norm(model.jointPlacements[body].translation)
                reach += min(max(map(abs, joints[body - 1].limits)), 10.0) if slides else 0.0
                body = model.parents[body]
        return levers @ abs(tree.coupling[:, self.chain.indices])

    def _joints(self, *pair: int) -> Array:
        """Return which of the chain's joints move one shape against the other."""
        tree = self.chain.tree
        one, other = (set(tree.model.supports[self._shape(k).parentJoint]) for k in pair)
        return tree.coupling[[body - 1 for body in one ^ other]][:, self.chain.indices].any(axis=0)

    def _distances(self, q: Array, pairs: Iterable[int]) -> Array:
        tree, both = self.chain.tree, (self._geometry, self._data)
        positions = tree.all_positions(self.chain.whole(q))
        pin.updateGeometryPlacements(tree.model, tree.data, *both, positions)
        return np.array([pin.computeDistance(*both, pair).min_distance for pair in pairs])

    def _use(self, pairs: Iterable[tuple[int, int]]) -> None:
        self._pairs = list(pairs)
        self._geometry.removeAllCollisionPairs()
        for pair in self._pairs:
            self._geometry.addCollisionPair(pin.CollisionPair(*pair))
        self._data = pin.GeometryData(self._geometry)

    def _add(self, shape: Any) -> int:
        return self._geometry.addGeometryObject(shape)

    def _shape(self, index: int) -> Any:
        return self._geometry.geometryObjects[index]
