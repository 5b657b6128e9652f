"""Finding a sensor's convention, by testing each hypothesis against the tool's weight.

A fact is stated only if every rival that denies it fits clearly worse. Of hypotheses that fit
alike, one that needs no mounting rotation and no tilt is preferred.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import fdtri

from wrench_tools.sensor import coverage, units
from wrench_tools.sensor.calibration import is_lively
from wrench_tools.sensor.fit import MASS, Fit, spread, untouched
from wrench_tools.sensor.hypotheses import Hypothesis, Trial, attempt, hypotheses
from wrench_tools.sensor.observations import Observations, observe
from wrench_tools.sensor.readings import LEVEL, Readings, in_own_axes
from wrench_tools.sensor.refinement import LONGEST_DELAY, Refinement, refine
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array

_MOST_MOVING = 400
_CLEARLY = 2.0  # a rival's force residual times its torque residual must be this much larger
_LEAST_ANGLE = np.radians(1)
_DELAY_ERROR = 0.002  # s: the largest standard deviation at which a delay is stated
_LEAST_MASS = 0.1  # kg: a driver's payload is often wrong by less than this
_INVERTED = (
    "The poses fit far better inverted: they seem to be the base's pose in the sensor's frame. "
    "Give the sensor's pose in the base"
)
_Fact = TypeVar("_Fact")


@dataclass
class Diagnosis:
    """A fact that the data cannot tell is None; `doubts` says why, and what to record."""

    sign: str | None = None
    axes: str | None = None
    about: str | None = None
    swapped: bool | None = None
    delay: float | None = None
    delay_margin: float | None = None
    mount_rpy: list[float] | None = None
    gravity: list[float] | None = None
    force_unit: str | None = None
    torque_unit: str | None = None
    mass: float | None = None
    com: list[float] | None = None
    doubts: list[str] = field(default_factory=list)
    rivals: list[dict[str, object]] = field(default_factory=list)


@dataclass(frozen=True)
class _Result:
    trial: Trial
    fit: Fit

    @property
    def rms(self) -> Array:
        """Of the readings' first three numbers, and of their last."""
        return self.fit.rms[::-1] if self.trial.hypothesis.swapped else self.fit.rms

    @property
    def sign(self) -> str:
        return "on_robot" if self.fit.theta[MASS] > 0 else "by_robot"


def diagnose(readings: Readings, known_mass: float | None = None) -> Diagnosis:
    observations = observe(readings, LONGEST_DELAY).thinned(_MOST_MOVING)
    down = in_own_axes(observations.poses, readings.gravity)
    if coverage.coverage(down) < coverage.ENOUGH or len(coverage.directions(down)) < 4:
        advice = coverage.advice(down) or "Add more of them"
        return Diagnosis(doubts=[f"The poses are too few, or too much alike, to tell. {advice}"])
    lively = is_lively(observations, observations.motion())
    ranking = _Ranking(observations, lively, 0.0)
    if readings.base != LEVEL and ranking.prefers_inverted_poses():
        return Diagnosis(doubts=[_INVERTED])
    refinement = refine(ranking.winner.trial, ranking.used, lively)
    if refinement.delay_error < 5 * _DELAY_ERROR and abs(refinement.delay) > 0.001:
        ranking = _Ranking(observations, lively, refinement.delay)
        refinement = refine(ranking.winner.trial, ranking.used, lively, refinement.delay)
    return _verdict(ranking, refinement, known_mass)


