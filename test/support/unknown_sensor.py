"""A seeded sensor of an unknown convention, its tour, and a known push in a fast move."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from support import simulated
from support.simulated import GRAVITY, Tool
from wrench_tools import commission, process, read_recording

NEWTONS = {"N": 1, "kN": 1000, "lbf": 4.448222, "kgf": 9.80665}
NEWTON_METRES = {"N*m": 1, "N*mm": 0.001, "lbf*in": 0.1129848, "lbf*ft": 1.355818}
PUSH = np.array([6.0, -4.0, 9.0])  # in the base, at the sensor
NOISE = np.array([0.08, 0.08, 0.12, 0.004, 0.004, 0.002])


def tour(rng, *, swings=True):
    """Return a path and its seconds: nine rests of unequal lengths, and a swing about each axis."""
    spans = rng.uniform(3, 4.5, 9)
    rests = simulated.tour(rng, 9, 1.0)
    ends = np.r_[0, np.cumsum(spans)]

    def path(times):
        R, p = rests(np.interp(times, ends, np.arange(10)))
        k, phase = np.divmod(np.clip((times - ends[-1]) / 4, 0, 3 - 1e-9), 1)
        angles = 0.09 * np.sin(np.pi * phase) ** 2 * np.sin(2 * np.pi * 5.5 * phase)
        return R @ Rotation.from_rotvec(np.eye(3)[k.astype(int)] * angles[:, None]).as_matrix(), p

    return path, ends[-1] + 12.5 * swings


@dataclass
class Sensor:
    tool: Tool
    sign: str = "on_robot"
    axes: str = "sensor"
    about: str = "sensor"
    force_unit: str = "N"
    torque_unit: str = "N*m"
    delay: float = 0.0
    scale: tuple = (1,) * 6
    rpy: tuple = (0, 0, 0)
    gravity: np.ndarray = field(default_factory=GRAVITY.copy)

    @classmethod
    def random(cls, rng):
        force_unit = rng.choice(list(NEWTONS))
        sensor = cls(
            Tool.random(rng),
            rng.choice(["on_robot", "by_robot"]),
            rng.choice(["sensor", "sensor", "base"]),
            rng.choice(["sensor"] * 3 + ["base"]),
            force_unit,
            rng.choice(["N*m", "lbf*in" if force_unit == "lbf" else "N*mm"]),
            rng.uniform(0, 0.04),
        )
        kind = rng.integers(4) if sensor.axes == "sensor" else 0
        if kind == 1:
            sensor.scale = tuple(np.tile(np.roll([-1, 1, 1], rng.integers(3)), 2))
        elif kind == 2:
            sensor.rpy = (0, 0, rng.choice([30, 45, 90, -90, 135]) * np.pi / 180)
        return sensor

    def record(self, file, rng, path, seconds, rate=200, push=(0, 0, 0)):
        times = np.arange(0, seconds, 1 / rate)
        R, p = path(times - self.delay)
        wrenches = self.tool.reading(path, times - self.delay, self.gravity)
        wrenches[:, :3] += (np.asarray(push)[..., None, :] @ R)[:, 0]
        wrenches += rng.normal(0, NOISE, wrenches.shape)
        wrenches = simulated.rewritten(wrenches, R, p, self.sign, self.axes, self.about)
        turned = Rotation.from_euler("xyz", self.rpy).inv().apply(wrenches.reshape(-1, 3))
        units = np.repeat([NEWTONS[self.force_unit], NEWTON_METRES[self.torque_unit]], 3)
        raw = turned.reshape(-1, 6) / units / self.scale
        return simulated.save_posed(file, raw, *path(times), times)

    def commissioned(self, folder, rng, *, swings=True, **flags):
        file = self.record(folder / "tour.csv", rng, *tour(rng, swings=swings))
        return commission(read_recording(file), output=folder / "cell", **flags)

    def errors(self, folder, rng):
        """Return the rms of the force and the torque by which the written cell misses the push."""
        file = self.record(folder / "push.csv", rng, simulated.swing(rng, 0.5), 3, 500, PUSH)
        result = process(read_recording(file), folder / "cell" / "cell.yaml")
        left = result["contact"].wrench.as_vector("force_torque")[100:] - [*PUSH, 0, 0, 0]
        assert len(left) > 1200
        return np.sqrt((left**2).reshape(-1, 2, 3).sum(axis=2).mean(axis=0))
