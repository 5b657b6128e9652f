"""A robot's kinematics and statics, by the names in its URDF. Notation: docs/conventions.md."""

from __future__ import annotations

from collections.abc import Mapping
from math import isfinite
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, listed, suggestion
from wrench_tools.robot import urdf
from wrench_tools.robot.tree import GRAVITY, Tree
from wrench_tools.spatial.arrays import Array, checked
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Twist, Wrench

JointValues: TypeAlias = "Mapping[str, float] | ArrayLike"


class Robot:
    """A rigid robot on a fixed base. Make one with `from_file` or `from_urdf`.

    Joint values are a mapping by name, or a sequence in the order of `joints`; results are arrays
    in that order, in N·m or, for a prismatic joint, N. One `Robot` serves one thread.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._shape = (len(tree.joints),)

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        gravity: ArrayLike = GRAVITY,
        xacro_args: Mapping[str, str] | None = None,
    ) -> Robot:
        """Read a URDF or xacro file. `gravity` is in the root link's axes: tilt the base here."""
        return cls(Tree(urdf.read_file(path, xacro_args), _one_vector("gravity", gravity)))

    @classmethod
    def from_urdf(cls, text: str, *, gravity: ArrayLike = GRAVITY) -> Robot:
        """Read URDF text, as on the topic `robot_description`."""
        return cls(Tree(urdf.parse(text), _one_vector("gravity", gravity)))

    @property
    def name(self) -> str:
        return self._tree.description.name

    @property
    def joints(self) -> tuple[str, ...]:
        """The joints that move, from the root outwards, without mimic followers."""
        return self._tree.joints

    @property
    def prismatic_joints(self) -> tuple[str, ...]:
        """Those of `joints` that slide, and so are in metres and newtons."""
        return tuple(name for name in self.joints if self._tree.moving[name].kind == "prismatic")

    @property
    def links(self) -> tuple[str, ...]:
        return tuple(self._tree.description.links)

    @property
    def root(self) -> str:
        return self._tree.root

    @property
    def effort_limits(self) -> Array:
        """The URDF's limits; infinite where it gives none."""
        return self._tree.effort_limits.copy()

    def pose(self, q: JointValues, link: str, base: str | None = None) -> Pose:
        """Return `base_T_link`. The default base is the root link."""
        return self._pose(self._vector("position", q), base or self.root, link)

    def jacobian(self, q: JointValues, link: str, *, axes: str, about: str, order: str) -> Array:
        """Return the 6×n matrix from joint velocities to the twist of `link` against the root.

        The twist is in the axes of one link and about the origin of another, in the order
        "linear_angular" or "angular_linear".
        """
        positions = self._vector("position", q)
        columns = self._tree.jacobian(positions, self._tree.frame(link)).T
        twists_in_link = Twist.from_vector(columns, "linear_angular")
        twists_in_about = self._pose(positions, about, link) @ twists_in_link
        return self._pose(positions, axes, about).rotate(twists_in_about).as_vector(order).T

    def external_torques(
        self,
        q: JointValues,
        wrench: Wrench,
        link: str,
        *,
        axes: str | None = None,
        about: str | None = None,
    ) -> Array:
        """Return JᵀW for a wrench that acts on `link`, by default in its axes, about its origin."""
        positions, tree = self._vector("position", q), self._tree
        frame = tree.frame(link)
        if not isinstance(wrench, Wrench):
            raise WrenchToolsError(f"the wrench must be a Wrench, not a {type(wrench).__name__}")
        if axes or about:
            about = about or link
            in_about = self._pose(positions, about, axes or link).rotate(wrench)
            wrench = self._pose(positions, link, about) @ in_about
        return wrench._six.dot(tree.jacobian(positions, frame))

    def gravity_torques(self, q: JointValues) -> Array:
        """Return g(q), which the motors supply to hold the robot's own weight."""
        return self._tree.gravity_torques(self._vector("position", q))

    def coriolis_torques(self, q: JointValues, v: JointValues) -> Array:
        """Return C(q, v) v, the Coriolis and centrifugal torques."""
        return self._tree.coriolis_torques(self._vector("position", q), self._vector("velocity", v))

    def holding_torques(
        self,
        q: JointValues,
        wrench: Wrench,
        link: str,
        *,
        axes: str | None = None,
        about: str | None = None,
    ) -> Array:
        """Return g(q) − JᵀW, which the motors supply at rest. To exert F, pass −F."""
        external = self.external_torques(q, wrench, link, axes=axes, about=about)
        return self.gravity_torques(q) - external

    def _pose(self, q: Array, target: str, source: str) -> Pose:
        tree = self._tree
        matrix = tree.placement(q, tree.frame(target), tree.frame(source)).homogeneous
        return Pose._of(matrix[:3, :3], matrix[:3, 3])

    def _vector(self, what: str, values: JointValues) -> Array:
        if type(values) is np.ndarray and values.dtype == float and values.shape == self._shape:
            if isfinite(values.dot(values)):  # the usual call costs no copy
                return values
        elif isinstance(values, Mapping):
            values = self._in_order(what, values)
        vector = checked(f"the joint {what}", values)
        if vector.shape != self._shape:
            raise WrenchToolsError(
                f"the joint {what} has the shape {vector.shape}, but the joints are "
                f"{len(self.joints)}: {listed(self.joints)}"
            )
        if abs(vector).max(initial=0) > 1e30:
            raise WrenchToolsError(f"the joint {what} is too large to compute with")
        return vector

    def _in_order(self, what: str, values: Mapping[str, float]) -> list[float]:
        # A follower's value is passed over, so that a whole JointState can be given.
        for name in values:
            if name not in self._tree.moving:
                raise WrenchToolsError(
                    f"no moving joint {name!r} in the robot {self.name!r}. "
                    + suggestion(str(name), self.joints)
                )
        if missing := [name for name in self.joints if name not in values]:
            raise WrenchToolsError(f"no {what} is given for {listed(missing)}")
        return [values[name] for name in self.joints]


def _one_vector(what: str, value: ArrayLike) -> Array:
    vector = checked(what, value, 3)
    if vector.ndim > 1:
        raise WrenchToolsError(f"{what} must be three numbers, not a batch")
    return vector
