"""The pose between two transforms, as tf2 finds it: a straight line, and the shortest turn.

A transform is x y z qx qy qz qw. `between_each` is the fast twin of `between`, for recordings.
"""

from collections.abc import Sequence
from math import acos, copysign, hypot, sin

import numpy as np

from wrench_tools.frames.clock import Times
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import FlatPose, rotation_of

_SMALLEST_ANGLE = 1e-9


def flat_pose(transform: Sequence[float]) -> FlatPose:
    return (*rotation_of(*transform[3:]), *transform[:3])


def between(before: Sequence[float], after: Sequence[float], share: float) -> FlatPose:
    if not share:
        return flat_pose(before)
    x, y, z, a, b, c, d = before
    u, v, w, e, f, g, h = after
    first_length, second_length = hypot(a, b, c, d), hypot(e, f, g, h)
    cosine = (a * e + b * f + c * g + d * h) / (first_length * second_length)
    angle = max(acos(min(abs(cosine), 1)), _SMALLEST_ANGLE)
    old = sin((1 - share) * angle) / first_length
    new = copysign(sin(share * angle), cosine) / second_length
    rotation = rotation_of(
        old * a + new * e, old * b + new * f, old * c + new * g, old * d + new * h
    )
    return (*rotation, x + share * (u - x), y + share * (v - y), z + share * (w - z))


def between_each(stamps: Times, transforms: Array, times: Times) -> FlatPose:
    """Return a pose whose twelve numbers are each a column, with a row for each of the times."""
    index = np.searchsorted(stamps, times).clip(1, len(stamps) - 1)
    share = (times - stamps[index - 1]) / (stamps[index] - stamps[index - 1])
    share = share.clip(0, 1)
    quaternions = transforms[:, 3:] / np.linalg.norm(transforms[:, 3:], axis=1, keepdims=True)
    cosine = np.sum(quaternions[:-1] * quaternions[1:], axis=1)[index - 1]
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), _SMALLEST_ANGLE)
    old, new = np.sin((1 - share) * angle), np.copysign(np.sin(share * angle), cosine)
    rotation = old * quaternions[index - 1].T + new * quaternions[index].T
    before, after = transforms[index - 1, :3].T, transforms[index, :3].T
    return flat_pose([*(before + share * (after - before)), *rotation])
