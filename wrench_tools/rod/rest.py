"""A rod's stable resting shape, and its small swings about that."""

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.rod.grid import TERMS, Grid
from wrench_tools.rod.mechanics import Balance, Posture, mass_matrix
from wrench_tools.spatial.arrays import Array

_LONGEST_STEP = 0.5  # rad at any station: a longer one may land on another equilibrium
_MOST_STEPS = 300
_NEXT_START = {TERMS[0]: TERMS[2], TERMS[2]: TERMS[4]}  # a coil looks unstable on a coarse grid
_BALANCED = 1e-10  # rad
_NEUTRAL = 1e-7  # of the elastic stiffness: a buckled round rod is free to lean any way
_RESOLVED, _GOOD_ENOUGH = 1e-6, 1e-4  # of the length, between two grids
_OVERLOAD = 1e6  # rad of bending, by linear theory
TOO_SHARP = "the rod bends more sharply than the finest grid can follow, as a taut cord does"


class NoEquilibrium(WrenchToolsError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"found no stable resting shape: {reason}")


class Rest:
    """The stable equilibrium that is reached downhill from q, on one grid.

    Stable means that a rod with heavy damping returns to it. Without a tip torque, that is a
    minimum of the energy.
    """

    def __init__(self, grid: Grid, gravity: Array, q: Array) -> None:
        self.gravity, q = gravity, grid.padded(q)
        for _ in range(_MOST_STEPS):
            self.posture = Posture(grid, q)
            self.balance = Balance.at_rest(self.posture, gravity)
            self._turning, self._moving = self.posture.jacobians()
            self._stiffness = self.balance.stiffness(self._turning)
            step = self._downhill()
            if step is None:
                return
            q = q + step * min(1, _LONGEST_STEP / self._angle(step))
        raise NoEquilibrium(f"the search has not settled after {_MOST_STEPS} steps")

    @classmethod
    def resolved(cls, grid: Grid, gravity: Array) -> "Rest":
        """Start from the tip torque's helix, and refine the grid until the shape stops changing."""
        try:
            rest, change = cls(grid, gravity, grid.helix()), np.inf
        except NoEquilibrium:
            if grid.terms not in _NEXT_START:
                raise
            return cls.resolved(Grid(grid.rod, _NEXT_START[grid.terms]), gravity)
        while change > _RESOLVED and (finer := rest.posture.grid.finer()):
            coarse, rest = rest, cls(finer, gravity, rest.posture.q)
            change = abs(rest.posture.points() - coarse.posture.points()).max() / grid.rod.length
        if change > _GOOD_ENOUGH:
            raise NoEquilibrium(TOO_SHARP)
        return rest

    def frequencies(self) -> Array:
        """Return the natural frequencies in Hz, ascending. Only the lower third are resolved."""
        mass = mass_matrix(self.posture, self._turning, self._moving)
        shift = 1 / mass.trace()  # keeps the matrix regular where a frequency is zero
        inverses = np.linalg.eigvals(np.linalg.solve(self._stiffness + shift * mass, mass))
        squares = 1 / inverses[abs(inverses) > 1e-14 / shift].astype(complex) - shift
        squares[abs(squares) < 10 * _NEUTRAL * shift] = 0
        return np.sqrt(squares[np.argsort(abs(squares))]).real / (2 * np.pi)

    def lowest_frequencies(self, count: int) -> Array:
        """Refine the grid until these stop changing."""
        rest, found = self, self.frequencies()[:count]
        while finer := rest.posture.grid.finer():
            rest = Rest(finer, self.gravity, rest.posture.q)
            coarse, found = found, rest.frequencies()[:count]
            if len(coarse) == count and np.allclose(coarse, found, 1e-4, 1e-6 * found[-1]):
                break
        return found

    def coming_swing(self, q: Array, rates: Array) -> float:
        """Return the tip's largest distance from rest in the next period (linear, undamped)."""
        mass = mass_matrix(self.posture, self._turning, self._moving)
        softness, axes = np.linalg.eigh((self._stiffness + self._stiffness.T) / 2)
        root = axes * np.sqrt(np.maximum(softness, 0.01))  # keeps each period finite
        inverses, modes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, mass).T))
        speeds = np.maximum(inverses, 1e-14 * inverses[-1]) ** -0.5
        angles = np.outer(np.linspace(0, 2 * np.pi / speeds[-1], 64), speeds)
        offset, rate = np.array([q - self.posture.q, rates]) @ root @ modes
        weights = offset * np.cos(angles) + rate / speeds * np.sin(angles)
        tips = weights @ (self._moving[-1] @ np.linalg.solve(root.T, modes)).T
        return float(np.linalg.norm(tips, axis=1).max())

    def _downhill(self) -> Array | None:
        """Return Newton's step, turned away from what is unstable; or None at a stable balance."""
        residual = self.balance.residual
        imbalance = self._angle(residual)
        if not (imbalance < _OVERLOAD and abs(self._stiffness).max() < _OVERLOAD):
            raise NoEquilibrium(
                "the loads are a million times what the rod can hold. Are the moduli in Pa, and "
                "the lengths in m?"
            )
        least = np.linalg.eigvals(self._stiffness).real.min()
        if imbalance > _BALANCED * (1 + self._angle(self.posture.q)):
            shift = max(0, _NEUTRAL - 2 * least) * np.eye(len(residual))
            return -np.linalg.solve(self._stiffness + shift, residual)
        if least > -_NEUTRAL:
            return None
        # The balance is unstable. The rod could fall to any side, so prefer the mount's −z.
        amplifier = np.linalg.inv(self._stiffness - 1.001 * least * np.eye(len(residual)))
        pushes = np.diag([1, 1, -10]) @ self._moving[-1]
        fall = max(pushes @ amplifier.T @ amplifier.T, key=self._angle)
        return fall / self._angle(fall)

    def _angle(self, q: Array) -> float:
        return float(abs(self._turning @ q).max())
