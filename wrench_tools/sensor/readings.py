"""A sensor's readings with its pose at each, as calibration and diagnosis take them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from wrench_tools.spatial.arrays import Array, Mask

LEVEL = "(level)"  # the base of a table that has only gravity: its z is up, its heading unknown
COMPONENTS = ("fx", "fy", "fz", "tx", "ty", "tz")
_LONGEST_GAP = 0.35  # s


@dataclass(frozen=True)
class Readings:
    """Rows of `wrenches`, force first and as recorded, and of `poses`, flat and in the base.

    `times` are rising seconds, or None if each row is a pose at rest. Unknown positions are NaN.
    `start` is the first wrench's stamp in seconds. Each pose is from `delay` before that stamp.
    One row in `rows_apart` of the recording is here.
    """

    times: Array | None
    wrenches: Array
    poses: Array
    gravity: Array
    frame: str = "sensor"
    base: str = "base"
    pose_period: float = 0.0
    start: float = 0.0
    delay: float = 0.0
    rows_apart: int = 1
    is_from_controller: bool = False  # the robot's own log, so no driver has negated the torque

    @property
    def has_position(self) -> bool:
        return bool(np.isfinite(self.poses[:, 9:]).all())

    @property
    def times_or_rows(self) -> Array:
        return np.arange(len(self.wrenches), dtype=float) if self.times is None else self.times

    def thinned(self, most: int) -> Readings:
        every = -(-len(self.wrenches) // most)
        return replace(
            self,
            times=None if self.times is None else self.times[::every],
            wrenches=self.wrenches[::every].copy(),
            poses=self.poses[::every].copy(),
            rows_apart=self.rows_apart * every,
        )


def interpolate(times: Array, values: Array, wanted: Array) -> tuple[Array, Mask]:
    """Return the values at the wanted times, and which of those lie between two near rows."""
    after = np.clip(np.searchsorted(times, wanted), 1, len(times) - 1)
    gap = times[after] - times[after - 1]
    share = (wanted - times[after - 1]) / gap
    known = (share >= 0) & (share <= 1) & (gap < _LONGEST_GAP)
    before = values[after - 1]
    return before + np.clip(share, 0, 1)[..., None] * (values[after] - before), known


def rotations(poses: Array) -> Array:
    return poses[:, :9].reshape(-1, 3, 3)


def in_own_axes(poses: Array, vectors_in_base: Array) -> Array:
    """Return Rᵀ v for each pose."""
    return np.einsum("...ji,...j->...i", rotations(poses), vectors_in_base)


def at_the_sensor(wrenches: Array, poses: Array, axes: str, about: str) -> Array:
    """Bring wrenches whose axes and point are each "sensor" or "base" to the sensor's own."""
    force, torque = wrenches[:, :3], wrenches[:, 3:]
    if axes == "base":
        force, torque = in_own_axes(poses, force), in_own_axes(poses, torque)
    if about == "base":
        torque = torque - np.cross(in_own_axes(poses, poses[:, 9:]), force)
    return np.hstack([force, torque])
