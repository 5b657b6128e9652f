"""What hangs on a sensor, and the file that stores it. Format: docs/commissioning.md."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError, check_choice
from wrench_tools.spatial.arrays import Array, checked
from wrench_tools.spatial.si import NotSI, body_fault
from wrench_tools.spatial.vectors import Wrench

SCHEMA = 1
INERTIA_INDICES = {
    "ixx": (0, 0), "ixy": (0, 1), "ixz": (0, 2), "iyy": (1, 1), "iyz": (1, 2), "izz": (2, 2),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Payload:
    """A tool and the sensor's bias: SI, on the robot, in the axes of `frame`, about its origin.

    `inertia` is 3×3, about the centre of mass. `uncertainty` and `units` mirror the file's fields.
    """

    frame: str
    mass: float
    com: Array
    bias: Wrench = field(default_factory=Wrench)
    inertia: Array | None = None
    uncertainty: dict[str, Any] | None = None
    units: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.frame, str) or not self.frame.strip("/ "):
            raise WrenchToolsError("frame must be the name of the sensor's frame")
        mass, com = files.number("mass", self.mass), checked("com", self.com, 3)
        if mass < 0:
            raise WrenchToolsError(f"mass is {mass}; it cannot be negative")
        if com.ndim > 1 or not isinstance(self.bias, Wrench) or self.bias.shape:
            raise WrenchToolsError("a payload has one centre of mass, and one Wrench as its bias")
        inertia = None if self.inertia is None else _checked_inertia(self.inertia)
        clean = {"frame": self.frame.strip().lstrip("/"), "mass": mass, "com": com}
        for name, value in (clean | {"inertia": inertia}).items():
            object.__setattr__(self, name, value)

    def weight(self, gravity_in_frame: ArrayLike) -> Wrench:
        """Return (m g, c × m g). A sensor at rest reads this plus `bias`."""
        force = self.mass * checked("gravity", gravity_in_frame, 3)
        return Wrench(force, np.cross(self.com, force))

    def checked_for_si(self, otherwise: str = "") -> Payload:
        """Return a payload that somebody has typed, unless it is in grams or millimetres."""
        largest = 0 if self.inertia is None else self.inertia.max()
        fault = body_fault(self.mass, list(self.com), largest, is_measured=bool(self.uncertainty))
        if fault and not self.units:
            raise NotSI(fault + otherwise)
        return self

    def as_dict(self) -> dict[str, Any]:
        """Return the file's fields."""
        data = {"schema": SCHEMA, "frame": self.frame, "mass": self.mass, "com": self.com.tolist()}
        data["bias"] = {"force": self.bias.force.tolist(), "torque": self.bias.torque.tolist()}
        if self.inertia is not None:
            data["inertia"] = {key: float(self.inertia[at]) for key, at in INERTIA_INDICES.items()}
        return data | {key: vars(self)[key] for key in ("uncertainty", "units") if vars(self)[key]}

    def save(self, path: str | Path) -> None:
        files.save_yaml(path, "A wrench_tools payload: SI units, on the robot.", self.as_dict())

    @classmethod
    def from_file(cls, path: str | Path) -> Payload:
        with files.naming(path):
            data = files.read_yaml(path)
            if isinstance(data, dict) and "gripper_mass" in data:
                raise WrenchToolsError(
                    "this is force_torque_tools' file: import it with `calibrate`"
                )
            files.check_schema(data, SCHEMA)
            optional = "bias", "inertia", "uncertainty", "units"
            data = files.fields("a payload", data, ("schema", "frame", "mass", "com"), optional)
            bias = Wrench()
            if "bias" in data:
                parts = files.fields("bias", data["bias"], ("force", "torque"))
                bias = Wrench(**{key: files.numbers(f"bias.{key}", parts[key]) for key in parts})
            payload = cls(
                data["frame"],
                data["mass"],
                np.array(files.numbers("com", data["com"])),
                bias,
                _tensor(data["inertia"]) if "inertia" in data else None,
                _uncertainty(data["uncertainty"]) if data.get("uncertainty") else None,
                check_choice("units", data["units"], ["SI"]) if "units" in data else "",
            )
            return payload.checked_for_si(". If it is right, add the line 'units: SI'")


def _tensor(value: object) -> Array:
    if isinstance(value, list) and len(value) == 3 and isinstance(value[0], list):
        return np.array([files.numbers("a row of inertia", row) for row in value])
    tensor = np.zeros((3, 3))
    for key, each in files.fields("inertia", value, INERTIA_INDICES).items():
        row, column = INERTIA_INDICES[key]
        tensor[row, column] = tensor[column, row] = files.number(key, each)
    return tensor


def _uncertainty(value: object, depth: int = 0) -> Any:
    if isinstance(value, dict) and depth < 2:
        return {key: _uncertainty(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list):
        return files.numbers("uncertainty", value, None)
    return files.number("uncertainty", value)


def _checked_inertia(inertia: ArrayLike) -> Array:
    tensor = checked("inertia", inertia, 3, 3)
    if tensor.ndim > 2 or not np.allclose(tensor, tensor.T):
        raise WrenchToolsError("inertia must be one symmetric 3×3 matrix")
    least, middle, most = np.linalg.eigvalsh(tensor)
    if least + middle < most - 0.01 * abs(most):  # the margin is for numbers typed with few digits
        raise WrenchToolsError(
            f"no body has the principal inertias {least:.3g}, {middle:.3g} and {most:.3g}: "
            "none may exceed the sum of the other two"
        )
    return tensor