class _Ranking:
    """All hypotheses, best first, fitted on the rows in which nothing touched the tool."""

    def __init__(self, observations: Observations, lively: bool, delay: float) -> None:
        self._lively, self._delay = lively, delay
        self._run(observations)
        on_all, motion = self.winner, observations.motion(delay)
        starts = [on_all] + [each for each in self.results if not each.trial.hypothesis.extras]
        # Sort by the median residual: with all rows, one hard push can make any rival win.
        starts.sort(
            key=lambda each: np.median(abs(each.fit.residuals).reshape(-1, 2, 3), (0, 2)).prod()
        )
        found = [
            untouched(*each.trial.system(observations.wrenches, motion, lively))
            for each in starts[:3]
        ]
        kept, _ = min(found, key=lambda each: each[1].prod())
        down = in_own_axes(motion.poses, on_all.trial.gravity)
        if kept.all() or coverage.coverage(down[kept]) < coverage.ENOUGH:
            return
        self._run(observations[kept])
        if self._score(on_all) < _CLEARLY * self._score(self.winner):
            self._run(observations)

    def _run(self, observations: Observations) -> None:
        motion = observations.motion(self._delay)
        self.used = observations
        self.results = [
            _Result(*attempt(each, observations, motion, self._lively))
            for each in hypotheses(observations.readings)
        ]
        # No model of a real sensor is better than a few parts in a thousand.
        self._floor = 0.003 * spread(observations.wrenches) + 1e-9
        self.results.sort(key=self._score)
        freedom = max(3 * len(observations) - 11, 1)
        chance = np.sqrt(fdtri(freedom, freedom, 0.999))
        limit = max(_CLEARLY, chance) * self._score(self.results[0])
        alike = [each for each in self.results if self._score(each) <= limit]
        fewest = min(each.trial.hypothesis.extras for each in alike)
        self.tied = [each for each in alike if each.trial.hypothesis.extras == fewest]
        self.winner = self.tied[0]

    def _score(self, result: _Result) -> float:
        return float(np.hypot(result.rms, self._floor).prod())

    def prefers_inverted_poses(self) -> bool:
        """With inverted poses, the force's bias looks like a weight in a tilted base's axes."""

        def inverted(poses: Array) -> Array:
            return np.stack(flat.inverse(list(poses.T)), axis=1)

        used = self.used
        readings = replace(used.readings, poses=inverted(used.readings.poses))
        used = replace(used, readings=readings, poses=inverted(used.poses))
        rival = _Result(*attempt(Hypothesis(), used, used.motion(self._delay), self._lively))
        return _CLEARLY * self._score(rival) < self._score(self.winner)

    def agreed(self, fact: Callable[[_Result], _Fact]) -> _Fact | None:
        values = {fact(each) for each in self.tied}
        return values.pop() if len(values) == 1 else None


def _verdict(ranking: _Ranking, refinement: Refinement, known_mass: float | None) -> Diagnosis:
    trial, fit, readings = ranking.winner.trial, ranking.winner.fit, ranking.used.readings
    diagnosis = Diagnosis(rivals=_rivals(ranking))
    mass, explained = abs(fit.theta[MASS]), spread(fit.matrix @ fit.theta)
    if mass < 3 * fit.mass_margin + 1e-9 or fit.rms[0] > 0.3 * explained[0]:
        diagnosis.doubts.append(
            "No hypothesis finds a tool's weight in the readings. A stream whose weight is removed "
            "shows no sign: record it raw, with the driver's payload set to zero, or hang a known "
            "mass on the tool. If the stream is raw, check that the poses are the sensor's, that "
            "contacts are few, and that a table's times are in seconds (see --time-unit)"
        )
        return diagnosis

    diagnosis.sign = ranking.agreed(lambda each: each.sign)
    diagnosis.axes = ranking.agreed(lambda each: each.trial.hypothesis.axes)
    diagnosis.about = ranking.agreed(lambda each: each.trial.hypothesis.about)
    diagnosis.swapped = ranking.agreed(lambda each: each.trial.hypothesis.swapped)
    if fit.rms[1] > max(0.3 * explained[1], 0.01 * mass * np.linalg.norm(trial.gravity)):
        diagnosis.about = None
    if readings.base == LEVEL:
        diagnosis.doubts.append("With gravity alone, the base's axes and a tilt were not tested")
    if diagnosis.about is None:
        diagnosis.doubts.append(
            "The data cannot tell the torque's point: move the sensor, and record its x y z"
        )
    if None in (diagnosis.sign, diagnosis.axes, diagnosis.swapped):
        diagnosis.doubts.append("Several hypotheses fit equally well: tilt the tool about two axes")
    _add_angles(diagnosis, ranking, refinement)
    if refinement.delay_error < _DELAY_ERROR:
        diagnosis.delay, diagnosis.delay_margin = refinement.delay, 2 * refinement.delay_error
    else:
        diagnosis.doubts.append(
            "The data cannot tell the delay. A delay does not show at rest, and looks like a "
            "rotation in a steady turn. Record fast swings of the wrist, with time stamps"
        )
    if diagnosis.swapped is not None:
        lever_unit = trial.lever_unit if diagnosis.about == "base" else None
        found = units.judge(mass, fit.com if diagnosis.about else None, lever_unit, known_mass)
        diagnosis.force_unit, diagnosis.torque_unit, diagnosis.mass, diagnosis.com = found[:4]
        diagnosis.doubts += found.doubts
        if not found.force and mass < (known_mass / 2 if known_mass else _LEAST_MASS):
            diagnosis.sign = diagnosis.mass = diagnosis.com = None
            diagnosis.doubts.append(
                f"The data cannot tell the sign: the readings show only {mass:.3g} kg, which may "
                "be the error of the driver's payload. Record the raw stream, and give --mass"
            )
        elif found.force != "N":
            diagnosis.doubts.append(
                "These results assume a raw stream. If the driver removes a payload, the weight "
                "and the sign above describe the error of that payload"
            )
    return diagnosis


