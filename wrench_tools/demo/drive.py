"""Moves the arm in Gazebo along a curve."""

from collections.abc import Sequence

import numpy as np
from rclpy.node import Node
from scipy.interpolate import BPoly
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from wrench_tools import Robot, cdr, demo
from wrench_tools.nodes import topics

ARM = Robot.from_file(demo.URDF, gravity=(0, 0, -9.8))
_STEP = 2_000_000  # ns, as in world.sdf
_NEAR, _STILL = 0.02, 1e-3  # rad, rad/s


class Drive:
    def __init__(self, node: Node) -> None:
        self.outlet = node.create_publisher(JointTrajectory, "demo_arm/trajectory", 1)
        topics.listen(node, JointState, "joint_states", self._on_joint_state)
        self.time, self.position, self.is_still = 0.0, np.zeros(len(ARM.joints)), False
        self._joint_state = b""

    def read(self) -> bool:
        """Take the newest joint state. Return whether the arm is there."""
        if not self._joint_state or not self.outlet.get_subscription_count():
            return False
        state = cdr.read_joint_state(self._joint_state)
        self.time, self.is_still = state.stamp / 1e9, max(map(abs, state.velocity)) < _STILL
        self.position = np.array([state.position[state.names.index(name)] for name in ARM.joints])
        return True

    def is_at(self, pose: Sequence[float]) -> bool:
        return bool(abs(self.position - pose).max() < _NEAR)

    def follow(self, curve: BPoly) -> None:
        """Gazebo's controller does not interpolate, so it gets a point for each step."""
        stamps = np.arange(0, round(curve.x[-1] * 1e9) + _STEP, _STEP)
        times = np.clip(stamps / 1e9, curve.x[0], curve.x[-1])
        positions, velocities = curve(times), curve(times, 1)
        velocities[(times == times[0]) | (times == times[-1])] = 0  # before and after the curve
        states = np.stack([positions, velocities, ARM.gravity_torques(positions)], axis=1)
        message = JointTrajectory(joint_names=ARM.joints)
        for stamp, (q, v, effort) in zip(stamps.tolist(), states.tolist(), strict=True):
            point = JointTrajectoryPoint(positions=q, velocities=v, effort=effort)
            point.time_from_start.sec, point.time_from_start.nanosec = divmod(stamp, 10**9)
            message.points.append(point)
        self.outlet.publish(message)

    def halt(self) -> None:
        self.follow(BPoly([[self.position]], (0, _STEP / 1e9)))

    def _on_joint_state(self, data: bytes) -> None:
        self._joint_state = data
