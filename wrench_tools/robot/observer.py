"""A momentum observer: the external torques, from the joints' efforts, with no acceleration.

Over one step, the momentum p = M v changes by M Δv + (C + Cᵀ) v Δt. What the efforts, gravity and
friction do not explain of that is the external torque, M Δv / Δt + C v + g + friction − τ. The
observer low-passes it. That filter multiplies by about Δt, so Δv is never really divided by a short
or an uneven step, and the sensors' noise stays small.
"""

from __future__ import annotations

from math import exp, tau
from typing import TYPE_CHECKING

from wrench_tools.spatial.arrays import Array

if TYPE_CHECKING:
    from wrench_tools.robot.dynamics import Dynamics

_SETTLING = 5.0  # time constants, which leave 0.7 % of a wrong start
_SMOOTHING = 4.0  # times the bandwidth: a second corner, where velocities come from positions
_MEMORY = 200  # steps, over which the period of the joint states is averaged


class MomentumObserver:
    """One run without a gap. `torques` is None until there is a first value."""

    def __init__(self, hertz: float) -> None:
        self._rate, self._age = tau * hertz, 0.0
        self.torques: Array | None = None
        self._steps = _TimeSteps()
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


class _TimeSteps:
    """The time between two joint states, for finding velocities from positions.

    Many drivers measure at an even rate, but stamp each message when they send it. Others have
    uneven stamps that are true. Assuming the wrong kind of driver makes the velocity jump about.
    """

    def __init__(self) -> None:
        self._period, self._count = 0.0, 0
        self._velocities: tuple[Array, Array] | None = None  # by the stamps, and by the even rate
        self._roughness = [0.0, 0.0]

    def seconds(self, stamped: float, moved: Array) -> float:
        """Return the step that gives the smoother motion: the stamped one, or whole periods."""
        periods = 1
        if self._velocities and stamped > 1.5 * self._period:  # late, or were messages lost?
            usual, lost = self._velocities[1] * self._period, round(stamped / self._period)
            periods = min((1, lost), key=lambda count: _squared(moved - count * usual))
        self._count = min(self._count + 1, _MEMORY)
        self._period += (stamped / periods - self._period) / self._count
        steps = stamped, periods * self._period
        before, self._velocities = self._velocities, (moved / steps[0], moved / steps[1])
        for k, (old, new) in enumerate(zip(before or (), self._velocities, strict=False)):
            change = _squared(new - old) - self._roughness[k]
            self._roughness[k] += change / min(self._count, _MEMORY // 10)
        return steps[self._roughness[1] < self._roughness[0]]


def _squared(vector: Array) -> float:
    return float(vector.dot(vector))
