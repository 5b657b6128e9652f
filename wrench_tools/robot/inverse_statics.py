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
PER_COLUMN = np.repeat([1, LENGTH], 3)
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

    def force_and_joint(gravity: Array, per_newton: Array) -> Array:
        if (over := abs(gravity) > limits).any():
            k = int(np.argmax(over))
            raise WrenchToolsError(
                f"joint {tree.joints[k]!r} cannot hold even the robot's weight here: "
                f"it needs {abs(gravity[k]):.4g}, and its limit is {limits[k]:g}"
            )
        loaded = np.flatnonzero((abs(per_newton) > 1e-12) & np.isfinite(limits))
        if not len(loaded):
            return np.array([inf, len(tree.joints)])
        forces = (np.copysign(limits, per_newton) - gravity)[loaded] / per_newton[loaded]
        return np.array([forces.min(), loaded[np.argmin(forces)]])

    found = for_each(force_and_joint, (2,), gravity, per_newton)
    joints = np.array([*tree.joints, None], object)[found[..., 1].astype(int)]
    return ForceLimit(found[..., 0] if found.ndim > 1 else float(found[0]), joints)


def estimate(tree: Tree, frame: int, q: Array, external: Array) -> Estimate:
    """Solve JᵀW = external by least squares, in the directions that J can see."""
    per_row = np.where(tree.is_prismatic, 1, 1 / LENGTH)

    def wrench_and_blind(q: Array, external: Array) -> Array:
        scaled = per_row[:, None] * tree.jacobian(q, frame).T * PER_COLUMN
        left, values, right = np.linalg.svd(scaled)
        seen = int(np.sum(values > VISIBLE * values.max(initial=0)))
        parts = (per_row * external) @ left[:, :seen] / values[:seen]
        return np.vstack([parts @ right[:seen], right[seen:], np.zeros((seen, 6))]) * PER_COLUMN

    found = for_each(wrench_and_blind, (7, 6), q, external)
    if found.ndim == 2:  # one sample needs no unused rows
        found = found[: 1 + np.count_nonzero(found[1:].any(axis=1))]
    return Estimate(Wrench._of(found[..., 0, :]), Wrench._of(found[..., 1:, :]))
