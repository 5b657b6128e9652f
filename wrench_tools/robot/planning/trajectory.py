"""A goal's points, the curve that a controller makes of them, and the check of every plan."""

import numpy as np
import yaml
from scipy.interpolate import BPoly

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.planning.chain import DECIMALS, Chain
from wrench_tools.robot.planning.scene import Scene
from wrench_tools.spatial.arrays import Array

SPEED_USED = 0.98  # of the allowed speed: the rest is for rounding
_FIRST = 1.0  # s: a first point at 0 would make a step of a small error in the start
_STEP = 0.004  # s, between the samples of the check


class Trajectory:
    """It starts at rest. Its numbers are rounded as they are written."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.times = chain, [_FIRST]
        self.states = [np.outer([1, 0, 0], chain.start)]  # position, velocity and acceleration

    def add(self, seconds: float, q: Array, v: Array | float = 0, a: Array | float = 0) -> None:
        self.times.append(round(self.times[-1] + float(seconds), 6))
        self.states.append(np.round(np.broadcast_arrays(q, v, a), DECIMALS) + 0.0)

    def curve(self) -> BPoly:
        """Return the quintics of joint_trajectory_controller, for an arm that is at the start."""
        return BPoly.from_derivatives([0.0, *self.times], [self.states[0], *self.states])

    def sampled(self, step: float) -> tuple[Array, Array, Array]:
        """Return times, positions and velocities, at most `step` seconds apart."""
        times, curve = np.linspace(0, self.times[-1], int(self.times[-1] / step) + 2), self.curve()
        return times, curve(times), curve(times, 1)

    def checked_goal(self, scene: Scene) -> str:
        """Return the goal as YAML, if the whole curve keeps the limits and the clearance."""
        chain, curve, (_, q, v) = self.chain, self.curve(), self.sampled(_STEP)
        # A curve leaves its chord by at most |x''| step² / 8, and Bernstein's coefficients bound x''.
        off_q, off_v = (abs(curve.derivative(n).c).max(axis=(0, 1)) * _STEP**2 / 8 for n in (2, 3))
        outside = np.maximum(chain.limits[:, 0] - q, q - chain.limits[:, 1]).max(axis=0)
        faults = {"position": outside > 2e-5, "speed": abs(v).max(axis=0) + off_v > chain.speeds}
        for kind, is_past in faults.items():
            if is_past.any():
                name = chain.names[is_past.argmax()]
                raise WrenchToolsError(f"the plan passes the {kind} limit of {name!r}")
        if obstacle := scene.obstacle(q, off_q):
            raise WrenchToolsError(f"the plan is not clear: {obstacle}")
        points = []
        for time, state in zip(self.times, self.states, strict=True):
            point = dict(
                zip(("positions", "velocities", "accelerations"), state.tolist(), strict=True)
            )
            sec, nanosec = divmod(round(time * 1e9), 10**9)
            points.append({**point, "time_from_start": {"sec": sec, "nanosec": nanosec}})
        goal = {"trajectory": {"joint_names": chain.names, "points": points}}
        return yaml.safe_dump(goal, default_flow_style=None, sort_keys=False, width=200)
