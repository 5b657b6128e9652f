"""A flexible tool, and the file that stores it. Model and format: docs/rods.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.rest import Rest
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Wrench

if TYPE_CHECKING:
    from wrench_tools.rod.move import Move
    from wrench_tools.rod.shaping import ShapedMove
    from wrench_tools.rod.swing import Simulation, Swing

SCHEMA = 1
MOST_RADII, MOST_MODES = 101, 30
EARTH = (0.0, 0.0, -9.81)


@dataclass(frozen=True, eq=False)
class Sag:
    """A rod at rest, in its mount's axes. `shape` has points at equal steps from mount to tip."""

    tip_pose: Pose
    shape: Array
    potential_energy: float
    base_wrench: Wrench  # the rod on its mount, about the mount's origin

    @property
    def tip(self) -> Array:
        return self.tip_pose.position


@dataclass(frozen=True)
class Rod:
    """A solid round rod that leaves its mount along +x. All is in SI and in the mount's axes.

    `radius` is one value, or several at equal steps from mount to tip. `damping` is in seconds: a
    mode of f Hz has the damping ratio π f damping. Without `gravity`, it is 9.81 along −z.
    """

    length: float
    radius: Any
    youngs_modulus: float
    shear_modulus: float
    density: float
    damping: float = 0.0
    gravity: Sequence[float] | None = None
    tip_force: Sequence[float] = (0.0, 0.0, 0.0)
    tip_torque: Sequence[float] = (0.0, 0.0, 0.0)
    tip_mass: float = 0.0

    def __post_init__(self) -> None:
        positive = ("length", "youngs_modulus", "shear_modulus", "density")
        clean: dict[str, Any] = {name: _positive(name, getattr(self, name)) for name in positive}
        clean |= {name: _amount(name, getattr(self, name)) for name in ("damping", "tip_mass")}
        for name in ("tip_force", "tip_torque", *["gravity"] * (self.gravity is not None)):
            clean[name] = _vector(name, getattr(self, name))
        radii = _as_list(self.radius)
        radii = radii if isinstance(radii, list) else [radii]
        if not 0 < len(radii) <= MOST_RADII:
            raise WrenchToolsError(f"radius has {len(radii)} values; give 1 to {MOST_RADII}")
        clean["radius"] = tuple(_positive("radius", each) for each in radii)
        for name, value in clean.items():
            object.__setattr__(self, name, value)
        self._check_units()

    def _check_units(self) -> None:
        if max(self.radius) > self.length / 2 or self.length >= 100:
            raise WrenchToolsError(
                f"radius is {max(self.radius):g} m on a length of {self.length:g} m: that is no "
                "tool. Are both in m?"
            )
        if min(self.radius) < max(self.radius) / 100:
            raise WrenchToolsError("the smallest radius must be at least 1/100 of the largest")
        if self.youngs_modulus < 1e3 or not 1e-4 < self.shear_modulus / self.youngs_modulus < 1e3:
            raise WrenchToolsError(
                f"youngs_modulus is {self.youngs_modulus:g} and shear_modulus "
                f"{self.shear_modulus:g}. Both must be in Pa: steel has 200e9 and 79e9"
            )

    @classmethod
    def from_file(cls, path: str | Path) -> Rod:
        required = [each.name for each in fields(cls) if each.default is MISSING]
        optional = [each.name for each in fields(cls) if each.default is not MISSING]
        with files.naming(path):
            data = files.read_yaml(path)
            files.check_schema(data, SCHEMA)
            data = files.fields("a rod", data, ["schema", *required], optional)
            return cls(**{key: value for key, value in data.items() if key != "schema"})

    @property
    def mass(self) -> float:
        """In kg, with `tip_mass`."""
        return float(Grid(self).masses.sum())

    def sag(self, gravity: ArrayLike | None = None) -> Sag:
        """Return the stable resting shape, or raise if none is found."""
        rest = Rest.resolved(Grid(self), self._gravity(gravity))
        posture = rest.posture
        return Sag(
            Pose(posture.rotations[-1], posture.tip),
            posture.points(),
            posture.potential_energy(rest.gravity),
            Wrench.from_vector(rest.balance.on_mount(), "force_torque"),
        )

    def frequencies(self, gravity: ArrayLike | None = None, *, count: int = 6) -> Array:
        """Return the lowest undamped natural frequencies about the resting shape, in Hz."""
        if not isinstance(count, int | np.integer) or not 0 < count <= MOST_MODES:
            raise WrenchToolsError(f"count is {count!r}; it must be from 1 to {MOST_MODES}")
        return Rest.resolved(Grid(self), self._gravity(gravity)).lowest_frequencies(count)

    def simulate(
        self,
        times: ArrayLike,
        base_T_mount: Pose,
        *,
        settle: float | None = None,
        step: float | None = None,
        smoothing: float = 0.0,
    ) -> Swing:
        """Return the motion from rest, while the mount passes these poses and `settle` s on."""
        simulation, move = self._prepared(times, base_T_mount, settle, step, smoothing)
        return simulation.run(move)

    def shape_move(
        self,
        times: ArrayLike,
        base_T_mount: Pose,
        *,
        settle: float | None = None,
        step: float | None = None,
        smoothing: float = 0.0,
    ) -> ShapedMove:
        """Return a slightly longer move between the same two poses, that leaves the rod still."""
        prepared = self._prepared(times, base_T_mount, settle, step, smoothing)
        return import_module("wrench_tools.rod.shaping").shape(*prepared)

    def _gravity(self, given: ArrayLike | None) -> Array:
        return np.array((self.gravity or EARTH) if given is None else _vector("gravity", given))

    def _prepared(
        self, times: ArrayLike, poses: Pose, settle: Any, step: Any, smoothing: float
    ) -> tuple[Simulation, Move]:
        """SciPy's splines are slow to import, so only a motion loads them."""
        move = import_module("wrench_tools.rod.move").Move.through(times, poses)
        gravity = poses[0].rotation @ self.gravity if self.gravity else np.array(EARTH)
        simulation = import_module("wrench_tools.rod.swing").Simulation(
            Grid(self),
            gravity,
            None if settle is None else _positive("settle", settle),
            None if step is None else _positive("step", step),
            _amount("smoothing", smoothing),
        )
        return simulation, move


def _as_list(value: Any) -> Any:
    return (
        np.array(value, dtype=object).tolist() if isinstance(value, tuple | np.ndarray) else value
    )


def _vector(name: str, value: Any) -> tuple[float, ...]:
    return tuple(files.numbers(name, _as_list(value)))


def _amount(name: str, value: object) -> float:
    if (amount := files.number(name, value)) < 0:
        raise WrenchToolsError(f"{name} is {amount:g}; it cannot be negative")
    return amount


def _positive(name: str, value: object) -> float:
    if (amount := files.number(name, value)) < 1e-12:
        raise WrenchToolsError(f"{name} is {amount:g}; it must be above 0")
    return amount
