"""Joint torques along a recording: the statics node's, and the full torque of the motion."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from wrench_tools.config.settings import Compensation
from wrench_tools.pipeline.contact import Contact, gravity_chain, mount_payload
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.robot.series import Efforts
from wrench_tools.robot.urdf import Inertial
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention

_OFFSETS = np.arange(-5, 6)
_FIT = np.linalg.pinv(np.vander(_OFFSETS, 5, increasing=True))  # Savitzky and Golay's quartic


class JointLoads:
    """`torque` is what the motors supply: M a + C v + g − JᵀW."""

    def __init__(self, poses: ExtendedPoses, settings: Compensation, times: Any, step: int) -> None:
        self._poses, self._settings, self._times, self._step = poses, settings, times, step
        self._model, self._tree = poses.model, poses.model.tree

    def without_contact(self, acts_on: str) -> list[Efforts]:
        mount_payload(self._poses, self._settings, acts_on)
        q = self._model.positions(self._times)
        gravity, _ = self._statics(q, None, np.zeros((len(q), 6)))
        return self._named(q, gravity=gravity, torque=gravity + self._motion(q, [], []))

    def with_contact(self, given: Convention, wrenches: Array, has_inertia: bool) -> list[Efforts]:
        """If the wrenches hold the tool's inertial load, the model must not add it again."""
        contact = Contact(self._poses, self._settings, given)
        q = self._model.positions(self._times, contact.joints)
        in_link = np.stack(contact.to_link(self._times, wrenches.T), axis=1)
        gravity, external = self._statics(q, contact, in_link)
        holding, tool = gravity - external, self._tree.links_from(contact.link) * has_inertia
        torque = holding + self._motion(q, tool, contact.joints)
        return self._named(q, gravity=gravity, external=external, holding=holding, torque=torque)

    def _statics(self, q: Array, contact: Contact | None, in_link: Array) -> tuple[Array, Array]:
        tree, stated = self._tree, self._settings.gravity
        parts = flat.turn(gravity_chain(self._poses, stated).at(self._times), *stated.vector)
        down = np.stack(np.broadcast_arrays(*parts, self._times)[:3], axis=1)
        gravity, external = np.full((2, *q.shape), np.nan)
        for row in _finite_rows(q, in_link, down):
            tree.set_gravity(down[row])
            gravity[row] = tree.gravity_torques(q[row])
            if contact:
                external[row] = contact.torques(q[row], in_link[row])
        return gravity, external

    def _motion(self, q: Array, tool: Sequence[str], sensed: list[int]) -> Array:
        """Return M a + C v, without the links `tool` for the joints `sensed`."""
        tree, torques = self._tree, np.full(q.shape, np.nan)
        dynamics = import_module("wrench_tools.robot.dynamics").Dynamics(tree)
        v, a = rates(self._model, self._times, self._step)
        rows, inertials = _finite_rows(q, v, a), tree.inertials
        tree.set_gravity((0, 0, 0))
        for row in rows:
            torques[row] = dynamics.torques(q[row], v[row], a[row], {})
        if tool:
            tree.set_inertials(inertials | dict.fromkeys(tool, Inertial()))
            for row in rows:
                torques[row, sensed] = dynamics.torques(q[row], v[row], a[row], {})[sensed]
            tree.set_inertials(inertials)
        return torques

    def _named(self, q: Array, **loads: Array) -> list[Efforts]:
        root, joints = self._poses.root(), self._tree.joints
        return [Efforts(name, root, values, joints, q) for name, values in loads.items()]


def rates(model: ModelPoses, times: Any, step: int) -> tuple[Array, Array]:
    """Return smoothed velocities and accelerations, from positions `step` nanoseconds apart."""
    tree, every = model.tree, range(len(model.tree.joints))
    turns = np.array([tree.moving[name].kind != "prismatic" for name in tree.joints])
    before = model.positions(times + _OFFSETS[0] * step, every)
    path, v, a = np.zeros((3, *before.shape))
    for k, offset in enumerate(_OFFSETS[1:], 1):
        q = model.positions(times + offset * step, every)
        path += q - before - turns * 2 * np.pi * np.round((q - before) / (2 * np.pi))
        v, a, before = v + _FIT[1, k] * path, a + 2 * _FIT[2, k] * path, q
    return v / (step / 1e9), a / (step / 1e9) ** 2


def _finite_rows(*arrays: Array) -> list[int]:
    return np.flatnonzero(np.isfinite(np.hstack(arrays)).all(axis=1)).tolist()
