"""A tool on a moving sensor, by Newton and Euler in the world's axes: no code of the package."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.sensor.readings import Readings

GRAVITY = np.array([0, 0, -9.81])
NOISE = np.array([0.1, 0.1, 0.25, 0.004, 0.004, 0.002])


@dataclass
class Tool:
    mass: float
    com: np.ndarray
    bias: np.ndarray
    inertia: np.ndarray

    @classmethod
    def random(cls, rng):
        mass, turn = rng.uniform(0.5, 3), Rotation.from_rotvec(rng.normal(size=3)).as_matrix()
        a, b, c = mass * rng.uniform(0.03, 0.08, 3) ** 2
        inertia = turn @ np.diag([b + c, a + c, a + b]) @ turn.T
        return cls(
            mass, rng.normal((0, 0, 0.08), 0.03), rng.normal(0, [5] * 3 + [0.3] * 3), inertia
        )

    def reading(self, path, times, gravity=GRAVITY):
        """Return the wrench on the robot, at the sensor. `path(times)` gives R and p."""
        h = 1e-3

        def centre(t):
            R, p = path(t)
            return p + R @ self.com

        def momentum(t):
            R = path(t)[0]
            turn = Rotation.from_matrix(path(t + h / 2)[0] @ path(t - h / 2)[0].transpose(0, 2, 1))
            return np.einsum("nij,jk,nlk,nl->ni", R, self.inertia, R, turn.as_rotvec() / h)

        R = path(times)[0]
        force = self.mass * (
            gravity - (centre(times + h) - 2 * centre(times) + centre(times - h)) / h**2
        )
        torque = np.cross(R @ self.com, force) - (momentum(times + h) - momentum(times - h)) / (
            2 * h
        )
        return np.hstack([np.einsum("nji,nj->ni", R, part) for part in (force, torque)]) + self.bias


def tour(rng, poses, seconds=2.0):
    """Rest in each of some random poses for half the time, and move smoothly in between."""
    places = np.hstack(
        [rng.uniform(-2, 2, (poses + 2, 3)), rng.normal((0.4, 0, 0.5), 0.15, (poses + 2, 3))]
    )

    def path(times):
        k, phase = np.divmod(np.maximum(times, 0) / seconds, 1)
        s = np.clip(2 * phase - 1, 0, 1)[:, None]
        first, second = places[k.astype(int)], places[k.astype(int) + 1]
        now = first + (second - first) * s**3 * (10 - 15 * s + 6 * s**2)
        return Rotation.from_rotvec(now[:, :3]).as_matrix(), now[:, 3:]

    return path


def swing(rng, hertz=0.3):
    rates, phases = 2 * np.pi * hertz * rng.uniform(0.7, 1.4, 6), rng.uniform(0, 6, 6)

    def path(times):
        now = np.sin(np.outer(times, rates) + phases) * [1, 1, 1, 0.1, 0.1, 0.1]
        return Rotation.from_rotvec(now[:, :3]).as_matrix(), now[:, 3:] + (0.4, 0, 0.5)

    return path


def rewritten(wrenches, R, p, sign="on_robot", axes="sensor", about="sensor"):
    """Return what a driver with this convention would report."""
    force, torque = wrenches[:, :3], wrenches[:, 3:]
    if about == "base":
        torque = torque + np.cross(np.einsum("nji,nj->ni", R, p), force)
    if axes == "base":
        force, torque = (np.einsum("nij,nj->ni", R, part) for part in (force, torque))
    return np.hstack([force, torque]) * (1 if sign == "on_robot" else -1)


def readings(times, wrenches, R, p):
    return Readings(times, wrenches, np.hstack([R.reshape(-1, 9), p]), GRAVITY)


def at_rest(rng, tool, count, gravity=GRAVITY):
    """Return noisy wrenches, R and p for random poses."""
    R = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    p = rng.normal((0.4, 0, 0.5), 0.2, (count, 3))
    wrenches = tool.reading(lambda _: (R, p), np.zeros(count), gravity)
    return wrenches + rng.normal(0, NOISE / 4, (count, 6)), R, p


def save(path, header, *columns):
    np.savetxt(
        path, np.column_stack(columns), delimiter=",", header=",".join(header.split()), comments=""
    )
    return path


def save_posed(path, wrenches, R, p, times=None):
    header, xyzw = "fx fy fz tx ty tz x y z qx qy qz qw", Rotation.from_matrix(R).as_quat()
    return save(
        path, header + " t" * (times is not None), wrenches, p, xyzw, *[times] * (times is not None)
    )
