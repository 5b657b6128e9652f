"""A flexible tool, and the file that stores it. Model and format: docs/rods.md."""

from __future__ import annotations

from dataclasses import MISSING, dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.move import Move
from wrench_tools.rod.properties import Properties, vector
from wrench_tools.rod.rest import Rest
from wrench_tools.rod.shaping import ShapedMove, shape
from wrench_tools.rod.swing import Simulation, Swing
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Wrench

SCHEMA = 1
MOST_MODES = 30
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
class Rod(Properties):
    """A solid round rod that leaves its mount along +x. `Properties` describes the fields."""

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
        """Return the motion from rest while the mount follows these poses, and `settle` s more."""
        move, gravity = Move.through(times, base_T_mount), self._gravity_in_base(base_T_mount)
        return Simulation(self, gravity, settle, step, smoothing).run(move)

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
        move, gravity = Move.through(times, base_T_mount), self._gravity_in_base(base_T_mount)
        return shape(Simulation(self, gravity, settle, step, smoothing), move)

    def _gravity(self, given: ArrayLike | None) -> Array:
        return np.array((self.gravity or EARTH) if given is None else vector("gravity", given))

    def _gravity_in_base(self, base_T_mount: Pose) -> Array:
        """The rod's own `gravity` is in the mount's axes at the first pose."""
        return base_T_mount[0].rotation @ self.gravity if self.gravity else np.array(EARTH)
