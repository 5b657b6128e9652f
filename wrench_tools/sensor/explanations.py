"""The conventions that explain a tour alike, and which of them may be pasted."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.sensor.fit import MASS
from wrench_tools.sensor.ranking import Result
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.arrays import Array

LEAST_ANGLE = np.radians(1)
_LEAST_REACH = 0.001  # m: a nearer centre of mass lies on neither side of the sensor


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
        it, mass = result.trial.hypothesis, float(result.fit.theta[MASS])
        return cls(
            tuple(each if mass > 0 else -each for each in it.signs),
            it.axes,
            it.about,
            result.mount if result.mount.magnitude() > LEAST_ANGLE else None,
            result.trial.gravity if result.tilt(stated) > LEAST_ANGLE else None,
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


def negated(scale: list[float]) -> str:
    return ", ".join(name for name, factor in zip(COMPONENTS, scale, strict=True) if factor < 0)


def rpy(rotation: Rotation) -> list[float]:
    """SciPy warns at a pitch of 90°, which is a usual way to mount a sensor."""
    matrix = rotation.as_matrix()
    yaw = np.arctan2(matrix[1, 0], matrix[0, 0]) if np.hypot(*matrix[:2, 0]) > 0.02 else 0.0
    rest = Rotation.from_rotvec((0, 0, -yaw)).as_matrix() @ matrix
    roll, pitch = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0])
    return [float(roll), float(pitch), float(yaw)]
