"""What the force alone and the torque alone fit, for readings that fit no whole hypothesis."""

from typing import NamedTuple

import numpy as np

from wrench_tools.sensor.fit import BIAS, regressor
from wrench_tools.sensor.observations import Observations
from wrench_tools.sensor.readings import LEVEL, Readings, at_the_sensor
from wrench_tools.spatial.arrays import Array

FITS = 0.1  # the largest residual, as a share of what the weight explains


class Parts(NamedTuple):
    """The axes in which each part shows the tool's weight, or "" if no single choice does."""

    force: str
    torque: str

    @property
    def are_mixed(self) -> bool:
        return all(self) and self.force != self.torque

    @property
    def words(self) -> str:
        force, torque = (f"the tool's weight in the {axes}'s axes" for axes in self)
        if self.are_mixed:
            return (
                f"The force fits {force}, but the torque fits it in the {self.torque}'s axes. No "
                "parameter undoes that: make the driver give both in the same axes"
            )
        if all(self):
            return f"The force and the torque each fit {force}, but no one tool explains both"
        if self.force:
            return f"The force fits {force}, but the torque does not"
        return f"The torque fits {torque}, but the force does not" if self.torque else ""


def fit_parts(observations: Observations, delay: float) -> Parts:
    motion, readings = observations.motion(delay), observations.readings
    matrix = regressor(motion, readings.gravity, inertia=observations.fits_inertia)
    causes, found = np.delete(matrix, BIAS, axis=2), []
    for part in (slice(3), slice(3, 6)):
        fitting = []
        for axes in ("sensor",) if readings.base == LEVEL else ("sensor", "base"):
            values = at_the_sensor(observations.wrenches, motion.poses, axes, "sensor")[:, part]
            if unexplained(causes[:, part], values) < FITS:
                fitting.append(axes)
        found.append(fitting[0] if len(fitting) == 1 else "")
    force, torque = found
    # A bias along z looks like a weight in the base's axes. Only the torque tells them apart.
    forces = observations.wrenches[:, :3]
    is_steady = np.linalg.norm(forces.std(axis=0)) < FITS * np.linalg.norm(forces.mean(axis=0))
    return Parts("" if force == "base" and is_steady and not torque else force, torque)


def unexplained(causes: Array, vectors: Array) -> float:
    """Return what the causes and a bias leave, over what the causes explain. Contacts are few."""
    matrix = np.dstack([causes, np.broadcast_to(np.eye(3), (len(causes), 3, 3))])
    kept = np.ones(len(matrix), bool)
    for _ in range(3):
        rows = matrix[kept].reshape(-1, matrix.shape[2])
        fitted = matrix @ np.linalg.lstsq(rows, vectors[kept].ravel(), rcond=1e-6)[0]
        left = np.linalg.norm(vectors - fitted, axis=1)
        kept = left <= 3 * np.median(left)
    explained = np.linalg.norm(fitted[kept].std(axis=0))
    return float(np.sqrt(np.mean(left[kept] ** 2)) / explained) if explained > 1e-9 else np.inf


def no_signal(readings: Readings) -> str:
    """Return the words for a sensor whose numbers never change, or else ""."""
    wrenches, turns = readings.wrenches, np.ptp(readings.poses[:, 6:9], axis=0).max() > 0.5
    if np.ptp(wrenches, axis=0).any() or (wrenches.any() and not turns):
        return ""
    return (
        f"Every reading is {'the same' if wrenches.any() else 'zero'}. Check that the "
        "sensor is connected and switched on, and that this is its topic or its columns"
    )
