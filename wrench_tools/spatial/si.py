"""The sizes beyond which a value cannot be in SI units. They are listed in docs/recordings.md."""

from collections.abc import Sequence
from math import hypot, inf, pi, sqrt, tau

from wrench_tools.errors import WrenchToolsError

LONGEST_REACH = 20.0  # m
LARGEST_FORCE = 1e5  # N
LARGEST_ANGLE = 2.1 * pi  # a driver may count from 0 to 2π
HEAVIEST_BODY, LONGEST_BODY = 500.0, 3.0  # kg and m
_DENSEST = 0.1  # m: even 500 kg of tungsten have a larger radius of gyration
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


def check_angles(what: str, angles: Sequence[float]) -> None:
    if max(map(abs, angles)) > LARGEST_ANGLE:
        raise NotSI(f"{what} is more than a turn, so it is probably in degrees. Write it in rad")


def check_gravity(what: str, gravity: Sequence[float]) -> None:
    if (size := hypot(*gravity)) > 30 or abs(size - 1) < 0.02:
        raise NotSI(f"{what} has the length {size:.4g}. Write it in m/s², as in 0 0 -9.81")


def body_fault(mass: float, com: Sequence[float], inertia: float, *, is_measured: bool) -> str:
    """Say why a tool or a part seems to be in grams or mm. `inertia` is its largest one, or 0."""
    if mass < _LIGHTEST_BODY:
        return ""
    distance, radius = hypot(*com), sqrt(max(inertia, 0) / mass)
    if mass > HEAVIEST_BODY and not (radius > _DENSEST if radius else is_measured):
        return f"the mass is {mass:g} kg, so it is probably in grams. Write it in kg"
    if distance > LONGEST_BODY:
        return (
            f"the centre of mass is {distance:.3g} m from its frame, so it is probably in mm. "
            "Write com in metres"
        )
    if radius > LONGEST_BODY:
        return (
            f"the inertia is that of a body with a radius of {radius:.3g} m, so it is probably in "
            "kg·mm². Write it in kg·m²"
        )
    return ""
