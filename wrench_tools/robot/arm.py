"""An identified arm, and the file that stores it. Format: docs/identification.md.

effort_scale × effort = M(q) a + rotor a + C(q, v) v + g(q) + friction(v) + offset − JᵀW
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.payload import INERTIA_INDICES

SCHEMA = 1
EXACT_URDF = "urdf"  # in the place of a file's name: the URDF needs no correction
_SAME_GRAVITY = 0.35  # m/s², which is a tilt of 2°
_NOT_NEGATIVE = ("mass", "coulomb", "viscous", "rotor", "noise")


class ArmJoint(NamedTuple):
    """One joint, and the body that it moves: all links that are fixed to its child link.

    `com` is in the child link's frame, and `inertia` is ixx ixy ixz iyy iyz izz about `com`.
    Coulomb friction is `coulomb` × tanh(v / `friction_speed`). `noise` is the rms of the torque
    that the model leaves unexplained.
    """

    mass: float
    com: tuple[float, ...]
    inertia: tuple[float, ...]
    coulomb: float = 0.0
    viscous: float = 0.0
    friction_speed: float = 0.01
    rotor: float = 0.0
    offset: float = 0.0
    noise: float = 0.0
    effort_scale: float = 1.0


_NO_JOINT = ArmJoint(0.0, (), ())


@dataclass(frozen=True)
class Arm:
    """A joint of the robot that is not in `joints`, such as a gripper's, stays as in the URDF.

    `gravity` is in the root link's axes. The efforts of the joints `left_out` are of no use.
    """

    robot: str
    joints: Mapping[str, ArmJoint]
    gravity: tuple[float, ...] | None = None
    left_out: tuple[str, ...] = ()

    def check_gravity(self, stated: Sequence[float]) -> None:
        if self.gravity and not is_same_gravity(stated, self.gravity):
            raise WrenchToolsError(
                f"gravity is given as {spaced(stated)}, but the arm was identified with "
                f"{spaced(self.gravity)}, in the root link's axes. Leave gravity out. If the base "
                "has been turned since, correct the arm file's gravity"
            )

    def check_joints(self, joints: Collection[str]) -> None:
        if unknown := [name for name in (*self.joints, *self.left_out) if name not in joints]:
            raise WrenchToolsError(
                f"the arm file is for other joints: this robot has no {listed(unknown)}. "
                f"Its joints are {listed(joints)}"
            )

    def column(self, field: str, joints: Sequence[str]) -> Array:
        """Return one of the numbers of `ArmJoint` for each of these joints."""
        return np.array([getattr(self.joints.get(name, _NO_JOINT), field) for name in joints])

    def as_dict(self) -> dict[str, object]:
        joints = {
            name: {
                **joint._asdict(),
                "com": list(joint.com),
                "inertia": dict(zip(INERTIA_INDICES, joint.inertia, strict=True)),
            }
            for name, joint in self.joints.items()
        }
        gravity = {"gravity": list(self.gravity)} if self.gravity else {}
        head = {"schema": SCHEMA, "robot": self.robot, **gravity}
        return {**head, "left_out": list(self.left_out), "joints": joints}

    def save(self, path: str | Path) -> None:
        files.save_yaml(path, "An arm, as wrench_tools identified it: SI units.", self.as_dict())

    @classmethod
    def from_file(cls, path: str | Path) -> Arm:
        with files.naming(path):
            data = files.read_yaml(path)
            files.check_schema(data, SCHEMA)
            optional = "robot", "gravity", "left_out"
            data = files.fields("an arm file", data, ("schema", "joints"), optional)
            if not isinstance(data["joints"], dict) or not data["joints"]:
                raise WrenchToolsError("joints must hold the fields of each joint under its name")
            joints = {name: _joint(name, fields) for name, fields in data["joints"].items()}
            gravity, left_out = data.get("gravity"), data.get("left_out") or []
            if gravity is not None:
                gravity = tuple(files.numbers("gravity", gravity))
            if not isinstance(left_out, list) or not all(isinstance(x, str) for x in left_out):
                raise WrenchToolsError("left_out must be a list of joints")
            return cls(str(data.get("robot", "")), joints, gravity, tuple(left_out))


def is_same_gravity(one: ArrayLike, other: ArrayLike) -> bool:
    return bool(np.linalg.norm(np.subtract(one, other)) < _SAME_GRAVITY)


def spaced(vector: Iterable[float]) -> str:
    return " ".join(f"{round(each, 2) + 0.0:g}" for each in vector)


def _joint(name: str, given: object) -> ArmJoint:
    with files.naming(f"joint {name!r}"):
        data = files.fields("it", given, ArmJoint._fields[:3], ArmJoint._fields[3:])
        com, tensor = data.pop("com"), files.fields("inertia", data.pop("inertia"), INERTIA_INDICES)
        numbers = {key: files.number(key, value) for key, value in data.items()}
        joint = ArmJoint(
            com=tuple(files.numbers("com", com)),
            inertia=tuple(files.number(key, tensor[key]) for key in INERTIA_INDICES),
            **numbers,
        )
        if negative := [key for key in _NOT_NEGATIVE if getattr(joint, key) < 0]:
            raise WrenchToolsError(f"{negative[0]} cannot be negative")
        if joint.friction_speed <= 0 or not joint.effort_scale:
            raise WrenchToolsError("friction_speed must be above 0, and effort_scale cannot be 0")
        return joint
