"""A robot's kinematics, statics and dynamics, by the names in its URDF."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import compress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.robot import inverse_statics, urdf
from wrench_tools.robot.arm import EXACT_URDF
from wrench_tools.robot.batches import for_each, in_joint_order
from wrench_tools.robot.dynamics import Dynamics
from wrench_tools.robot.inverse_statics import Estimate, ForceLimit
from wrench_tools.robot.lagrange import Equations, derive
from wrench_tools.robot.model_check import Check, check_model
from wrench_tools.robot.tree import Tree, tree_of
from wrench_tools.spatial.arrays import Array, checked, common_batch
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Twist, Wrench

JointValues: TypeAlias = "Mapping[str, ArrayLike] | ArrayLike"
Contacts: TypeAlias = Mapping[str, Wrench]
_FLOAT = np.dtype(float)


class Robot:
    """A rigid robot on a fixed base. Make one with `from_file` or `from_urdf`.

    Joint values are a mapping by name, or a sequence in the order of `joints`; results are arrays
    in that order, in N·m or, for a prismatic joint, N. One `Robot` serves one thread.

    A batch of joint values has the shape (..., n), or is a mapping to arrays. Batches of values and
    of wrenches broadcast against each other, and a result has the batch's axes in front.
    """

    def __init__(self, tree: Tree, *, is_exact: bool = False) -> None:
        self._tree = tree
        self._dynamics = Dynamics(tree)
        self._shape = (len(tree.joints),)
        self.missing_masses = tree.missing_masses(is_exact=is_exact)  # the cause, or empty

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        *,
        gravity: ArrayLike | None = None,
        xacro_args: Mapping[str, str] | None = None,
        arm_file: str | Path | None = None,
    ) -> Robot:
        """Read a URDF or xacro file. `gravity` is in the root link's axes: tilt the base here.

        `arm_file` is the result of `identify`: masses, friction, offsets, rotors and gravity.
        """
        tree = tree_of(urdf.read_file(path, xacro_args), gravity, arm_file)
        return cls(tree, is_exact=arm_file == EXACT_URDF)

    @classmethod
    def from_urdf(
        cls, text: str, *, gravity: ArrayLike | None = None, arm_file: str | Path | None = None
    ) -> Robot:
        """Read URDF text, as on the topic `robot_description`."""
        return cls(tree_of(urdf.parse(text), gravity, arm_file), is_exact=arm_file == EXACT_URDF)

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
        return tuple(compress(self.joints, self._tree.is_prismatic))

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
        """Return the 6×n matrix from joint velocities to the twist of `link` relative to the root.

        The twist is in the axes of one link and about the origin of another, in the order
        "linear_angular" or "angular_linear".
        """
        positions = self._vector("position", q)
        columns = self._jacobian(positions, self._tree.frame(link)).swapaxes(-1, -2)
        if positions.ndim > 1:  # one pose serves all the columns of its sample
            positions = positions[..., None, :]
        twists_in_link = Twist.from_vector(columns, "linear_angular")
        twists_in_about = self._pose(positions, about, link) @ twists_in_link
        twists = self._pose(positions, axes, about).rotate(twists_in_about)
        return twists.as_vector(order).swapaxes(-1, -2)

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
        if positions.ndim == 1:
            return wrench._six.dot(tree.jacobian(positions, frame))
        common_batch(positions.shape[:-1], wrench.shape)
        return np.einsum("...i,...ij->...j", wrench._six, self._jacobian(positions, frame))

    def gravity_torques(self, q: JointValues) -> Array:
        """Return g(q), which the motors supply to hold the robot's own weight."""
        self._check_masses()
        return for_each(self._tree.gravity_torques, self._shape, self._vector("position", q))

    def coriolis_torques(self, q: JointValues, v: JointValues) -> Array:
        """Return C(q, v) v, the Coriolis and centrifugal torques."""
        self._check_masses()
        q, v = self._vector("position", q), self._vector("velocity", v)
        return for_each(self._tree.coriolis_torques, self._shape, q, v)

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

    def inverse_dynamics(
        self, q: JointValues, v: JointValues, a: JointValues, contacts: Contacts | None = None
    ) -> Array:
        """Return τ = M a + C v + g − Σ JᵀW. Each contact is on its link, in that link's frame.

        With an arm file, τ holds friction and the offsets too, and M holds the rotors.
        """
        self._check_masses()
        q, v = self._vector("position", q), self._vector("velocity", v)
        return self._solve(self._dynamics.torques, q, v, self._vector("acceleration", a), contacts)

    def forward_dynamics(
        self, q: JointValues, v: JointValues, torques: JointValues, contacts: Contacts | None = None
    ) -> Array:
        """Return the acceleration a that these torques and contacts cause."""
        self._check_masses()
        q, v = self._vector("position", q), self._vector("velocity", v)
        torques = self._vector("torque", torques)
        return self._solve(self._dynamics.accelerations, q, v, torques, contacts)

    def mass_matrix(self, q: JointValues) -> Array:
        self._check_masses()
        return for_each(self._dynamics.mass_matrix, self._shape * 2, self._vector("position", q))

    def coriolis_matrix(self, q: JointValues, v: JointValues) -> Array:
        """Return the C for which Ṁ − 2C is skew-symmetric."""
        self._check_masses()
        q, v = self._vector("position", q), self._vector("velocity", v)
        return for_each(self._dynamics.coriolis_matrix, self._shape * 2, q, v)

    def kinetic_energy(self, q: JointValues, v: JointValues) -> float | Array:
        self._check_masses()
        q, v = self._vector("position", q), self._vector("velocity", v)
        return for_each(self._dynamics.kinetic_energy, (), q, v)

    def potential_energy(self, q: JointValues) -> float | Array:
        """Return the potential energy of the links that move, in J. The root's origin has none."""
        self._check_masses()
        return for_each(self._dynamics.potential_energy, (), self._vector("position", q))

    def regressor(self, q: JointValues, v: JointValues, a: JointValues) -> Array:
        """Return Y, for which Y Θ = M a + C v + g, where Θ is `inertial_parameters`."""
        q, v = self._vector("position", q), self._vector("velocity", v)
        a = self._vector("acceleration", a)
        shape = *self._shape, 10 * len(self._tree.moving)
        return for_each(self._dynamics.regressor, shape, q, v, a)

    @property
    def inertial_parameters(self) -> Array:
        """Θ: m, m c and Ixx Ixy Iyy Ixz Iyz Izz for each moving joint, followers too.

        A joint's ten parameters are of all links fixed to its child link, in that link's frame.
        """
        return self._dynamics.parameters()

    def equations(self) -> Equations:
        """Derive M, C and g as SymPy matrices, from the energies. For up to four moving joints."""
        self._check_masses()
        if self._tree.arm:
            raise WrenchToolsError("the equations come from the URDF alone: leave the arm file out")
        return derive(self._tree.description, self.joints, self._tree.model.gravity.linear)

    def check(self) -> list[Check]:
        """Test the URDF's inertias, and the laws that its model must obey."""
        return check_model(self._tree)

    def largest_force(
        self, q: JointValues, link: str, direction: ArrayLike, *, axes: str | None = None
    ) -> ForceLimit:
        """Return the largest force that the robot at rest can exert at `link`'s origin."""
        along = checked("direction", direction, 3)
        length = np.hypot.reduce(along, axis=-1, keepdims=True)
        if np.count_nonzero(length) < length.size:
            raise WrenchToolsError("the direction is zero")
        q = self._vector("position", q)
        per_newton = self.external_torques(q, Wrench(along / length), link, axes=axes)
        return inverse_statics.largest_force(self._tree, self.gravity_torques(q), per_newton)

    def estimate_wrench(self, q: JointValues, external: JointValues, link: str) -> Estimate:
        """Return the wrench on `link`, in its frame, whose JᵀW is nearest to `external`.

        From motor torques τ at rest, `external` is g(q) − τ.
        """
        q, frame = self._vector("position", q), self._tree.frame(link)
        return inverse_statics.estimate(self._tree, frame, q, self._vector("torque", external))

    def _check_masses(self) -> None:
        if self.missing_masses:
            raise WrenchToolsError(self.missing_masses)

    def _solve(
        self, solver: Callable[..., Array], q: Array, v: Array, x: Array, contacts: Contacts | None
    ) -> Array:
        """Run inverse or forward dynamics. `x` is the accelerations or the torques."""
        if contacts and not isinstance(contacts, Mapping):
            raise WrenchToolsError("contacts must map each link's name to a Wrench")
        wrenches = {}
        for link, wrench in (contacts or {}).items():
            if not isinstance(wrench, Wrench):
                raise WrenchToolsError(f"the contact on {link!r} must be a Wrench")
            wrenches[self._tree.frame(link)] = wrench._six

        def one(q: Array, v: Array, x: Array, *sixes: Array) -> Array:
            result = solver(q, v, x, dict(zip(wrenches, sixes, strict=True)) if sixes else {})
            if not result.dot(result) < np.inf:
                raise WrenchToolsError(
                    "the result is not finite: the inputs are too large for this robot"
                )
            return result

        return for_each(one, self._shape, q, v, x, *wrenches.values())

    def _jacobian(self, q: Array, frame: int) -> Array:
        return for_each(lambda one: self._tree.jacobian(one, frame), (6, *self._shape), q)

    def _pose(self, q: Array, target: str, source: str) -> Pose:
        tree = self._tree
        frames = tree.frame(target), tree.frame(source)
        matrices = for_each(lambda one: tree.placement(one, *frames).homogeneous, (4, 4), q)
        return Pose._of(matrices[..., :3, :3], matrices[..., :3, 3])

    def _vector(self, what: str, values: JointValues) -> Array:
        """Return checked joint values of the shape (..., n)."""
        if type(values) is np.ndarray and values.dtype is _FLOAT and values.shape == self._shape:
            if values.dot(values) < LARGEST:  # the usual call costs no copy
                return values
        elif isinstance(values, Mapping):
            values = in_joint_order(self._tree, what, values)
        vector = checked(f"the joint {what}", values)
        if vector.shape[-1:] != self._shape:
            raise WrenchToolsError(
                f"the joint {what} has the shape {vector.shape}, but the joints are "
                f"{len(self.joints)}, along the last axis: {listed(self.joints)}"
            )
        if np.vdot(vector, vector) > LARGEST and abs(vector).max() > LARGEST:  # vdot is faster
            raise WrenchToolsError(f"the joint {what} is too large to compute with")
        return vector
