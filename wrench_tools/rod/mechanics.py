"""The equations of a rod that neither stretches nor shears. All vectors are in the mount's axes.

With strain κ and tangent t = R x̂:  R' = R [κ]×,  r' = t,  ω' = R κ̇,  a' = α × t + ω × (ω × t).
"""

from typing import NamedTuple

import numpy as np

from wrench_tools.rod.grid import Grid
from wrench_tools.spatial.arrays import Array, skew
from wrench_tools.spatial.flat import FlatPose, inverse, motion, turn

# Cross products are matrix products here, because np.cross is slow on so few vectors.
_SKEW = skew(np.eye(3)).reshape(3, 9)
_CROSS = -_SKEW.T
_EYE = np.eye(3)


class Drive(NamedTuple):
    """All that a rod feels of its mount: gravity less the origin's acceleration, ω and α."""

    gravity: Array
    omega: Array = np.zeros(3)
    alpha: Array = np.zeros(3)


def drives(before: FlatPose, now: FlatPose, after: FlatPose, step: float, gravity: Array) -> Array:
    """Return a `Drive`'s rows, from three poses `step` seconds apart and gravity in their frame."""
    omega, alpha, linear = motion(before, now, after, step)
    return np.array([down(now, gravity) - np.array(linear), omega, alpha])


def down(base_T_mount: FlatPose, gravity_in_base: Array) -> Array:
    return np.array(turn(inverse(base_T_mount), *gravity_in_base))


class Posture:
    """The rod's shape at q."""

    def __init__(self, grid: Grid, q: Array) -> None:
        self.grid, self.q = grid, q
        strain = grid.strains @ q
        # Magnus's series to fourth order, for the turn from each station to the next.
        turns = grid.turns @ q + grid.spans**2 / 12 * _cross(strain[:-1], strain[1:])
        self.rotations = _accumulated(turns)
        self.tangents = self.rotations[:, :, 0]
        self.strains = self.rotations @ grid.strains

    @property
    def tip(self) -> Array:
        return self.grid.integral[-1] @ self.tangents

    def points(self) -> Array:
        return self.grid.to_points @ self.tangents

    def jacobians(self) -> tuple[Array, Array]:
        """Return how each station turns, and how it moves, with each entry of q."""
        turning = self._integrated(self.strains)
        return turning, -self._integrated(_skew(self.tangents) @ turning)

    def potential_energy(self, gravity: Array) -> float:
        """Return the elastic energy, plus that of gravity and the tip force, zero when straight."""
        grid = self.grid
        moved = grid.integral @ (self.tangents - _EYE[0])
        work = (grid.masses * moved).sum(axis=0) @ gravity + moved[-1] @ grid.rod.tip_force
        return float(self.q @ self.q / 2 - work)

    def _integrated(self, columns: Array) -> Array:
        return (self.grid.integral @ columns.reshape(len(columns), -1)).reshape(columns.shape)


class Balance:
    """The loads on a posture, inertia's included. The `residual` is zero where they balance."""

    def __init__(self, posture: Posture, drive: Drive, rates: Array, accelerations: Array) -> None:
        self.posture = posture
        grid, t, strains = posture.grid, posture.tangents, posture.strains
        integral, rod = grid.integral, grid.rod

        bending = strains @ rates
        omega = drive.omega + integral @ bending
        alpha = drive.alpha + integral @ (_cross(omega, bending) + strains @ accelerations)
        self.tangent_rates = t_dot = _cross(omega, t)
        self.linear = integral @ (_cross(alpha, t) + _cross(omega, t_dot))

        self._forces = grid.masses * (drive.gravity - self.linear)
        self._forces[-1] += rod.tip_force
        self._pulls = integral.T @ self._forces
        # A disc's inertia tensor is I (1 + t tᵀ).
        spin = alpha + t * _dot(t, alpha) + t_dot * _dot(t, omega)
        self._torques = _cross(t, self._pulls) - grid.inertias * spin
        self._torques[-1] += rod.tip_torque
        self._moments = integral.T @ self._torques
        loads = self._moments.ravel() @ _rows(strains)
        self.residual = posture.q + rod.damping * rates - loads

    @classmethod
    def at_rest(cls, posture: Posture, gravity: Array) -> "Balance":
        still = np.zeros_like(posture.q)
        return cls(posture, Drive(gravity), still, still)

    def on_mount(self) -> Array:
        """Return the force and the torque of the rod on its mount, about the mount's origin."""
        return np.concatenate([self._forces.sum(axis=0), self._torques.sum(axis=0)])

    def stiffness(self, turning: Array) -> Array:
        """Return the residual's derivative by q, with the loads held."""
        posture = self.posture
        of_pulls = _skew(self._pulls) @ _skew(posture.tangents) @ turning
        of_moments = _skew(self._moments) @ turning
        softening = _rows(turning).T @ _rows(of_pulls)
        return np.eye(len(posture.q)) - softening - _rows(posture.strains).T @ _rows(of_moments)


def mass_matrix(posture: Posture, turning: Array, moving: Array) -> Array:
    grid = posture.grid
    axial = posture.tangents[:, None] @ turning
    parts = np.concatenate([turning, axial], axis=1) * np.sqrt(grid.inertias)[:, None]
    rows = _rows(np.concatenate([parts, moving * np.sqrt(grid.masses)[:, None]], axis=1))
    return rows.T @ rows


def _accumulated(turns: Array) -> Array:
    """Return the identity, and then the running product of the turns' rotations."""
    angles = np.sqrt(_dot(turns, turns))[:, None] + 1e-300
    axes = _skew(turns) / angles
    rotations = np.empty((len(turns) + 1, 3, 3))
    rotations[0] = _EYE
    rotations[1:] = _EYE + np.sin(angles) * axes + (1 - np.cos(angles)) * (axes @ axes)
    reach = 1
    while reach < len(turns):
        rotations[reach:] = rotations[:-reach] @ rotations[reach:]
        reach *= 2
    return rotations


def _cross(left: Array, right: Array) -> Array:
    return (left[:, :, None] * right[:, None]).reshape(-1, 9) @ _CROSS


def _dot(left: Array, right: Array) -> Array:
    return (left[:, None] @ right[:, :, None])[:, 0]


def _skew(vectors: Array) -> Array:
    return (vectors @ _SKEW).reshape(-1, 3, 3)


def _rows(columns: Array) -> Array:
    return columns.reshape(-1, columns.shape[-1])
