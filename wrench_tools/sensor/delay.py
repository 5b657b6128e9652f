"""The delay at which a tool's known load fits a short run of readings. Times are seconds."""

from typing import NamedTuple

import numpy as np

from wrench_tools.spatial.arrays import Array

STEP = 0.025  # between two rows of a `Motion`
LEAST_DELAY = 0.015
_CLEARLY = 8  # times the squared misfit that the better delay leaves
_LEAST_GAIN = 0.01  # N²


class Motion(NamedTuple):
    """The tool at each `STEP` from the time 0 on, in the sensor's axes. NaN stands for no pose."""

    rotations: Array
    weight: Array
    inertia: Array

    @classmethod
    def of(cls, poses: Array, mass: float, com: Array, gravity: Array) -> "Motion":
        rotations = poses[:, :9].reshape(-1, 3, 3)
        centre, acceleration = rotations @ com + poses[:, 9:], np.zeros((len(poses), 3))
        acceleration[2:-2] = (centre[4:] - 2 * centre[2:-2] + centre[:-4]) / (2 * STEP) ** 2
        inertia = -mass * np.einsum("ki,kij->kj", np.nan_to_num(acceleration), rotations)
        return cls(rotations.reshape(-1, 9), mass * gravity @ rotations, inertia)


class Fit:
    """Tries each delay within `reach` of 0. `forces` have no bias if the tool `is_free`.

    Otherwise a steady contact or a wrong zero is allowed for. A delay is ruled out if its squared
    misfit is above `bar`, which is infinite if no delay fits better than its neighbours.
    """

    def __init__(
        self, times: Array, forces: Array, motion: Motion, reach: float, *, is_free: bool = False
    ) -> None:
        self._times, self._forces, self._is_free = times, forces, is_free
        self._loads = np.array([motion.weight, motion.weight + motion.inertia])
        self.delay, self.bar, self.close = 0.0, np.inf, 0.0
        self.spread = forces.var(axis=0).sum()  # the misfit of a load that never changes
        delays = np.arange(-reach, reach + STEP / 2, STEP)
        left = self._left(delays)
        slope = (self._left(delays + 1e-4) - left) / 1e-4
        steps = -_mean_product(left, slope) / (_mean_product(slope, slope) + 1e-9)
        left += slope * steps[..., None, None]
        misfits = np.where(abs(steps) < 0.75 * STEP, _mean_product(left, left), np.inf)
        best = np.unravel_index(misfits.argmin(), misfits.shape)
        if (least := misfits[best]) < np.inf:
            noise = _noise(left[best])
            margin = _CLEARLY * max(least - noise, 0) + 12 * noise / len(times) + _LEAST_GAIN
            self.bar, self.close = least + margin, least + margin / _CLEARLY
            # A motion that repeats fits at several delays.
            self.delay = float(min((delays + steps)[misfits <= self.close], key=abs))

    def misfit(self, delay: float) -> float:
        """Return NaN if there are no poses for this delay."""
        left = self._left(np.array([delay]))
        return float(_mean_product(left, left).min())

    def fits(self, delay: float) -> bool:
        return self.misfit(delay) <= self.close

    def _left(self, delays: Array) -> Array:
        left = self._forces - _at(self._loads, self._times - delays[:, None])
        return left if self._is_free else left - left.mean(axis=-2, keepdims=True)


def unexplained(times: Array, forces: Array, motion: Motion) -> float:
    """Return the squared misfit that is left without a delay, or 0 if that is only noise.

    A wrong zero, mass or tilt, and a steady push, can each look like a delay. So they are fitted.
    """
    rotations = _at(motion.rotations, times).reshape(-1, 3, 3).transpose(0, 2, 1)
    if np.isnan(rotations).any():
        return np.nan
    constant = np.broadcast_to(np.eye(3), rotations.shape)
    inertia = _at(motion.inertia, times)[..., None]
    columns = np.concatenate([rotations, constant, inertia], axis=2).reshape(-1, 7)
    left = forces - (columns @ np.linalg.lstsq(columns, forces.ravel(), 1e-6)[0]).reshape(-1, 3)
    misfit = float(_mean_product(left, left))
    return misfit if misfit > _noise(left) + _LEAST_GAIN + coarseness(forces) else 0.0


def coarseness(forces: Array) -> float:
    """A coarse sensor changes half a step before the load gets there, which looks like a lead."""
    changes = abs(np.diff(forces, axis=0))
    return float(changes[changes > 1e-9].min(initial=1.0)) ** 2 / 4


def _at(rows: Array, times: Array) -> Array:
    index = np.clip(times // STEP, 0, rows.shape[-2] - 2).astype(int)
    before, after = rows.take(index, axis=-2), rows.take(index + 1, axis=-2)
    return before + (after - before) * (times / STEP - index)[..., None]


def _mean_product(one: Array, other: Array) -> Array:
    return np.einsum("...ij,...ij->...", one, other) / one.shape[-2]


def _noise(left: Array) -> float:
    changes = np.diff(left, axis=0)
    return float(_mean_product(changes, changes)) / 2
