"""Ten free numbers for a rigid body, such that any value of them is physically possible.

They are Pinocchio's log-Cholesky parameters, mapped so that ten zeros give the URDF's body.
"""

from typing import Any

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.tree import pin
from wrench_tools.spatial.arrays import Array

_TRIANGLE = np.tril_indices(3)


class Body:
    """`start` is the URDF's ten inertial parameters, or the nearest ones that are possible."""

    def __init__(self, in_urdf: Any, typical_mass: float, length: float) -> None:
        if not hasattr(pin, "LogCholeskyParameters"):
            raise WrenchToolsError(f"identify needs a newer Pinocchio than {pin.__version__}")
        mass = in_urdf.mass if in_urdf.mass > 1e-6 * typical_mass else 0.01 * typical_mass
        spread = np.trace(in_urdf.inertia) / 2 * np.eye(3) - in_urdf.inertia
        moments, axes = np.linalg.eigh(spread / mass)
        # This map stretches, turns and moves the body that ten zeros stand for.
        affine = np.eye(4)
        affine[:3, :3] = axes * np.sqrt(np.maximum(moments, (0.01 * length) ** 2))
        affine[:3, 3] = np.nan_to_num(in_urdf.lever)
        self._map = mass * np.column_stack(
            [_parameters(affine @ pseudo_inertia(unit) @ affine.T) for unit in np.eye(10)]
        )
        self.start = self.parameters(np.zeros(10))

    def parameters(self, free: Array) -> Array:
        return self._map @ pin.LogCholeskyParameters(free).toDynamicParameters()

    def free_near(self, parameters: Array) -> Array:
        """Return the free numbers of a possible body that is near these parameters."""
        values, axes = np.linalg.eigh(pseudo_inertia(np.linalg.solve(self._map, parameters)))
        possible = axes * np.maximum(abs(values), 0.05) @ axes.T
        upper = np.linalg.cholesky(possible[::-1, ::-1])[::-1, ::-1]
        size, unit = upper[3, 3], upper / upper[3, 3]
        shears = unit[[0, 1, 0], [1, 2, 2]]
        return np.concatenate([np.log([size, *np.diag(unit)[:3]]), shears, unit[:3, 3]])

    def jacobian(self, free: Array) -> Array:
        return self._map @ pin.LogCholeskyParameters(free).calculateJacobian()


def pseudo_inertia(parameters: Array) -> Array:
    """Return the 4×4 matrix that is positive definite exactly if the body is possible."""
    inertia, matrix = np.zeros((3, 3)), np.empty((4, 4))
    inertia[_TRIANGLE] = inertia.T[_TRIANGLE] = parameters[4:]
    matrix[:3, :3] = np.trace(inertia) / 2 * np.eye(3) - inertia
    matrix[3, :3] = matrix[:3, 3] = parameters[1:4]
    matrix[3, 3] = parameters[0]
    return matrix


def _parameters(pseudo: Array) -> Array:
    inertia = np.trace(pseudo[:3, :3]) * np.eye(3) - pseudo[:3, :3]
    return np.concatenate([[pseudo[3, 3]], pseudo[3, :3], inertia[_TRIANGLE]])
