"""The pose between two transforms, as tf2 finds it: a straight line, and the shortest turn."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.frames.clock import Time
from wrench_tools.frames.history import History
from wrench_tools.spatial.flat import FlatPose, Number, rotation_of


def flat_pose(xyz_xyzw: Sequence[Number]) -> FlatPose:
    return (*rotation_of(*xyz_xyzw[3:]), *xyz_xyzw[:3])


def pose_at(history: History[Sequence[float]], time: Time) -> FlatPose:
    found = history.around(time) if isinstance(time, int) else history.around_each(time)
    before, after, fraction = np.asarray(found[0]), np.asarray(found[1]), found[2]
    position = before[:3] + fraction * (after[:3] - before[:3])
    first, second = (each[3:] / np.linalg.norm(each[3:], axis=0) for each in (before, after))
    cosine = np.sum(first * second, axis=0)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-9)
    onward = np.copysign(np.sin(fraction * angle), cosine)
    return flat_pose([*position, *(np.sin((1 - fraction) * angle) * first + onward * second)])
