"""Turning what a caller passed into checked arrays."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wrench_tools.errors import WrenchToolsError

Array: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]

_SKEWS = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)  # of x, y and z


def checked(what: str, value: ArrayLike, *shape: int) -> Array:
    """Return a finite float copy whose last axes have this shape; those before are the batch."""
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise WrenchToolsError(f"{what} must be numbers: {error}") from error
    if shape and array.shape[-len(shape) :] != shape:
        wanted = ", ".join(map(str, shape))
        raise WrenchToolsError(f"{what} must have the shape (..., {wanted}), not {array.shape}")
    if not np.isfinite(array).all():
        raise WrenchToolsError(f"{what} holds NaN or infinity")
    return array


def common_batch(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Return the batch shape that these broadcast to."""
    if len(set(shapes)) == 1:  # the usual case, for which NumPy is slow
        return shapes[0]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError as error:
        sizes = " and ".join(map(str, shapes))
        raise WrenchToolsError(f"batches of the shapes {sizes} do not match") from error


def turned(rotation: Array, vector: Array) -> Array:
    """Return R v over any batch."""
    return np.einsum("...ij,...j->...i", rotation, vector)


def skew(vector: Array) -> Array:
    """Return the matrix [p]× for which [p]× f = p × f."""
    return (vector @ _SKEWS).reshape(*vector.shape, 3)
