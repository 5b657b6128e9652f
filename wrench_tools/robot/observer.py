"""A momentum observer: the external torques, from the joints' efforts, with no acceleration.

Over one step, the momentum p = M v changes by M Δv + (C + Cᵀ) v Δt. What the efforts, gravity and
friction do not explain of that is the external torque, M Δv / Δt + C v + g + friction − τ. The
observer low-passes it. That filter multiplies by about Δt, so Δv is never really divided by a short
or an uneven step, and the sensors' noise stays small.
"""

from __future__ import annotations

from math import exp, tau
from typing import TYPE_CHECKING

from wrench_tools.robot.time_steps import TimeSteps
from wrench_tools.spatial.arrays import Array

if TYPE_CHECKING:
    from wrench_tools.robot.dynamics import Dynamics

_SETTLING = 5.0  # time constants, which leave 0.7 % of a wrong start
_SMOOTHING = 4.0  # times the bandwidth: a second corner, where velocities come from positions


class MomentumObserver:
    """One run without a gap. `torques` is None until there is a first value."""

    def __init__(self, hertz: float) -> None:
        self._rate, self._age = tau * hertz, 0.0
        self.torques: Array | None = None
        self._steps = TimeSteps()
        self._v: Array | None = None
        self._smooth_v: Array | None = None
        self._smooth_torques: Array | None = None

    @property
    def is_settled(self) -> bool:
        return self._age * self._rate >= _SETTLING

    def step(self, model: Dynamics, seconds: float, q: Array, v: Array, effort: Array) -> None:
        """Take the joints' measured velocities and their whole torques."""
        before, self._v = self._v, v
        if before is not None:
            # Before the filter has a state, one step's change of velocity would count in full.
            a = 0 * v if self.torques is None else (v - before) / seconds
            self.add(seconds, model.torques(q, v, a, {}) - effort)

    def step_by(
        self, model: Dynamics, seconds: float, q: Array, moved: Array, effort: Array
    ) -> None:
        """Take the change of the positions, where there are no velocities."""
        seconds = self._steps.seconds(seconds, moved)
        before, self._v = self._v, moved / seconds
        share = 1 - exp(-_SMOOTHING * self._rate * seconds)
        self._smooth_v = v = _towards(self._smooth_v, self._v, share)
        if before is not None:
            a = 0 * v if self.torques is None else (self._v - before) / seconds
            raw = model.torques(q, v, a, {}) - effort
            self._smooth_torques = _towards(self._smooth_torques, raw, share)
            self.add(seconds, self._smooth_torques)

    def add(self, seconds: float, external: Array) -> None:
        """Take the external torques of one step, before the filter."""
        if self.torques is not None:
            self._age += seconds
        self.torques = _towards(self.torques, external, 1 - exp(-self._rate * seconds))


def _towards(state: Array | None, value: Array, share: float) -> Array:
    return value if state is None else state + share * (value - state)
