"""Statics the other way round: from joint torques, or their limits, to a wrench."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.batches import for_each
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.vectors import Wrench

if TYPE_CHECKING:  # importing it loads Pinocchio
    from wrench_tools.robot.tree import Tree

LENGTH = 0.3  # m: a torque counts as a force on this lever
VISIBLE = 0.02  # of the largest singular value


class ForceLimit(NamedTuple):
    """In N, and the joint that reaches its limit. Infinite and None if no limit applies.

    For a batch, both are arrays.
    """

    force: float | Array
    joint: str | NDArray[np.object_] | None


class Estimate(NamedTuple):
    """`blind` is a batch of wrenches that the joints hardly feel; `wrench` has no part along them.

    Any multiple of a blind wrench may be acting as well. In a batch, each sample has six blind
    wrenches, of which the unused ones are zero.
    """

    wrench: Wrench
    blind: Wrench


def largest_force(tree: Tree, gravity: Array, per_newton: Array) -> ForceLimit:
    """Return the largest F for which each |g + F Jᵀd| is within its limit."""
    limits = tree.effort_limits
    if (over := abs(gravity) > limits).any():
        k = int(np.argmax(over))
        raise WrenchToolsError(
            f"joint {tree.joints[k]!r} cannot hold even the robot's weight here: "
            f"it needs {abs(gravity[k]):.4g}, and its limit is {limits[k]:g}"
        )
    loaded = np.flatnonzero((abs(per_newton) > 1e-12) & np.isfinite(limits))
    if not len(loaded):
        return ForceLimit(inf, None)
    forces = (np.copysign(limits, per_newton) - gravity)[loaded] / per_newton[loaded]
    return ForceLimit(float(forces.min()), tree.joints[loaded[np.argmin(forces)]])


def largest_forces(tree: Tree, gravity: Array, per_newton: Array) -> ForceLimit:
    """Return `largest_force` for a batch."""
    names = (*tree.joints, None)

    def one(gravity: Array, per_newton: Array) -> Array:
        force, joint = largest_force(tree, gravity, per_newton)
        return np.array([force, names.index(joint)])

    found = for_each(one, (2,), gravity, per_newton)
    return ForceLimit(found[..., 0], np.array(names, object)[found[..., 1].astype(int)])


def estimate(tree: Tree, jacobian: Array, external: Array) -> Estimate:
    """Solve JᵀW = external by least squares, in the directions that J can see."""
    slides = [tree.moving[joint].kind == "prismatic" for joint in tree.joints]
    per_row = np.array([1 if each else 1 / LENGTH for each in slides])
    per_column = np.repeat([1, LENGTH], 3)
    left, values, right = np.linalg.svd(per_row[:, None] * jacobian.T * per_column)
    seen = int(np.sum(values > VISIBLE * values.max(initial=0)))
    parts = (per_row * external) @ left[:, :seen] / values[:seen]
    return Estimate(
        Wrench._of(parts @ right[:seen] * per_column), Wrench._of(right[seen:] * per_column)
    )


def estimates(tree: Tree, frame: int, q: Array, external: Array) -> Estimate:
    """Return `estimate` for a batch."""

    def one(q: Array, external: Array) -> Array:
        wrench, blind = estimate(tree, tree.jacobian(q, frame), external)
        return np.vstack([wrench._six, blind._six, np.zeros((6 - len(blind._six), 6))])

    found = Wrench._of(for_each(one, (7, 6), q, external))
    return Estimate(found[..., 0], found[..., 1:])


def in_words(blind: Wrench) -> str:
    def one(six: Array) -> str:
        six = six / six[np.argmax(abs(six / np.repeat([1, LENGTH], 3)))]
        names = ("fx", "fy", "fz", "tx", "ty", "tz")
        return " ".join(f"{x:+.2f} {n}" for x, n in zip(six, names, strict=True) if abs(x) >= 0.005)

    return "; ".join(map(one, blind.as_vector("force_torque")))
