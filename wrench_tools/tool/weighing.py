"""The mass and the centre of a held part, from its weight in one or more poses."""

from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array
from wrench_tools.tool.mean import Mean
from wrench_tools.tool.state import Body, ToolState, offset

_LEAST_TURN = np.radians(20)  # of gravity in the sensor's axes, to see the third coordinate
_SIDEWAYS, _SIDEWAYS_SHARE = 1.0, 0.1  # more force than this across gravity is a contact: N, 1
_OTHER_PART = 0.05  # a mass that differs by this share, beyond its uncertainty, is another part's
_LEAST_WEIGHT = 0.01  # N
_COVERAGE = 2.8  # standard errors in a 95 % interval, when five means give that error
_MOST_POSES = 20


class _Pose(NamedTuple):
    gravity: Array
    mass: float
    mass_error: float
    torque: Array
    torque_error: float


class Weighing:
    """Remembers the poses in which the present part was weighed."""

    def __init__(self) -> None:
        self._poses: list[_Pose] = []
        self._result: Body | None = None

    def add(self, mean: Mean, tool: ToolState, weight: str) -> tuple[Body, str]:
        """Return the part in the tool state's frame, and words that say how well it is known."""
        new = _one_pose(mean, tool.part)
        earlier = self._poses if tool.part == self._result and weight == "removed" else []
        is_other = any(
            abs(each.mass - new.mass)
            > _OTHER_PART * new.mass + _COVERAGE * (each.mass_error + new.mass_error)
            for each in earlier
        )
        self._poses = poses = [*([] if is_other else earlier[-_MOST_POSES:]), new]
        mass = float(np.mean([each.mass for each in poses]))
        scatter = np.std([each.mass for each in poses])
        mass_error = max(scatter, np.mean([each.mass_error for each in poses]) / len(poses) ** 0.5)

        # The torque is c × m g, which is linear in c. Along gravity, one pose says nothing of c.
        rows = np.vstack([np.cross(np.eye(3), mass * each.gravity).T for each in poses])
        downs = np.array([each.gravity / np.linalg.norm(each.gravity) for each in poses])
        is_complete = (abs(downs @ downs.T) < np.cos(_LEAST_TURN)).any()
        rank, known = 3 if is_complete else 2, tool.part or tool.payload
        guess = np.array(known.com if known else (0.0, 0.0, 0.0))
        u, gains, vt = np.linalg.svd(rows, full_matrices=False)
        misfit = np.concatenate([each.torque for each in poses]) - rows @ guess
        com = guess + vt[:rank].T @ (u.T @ misfit / np.maximum(gains, 1e-300))[:rank]
        com_error = np.hypot(
            max(each.torque_error for each in poses) / gains[rank - 1],
            np.linalg.norm(com) * mass_error / mass,
        )
        self._result = Body(mass, offset(com), *([tool.part.inertia] if tool.part else []))

        words = (
            f"the part weighs {mass:.4f} ± {_COVERAGE * mass_error:.4f} kg. Its centre is "
            f"({', '.join(f'{x:.4f}' for x in com)}) "
            f"± {_COVERAGE * com_error:.4f} m in {tool.frame!r}"
        )
        if is_other:
            words += ". That is not the mass that was weighed before, so it counts as a new part"
        if weight == "tared":
            words += ". Without a payload_file, this holds only in the pose of the tare"
        if is_complete:
            return self._result, f"{words}. All three coordinates are measured"
        return self._result, (
            f"{words}. One pose gives only two coordinates, and the one along gravity is a guess: "
            "tilt the tool by 20° or more, and weigh again"
        )


def _one_pose(mean: Mean, part: Body | None) -> _Pose:
    gravity = mean.gravity
    if not (strength := float(np.linalg.norm(gravity))):
        raise WrenchToolsError("gravity is zero, so nothing has a weight")
    force, torque = mean.wrench[:3], mean.wrench[3:]
    if part:  # the compensation has taken this away
        force, torque = (
            force + part.mass * gravity,
            torque + np.cross(part.com, part.mass * gravity),
        )
    down = gravity / strength
    weight, sideways = float(force @ down), float(np.linalg.norm(np.cross(force, down)))
    noise = float(np.linalg.norm(mean.error[:3] * down))
    if sideways > _SIDEWAYS + _SIDEWAYS_SHARE * abs(weight) + _COVERAGE * np.linalg.norm(
        mean.error[:3]
    ):
        raise WrenchToolsError(
            f"{sideways:.1f} N act across gravity. Does the part touch something? If not, tare "
            "before the pick"
        )
    # A weight has no force across gravity and no torque along it. What is there is an error.
    error = float(np.hypot(noise, sideways / np.sqrt(2)))
    if weight < max(_COVERAGE * error, _LEAST_WEIGHT):
        raise WrenchToolsError(
            f"no part is found: the sensor feels {weight / strength:.4f} ± "
            f"{_COVERAGE * error / strength:.4f} kg. Call ~/release if the tool is empty"
        )
    torque_error = float(np.hypot(mean.error[3:].max(), torque @ down))
    return _Pose(gravity, weight / strength, error / strength, torque, torque_error)
