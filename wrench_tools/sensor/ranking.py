"""All hypotheses, ranked by how well each explains the tool's weight."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import fdtri

from wrench_tools.sensor import coverage
from wrench_tools.sensor.bias import BiasModel, BiasSearch
from wrench_tools.sensor.fit import (
    FINEST,
    MASS,
    MOMENT,
    Fit,
    least_squares,
    signal,
    spread,
    without_contacts,
)
from wrench_tools.sensor.hypotheses import Hypothesis, SensorModel, fit_hypothesis, hypotheses
from wrench_tools.sensor.misfit import beyond_noise
from wrench_tools.sensor.observations import Observations
from wrench_tools.sensor.readings import in_own_axes
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array, Mask

_CLEARLY = 2.0  # a rival's force residual times its torque residual must be this much larger
# An angle counts if it is this many times the share of the signal that stays unexplained. A cable
# can look much like a tilt, while crosstalk looks only partly like a rotation.
_MOUNT_PROOF, _TILT_PROOF, _TILT_PROOF_WITH_MISFIT = 6.0, 12.0, 25.0
STRONGEST_CABLE, _FARTHEST = 5.0, 3.0  # N and m
_Fact = TypeVar("_Fact")


@dataclass(frozen=True, eq=False)
class Result:
    model: SensorModel
    fit: Fit

    @property
    def hypothesis(self) -> Hypothesis:
        return self.model.hypothesis

    @property
    def rms(self) -> Array:
        """Of the readings' first three numbers, and of their last."""
        return self.fit.rms[::-1] if self.hypothesis.swapped else self.fit.rms

    @property
    def sign(self) -> str:
        return "on_robot" if self.fit.theta[MASS] > 0 else "by_robot"

    @property
    def is_possible(self) -> bool:
        """A torque about the base fixes the units, so the centre of mass must then be near."""
        moment = np.linalg.norm(self.fit.theta[MOMENT]) / self.model.lever_unit
        return bool(
            self.hypothesis.about != "base" or moment < _FARTHEST * abs(self.fit.theta[MASS])
        )

    @property
    def mount(self) -> Rotation:
        return Rotation.from_matrix(self.model.frame_R_sensor)

    def tilt(self, stated: Array) -> float:
        return float(np.arccos(np.clip(self.model.gravity @ stated / (stated @ stated), -1, 1)))


