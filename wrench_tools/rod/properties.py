"""The numbers that describe a rod, and the check of their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError

MOST_RADII = 101


@dataclass(frozen=True)
class Properties:
    """All are in SI units and in the mount's axes.

    `radius` is one value, or several at equal steps from mount to tip. `damping` is in seconds: a
    mode of f Hz has the damping ratio π f damping. Without `gravity`, it is 9.81 along −z.
    """

    length: float
    radius: Any  # as read from YAML, a number or a list; stored as a tuple of floats
    youngs_modulus: float
    shear_modulus: float
    density: float
    damping: float = 0.0
    gravity: Sequence[float] | None = None
    tip_force: Sequence[float] = (0.0, 0.0, 0.0)
    tip_torque: Sequence[float] = (0.0, 0.0, 0.0)
    tip_mass: float = 0.0

    def __post_init__(self) -> None:
        for name in ("length", "youngs_modulus", "shear_modulus", "density"):
            object.__setattr__(self, name, positive(name, getattr(self, name)))
        for name in ("damping", "tip_mass"):
            object.__setattr__(self, name, not_negative(name, getattr(self, name)))
        for name in ("tip_force", "tip_torque", "gravity"):
            if name != "gravity" or self.gravity is not None:
                object.__setattr__(self, name, vector(name, getattr(self, name)))
        given = _as_list(self.radius)
        radii = given if isinstance(given, list) else [given]
        if not 0 < len(radii) <= MOST_RADII:
            raise WrenchToolsError(f"radius has {len(radii)} values; give 1 to {MOST_RADII}")
        object.__setattr__(self, "radius", tuple(positive("radius", each) for each in radii))
        if max(self.radius) > self.length / 2 or self.length >= 100:
            raise WrenchToolsError(
                f"radius is {max(self.radius):g} m on a length of {self.length:g} m, which is not "
                "plausible for a rod. Are both in m?"
            )
        if min(self.radius) < max(self.radius) / 100:
            raise WrenchToolsError("the smallest radius must be at least 1/100 of the largest")
        if self.youngs_modulus < 1e3 or not 1e-4 < self.shear_modulus / self.youngs_modulus < 1e3:
            raise WrenchToolsError(
                f"youngs_modulus is {self.youngs_modulus:g} and shear_modulus "
                f"{self.shear_modulus:g}. Both must be in Pa: steel has 200e9 and 79e9"
            )


def _as_list(value: object) -> object:
    return np.array(value, object).tolist() if isinstance(value, tuple | np.ndarray) else value


def vector(name: str, value: object) -> tuple[float, ...]:
    return tuple(files.numbers(name, _as_list(value)))


def not_negative(name: str, value: object) -> float:
    if (amount := files.number(name, value)) < 0:
        raise WrenchToolsError(f"{name} is {amount:g}; it cannot be negative")
    return amount


def positive(name: str, value: object) -> float:
    if (amount := files.number(name, value)) < 1e-12:
        raise WrenchToolsError(f"{name} is {amount:g}; it must be above 0")
    return amount
