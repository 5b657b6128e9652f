"""M(q) a + C(q, v) v + g(q) = τ + JᵀW, on a `Tree`'s plain arrays.

An identified arm adds its friction and offsets on the left, and its rotors to M.
Mimic followers enter through the constant coupling G: M is Gᵀ M̃ G, and so on.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.tree import Tree, pin
from wrench_tools.spatial.arrays import Array

Contacts = Mapping[int, Array]  # the wrench on each link, in its frame, by that frame's index


class SingularMassMatrix(WrenchToolsError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"the mass matrix is not positive definite: {reason}")
        self.reason = reason


class Dynamics:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._model, self._data = tree, tree.model, tree.data
        if tree.arm:
            self._coulomb, self._viscous, self._speed, self._offset = (
                tree.arm.column(field, list(tree.moving))
                for field in ("coulomb", "viscous", "friction_speed", "offset")
            )

    def torques(self, q: Array, v: Array, a: Array, contacts: Contacts) -> Array:
        tree = self._tree
        state = tree.all_positions(q), tree.all_rates(v), tree.all_rates(a)
        torques = pin.rnea(self._model, self._data, *state, *self._forces(contacts))
        if tree.arm:
            torques = torques + self._friction(state[1])
        return tree.on_leaders(torques)

    def drive_torques(self, v: Array, a: Array) -> Array:
        """Return the part of `torques` that is not in the regressor: friction, offsets, rotors."""
        tree = self._tree
        if not tree.arm:
            return np.zeros(len(v))
        rotors = self._model.armature * tree.all_rates(a)
        return tree.on_leaders(self._friction(tree.all_rates(v)) + rotors)

    def accelerations(self, q: Array, v: Array, torques: Array, contacts: Contacts) -> Array:
        if not self._all_bodies_are_solid:
            self.check_regular(self.mass_matrix(q))
        if self._tree.coupled:  # ABA would treat each follower as a free joint
            spare = torques - self.torques(q, v, 0 * v, contacts)
            return np.asarray(np.linalg.solve(self.mass_matrix(q), spare), float)
        if self._tree.arm:
            torques = torques - self._friction(v)
        return pin.aba(self._model, self._data, q, v, torques, *self._forces(contacts)).copy()

    def mass_matrix(self, q: Array) -> Array:
        full = pin.crba(self._model, self._data, self._tree.all_positions(q))
        upper = np.triu(np.atleast_2d(full))
        matrix = self._reduced(upper + np.triu(upper, 1).T)
        return (matrix + matrix.T) / 2 if self._tree.coupled else matrix

    def coriolis_matrix(self, q: Array, v: Array) -> Array:
        state = self._tree.all_positions(q), self._tree.all_rates(v)
        full = pin.computeCoriolisMatrix(self._model, self._data, *state)
        return self._reduced(np.atleast_2d(full))

    def kinetic_energy(self, q: Array, v: Array) -> float:
        state = self._tree.all_positions(q), self._tree.all_rates(v)
        return float(pin.computeKineticEnergy(self._model, self._data, *state))

    def potential_energy(self, q: Array) -> float:
        positions = self._tree.all_positions(q)
        return float(pin.computePotentialEnergy(self._model, self._data, positions))

    def regressor(self, q: Array, v: Array, a: Array) -> Array:
        tree = self._tree
        state = tree.all_positions(q), tree.all_rates(v), tree.all_rates(a)
        full = np.atleast_2d(pin.computeJointTorqueRegressor(self._model, self._data, *state))
        return tree.on_leaders(full.T).T

    def parameters(self) -> Array:
        return np.ravel([body.toDynamicParameters() for body in list(self._model.inertias)[1:]])

    def check_regular(self, mass_matrix: Array) -> None:
        """Refuse a mass matrix that is not positive definite, and name the link at fault."""
        if not len(mass_matrix):
            return
        values, vectors = np.linalg.eigh(mass_matrix)
        if values[0] <= 1e-13 * values[-1]:
            tree, shares = self._tree, abs(vectors[:, 0])
            joint = tree.joints[int(np.argmax(shares > shares.max() / 10))]
            link = tree.link_of(joint)
            has_mass = any(tree.inertials[each].mass for each in tree.rigid_with(link))
            lack = "no inertia against that motion" if has_mass else "no mass"
            raise SingularMassMatrix(f"joint {joint!r} moves link {link!r}, which has {lack}")

    @cached_property
    def _all_bodies_are_solid(self) -> bool:
        """If so, M is positive definite in every posture, and needs no check."""
        bodies = list(self._model.inertias)[1:]
        return all(b.mass > 1e-9 and np.linalg.eigvalsh(b.inertia)[0] > 1e-12 for b in bodies)

    def _friction(self, v: Array) -> Array:
        """Return the torques that an identified arm's joints lose, offsets included."""
        return self._coulomb * np.tanh(v / self._speed) + self._viscous * v + self._offset

    def _reduced(self, matrix: Array) -> Array:
        coupling = self._tree.coupling
        return coupling.T @ matrix @ coupling if self._tree.coupled else matrix.copy()

    def _forces(self, contacts: Contacts) -> list[object]:
        """Return Pinocchio's optional last argument: a force for each joint, in its own frame."""
        if not contacts:
            return []
        forces = [pin.Force.Zero() for _ in range(self._model.njoints)]
        for index, wrench in contacts.items():
            frame = self._model.frames[index]
            forces[frame.parentJoint] += frame.placement.act(pin.Force(np.array(wrench)))
        return [forces]
