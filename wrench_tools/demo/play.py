"""Plays the goal of a FollowJointTrajectory action on the arm in Gazebo."""

from time import monotonic

import numpy as np
from rclpy.node import Node
from scipy.interpolate import BPoly

from wrench_tools.demo.drive import ARM, Drive
from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.files import fields, naming, number, numbers, read_yaml
from wrench_tools.nodes.loop import Loop

_STATE = ("positions", "velocities", "accelerations")
_FARTHEST, _FASTEST = 3.14, (1.5, 1.5, 3, 3, 3, 3)  # rad, rad/s: the motors can do no more
_PERIOD, _PATIENCE, _LONGEST = 0.05, 10.0, 300.0  # seconds


def read_goal(path: str) -> BPoly:
    """Return the quintics between the points, as joint_trajectory_controller follows them."""
    with naming(path):
        goal = fields("the goal", read_yaml(path), ["trajectory"])
        trajectory = fields("trajectory", goal["trajectory"], ["joint_names", "points"], ["header"])
        names = list(map(str, trajectory["joint_names"]))
        if sorted(names) != sorted(ARM.joints):
            raise WrenchToolsError(
                f"it moves {listed(names)}, but the arm has {listed(ARM.joints)}"
            )
        times, states = [], []
        for k, each in enumerate(trajectory["points"], 1):
            point = fields(f"point {k}", each, [*_STATE, "time_from_start"])
            time = fields(f"the time of point {k}", point["time_from_start"], ["sec", "nanosec"])
            times.append(number("sec", time["sec"]) + number("nanosec", time["nanosec"]) / 1e9)
            states.append([numbers(f"{key} of point {k}", point[key], 6) for key in _STATE])
        if len(times) < 2 or min(np.diff(times)) <= 0 or not 0 <= times[0] < times[-1] <= _LONGEST:
            raise WrenchToolsError(
                f"it needs points whose times rise, from 0 to {_LONGEST:g} s at most"
            )
        order = [names.index(name) for name in ARM.joints]
        curve = BPoly.from_derivatives(times, np.array(states)[..., order])
        dense = np.arange(times[0], times[-1], 0.01)
        if (abs(curve(dense)) > _FARTHEST).any() or (abs(curve(dense, 1)) > _FASTEST).any():
            raise WrenchToolsError(f"it exceeds ±{_FARTHEST} rad, or the speeds {_FASTEST} rad/s")
    return curve


def play(curve: BPoly, stop: list[int]) -> None:
    """Play the curve to its end, or until `stop` fills."""
    node = Node("demo_player")
    drive, loop, deadline = Drive(node), Loop(node), monotonic() + _PATIENCE
    loop.run(lambda: None if drive.read() or stop or monotonic() > deadline else _PERIOD)
    if not drive.read() or node.count_publishers(drive.outlet.topic_name) > 1:
        raise WrenchToolsError(
            "no arm in Gazebo waits for a goal. Start gazebo.launch.py with raw:=true, set "
            "ROS_DOMAIN_ID to the domain that it prints, and play one file at a time"
        )
    if not drive.is_at(curve(curve.x[0])):
        pose = " ".join(f"{j}={q:.3f}" for j, q in zip(ARM.joints, drive.position, strict=True))
        raise WrenchToolsError(f"the goal starts away from the arm. Plan it with --joints {pose}")
    drive.follow(curve)
    started, duration = drive.time, curve.x[-1]

    def tick() -> float | None:
        if not drive.read() or not started <= drive.time < started + duration + _PATIENCE:
            raise WrenchToolsError(
                "the arm did not reach the goal's end. Was Gazebo reset or ended?"
            )
        has_ended = drive.time > started + duration and drive.is_still
        return None if stop or (has_ended and drive.is_at(curve(duration))) else _PERIOD

    loop.run(tick)
    if stop:
        drive.halt()
