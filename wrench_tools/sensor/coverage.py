"""How well a set of poses determines a payload, and which poses would help.

Only the direction of gravity in the sensor's axes matters. With S the covariance of those unit
vectors, the centre of mass has the normal matrix tr(S) 1 − S, whose least eigenvalue is the sum of
the two least of S. That is 2/3 at best, and 0 for poses that are alike or differ in yaw only.
"""

import numpy as np

from wrench_tools.spatial.arrays import Array

ENOUGH, GOOD = 0.1, 0.75
_DOWN = {
    "+x": (1, 0, 0), "-x": (-1, 0, 0), "+y": (0, 1, 0), "-y": (0, -1, 0),
    "+z": (0, 0, 1), "-z": (0, 0, -1),
}  # fmt: skip


def directions(gravity_in_sensor: Array) -> Array:
    """Return the distinct directions as unit vectors. Those within a few degrees count once."""
    units = gravity_in_sensor / np.linalg.norm(gravity_in_sensor, axis=1, keepdims=True)
    return units[np.unique(np.round(units * 10) + 0.0, axis=0, return_index=True)[1]]


def coverage(gravity_in_sensor: Array) -> float:
    """Return the fit's conditioning, from 0 to 1."""
    if not len(gravity_in_sensor):
        return 0.0
    least, middle, _ = np.linalg.eigvalsh(np.cov(_far_apart(gravity_in_sensor).T, bias=True))
    return float(np.sqrt(1.5 * max(least + middle, 0)))


def without_one(gravity_in_sensor: Array) -> float:
    """Return the coverage that is left if the most useful direction is set aside."""
    units = directions(gravity_in_sensor)
    return min(coverage(units[(units != each).any(axis=1)]) for each in _far_apart(units))


def _far_apart(gravity_in_sensor: Array) -> Array:
    """Return a few directions that span the rest, so that a long sweep counts as few poses."""
    units = directions(gravity_in_sensor)
    chosen = [int(np.argmin(units @ units.mean(axis=0)))]
    while len(chosen) < min(len(units), 6):
        chosen.append(int(np.argmin((units @ units[chosen].T).max(axis=1))))
    return units[chosen]


def advice(gravity_in_sensor: Array) -> str:
    """Name the sensor axes to point down, the most useful first, until the coverage is good."""
    have = directions(gravity_in_sensor) if len(gravity_in_sensor) else np.zeros((0, 3))
    added: list[str] = []
    while coverage(have) < GOOD and len(added) < len(_DOWN):
        options = {
            name: np.vstack([have, down]) for name, down in _DOWN.items() if name not in added
        }
        added.append(max(options, key=lambda name: coverage(options[name])))
        have = options[added[-1]]
    axes = ", ".join(added)
    return f"Add poses with these axes of the sensor pointing down: {axes}" if axes else ""
