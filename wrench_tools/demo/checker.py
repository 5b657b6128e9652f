"""Listening to the demo's outputs, and comparing them with the push that caused them."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState

from wrench_tools import cdr, demo
from wrench_tools.demo import story
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.robot.robot import Robot
from wrench_tools.spatial.arrays import Array

_CHECK_EVERY = 19  # odd, so that it meets samples between two joint states too


class Checker:
    """Keeps the `latest` value and the largest `errors`, from a share of the samples."""

    FRAMES = ("sensor", "tcp", "base_link")
    TORQUES = ("gravity", "external", "holding")

    def __init__(self, *, rod: bool = False) -> None:
        self.node = node = Node("demo_checker")
        self.loop, self.robot = Loop(node), Robot.from_file(demo.URDF)
        self.latest: dict[str, Sequence[float]] = {}
        self.counts: Counter[str] = Counter()
        self.errors = {"force": 0.0, "torque": 0.0, "joint_torque": 0.0}
        self.push: Array = np.zeros(3)
        for name in (*self.FRAMES, "contact"):
            topic = f"wrench_transformer/{name}/wrench"
            topics.listen(node, WrenchStamped, topic, partial(self._on_wrench, name))
        for name in self.TORQUES:
            topics.listen(node, JointState, f"wrench_statics/{name}", partial(self._on_state, name))
        if rod:
            topics.listen(node, WrenchStamped, "flexible_tool/mount/wrench", self._on_rod)
        self._topics = len(self.FRAMES) + 1 + len(self.TORQUES) + rod

    @property
    def has_heard_all(self) -> bool:
        return len(self.latest) == self._topics

    def _on_rod(self, data: bytes) -> None:
        if self._is_due("rod"):
            self.latest["rod"] = cdr.read_wrench(data)[2]

    def _on_wrench(self, name: str, data: bytes) -> None:
        if not self._is_due(name):
            return
        stamp, _, wrench = cdr.read_wrench(data)
        q, push = story.joints(stamp)[0], story.push_in_base(stamp)
        axes, about = ("base_link", "tcp") if name == "contact" else (name, name)
        base_R_axes = self.robot.pose(q, axes).rotation
        lever = self._tcp(q) - self.robot.pose(q, about).position
        self._compare("force", wrench[:3], push @ base_R_axes)
        self._compare("torque", wrench[3:], np.cross(lever, push) @ base_R_axes)
        self.latest[name] = wrench
        if name == "contact":
            self.push = push

    def _on_state(self, name: str, data: bytes) -> None:
        if not self._is_due(name):
            return
        state = cdr.read_joint_state(data)
        self.latest[name] = state.effort
        if name == "external":  # by virtual work, which needs no Jacobian
            q, push = story.joints(state.stamp)[0], story.push_in_base(state.stamp)
            moves = [self._tcp(q + step) - self._tcp(q - step) for step in 1e-6 * np.eye(len(q))]
            self._compare("joint_torque", state.effort, np.array(moves) @ push / 2e-6)

    def _tcp(self, q: Array) -> Array:
        return self.robot.pose(q, "tcp").position

    def _is_due(self, name: str) -> bool:
        self.counts[name] += 1
        return self.counts[name] % _CHECK_EVERY == 1

    def _compare(self, kind: str, found: Sequence[float], known: Array) -> None:
        self.errors[kind] = max(self.errors[kind], float(np.linalg.norm(known - found)))
