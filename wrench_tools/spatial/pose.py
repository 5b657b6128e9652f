"""Rigid transforms. Notation: docs/conventions.md."""

from __future__ import annotations

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array, checked, common_batch, skew, turned
from wrench_tools.spatial.vectors import SpatialVector, Twist, Vector, Wrench

# Rotations typed with three or four digits are made exact; anything further off is a mistake.
_ROUNDING = 1e-2
_BLOCK = 4096


class Pose:
    """`a_T_b`: `rotation` turns components in b into a; `position` is b's origin in a (m).

    `a_T_b @ x` composes with a pose `b_T_c`, or takes a wrench or twist from b to a.
    """

    __slots__ = ("_position", "_rotation")
    __array_ufunc__ = None
    _rotation: Array
    _position: Array

    def __init__(self, rotation: ArrayLike | None = None, position: ArrayLike = (0, 0, 0)) -> None:
        matrix = np.eye(3) if rotation is None else _orthonormal(rotation)
        self._store(matrix, checked("position", position, 3))

    def _store(self, rotation: Array, position: Array) -> None:
        batch = common_batch(rotation.shape[:-2], position.shape[:-1])
        self._rotation = np.broadcast_to(rotation, (*batch, 3, 3))  # read-only views
        self._position = np.broadcast_to(position, (*batch, 3))

    @classmethod
    def _of(cls, rotation: Array, position: Array) -> Pose:
        pose = object.__new__(cls)
        pose._store(rotation, position)
        return pose

    @classmethod
    def from_xyz_rpy(cls, xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> Pose:
        """As a URDF `<origin>`: roll, pitch and yaw in radians about the fixed x, y and z."""
        half = np.moveaxis(checked("rpy", rpy, 3), -1, 0) / 2
        (sr, sp, sy), (cr, cp, cy) = np.sin(half), np.cos(half)
        xyzw = (
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )
        return cls.from_xyz_quat_xyzw(xyz, np.stack(xyzw, axis=-1))

    @classmethod
    def from_xyz_quat_xyzw(cls, xyz: ArrayLike, quat_xyzw: ArrayLike) -> Pose:
        """As a ROS transform: a unit quaternion with the scalar last."""
        quaternion = checked("quaternion", quat_xyzw, 4)
        if np.any(abs(np.linalg.norm(quaternion, axis=-1) - 1) > _ROUNDING):
            raise WrenchToolsError("a quaternion (x y z w) must have length 1")
        rows = np.stack(flat.rotation_of(*np.moveaxis(quaternion, -1, 0)), axis=-1)
        return cls._of(rows.reshape(*quaternion.shape[:-1], 3, 3), checked("xyz", xyz, 3))

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Pose:
        """Read a homogeneous 4×4 matrix."""
        array = checked("matrix", matrix, 4, 4)
        if not np.allclose(array[..., 3, :], (0, 0, 0, 1)):
            raise WrenchToolsError("the matrix's last row must be 0 0 0 1. Is it transposed?")
        return cls(array[..., :3, :3], array[..., :3, 3])

    @property
    def rotation(self) -> Array:
        return self._rotation

    @property
    def position(self) -> Array:
        return self._position

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the batch; () for one pose."""
        return self._position.shape[:-1]

    def as_matrix(self) -> Array:
        """Return the homogeneous 4×4 matrix."""
        matrix = np.zeros((*self.shape, 4, 4))
        matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., 3, 3] = self.rotation, self.position, 1
        return matrix

    def inverse(self) -> Pose:
        """Return `b_T_a` = (Rᵀ, −Rᵀp)."""
        transposed = np.swapaxes(self.rotation, -1, -2)
        return self._of(transposed, -turned(transposed, self.position))

    def rotate(self, vector: Vector) -> Vector:
        """Change a wrench's or twist's axes from b to a. It stays about the same point."""
        return self._of(self.rotation, np.zeros(3)) @ vector

    def wrench_matrix(self, order: str) -> Array:
        """Return the 6×6 matrix that takes wrenches, "force_torque" or "torque_force", to a."""
        return self._matrix(Wrench._indices(order))

    def twist_matrix(self, order: str) -> Array:
        """Return the 6×6 matrix that takes twists, "angular_linear" or "linear_angular", to a."""
        return self._matrix(Twist._indices(order))

    def _matrix(self, indices: list[int] | slice = slice(None)) -> Array:
        matrix = np.zeros((*self.shape, 6, 6))
        matrix[..., :3, :3] = matrix[..., 3:, 3:] = self.rotation
        matrix[..., 3:, :3] = skew(self.position) @ self.rotation
        return matrix[..., indices, :][..., indices]

    @overload
    def __matmul__(self, other: Pose) -> Pose: ...
    @overload
    def __matmul__(self, other: Vector) -> Vector: ...
    def __matmul__(self, other: Pose | SpatialVector) -> Pose | SpatialVector:
        if not isinstance(other, Pose | SpatialVector):
            return NotImplemented
        common_batch(self.shape, other.shape)
        if isinstance(other, Pose):
            position = self.position + turned(self.rotation, other.position)
            return self._of(self.rotation @ other.rotation, position)
        if not self.shape:
            return other._of(other._six @ self._matrix().T)
        return other._of(_transform_batch(self.rotation, self.position, other._six))

    def __getitem__(self, index: Any) -> Pose:
        batch = (*np.index_exp[index], slice(None))
        return self._of(self.rotation[(*batch, slice(None))], self.position[batch])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pose) and np.array_equal(self.as_matrix(), other.as_matrix())

    def __hash__(self) -> int:
        return hash((self.as_matrix() + 0.0).tobytes())

    def __repr__(self) -> str:
        rotation, position = (
            np.array2string(part, separator=", ").replace("\n", "")
            for part in (self.rotation, self.position)
        )
        return f"Pose(rotation={rotation}, position={position})"


def _transform_batch(rotation: Array, position: Array, six: Array) -> Array:
    """Transform each vector by its own pose, in blocks that fit the processor's cache."""
    batch = common_batch(position.shape[:-1], six.shape[:-1])
    inputs = [
        np.broadcast_to(each, (*batch, each.shape[-1])).reshape(-1, each.shape[-1])
        for each in (rotation.reshape(*position.shape[:-1], 9), position, six)
    ]
    result = np.empty(inputs[2].shape)
    for start in range(0, len(result), _BLOCK):
        turns, places, vectors = (each[start : start + _BLOCK].T.copy() for each in inputs)
        result[start : start + _BLOCK].T[:] = flat.transform([*turns, *places], list(vectors))
    return result.reshape(*batch, 6)


def _orthonormal(rotation: ArrayLike) -> Array:
    matrix = checked("rotation", rotation, 3, 3)
    error = abs(matrix @ np.swapaxes(matrix, -1, -2) - np.eye(3)).max(initial=0)
    if error > _ROUNDING:
        raise WrenchToolsError(f"not a rotation matrix: R Rᵀ is {error:.2g} from the identity")
    if np.any(np.linalg.det(matrix) < 0):
        raise WrenchToolsError("not a rotation matrix: it mirrors, so its axes are left-handed")
    if error < 1e-14:
        return matrix
    left, _, right = np.linalg.svd(matrix)
    return left @ right
