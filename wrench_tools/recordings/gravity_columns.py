"""What a table's columns gx gy gz, gravity in the sensor's axes, say about the poses."""

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.tracks import PoseStream, Stream, Track
from wrench_tools.sensor.readings import LEVEL

_ENOUGH = 100_000  # rows, to know the strength and the direction of gravity


def gravity_in_base(poses: Stream, gravity: Stream) -> tuple[float, ...] | None:
    pose, down = poses[:_ENOUGH].in_order().without_holds(7), _finite(gravity[:_ENOUGH]).in_order()
    if not np.array_equal(pose.stamps, down.stamps):
        return None
    in_base = Rotation.from_quat(pose.values[:, 3:]).apply(down.values)
    if in_base.std(axis=0).max() > 0.05 * _strength(down):
        raise WrenchToolsError("gx gy gz disagree with the rotation. Drop one, or give --gravity")
    return tuple(in_base.mean(axis=0) * _strength(down) / np.linalg.norm(in_base.mean(axis=0)))


def level_poses(gravity: Stream) -> tuple[PoseStream, tuple[float, ...]]:
    """Return poses in a frame whose z points up, and gravity in it. Its heading is made up."""
    strength, poses = _strength(_finite(gravity[:_ENOUGH])), Stream(7)
    for down in filter(len, map(_finite, gravity.blocks())):
        _strength(down)
        x, y, z = down.values.T
        tilt = np.stack([np.arctan2(-y, -z), np.arctan2(x, np.hypot(y, z))], axis=1)
        xyzw = Rotation.from_euler("xy", tilt).as_quat()
        poses.append(Track(down.stamps, np.hstack([np.zeros((len(x), 3)), xyzw])))
    return PoseStream(LEVEL, poses, has_position=False), (0, 0, -strength)


def _finite(down: Track) -> Track:
    return down[np.all(np.isfinite(down.values), axis=1)]


def _strength(down: Track) -> float:
    lengths = np.linalg.norm(down.values, axis=1)
    if not len(lengths) or not 1.2 < np.median(lengths) < 30 or not lengths.all():
        raise WrenchToolsError("gx gy gz must be gravity in m/s², about 9.81 long")
    return float(np.median(lengths))
