"""The mass and the centre of a held part, from its weight in one or more poses."""

from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array
from wrench_tools.tool.centre import LEAST_TURN
from wrench_tools.tool.mean import Mean
from wrench_tools.tool.state import LEVER, Body, ToolState, offset

_SIDEWAYS, _SIDEWAYS_SHARE = 1.0, 0.1  # more force than this across gravity is a contact: N, 1
_OTHER_PART = 0.05  # a mass that differs by this share, beyond its uncertainty, is another part's
_OTHER_CENTRE, _LEAST_MISFIT = 0.003, 0.01  # so is a centre that differs by this: m, and N·m more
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
        self._result: tuple[float, str] | None = None  # mass and frame: a tilt moves the centre

    def add(
        self, mean: Mean, tool: ToolState, weight: str, *, sees_tilts: bool
    ) -> tuple[Body, str]:
        """Return the part in the tool state's frame, and words that say how well it is known.

        `sees_tilts` says that each free tilt has corrected the guess of the part that is held.
        """
        new, earlier, misfit_of = _one_pose(mean, tool.part), [], ""
        if tool.part and (tool.part.mass, tool.frame) == self._result and weight == "removed":
            misfit_of = self._what_differs(new, mean, tool.part, sees_tilts=sees_tilts)
            earlier = [] if misfit_of else self._poses[-_MOST_POSES:]
        self._poses = poses = [*earlier, new]
        mass = float(np.mean([each.mass for each in poses]))
        scatter = np.std([each.mass for each in poses])
        mass_error = max(scatter, np.mean([each.mass_error for each in poses]) / len(poses) ** 0.5)

        # The torque is c × m g, which is linear in c. Along gravity, one pose says nothing of c.
        rows = np.vstack([np.cross(np.eye(3), mass * each.gravity).T for each in poses])
        downs = np.array([each.gravity / np.linalg.norm(each.gravity) for each in poses])
        is_complete = (abs(downs @ downs.T) < np.cos(LEAST_TURN)).any()
        rank, known = 3 if is_complete else 2, tool.part or tool.payload
        guess = np.array(known.com if known else (0.0, 0.0, 0.0))
        u, gains, vt = np.linalg.svd(rows, full_matrices=False)
        misfit = np.concatenate([each.torque for each in poses]) - rows @ guess
        com = guess + vt[:rank].T @ (u.T @ misfit / np.maximum(gains, 1e-300))[:rank]
        com_error = np.hypot(
            max(each.torque_error for each in poses) / gains[rank - 1],
            np.linalg.norm(com) * mass_error / mass,
        )
        part = Body(mass, offset(com), *([tool.part.inertia] if tool.part else []))
        self._result = mass, tool.frame

        interval = f"± {_COVERAGE * com_error:.4f} " if is_complete else ""
        words = (
            f"the part weighs {mass:.4f} ± {_COVERAGE * mass_error:.4f} kg. Its centre is "
            f"({', '.join(f'{x:.4f}' for x in com)}) {interval}m in {tool.frame!r}"
        )
        if misfit_of:
            words += (
                f". That is not the {misfit_of} that was weighed before, so it counts as a new part"
            )
        if weight == "tared":
            words += ". Without a payload_file, this holds only in the pose of the tare"
        if is_complete:
            return part, f"{words}. All three coordinates are measured"
        advice = (
            "the first free tilt completes it" if sees_tilts else "tilt by 20°, and weigh again"
        )
        return part._replace(guess=offset(vt[2])), (
            f"{words}. One pose gives only two coordinates, and the one along gravity is a guess: "
            f"{advice}"
        )

    def _what_differs(self, new: _Pose, mean: Mean, part: Body, *, sees_tilts: bool) -> str:
        """The part that is held must explain the new reading, or else this is another one."""
        if any(
            abs(each.mass - new.mass)
            > _OTHER_PART * new.mass + _COVERAGE * (each.mass_error + new.mass_error)
            for each in self._poses
        ):
            return "mass"
        weight, force = new.mass * new.gravity, mean.wrench[:3]
        misfit = mean.wrench[3:] - np.cross(part.com, force)
        if part.guess and not sees_tilts:
            lever = np.cross(part.guess, weight)
            misfit -= lever * np.clip(misfit @ lever / max(lever @ lever, 1e-12), -1, 1)
        noise = _COVERAGE * (new.torque_error + max(each.torque_error for each in self._poses))
        usual = _OTHER_CENTRE * np.linalg.norm(weight) + LEVER * np.linalg.norm(force)
        return "centre" if np.linalg.norm(misfit) > _LEAST_MISFIT + usual + noise else ""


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