def _add_angles(diagnosis: Diagnosis, ranking: _Ranking, refinement: Refinement) -> None:
    trial, stated = ranking.winner.trial, ranking.used.readings.gravity
    mount = Rotation.from_matrix(trial.frame_R_sensor)
    tilt = np.arccos(np.clip(trial.gravity @ stated / (stated @ stated), -1, 1))
    if ranking.agreed(lambda each: each.trial.hypothesis.tilt) is None:
        diagnosis.doubts.append("A turned mount and a tilted base fit equally well: vary the yaw")
    elif max(mount.magnitude(), tilt) > _LEAST_ANGLE:
        if mount.magnitude() > max(_LEAST_ANGLE, 4 * refinement.mount_error):
            diagnosis.mount_rpy = _rpy(mount)
        if tilt > max(_LEAST_ANGLE, 4 * refinement.tilt_error):
            diagnosis.gravity = trial.gravity.tolist()
        if not (diagnosis.mount_rpy or diagnosis.gravity):
            diagnosis.doubts.append(
                "The data cannot tell a turned mount or base from a delay: record rests as well"
            )
    if mount.magnitude() > np.radians(170):
        diagnosis.doubts.append(
            f"The data cannot tell the sign. It is {ranking.winner.sign} with the half turn above, "
            "but one negated axis equals a reversed sign plus a half turn. Check the driver for a "
            "negated axis, and the sensor's markings against the URDF"
        )
        diagnosis.sign = None
    if tilt > np.radians(60):
        diagnosis.doubts.append(
            "The data cannot tell the sign, because gravity could be reversed too: give --gravity"
        )
        diagnosis.sign = None


def _rpy(rotation: Rotation) -> list[float]:
    """SciPy warns at a pitch of 90°, which is a usual way to mount a sensor."""
    matrix = rotation.as_matrix()
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0]) if np.hypot(*matrix[:2, 0]) > 0.02 else 0.0
    rest = Rotation.from_rotvec((0, 0, -yaw)).as_matrix() @ matrix
    roll, pitch = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0])
    return [float(roll), float(pitch), float(yaw)]


def _rivals(ranking: _Ranking) -> list[dict[str, object]]:
    """Return the winner, the plain hypotheses, and the winner with each extra, best first."""
    best, rivals = ranking.winner.trial.hypothesis, []
    for each in sorted(ranking.results, key=lambda each: each is not ranking.winner):
        it = each.trial.hypothesis
        like_best = (it.swapped, it.axes, it.about) == (best.swapped, best.axes, best.about)
        if not it.extras or each is ranking.winner or (like_best and it.extras == 1):
            rivals.append(
                {
                    "sign": each.sign, "axes": it.axes, "about": it.about, "swapped": it.swapped,
                    "mount": it.mount is not None, "tilt": it.tilt,
                    "force_rms": float(each.rms[0]), "torque_rms": float(each.rms[1]),
                }
            )  # fmt: skip
    return rivals
