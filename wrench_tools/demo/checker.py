"""Listening to the demo's outputs, and comparing them with what really happened."""

import struct
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import cdr, demo
from wrench_tools.demo.part_checker import PartChecker
from wrench_tools.demo.truth import TOPIC, Truth
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.robot.robot import Robot
from wrench_tools.spatial.arrays import Array

Kept = TypeVar("Kept")

_KEPT = 500  # messages of each topic: an output may come before its truth, or after it


class Checker:
    """Keeps the largest `errors`, from those samples for which the arm tells the truth."""

    FRAMES = ("sensor", "tcp", "base_link")
    TORQUES = ("gravity", "external", "holding")

    def __init__(self, *, rod: bool = False) -> None:
        self.node = node = Node("demo_checker")
        self.loop, self.robot = Loop(node), Robot.from_file(demo.URDF)
        node.create_subscription(String, TOPIC, self._on_truth, topics.DEPTH)
        self.part = PartChecker(node)  # after the truth, so that a backlog of that is read first
        self.counts: Counter[str] = Counter()
        self.errors = {"force": 0.0, "torque": 0.0, "joint_torque": 0.0}
        self.truth: Truth | None = None  # of the latest contact that was compared
        self._latest: dict[str, bytes] = {}
        self._truths: OrderedDict[int, Truth] = OrderedDict()
        self._early: dict[str, OrderedDict[int, bytes]] = defaultdict(OrderedDict)
        for name in (*self.FRAMES, "contact"):
            topic = f"wrench_transformer/{name}/wrench"
            topics.listen(node, WrenchStamped, topic, partial(self._on_output, name))
        for name in self.TORQUES:
            topic = f"wrench_statics/{name}"
            topics.listen(node, JointState, topic, partial(self._on_output, name))
        if rod:
            topics.listen(node, WrenchStamped, "flexible_tool/mount/wrench", self._on_rod)
        self._topics = len(self.FRAMES) + 1 + len(self.TORQUES) + rod

    @property
    def has_heard_all(self) -> bool:
        return len(self._latest) == self._topics

    def latest(self) -> dict[str, Sequence[float]]:
        return {name: self._numbers(name, data) for name, data in self._latest.items()}

    def _on_rod(self, data: bytes) -> None:
        self.counts["rod"] += 1
        self._latest["rod"] = data

    def _on_output(self, name: str, data: bytes) -> None:
        self.counts[name] += 1
        seconds, nanoseconds = struct.unpack_from("<iI" if data[1] else ">iI", data, 4)
        stamp = seconds * 10**9 + nanoseconds
        if truth := self._truths.get(stamp):
            self._check(name, data, truth)
        else:
            _keep(self._early[name], stamp, data)

    def _on_truth(self, message: String) -> None:
        truth = Truth.from_json(message.data)
        _keep(self._truths, truth.stamp, truth)
        self.part.follow(truth)
        for name, early in self._early.items():
            if data := early.get(truth.stamp):
                self._check(name, data, truth)

    def _check(self, name: str, data: bytes, truth: Truth) -> None:
        self._latest[name] = data
        if name == "contact":
            self.truth = truth
        if not truth.is_part_known:
            return
        found, q = self._numbers(name, data), np.array(truth.position)
        force, torque = np.reshape(truth.contact, (2, 3))
        if name == "external":
            self._compare("joint_torque", found, self._joint_torques(q, force, torque))
        elif name not in self.TORQUES:
            axes, about = ("base_link", "tcp") if name == "contact" else (name, name)
            base_R_axes = self.robot.pose(q, axes).rotation
            lever = self.robot.pose(q, "tcp").position - self.robot.pose(q, about).position
            self._compare("force", found[:3], force @ base_R_axes)
            self._compare("torque", found[3:], (torque + np.cross(lever, force)) @ base_R_axes)

    def _joint_torques(self, q: Array, force: Array, torque: Array) -> Array:
        """By virtual work, which needs no Jacobian."""
        works, before = [], self.robot.pose(q, "tcp")
        for step in 1e-7 * np.eye(len(q)):
            after = self.robot.pose(q + step, "tcp")
            turn = (after.rotation @ before.rotation.T)[(2, 0, 1), (1, 2, 0)]
            works.append(force @ (after.position - before.position) + torque @ turn)
        return np.array(works) / 1e-7

    def _numbers(self, name: str, data: bytes) -> Sequence[float]:
        return (
            cdr.read_joint_state(data).effort if name in self.TORQUES else cdr.read_wrench(data)[2]
        )

    def _compare(self, kind: str, found: Sequence[float], known: Array) -> None:
        self.errors[kind] = max(self.errors[kind], float(np.linalg.norm(known - found)))


def _keep(by_stamp: OrderedDict[int, Kept], stamp: int, value: Kept) -> None:
    by_stamp[stamp] = value
    if len(by_stamp) > _KEPT:
        by_stamp.popitem(last=False)