class Ranking:
    """`results` are best first, fitted on the rows in which nothing touched the tool.

    `steady` are all observations, without the drift and the steps of the bias. `unproven` is a
    result that beats the winner, but only by an angle that a cable or crosstalk may have caused.
    """

    def __init__(self, observations: Observations, delay: float) -> None:
        self._delay, self.steady = delay, observations
        self._motion, self.bias_changes = observations.motion(delay), False
        self._rank(observations)
        kept, change, basis = self._contacts_and_bias()
        for _ in range(2):  # the first change may come from a hypothesis that is only nearly right
            if not change.any():
                break
            self.bias_changes = True
            self.steady = replace(self.steady, wrenches=self.steady.wrenches - change)
            self._rank(self.steady)
            if self.winner.hypothesis == basis and not basis.extras:
                break
            kept, change, basis = self._contacts_and_bias()
        with_all_rows, results = self.winner, self.results
        down = in_own_axes(self._motion.poses, with_all_rows.model.gravity)
        if not kept.all() and coverage.coverage(down[kept]) >= coverage.ENOUGH:
            self._rank(self.steady[kept])
            if self._score(with_all_rows) < _CLEARLY * self._score(self.winner):
                self._rank(self.steady, results)
        self.unproven: Result | None = None
        while doubted := self._unproven_angle():
            self.unproven = self.unproven or self.winner
            self._choose([r for r in self._remaining if not getattr(r.hypothesis, doubted)])

    def _rank(self, observations: Observations, results: list[Result] | None = None) -> None:
        if results is None:
            motion = observations.motion(self._delay)
            tried = hypotheses(observations, motion)
            results = [Result(*fit_hypothesis(each, observations, motion)) for each in tried]
        # No model of a real sensor is better than a few parts in a thousand.
        self.used, self._floor = observations, 0.003 * spread(observations.wrenches) + 1e-9
        self.results = sorted(results, key=self._score)
        self._choose(self.results)

    def _choose(self, results: list[Result]) -> None:
        freedom = max(3 * len(self.used) - 11, 1)
        limit = max(_CLEARLY, np.sqrt(fdtri(freedom, freedom, 0.999))) * self._score(results[0])
        self.alike = [each for each in results if self._score(each) <= limit]
        self.alike = [each for each in self.alike if each.is_possible] or self.alike
        least = min(each.hypothesis.complexity for each in self.alike)
        self.tied = [each for each in self.alike if each.hypothesis.complexity == least]
        self.winner, self._remaining = self.tied[0], results

    def _contacts_and_bias(self) -> tuple[Mask, Array, Hypothesis]:
        """Return the rows without a contact, the bias's change as read, and what they assume."""
        steady, motion = self.steady, self._motion
        plain = [each for each in self.results if not each.hypothesis.extras]
        starts = list(dict.fromkeys([self.winner, *plain]))
        # Sort by the median residual: with all rows, one hard push can make any rival win.
        starts.sort(
            key=lambda each: np.median(abs(each.fit.residuals).reshape(-1, 2, 3), (0, 2)).prod()
        )
        simplest = next(each for each in starts if not each.hypothesis.complexity)
        found, times, series = [], steady.times, not steady.still.all()
        floor = FINEST * signal(steady.wrenches)
        for model in (each.model for each in dict.fromkeys([*starts[:2], simplest])):
            matrix, wrenches = model.system(steady, motion)
            search = BiasSearch(matrix, wrenches, times, series=series)
            best = search.best(
                without_contacts(matrix, wrenches)[0], BiasModel(times[0], times[-1])
            )
            found.append(
                (best.cost(floor[::-1] if model.hypothesis.swapped else floor), best, model)
            )
        _, best, model = min(found, key=lambda each: each[0])
        return best.used, model.as_read(best.change(times), motion), model.hypothesis

    def unexplained(self, result: Result) -> tuple[Array, bool]:
        """Return the unexplained shares of force and torque, and whether they exceed the noise.

        If there are enough rests, only the rests count.
        """
        fit, used = result.fit, self.used
        wrenches, excess = fit.matrix @ fit.theta + fit.residuals, None
        if used.still.sum() >= 6:
            fit = least_squares(fit.matrix[used.still, :, :10], wrenches[used.still])
            noise = np.roll(used.noise[used.still], 3 * result.hypothesis.swapped, axis=1)
            excess = beyond_noise(fit, noise)
        left = np.sqrt(fit.variances)
        if fit.series:  # noise is what a row does not share with the next
            shared = (fit.residuals[1:] * fit.residuals[:-1]).reshape(-1, 2, 3).mean(axis=(0, 2))
            left = np.sqrt(abs(shared))
        return left / signal(wrenches), excess is not None and bool(excess.any())

    def _unproven_angle(self) -> str:
        """Return the part of the winning hypothesis that a misfit may have caused, if any."""
        winner, stated = self.winner, self.used.readings.gravity
        if not winner.hypothesis.extras:
            return ""
        shares, has_misfit = self.unexplained(winner)
        tilt = winner.tilt(stated)
        proof = _TILT_PROOF_WITH_MISFIT if has_misfit else _TILT_PROOF
        if abs(winner.fit.theta[MASS]) * np.linalg.norm(stated) * np.sin(tilt) > STRONGEST_CABLE:
            proof = _MOUNT_PROOF
        if winner.hypothesis.tilt and tilt < proof * shares.max():
            return "tilt"
        is_unproven = beyond_half_turns(winner.mount) < _MOUNT_PROOF * shares.max()
        return "mount" if winner.hypothesis.mount and is_unproven else ""

    def _score(self, result: Result) -> float:
        return float(np.hypot(result.rms, self._floor).prod())

    def prefers_inverted_poses(self) -> bool:
        """With inverted poses, the force's bias looks like a weight in a tilted base's axes."""

        def inverted(poses: Array) -> Array:
            return np.stack(flat.inverse(list(poses.T)), axis=1)

        used = self.used
        readings = replace(used.readings, poses=inverted(used.readings.poses))
        used = replace(used, readings=readings, poses=inverted(used.poses))
        rival = Result(*fit_hypothesis(Hypothesis(), used, used.motion(self._delay)))
        return _CLEARLY * self._score(rival) < self._score(self.winner)

    def agreed(self, fact: Callable[[Result], _Fact]) -> _Fact | None:
        values = {fact(each) for each in self.tied}
        return values.pop() if len(values) == 1 else None


def beyond_half_turns(mount: Rotation) -> float:
    """Return the angle to the nearest rotation that only negates axes."""
    return float(2 * np.arccos(min(abs(mount.as_quat()).max(), 1)))
