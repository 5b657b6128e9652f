"""A goal's points, the curve that a controller makes of them, and the check of every plan."""

from typing import Any

import numpy as np
import yaml
from scipy.interpolate import BPoly

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.spatial.arrays import Array

SPEED_USED = 0.98  # of the allowed speed: the rest is for rounding
_STEP = 0.004  # s, between the samples of the check
_KEYS = "positions", "velocities", "accelerations"


class Trajectory:
    """Its numbers are rounded as they are written."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._times = scene, [0.0]
        self._states = [np.outer([1, 0, 0], scene.chain.start)]  # where the arm is: not written
        self.add(1.0, scene.chain.start)  # a point at 0 s would make a step of a small error

    def add(self, seconds: float, q: Array, v: Array | float = 0, a: Array | float = 0) -> None:
        self._times.append(round(self._times[-1] + float(seconds), 6))
        self._states.append(np.round(np.broadcast_arrays(q, v, a), 5) + 0.0)

    def checked(self) -> tuple[str, Array, Array]:
        """Return the goal as YAML, with the times and positions of the controller's quintics."""
        chain, curve = self._scene.chain, BPoly.from_derivatives(self._times, self._states)
        times = np.append(np.arange(0, self._times[-1], _STEP), self._times[-1])
        q, speed = curve(times), abs(curve(times, 1))
        # A curve x leaves its chord by at most |x''| step²/8. Bernstein's coefficients bound x''.
        off_q, off_v = (abs(curve.derivative(n).c).max(axis=(0, 1)) * _STEP**2 / 8 for n in (2, 3))
        is_past = (abs(q - q.clip(*chain.limits.T)) > 1e-5) | (speed + off_v > chain.speeds)
        for joint in np.flatnonzero(is_past.any(axis=0)):
            raise WrenchToolsError(f"the plan passes a limit of {chain.names[joint]!r}")
        if obstacle := self._scene.obstacle(q, off_q):
            raise WrenchToolsError(f"the plan is not clear: {obstacle}")
        points: list[Any] = [dict(zip(_KEYS, s.tolist(), strict=True)) for s in self._states]
        for point, time in zip(points, self._times, strict=True):
            point["time_from_start"] = {"sec": int(time), "nanosec": round(time % 1 * 1e9)}
        goal = {"trajectory": {"joint_names": chain.names, "points": points[1:]}}
        return yaml.safe_dump(goal, default_flow_style=None, sort_keys=False), times, q
