"""The unknowns of an arm, what is known of them beforehand, and the equations that hold them.

The unknowns are ten inertial parameters for each joint, and then for each joint its Coulomb
friction, viscous friction, rotor inertia and offset. The torques are linear in all of them.
"""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from wrench_tools.robot.arm import ArmJoint
from wrench_tools.robot.dynamics import Dynamics
from wrench_tools.robot.identification.bodies import Body
from wrench_tools.robot.identification.motion import FRICTION_SPEEDS, Signals
from wrench_tools.robot.tree import Tree, pin
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.payload import INERTIA_INDICES

_MASS_ERROR = 0.3  # a URDF's masses are wrong by about this share
COULOMB, VISCOUS, ROTOR, OFFSET = range(4)


class Solution(NamedTuple):
    """The unknowns, and for each joint an index into `FRICTION_SPEEDS`."""

    unknowns: Array
    speeds: tuple[int, ...]


class Model:
    """The bodies of the joints that are not in `joints` stay as in the URDF."""

    def __init__(self, tree: Tree, joints: Sequence[str]) -> None:
        self.tree, self.joints = tree, tuple(joints)
        self.indices = [tree.joints.index(name) for name in joints]
        self.inertial_count, self.size = 10 * len(joints), 14 * len(joints)
        ids = [tree.model.getJointId(name) for name in joints]
        self.columns = np.concatenate([10 * (each - 1) + np.arange(10) for each in ids])

        inertias = [tree.model.inertias[each] for each in ids]
        typical_mass = float(np.mean([each.mass for each in inertias])) or 1.0
        lengths = self._lengths(ids)
        self.bodies = [Body(i, typical_mass, x) for i, x in zip(inertias, lengths, strict=True)]
        self.start = np.concatenate([*(b.start for b in self.bodies), np.zeros(4 * len(joints))])
        self._masses, self._reach = np.array([each.mass for each in inertias]), lengths.sum()
        self._levers = np.repeat([lengths**0, lengths / 2, lengths**2 / 4], [1, 3, 6], axis=0).T

    def with_gravity(self, gravity: Array) -> "Model":
        model = copy(self)
        model.tree = self.tree.with_inertials({})
        model.tree.set_gravity(gravity)
        return model

    def priors(self, torque_sizes: Array) -> Array:
        """Return how far each unknown may be from `start`, as a standard deviation."""
        # A light link may carry a tool that the URDF lacks, and some URDFs have no masses at all.
        typical_mass = max(self._masses.mean(), torque_sizes.max() / (9.81 * self._reach))
        inertial = _MASS_ERROR * (self._masses[:, None] + typical_mass) * self._levers
        return np.append(inertial, np.outer(torque_sizes, [0.5, 0.5, 0.5, 0.2]))

    def drive(self, joint: int) -> slice:
        """Return where a joint's friction, rotor and offset are among the unknowns."""
        return slice(self.inertial_count + 4 * joint, self.inertial_count + 4 * joint + 4)

    def arm_joint(self, solution: Solution, joint: int) -> ArmJoint:
        body = pin.Inertia.FromDynamicParameters(solution.unknowns[10 * joint : 10 * joint + 10])
        coulomb, viscous, rotor, offset = solution.unknowns[self.drive(joint)].round(9).tolist()
        return ArmJoint(
            body.mass,
            tuple(body.lever.tolist()),
            tuple(float(body.inertia[at]) for at in INERTIA_INDICES.values()),
            coulomb=coulomb,
            viscous=viscous,
            friction_speed=float(FRICTION_SPEEDS[solution.speeds[joint]]),
            rotor=rotor,
            offset=offset,
        )

    def _lengths(self, ids: Sequence[int]) -> Array:
        """Return a size for each body: as far as its next joint, or as far as its mass reaches."""
        model, lengths = self.tree.model, []
        for each in ids:
            children = (k for k, parent in enumerate(model.parents) if parent == each)
            reaches = [np.linalg.norm(model.jointPlacements[k].translation) for k in children]
            lengths.append(max([*reaches, np.linalg.norm(model.inertias[each].lever)]))
        return np.maximum(lengths, 0.3 * max(lengths) or 0.1)


class Equations:
    """torque = `matrix` @ unknowns + `known`, at each sample and for each of the model's joints."""

    def __init__(self, model: Model, signals: Signals) -> None:
        self.model, dynamics = model, Dynamics(model.tree)
        self.v, self.a, self.effort, self.turning = (
            each[:, model.indices]
            for each in (signals.v, signals.a, signals.effort, signals.turning)
        )
        self.regressor = np.empty((len(model.joints), len(self.v), model.inertial_count))
        self.by_urdf = np.empty(self.v.shape)
        in_urdf = dynamics.parameters()
        for row, state in enumerate(zip(signals.q, signals.v, signals.a, strict=True)):
            whole = dynamics.regressor(*state)[model.indices]
            self.regressor[:, row], self.by_urdf[row] = whole[:, model.columns], whole @ in_urdf
        self.known = self.by_urdf - (self.regressor @ in_urdf[model.columns]).T

    def drive_columns(self, joint: int, speed: int) -> Array:
        v = self.v[:, joint]
        return np.column_stack(
            [self.turning[:, joint, speed], v, self.a[:, joint], np.ones(len(v))]
        )

    def matrix(self, joint: int, speed: int) -> Array:
        matrix = np.zeros((len(self.v), self.model.size))
        matrix[:, : self.model.inertial_count] = self.regressor[joint]
        matrix[:, self.model.drive(joint)] = self.drive_columns(joint, speed)
        return matrix

    def residuals(self, solution: Solution) -> Array:
        """Return the efforts less the model's torques."""
        model, unknowns = self.model, solution.unknowns
        left = self.effort - self.known - (self.regressor @ unknowns[: model.inertial_count]).T
        for joint, speed in enumerate(solution.speeds):
            left[:, joint] -= self.drive_columns(joint, speed) @ unknowns[model.drive(joint)]
        return left


def rms(values: Array) -> Array:
    return np.sqrt(np.mean(values**2, axis=0))
