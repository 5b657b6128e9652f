"""The conventions that explain a tour alike, and which of them may be pasted."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.sensor.diagnosis import numbers
from wrench_tools.sensor.fit import MASS
from wrench_tools.sensor.misfit import CABLE, GAIN
from wrench_tools.sensor.ranking import Ranking, Result, beyond_half_turns
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.sensor.refinement import Refinement
from wrench_tools.spatial.arrays import Array

LEAST_ANGLE = np.radians(1)
_LEAST_REACH = 0.001  # m: a nearer centre of mass lies on neither side of the sensor
_CROSSTALK = np.radians(5)  # a larger rotation is more than a sensor's crosstalk
_ON_THE_TOOLS_SIDE = 0.3  # the least cosine between +z and a centre of mass that lies that way


@dataclass(frozen=True, eq=False)
class Explanation:
    """`factors` take the readings to the sign on_robot. `mass` and `com` are in raw units."""

    factors: tuple[int, ...]
    axes: str
    about: str
    mount: Rotation | None
    gravity: Array | None
    mass: float
    com: Array

    @classmethod
    def of(cls, result: Result, stated: Array) -> Explanation:
        it, mass = result.hypothesis, float(result.fit.theta[MASS])
        return cls(
            tuple(each if mass > 0 else -each for each in it.signs),
            it.axes,
            it.about,
            result.mount if result.mount.magnitude() > LEAST_ANGLE else None,
            result.model.gravity if result.tilt(stated) > LEAST_ANGLE else None,
            abs(mass),
            result.fit.com,
        )

    @property
    def sign(self) -> str:
        """The one that leaves the fewest components to negate."""
        return "on_robot" if sum(self.factors[:3]) > 0 else "by_robot"

    @property
    def scale(self) -> list[float] | None:
        factors = [float(each if self.sign == "on_robot" else -each) for each in self.factors]
        return factors if min(factors) < 0 else None

    @property
    def is_half_turn(self) -> bool:
        return self.mount is not None and self.mount.magnitude() > np.radians(170)

    @property
    def side(self) -> float:
        """Return how far the centre of mass leans to +z, from -1 to 1."""
        reach = np.linalg.norm(self.com)
        return float(self.com[2] / reach) if reach > _LEAST_REACH else 0.0

    @property
    def rarity(self) -> int:
        """Drivers mostly negate one component, or one axis of both force and torque."""
        scale = self.scale or [1.0] * 6
        if scale.count(-1) <= 1 or scale[:3] == scale[3:]:
            return 0
        return 1 if scale[:3] == [-each for each in scale[3:]] else 2

    def mirrored(self) -> Explanation:
        """A torque of the other sign fits as well, with the centre of mass on the other side."""
        torque = (-each for each in self.factors[3:])
        return replace(self, factors=(*self.factors[:3], *torque), com=-self.com)

    def upside_down(self) -> Explanation:
        gravity = None if self.gravity is None else -self.gravity
        return replace(self, factors=tuple(-each for each in self.factors), gravity=gravity)

    def facts(self) -> dict[str, object]:
        return {
            "sign": self.sign,
            "axes": self.axes,
            "about": self.about,
            "scale": self.scale,
            "mount_rpy": None if self.mount is None else rpy(self.mount),
            "gravity": None if self.gravity is None else self.gravity.tolist(),
        }


def find_explanations(
    ranking: Ranking, refinement: Refinement, doubts: list[str]
) -> tuple[list[Explanation], bool]:
    """Return the conventions that fit, the likeliest first, and whether that one may be pasted."""
    stated, winner = ranking.used.readings.gravity, ranking.winner
    found = [Explanation.of(each, stated) for each in ranking.tied]
    first = found[0]
    if ranking.agreed(lambda each: each.hypothesis.tilt) is None:
        doubts.append("A turned mount and a tilted base fit equally well: vary the yaw")
    elif first.mount is not None or first.gravity is not None:
        if winner.mount.magnitude() < 4 * refinement.mount_error:
            found = [replace(each, mount=None) for each in found]
        if winner.tilt(stated) < 4 * refinement.tilt_error:
            found = [replace(each, gravity=None) for each in found]
        if found[0].mount is None and found[0].gravity is None:
            doubts.append(
                "The data cannot tell a turned mount or base from a delay: record rests as well"
            )
    if winner.tilt(stated) > np.radians(60):
        doubts.append(
            "The data cannot tell the sign, because gravity could be reversed too: give --gravity"
        )
        found += [each.upside_down() for each in found if each.gravity is not None]
    doubts += unproven_angles(ranking)
    if rival := ranking.unproven:
        other = Explanation.of(rival, stated)
        is_turned = first.mount is None and beyond_half_turns(rival.mount) > _CROSSTALK
        is_other = (other.axes, other.about) != (first.axes, first.about)
        if (
            is_turned
            or is_other
            or (other.mount is None and other.factors[:3] != first.factors[:3])
        ):
            found.append(other)
    # About the base, the force's lever tests the torque's sign. About the sensor, nothing does.
    found += [
        each.mirrored()
        for each in found
        if each.about == "sensor" and (each.is_half_turn or each.side <= _ON_THE_TOOLS_SIDE)
        if each.scale or not ranking.used.readings.is_from_controller
    ]
    distinct: dict[str, Explanation] = {}
    for each in found:
        distinct.setdefault(repr(each.facts()), each)
    found = list(distinct.values())

    but_signs = {repr(each.facts() | {"scale": each.factors[:3]}) for each in found}
    if len(but_signs) > 1 or len(found) == 1:
        doubts += _untested_signs(ranking, first) if len(found) == 1 else []
        return found, len(found) == 1
    return _by_torque_sign(ranking, found, doubts)


def _by_torque_sign(
    ranking: Ranking, found: list[Explanation], doubts: list[str]
) -> tuple[list[Explanation], bool]:
    """Order conventions that differ only in the torque's signs, and say if the first is pasted.

    A usual fault is pasted if it puts the centre of mass towards +z, where tools are. A convention
    without a fault is pasted unless it puts the centre towards -z.
    """
    found = sorted(found, key=lambda each: (each.rarity, -each.side))
    first = found[0]
    if first.scale or first.is_half_turn:
        doubts.append(
            "The data cannot tell the torque's sign: in a mirrored (left-handed) frame the same "
            "readings put the centre of mass on the opposite side. Check the centre with a ruler"
        )
        return found, first.rarity == 0 and first.side > _ON_THE_TOOLS_SIDE
    doubts.append(
        "The data cannot tell the torque's sign. The centre of mass does not lie towards +z, as "
        "most tools' do. If the driver negates all three torques or all three forces, the true "
        "centre is on the opposite side. Check the centre with a ruler, or twist the tool by hand"
    )
    doubts += _untested_signs(ranking, first)
    return found, first.side >= -_ON_THE_TOOLS_SIDE


def _untested_signs(ranking: Ranking, only: Explanation) -> list[str]:
    stated, doubts = ranking.used.readings.gravity, []
    rivals = (Explanation.of(each, stated) for each in ranking.alike)
    scales = [
        e.scale for e in rivals if (e.sign, e.axes, e.about) == (only.sign, only.axes, only.about)
    ]
    singles = [each for each in scales if each and each.count(-1) == 1]
    if singles and not only.scale and only.mount is None:
        doubts.append(
            f"The weight does not test the sign of {negated(np.min(singles, axis=0).tolist())}: "
            "check that with a push by hand"
        )
    return doubts


def unproven_angles(ranking: Ranking) -> list[str]:
    if ranking.unproven is None:
        return []
    rival, guesses = Explanation.of(ranking.unproven, ranking.used.readings.gravity), []
    if rival.gravity is not None:
        guesses.append(f"gravity at {numbers(rival.gravity.round(2).tolist())}")
    if rival.mount is not None:
        guesses.append(f'the sensor turned by rpy="{numbers(rpy(rival.mount))}"')
    words = (
        f"The fit is better with {' and '.join(guesses)}, but still not good. The cause may also "
        f"be {CABLE}, or {GAIN}. Free the cable and record again, or measure the angle"
    )
    return [words] if guesses else []


def condition(one: Explanation, found: list[Explanation], metres: float) -> str:
    """Return what to check, to tell this explanation from the others."""
    facts = one.facts()
    differs = {fact for fact in facts if any(each.facts()[fact] != facts[fact] for each in found)}
    words = {
        "sign": f"the driver's sign is {one.sign}",
        "axes": f"the axes are the {one.axes}'s",
        "about": f"the torque is about the {one.about}",
        "scale": f"the driver negates {negated(one.scale or [1] * 6) or 'nothing'}, and the "
        f"centre of mass is at {numbers((one.com * metres).tolist())} m",
        "mount_rpy": f"the sensor is {'not ' if one.mount is None else ''}turned against its frame",
        "gravity": "the base is level"
        if one.gravity is None
        else f"gravity is {numbers(one.gravity.round(2).tolist())}",
    }
    return ", and ".join(text for fact, text in words.items() if fact in differs)


def negated(scale: list[float]) -> str:
    return ", ".join(name for name, factor in zip(COMPONENTS, scale, strict=True) if factor < 0)


def rpy(rotation: Rotation) -> list[float]:
    """SciPy warns at a pitch of 90°, which is a usual way to mount a sensor."""
    matrix = rotation.as_matrix()
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0]) if np.hypot(*matrix[:2, 0]) > 0.02 else 0.0
    rest = Rotation.from_rotvec((0, 0, -yaw)).as_matrix() @ matrix
    roll, pitch = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0])
    return [float(roll), float(pitch), float(yaw)]
