"""The sizes beyond which a value cannot be in SI units. They are listed in docs/recordings.md."""

from collections.abc import Sequence
from math import hypot, inf, pi, sqrt, tau

from wrench_tools.errors import WrenchToolsError

LONGEST_REACH = 20.0  # m
LARGEST_FORCE = 1e5  # N
LARGEST_ANGLE = 2.1 * pi  # a driver may count from 0 to 2π
HEAVIEST_BODY, _LONGEST_BODY = 500.0, 3.0  # kg and m
_LIGHTEST_BODY = 0.005  # kg. The fitted centre of a lighter one is noise, and may be anywhere
_REACH_FROM = {"world": 100.0, "map": inf, "odom": inf, "earth": inf, "utm": inf}


class NotSI(WrenchToolsError):
    """A value is too large to be in SI units."""


def reach_from(parent: str) -> float:
    """Return how far a frame can be from its parent. A mobile robot can be far from its map."""
    return _REACH_FROM.get(parent.rpartition("/")[2], LONGEST_REACH)


def joint_range(kind: str, limits: Sequence[float]) -> tuple[float, float]:
    """Return the positions that can be radians or metres. A real joint may pass its limits."""
    lower, upper = limits
    if upper == inf:
        largest = LONGEST_REACH if kind == "prismatic" else 2 * tau
        return -largest, largest
    if kind == "prismatic":
        margin = max(upper - lower, 0.2)
        return lower - margin, upper + margin
    return min(lower - pi / 2, -LARGEST_ANGLE), max(upper + pi / 2, LARGEST_ANGLE)


def check_body(
    mass: float, com: Sequence[float], largest_inertia: float, *, is_measured: bool
) -> None:
    """Refuse a tool or a part that somebody has given in grams or millimetres."""
    if mass > HEAVIEST_BODY and not is_measured:
        raise NotSI(f"the mass is {mass:g} kg, so it is probably in grams. Write it in kg")
    if mass < _LIGHTEST_BODY:
        return
    if (distance := hypot(*com)) > _LONGEST_BODY:
        raise NotSI(
            f"the centre of mass is {distance:.3g} m from its frame, so it is probably in mm. "
            "Write com in metres"
        )
    if (radius := sqrt(max(largest_inertia, 0) / mass)) > _LONGEST_BODY:
        raise NotSI(
            f"the inertia is that of a body with a radius of {radius:.3g} m, so it is probably in "
            "kg·mm². Write it in kg·m²"
        )
