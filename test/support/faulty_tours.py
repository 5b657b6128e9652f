"""Tours of a sensor with the faults of real ones, and what the two verbs make of them."""

from dataclasses import dataclass, replace

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from support.simulated import NOISE, Tool, readings, rewritten
from wrench_tools import WrenchToolsError
from wrench_tools.sensor.calibration import calibrate
from wrench_tools.sensor.doctor import diagnose
from wrench_tools.sensor.verdict import parameter_block

FAULTS = ("drift", "cable", "gain", "offset", "tare", "light", "narrow")
STAY, PERIOD = 3.5, 0.02  # seconds for each pose, and between two samples


def path_through(rng, poses, cone=None):
    """Rest for the first half of each stay. `cone` bounds the tilt, in radians."""
    turns = Rotation.from_quat(rng.normal(size=(poses, 4))).as_rotvec()
    if cone:
        turns = rng.uniform(-1, 1, (poses, 3)) * (cone, cone, 2)
    places = np.hstack([turns, rng.normal((0.4, 0, 0.5), 0.15, (poses, 3))])
    places = np.vstack([places, places[-1]])

    def path(times):
        k, phase = np.divmod(np.clip(times / STAY, 0, poses - 0.5), 1)
        s, k = np.clip(2 * phase - 1, 0, 1)[:, None], k.astype(int)
        now = places[k] + (places[k + 1] - places[k]) * s**3 * (10 - 15 * s + 6 * s**2)
        yaw, tilt = (Rotation.from_rotvec(now[:, :3] * on) for on in ((0, 0, 1), (1, 1, 0)))
        return (yaw * tilt if cone else Rotation.from_rotvec(now[:, :3])).as_matrix(), now[:, 3:]

    return path


def cable(rng, newtons, R, p):
    """It pulls a point of the tool towards a point in the cell."""
    point, anchor = rng.normal((0, 0, 0.05), 0.04), rng.normal((0, 0, 0.8), 0.6)
    line = np.einsum("nji,nj->ni", R, anchor - p - R @ point)
    force = newtons * line / np.linalg.norm(line, axis=1, keepdims=True)
    return np.hstack([force, np.cross(point, force)])


def drift(rng, newtons, gone):
    """It is steady, or slows down as the sensor warms up."""
    rate, direction = rng.choice([1e-3, rng.uniform(1, 6)]), rng.normal(size=6)
    direction *= np.repeat([newtons, 0.02 * newtons], 3) / np.linalg.norm(direction[:3])
    return np.outer(np.expm1(-rate * gone) / np.expm1(-rate), direction)


@dataclass
class Tour:
    """The wrenches are on the robot and at the sensor, `offset` seconds late."""

    tool: Tool
    times: np.ndarray
    wrenches: np.ndarray
    path: object
    offset: float
    last_bias: np.ndarray

    @classmethod
    def random(cls, seed, faults, size=None):
        """`size` is in N, for drift and cable; by default it is up to 3."""
        rng = np.random.default_rng(seed)
        tool, poses = Tool.random(rng), rng.integers(8, 15)
        if "light" in faults:
            mass = rng.uniform(0.1, 0.4)
            tool = replace(tool, mass=mass, inertia=tool.inertia * mass / tool.mass)
        path = path_through(rng, poses, rng.uniform(0.3, 0.7) if "narrow" in faults else None)
        offset = rng.uniform(-1, 1) * rng.choice([1, 10]) if "offset" in faults else 0.0
        times = np.arange(0, (poses - 0.55) * STAY, PERIOD)
        wrenches, bias = tool.reading(path, times) - tool.bias, np.tile(tool.bias, (len(times), 1))
        if "cable" in faults:
            wrenches += cable(rng, size or rng.uniform(0.2, 3), *path(times))
        if "gain" in faults:
            lever = np.repeat([1, 0.05], 3)
            errors = rng.uniform(-1, 1, (6, 6)) * rng.uniform(0.005, 0.05)
            wrenches += wrenches @ (errors * np.outer(1 / lever, lever))
        if "drift" in faults:
            bias += drift(rng, size or rng.uniform(0.2, 3), times / times[-1])
        if "tare" in faults:
            row = int(rng.uniform(0.1, 0.9) * len(times))
            bias[row:] -= wrenches[row] + bias[row]
        wrenches += bias + rng.normal(0, NOISE / 2, wrenches.shape)
        return cls(tool, times, wrenches, path, offset, bias[-1])

    @classmethod
    def mixed(cls, seed):
        is_present = np.random.default_rng([seed, 1]).random(len(FAULTS)) < 0.35
        faults = [fault for fault, is_so in zip(FAULTS, is_present, strict=True) if is_so]
        return cls.random(seed, faults), faults

    def readings(self, offset=0.0, **convention):
        wrenches = rewritten(self.wrenches, *self.path(self.times), **convention)
        return readings(self.times, wrenches, *self.path(self.times + offset))


def judge_the_doctor(seed):
    """Return the wrong statements about a mixed tour, and whether there is a block to paste."""
    (tour, _), rng = Tour.mixed(seed), np.random.default_rng([seed, 2])
    truth = {
        "sign": rng.choice(["on_robot", "by_robot"]),
        "axes": rng.choice(["sensor", "base"]),
        "about": rng.choice(["sensor", "base"]),
    }
    found = diagnose(tour.readings(tour.offset, **truth), rng.choice([None, tour.tool.mass]))
    truth |= {"swapped": False, "force_unit": "N", "torque_unit": "N*m"}
    wrong = [fact for fact, value in truth.items() if getattr(found, fact) not in (None, value)]
    wrong += [fact for fact in ("mount_rpy", "gravity", "scale") if getattr(found, fact)]
    if found.delay is not None and abs(found.delay - tour.offset) > 0.005 + 2 * found.delay_margin:
        wrong.append("delay")
    if block := parameter_block(found, "sensor", "base"):
        pasted = yaml.safe_load(block)["/**"]["ros__parameters"]["input"]
        wrong += [f"pasted {k}" for k in truth if pasted.get(k, truth[k]) != truth[k]]
        if abs(pasted.get("delay", 0) - tour.offset) > 0.05:
            wrong.append("pasted delay")
    return wrong, bool(block)


def judge_the_mass(seed):
    """Return "within" its interval, "refused" or "wrong"; "named" if a true cause is given."""
    tour, faults = Tour.mixed(seed)
    try:
        found = calibrate(tour.readings())
    except WrenchToolsError as error:
        return "refused, named" if any(fault in str(error) for fault in faults) else "refused"
    if abs(found.payload.mass - tour.tool.mass) <= found.payload.uncertainty["mass"]:
        return "within"
    return "named" if any(fault in " ".join(found.notes) for fault in faults) else "wrong"
