"""What a fitted payload says about a sensor's units."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import FORCE_UNITS, TORQUE_UNITS


class Units(NamedTuple):
    """`mass` and `com` assume N or N·m where the unit is unknown."""

    force: str | None
    torque: str | None
    mass: float
    com: list[float] | None
    doubts: list[str]


def judge(mass: float, com: Array | None, lever: float | None, known_mass: float | None) -> Units:
    """`mass` and `com` are fitted to raw numbers; `lever` is force unit · m / torque unit."""
    force, torque, doubts = None, None, []
    if known_mass is None:
        doubts.append("The force unit needs the tool's mass: give --mass")
    elif (force := _named(FORCE_UNITS, known_mass / mass)) is None:
        doubts.append(
            f"The readings show {mass:.4g} kg, and no force unit makes that {known_mass:g} kg. "
            "The mass must include the adapter and the sensor's own outer half"
        )
    newtons = FORCE_UNITS[force or "N"]
    if com is None:
        return Units(force, None, float(mass * newtons), None, doubts)
    if lever and force:
        torque = _named(TORQUE_UNITS, newtons / lever)
    elif lever and abs(lever - 1) > 0.08 and lever < 500:
        doubts.append(f"The units do not match: the torques are {lever:.3g} times too large")
    reach = np.linalg.norm(com) / newtons
    if torque is None and (reach > 40 or (lever or 0) / newtons > 500) and force in (None, "N"):
        torque = "N*mm"  # or kN with N·m; no other pair puts the centre that far away
        if force is None:
            doubts.append("The torque is in N*mm, unless the force is in kN")
    elif torque is None and force == "lbf":
        inches, feet = (reach * TORQUE_UNITS[unit] for unit in ("lbf*in", "lbf*ft"))
        doubts.append(
            f"The data cannot tell the torque unit. The centre of mass is {inches:.3g} m away with "
            f"lbf*in, {feet:.3g} m with lbf*ft and {reach:.3g} m with N*m: check with a ruler"
        )
        return Units(force, None, float(mass * newtons), None, doubts)
    elif torque is None and reach > 1:
        doubts.append(f"The centre of mass is {reach:.3g} m away, so the units do not match")
    elif torque is None:
        doubts.append("The torque unit shows only in the centre of mass: check that with a ruler")
    in_metres = com * TORQUE_UNITS[torque or "N*m"] / newtons
    return Units(force, torque, float(mass * newtons), in_metres.tolist(), doubts)


def _named(units: Mapping[str, float], size: float) -> str | None:
    return next((name for name, each in units.items() if abs(size / each - 1) < 0.12), None)
