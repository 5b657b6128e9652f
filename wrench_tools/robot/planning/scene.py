"""The arm, its tool, the floor and the boxes, and the proof that a path keeps them apart."""

from collections import deque
from itertools import combinations, product
from typing import Any

import numpy as np

from wrench_tools.robot.planning.chain import Chain
from wrench_tools.robot.planning.shapes import coal, corners, hull
from wrench_tools.robot.tree import pin
from wrench_tools.spatial.arrays import Array, Indices

_CLEARANCE = 0.02  # m
_RESERVE = 0.001  # m: the search keeps this much more, so that rounding cannot spoil a plan
_HOUSING = 0.01  # m: near links that are never farther apart than this form a joint's housing
Pair = tuple[int, int]


class Scene:
    """`tool` is a cylinder's radius and length. A box is two opposite corners."""

    def __init__(self, chain: Chain, shapes: list[Any], tool: Array, floor: float, boxes: Array):
        self.chain, self._tree, self._geometry = chain, chain.tree, pin.GeometryModel()
        frame = self._tree.model.frames[chain.frame]
        middle = frame.placement * pin.SE3(np.eye(3), np.array([0, 0, tool[1] / 2]))
        arm = [self._geometry.addGeometryObject(shape) for shape in shapes]
        arm.append(self._add("the tool", coal.Cylinder(*tool), frame.parentJoint, middle))
        pairs = [pair for pair in combinations(arm, 2) if self._joints(pair)]
        near = self._widest([pair for pair in pairs if len(self._joints(pair)) <= 2])
        parts = [part for pair in near if near[pair] < _HOUSING for part in self._far_parts(pair)]
        near |= self._widest(parts)

        ground = self._add("the floor", coal.Halfspace(np.array([0.0, 0.0, 1.0]), floor))
        twists = pin.computeJointJacobians(self._tree.model, self._tree.data).reshape(6, -1)
        lifts = abs(twists[2:5]).max(axis=0) > 1e-6  # a turntable or a level rail does not
        pairs += [pair for pair in product(arm, [ground]) if lifts[self._joints(pair)].any()]
        for number, ends in enumerate(boxes, 1):
            middle = pin.SE3(np.eye(3), ends.mean(axis=0))
            box = self._add(f"box {number}", coal.Box(np.ptp(ends, axis=0)), 0, middle)
            pairs += [pair for pair in product(arm, [box]) if self._joints(pair)]
        self._use([pair for pair in pairs + parts if near.get(pair, 1) >= _HOUSING])
        widest = np.array([near.get(pair, np.inf) for pair in self._pairs])
        at_start = self._distances(chain.start, np.arange(len(widest)))
        self._clearances = np.maximum(0.6 * widest, at_start - 2 * _RESERVE).clip(max=_CLEARANCE)
        levers = [self._lever(a, b) + self._lever(b, a) for a, b in self._pairs]
        self._levers = np.reshape(levers, (-1, len(chain.names)))

    def obstacle(self, path: Array, error: Array | None = None) -> str:
        """Say what comes too near on the lines through these positions, or within `error` of them.

        A stretch is halved until no point of it can move as far as the distance in its middle.
        """
        needed = self._clearances + (_RESERVE if error is None else self._levers @ error)
        stretches = deque([(path, np.arange(len(needed)))] if len(needed) else [])
        while stretches:
            path, pairs = stretches.popleft()
            path = np.array([path[0], sum(path) / 2, path[1]]) if len(path) == 2 else path
            middle = len(path) // 2
            spare = self._distances(path[middle], pairs) - needed[pairs]
            if not spare.min() > _RESERVE / 5:  # above 0, so that the halving ends
                pair = pairs[spare.argmin()]
                one, other = (self._geometry.geometryObjects[k].name for k in self._pairs[pair])
                return f"{one} is within {1000 * needed[pair]:.0f} mm of {other}"
            pairs = pairs[self._levers[pairs] @ abs(path - path[middle]).max(axis=0) > spare]
            if len(pairs):
                stretches += [(path[: middle + 1], pairs), (path[middle:], pairs)]
        return ""

    def _widest(self, pairs: list[Pair]) -> dict[Pair, float]:
        """Return how far apart the joints can take each pair. --range plays no part in that."""
        self._use(pairs)
        lower, upper = np.clip([self._tree.moving[n].limits for n in self.chain.names], -7, 7).T
        poses = np.random.default_rng(0).uniform(lower, upper, (60, len(lower)))
        distances = [self._distances(q, np.arange(len(pairs))) for q in (*poses, self.chain.start)]
        return dict(zip(pairs, np.max(distances, axis=0), strict=True))

    def _far_parts(self, pair: Pair) -> list[Pair]:
        """Pair each shape with what is left of the other, if their housing is cut off."""
        shapes, parts = [self._geometry.geometryObjects[k] for k in pair], []
        joint = self._tree.data.oMi[max(shape.parentJoint for shape in shapes)].translation
        housing = sum(np.ptp(corners(shape), axis=0).min() for shape in shapes)  # both thicknesses
        for shape, other in zip(shapes, pair[::-1], strict=True):
            points, origin = corners(shape), self._tree.data.oMi[shape.parentJoint].actInv(joint)
            away = points.mean(axis=0) - origin
            away /= np.linalg.norm(away) + 1e-9
            depths = housing - (points - origin) @ away
            if depths.min() < -_RESERVE:
                part = hull(points + np.outer(depths.clip(0), away))
                parts.append((self._add(shape.name, part, shape.parentJoint), other))
        return parts

    def _lever(self, index: int, other: int) -> Array:
        """Return how far a shape can move against another, for a unit of each joint above it."""
        model, joints = self._tree.model, list(self._tree.moving.values())
        shape, levers = self._geometry.geometryObjects[index], np.zeros(len(joints))
        own = sorted(self._above(index) - self._above(other), reverse=True)
        reach = np.linalg.norm(points := corners(shape), axis=1).max() if own else 0.0
        for k in own:
            slides, axis = joints[k].kind == "prismatic", joints[k].axis
            radius = np.linalg.norm(np.cross(points, axis), axis=1).max() / np.linalg.norm(axis)
            levers[k] = 1.0 if slides else radius if k == own[0] else reach
            reach += np.linalg.norm(model.jointPlacements[k + 1].translation)
            reach += np.abs(joints[k].limits).clip(0, 100).max() if slides else 0.0
        return levers @ abs(self._tree.coupling[:, self.chain.indices])

    def _above(self, index: int) -> set[int]:
        body = self._geometry.geometryObjects[index].parentJoint
        return {each - 1 for each in self._tree.model.supports[body] if each}

    def _joints(self, pair: Pair) -> list[int]:
        """Return the joints that move one shape against the other in a plan."""
        between = self._above(pair[0]) ^ self._above(pair[1])
        return [k for k in between if self._tree.coupling[k, self.chain.indices].any()]

    def _distances(self, q: Array, pairs: Indices) -> Array:
        tree, both = self._tree, (self._geometry, self._data)
        positions = tree.all_positions(self.chain.whole(q))
        pin.updateGeometryPlacements(tree.model, tree.data, *both, positions)
        return np.array([pin.computeDistance(*both, pair).min_distance for pair in pairs.tolist()])

    def _use(self, pairs: list[Pair]) -> None:
        self._geometry.removeAllCollisionPairs()
        for pair in pairs:
            self._geometry.addCollisionPair(pin.CollisionPair(*pair))
        self._pairs, self._data = pairs, pin.GeometryData(self._geometry)

    def _add(self, name: str, geometry: Any, body: int = 0, placement: Any = None) -> int:
        placement = pin.SE3.Identity() if placement is None else placement
        return self._geometry.addGeometryObject(pin.GeometryObject(name, body, placement, geometry))
