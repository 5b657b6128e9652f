"""A motion of the mount: a smooth curve through poses, at rest before it and after it.

SciPy is slow to import, and a rod at rest does not need it, so the functions import it themselves.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array, checked
from wrench_tools.spatial.flat import FlatPose, rotation_of
from wrench_tools.spatial.pose import Pose


class Move:
    """Times count from the first pose. Rows are x y z qx qy qz qw, with no jump in sign."""

    def __init__(self, times: Array, rows: Array) -> None:
        from scipy.interpolate import CubicHermiteSpline, CubicSpline

        self.times, self.rows, self.duration = times, rows, float(times[-1])
        rates = CubicSpline(times, rows, bc_type="clamped")(times, 1)
        for part in (slice(0, 3), slice(3, 7)):
            rates[1:-1, part] *= _slowdown(times, rows[:, part], rates[1:-1, part])
        self._spline = CubicHermiteSpline(times, rows, rates)

    @classmethod
    def through(cls, times: ArrayLike, base_T_mount: Pose) -> Move:
        from scipy.spatial.transform import Rotation

        times = checked("times", times)
        if not isinstance(base_T_mount, Pose) or base_T_mount.shape != times.shape:
            raise WrenchToolsError("a move needs a batch of poses, with one time for each")
        if times.ndim != 1 or len(times) < 2 or np.diff(times).min() < 1e-9:
            raise WrenchToolsError("a move needs at least two poses, at rising times")
        turns = Rotation.from_matrix(np.array(base_T_mount.rotation)).as_quat()
        turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(1) < 0, -1, 1))[:, None]
        rows = np.hstack([base_T_mount.position, turns])
        end = max(np.flatnonzero(np.diff(rows, axis=0).any(axis=1)), default=len(rows)) + 2
        return cls(times[:end] - times[0], rows[:end])

    def poses(self) -> Pose:
        return Pose.from_xyz_quat_xyzw(self.rows[:, :3], self.rows[:, 3:])

    def rows_at(self, times: ArrayLike) -> Array:
        rows = self._spline(np.clip(times, 0, self.duration))
        rows[..., 3:] /= np.linalg.norm(rows[..., 3:], axis=-1, keepdims=True)
        return rows

    def at(self, times: ArrayLike) -> FlatPose:
        x, y, z, *turn = self.rows_at(times).T
        return (*rotation_of(*turn), x, y, z)

    def around(self, times: Array, span: float) -> tuple[FlatPose, FlatPose, FlatPose]:
        return self.at(times - span), self.at(times), self.at(times + span)


def _slowdown(times: Array, values: Array, rates: Array) -> Array:
    """Return factors that slow a spline where it would overshoot, such as next to a pause."""
    chords = np.linalg.norm(np.diff(values, axis=0), axis=1)
    slack = 1e-3 * np.linalg.norm(np.ptp(values, axis=0))  # so a dense table may reverse freely
    limits = 3 * np.array([chords, chords + slack]) / np.diff(times)
    strict, lenient = np.minimum(limits[:, :-1], limits[:, 1:])
    speeds = np.linalg.norm(rates, axis=1)
    return np.divide(strict, speeds, out=np.ones(len(speeds)), where=speeds > lenient)[:, None]


def minimum_jerk(rotation: Array, shift: Array, duration: float) -> tuple[Array, Pose]:
    """Return the times and poses of a turn by a rotation vector, together with a straight shift."""
    from scipy.spatial.transform import Rotation

    shares = np.linspace(0, 1, 501)
    done = shares**3 * (10 - 15 * shares + 6 * shares**2)
    turns = Rotation.from_rotvec(np.outer(done, rotation)).as_matrix()
    return duration * shares, Pose(turns, np.outer(done, shift))
