"""A rod in time, by the generalised-α method: implicit, of second order, and nearly lossless."""

from typing import NamedTuple, NoReturn

import numpy as np
from numpy.linalg import norm

from wrench_tools.errors import WrenchToolsError
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.mechanics import Balance, Drive, Posture, mass_matrix
from wrench_tools.rod.rest import TOO_SHARP, Rest
from wrench_tools.spatial.arrays import Array

_KEPT = 0.85  # the share that each step keeps of a vibration that is too fast for the step
_ALPHA_M, _ALPHA_F = (2 * _KEPT - 1) / (_KEPT + 1), _KEPT / (_KEPT + 1)
_GAMMA = 0.5 - _ALPHA_M + _ALPHA_F
_BETA = (_GAMMA + 0.5) ** 2 / 4
_SHARE = (1 - _ALPHA_F) / (1 - _ALPHA_M)

_ITERATIONS, _HALVINGS = 8, 8
_CONVERGED = 1e-3  # of the largest acceleration
_STEP_ERROR = 1e-4  # of the length
_TAIL = 0.01  # of the largest strain so far, in the four finest entries of q


class _State(NamedTuple):
    q: Array
    rates: Array
    accelerations: Array
    lagging: Array  # the method's own accelerations


class Stepper:
    """Starts at rest. It halves a step, or refines the grid, where the motion needs that."""

    def __init__(self, rest: Rest, time: float = 0.0) -> None:
        self.time, self.balance, self._drive = time, rest.balance, Drive(rest.gravity)
        self._state = _State(rest.posture.q, *np.zeros((3, len(rest.posture.q))))
        self.start, self._largest = rest, 0.0

    @classmethod
    def at_rest(cls, grid: Grid, gravity: Array, time: float = 0.0) -> "Stepper":
        """Start on the coarsest grid that holds the resting shape."""
        q = Rest.resolved(grid, gravity).posture.q
        while grid.size < len(q) and norm(q[grid.size - 4 :]) > _TAIL / 2 * norm(q):
            grid = grid.finer() or grid
        return cls(Rest(grid, gravity, q[: grid.size]), time)

    @property
    def posture(self) -> Posture:
        return self.balance.posture

    @property
    def rates(self) -> Array:
        return self._state.rates

    def advance(self, step: float, drive: Drive, halvings: int = 0) -> None:
        """Go on by `step` seconds, at whose end the mount has this drive."""
        with np.errstate(all="ignore"):  # a diverging step is caught by its result
            solved = self._solve(step, drive)
        if solved is None:
            if halvings == _HALVINGS:
                self._fail(f"it does not converge, even in {step:.1e} s. Does the mount jump?")
            self.advance(step / 2, Drive(*np.add(self._drive, drive) / 2), halvings + 1)
            self.advance(step / 2, drive, halvings + 1)
        elif self._is_resolved(solved[0].q):
            self._state, self.balance = solved
            self.time, self._drive = self.time + step, drive
        else:
            self._refine()
            self.advance(step, drive, halvings)

    def _solve(self, step: float, drive: Drive) -> tuple[_State, Balance] | None:
        old, grid = self._state, self.posture.grid
        carried = (_ALPHA_F * old.accelerations - _ALPHA_M * old.lagging) / (1 - _ALPHA_M)
        q = old.q + step * old.rates + step**2 * ((0.5 - _BETA) * old.lagging + _BETA * carried)
        rates = old.rates + step * ((1 - _GAMMA) * old.lagging + _GAMMA * carried)
        in_q, in_rates = step**2 * _BETA * _SHARE, step * _GAMMA * _SHARE
        new = old.accelerations
        for iteration in range(_ITERATIONS):
            posture = Posture(grid, q + in_q * new)
            balance = Balance(posture, drive, rates + in_rates * new, new)
            if iteration % 3 == 0:
                turning, moving = posture.jacobians()
                slope = mass_matrix(posture, turning, moving) + in_q * balance.stiffness(turning)
                slope.flat[:: grid.size + 1] += in_rates * grid.rod.damping
                scale = abs(balance.linear).max() + 1e-3
                if not scale + slope.sum() < 1e30:
                    return None
            change = np.linalg.solve(slope, balance.residual)
            new = new - change
            if abs(moving @ change).max() < _CONVERGED * scale:
                error = step**2 / 12 * abs(moving @ (new - old.accelerations)).max()
                state = _State(q + in_q * new, rates + in_rates * new, new, carried + _SHARE * new)
                return (state, balance) if error < _STEP_ERROR * grid.rod.length else None
        return None

    def _is_resolved(self, q: Array) -> bool:
        """Return whether the grid's finest strains are small, relatively or as an angle."""
        self._largest = max(self._largest, float(q @ q))
        tail = q[-4:]
        if tail @ tail <= _TAIL**2 * self._largest:
            return True
        return bool(abs(self.posture.grid.turns[:, :, -4:] @ tail).max() < 1e-4)

    def _refine(self) -> None:
        grid = self.posture.grid.finer()
        if grid is None:
            advice = "" if self.posture.grid.rod.damping else ". The rod has no damping: add some"
            self._fail(TOO_SHARP + advice)
        self._state = _State(*map(grid.padded, self._state))
        self.balance = Balance(Posture(grid, self._state.q), self._drive, *self._state[1:3])

    def _fail(self, reason: str) -> NoReturn:
        raise WrenchToolsError(f"the step at t = {self.time:.4f} s failed: {reason}")
