"""The wrench on a link that explains the external torques best, and how wrong it may be."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.robot.inverse_statics import LENGTH, PER_COLUMN, VISIBLE
from wrench_tools.spatial.arrays import Array

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_RECHECK = 0.005  # rad or m that the joints may move before a singularity is sought again
_COVERAGE = 2.0  # times the rms


class ContactSolver:
    """Least squares on `joints`, each weighed by its identified noise."""

    def __init__(self, tree: Tree, link: str, joints: list[int], *, force_only: bool) -> None:
        self._tree, self._frame, self._joints = tree, tree.frame(link), np.array(joints)
        names, self._size = [tree.joints[k] for k in joints], 3 if force_only else 6
        self._per_row = np.where(tree.is_prismatic, 1, 1 / LENGTH)[joints]
        self._per_column = PER_COLUMN[: self._size]
        noise = tree.arm.column("noise", names) if tree.arm else np.zeros(1)
        self._noise = noise if noise.all() else None
        self._weights = self._per_row if self._noise is None else 1 / noise
        self._sticking = tree.arm.column("coulomb", names) if tree.arm else 0 * self._per_row
        # A flat arm never feels a force across its plane. That is no reason to stay silent.
        postures = np.random.default_rng(0).uniform(-1, 1, (5, len(tree.joints)))
        self.directions = (
            max(self._seen(self._transposed(q))[0] for q in postures) if force_only else 6
        )
        self._checked = np.full(len(tree.joints), np.inf)
        self._error: SampleError | None = None

    def wrench(self, q: Array, external: Array) -> list[float]:
        transposed = self._transposed(q)
        if (moved := q - self._checked).dot(moved) > _RECHECK**2:
            self._checked, (seen, blind) = q, self._seen(transposed)
            self._error = None if seen >= max(self.directions, 1) else _singularity(blind)
        if self._error:
            raise self._error.with_traceback(None)
        self._weighed = weighed = transposed * self._weights[:, None]
        if self.directions == self._size:
            found = np.linalg.solve(weighed.T @ weighed, (external * self._weights) @ weighed)
        else:
            found = self._inverse() @ external
        return [*found.tolist(), 0.0, 0.0, 0.0][:6]

    def expected_errors(self) -> dict[str, float] | None:
        """Return twice the rms error of the last wrench, and the same if all joints stick."""
        if self._noise is None:
            return None
        inverse, errors = self._inverse(), {}
        for suffix, spread in (
            ("", self._noise),
            ("_at_rest", np.hypot(self._noise, self._sticking / 2)),
        ):
            for name, rows in (("force", inverse[:3]), ("torque", inverse[3:])):
                errors[name + suffix] = _COVERAGE * float(np.linalg.norm(rows * spread))
        return errors

    def _inverse(self) -> Array:
        left, values, right = np.linalg.svd(self._weighed, full_matrices=False)
        rank = self.directions
        return np.asarray(right[:rank].T / values[:rank] @ left[:, :rank].T * self._weights)

    def _transposed(self, q: Array) -> Array:
        return self._tree.jacobian(q, self._frame).T[self._joints, : self._size]

    def _seen(self, transposed: Array) -> tuple[int, Array]:
        """Return how many directions the joints feel, and the wrenches that they do not."""
        _, values, right = np.linalg.svd(self._per_row[:, None] * transposed * self._per_column)
        seen = int(np.sum(values > max(VISIBLE * values.max(initial=0), 1e-9)))
        return seen, right[seen:] * self._per_column


def _singularity(blind: Array) -> SampleError:
    """`blind` has a row for each wrench, or force, that the joints cannot feel."""
    wrenches = []
    for row in blind:
        scaled = row / row[np.argmax(abs(row / PER_COLUMN[: len(row)]))]
        parts = zip(scaled, ("fx", "fy", "fz", "tx", "ty", "tz"), strict=False)
        wrenches.append(" ".join(f"{x:+.2f} {name}" for x, name in parts if abs(x) >= 0.005))
    hint = ". If the contact has no torque, set estimate.force_only" if blind.shape[1] == 6 else ""
    return SampleError(
        Cause.SINGULAR,
        "~/estimated/wrench is silent: in its own frame, the joints cannot feel "
        f"{'; '.join(wrenches)}{hint}",
    )
