"""Listening to the demo's outputs, and comparing them with what really happened."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from functools import partial
from math import dist, hypot
from typing import TypeVar

import numpy as np
import yaml
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from wrench_tools import cdr, demo
from wrench_tools.demo import story
from wrench_tools.demo.story import Step, Truth
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.robot.robot import Robot
from wrench_tools.spatial.arrays import Array
from wrench_tools.tool.state import Body
from wrench_tools.tool.text import ToolMessage

Kept = TypeVar("Kept")

_KEPT = 500  # messages of each topic: an output may come before its truth, or after it


class Checker:
    """Keeps the largest `errors`, from those samples for which the arm tells the truth."""

    FRAMES = ("sensor", "tcp", "base_link")
    TORQUES = ("gravity", "external", "holding")

    def __init__(self, *, rod: bool = False) -> None:
        self.node = node = Node("demo_checker")
        self.loop, self.robot = Loop(node), Robot.from_file(demo.URDF)
        node.create_subscription(String, story.TRUTH_TOPIC, self._on_truth, topics.DEPTH)
        self.part = PartChecker(node)  # after the truth, so that a backlog of that is read first
        self.counts: Counter[str] = Counter()
        self.errors = {"force": 0.0, "torque": 0.0, "joint_torque": 0.0}
        self.truth: Truth | None = None  # of the latest contact that was compared
        self.latest: dict[str, Sequence[float]] = {}
        self._truths: OrderedDict[int, Truth] = OrderedDict()
        self._early: dict[str, OrderedDict[int, Sequence[float]]] = defaultdict(OrderedDict)
        for name in (*self.FRAMES, "contact"):
            topic = f"wrench_transformer/{name}/wrench"
            topics.listen(node, WrenchStamped, topic, partial(self._on_output, name))
        for name in self.TORQUES:
            topic = f"wrench_statics/{name}"
            topics.listen(node, JointState, topic, partial(self._on_output, name))
        if rod:
            topic = "flexible_tool/mount/wrench"
            topics.listen(node, WrenchStamped, topic, partial(self._on_output, "rod"))
        self._topics = len(self.FRAMES) + 1 + len(self.TORQUES) + rod

    @property
    def has_heard_all(self) -> bool:
        return len(self.latest) == self._topics

    def _on_output(self, name: str, data: bytes) -> None:
        self.counts[name] += 1
        if name in self.TORQUES:
            stamp, *_, found = cdr.read_joint_state(data)
        else:
            stamp, _frame, found = cdr.read_wrench(data)
        if name == "rod":  # the truth has no rod
            self.latest[name] = found
        elif truth := self._truths.get(stamp):
            self._check(name, found, truth)
        else:
            _keep(self._early[name], stamp, found)

    def _on_truth(self, message: String) -> None:
        truth = Truth.from_json(message.data)
        _keep(self._truths, truth.stamp, truth)
        self.part.follow(truth)
        for name, early in self._early.items():
            if found := early.get(truth.stamp):
                self._check(name, found, truth)

    def _check(self, name: str, found: Sequence[float], truth: Truth) -> None:
        self.latest[name] = found
        if name == "contact":
            self.truth = truth
        if not truth.is_part_known:
            return
        q = np.array(truth.position)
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

    def _compare(self, kind: str, found: Sequence[float], known: Array) -> None:
        self.errors[kind] = max(self.errors[kind], float(np.linalg.norm(known - found)))


def _keep(by_stamp: OrderedDict[int, Kept], stamp: int, value: Kept) -> None:
    by_stamp[stamp] = value
    if len(by_stamp) > _KEPT:
        by_stamp.popitem(last=False)


class PartChecker:
    """`errors` and `stopped_at` stay empty until the demo has come that far."""

    def __init__(self, node: Node) -> None:
        parameters = yaml.safe_load(demo.PARAMETERS.read_text())["/**/wrench_transformer"]
        self.threshold: float = parameters["ros__parameters"]["touch"]["force"]
        self.step, self.touch, self.ready = Step.START, False, False
        self.held: Body | None = None
        self.errors: dict[str, float] = {}
        self.stopped_at: float | None = None  # the tray's true force where the guarded move ended
        self.is_finished = False
        self._is_touch_wrong, self._force = False, 0.0
        latched = topics.latched(20)
        node.create_subscription(String, "wrench_transformer/tool", self._on_tool, latched)
        node.create_subscription(Bool, "wrench_transformer/touch", self._on_touch, latched)
        node.create_subscription(Bool, "wrench_transformer/ready", self._on_ready, latched)

    @property
    def is_touch_right(self) -> bool:
        """There was no touch while the part was carried, and none before the threshold."""
        stopped_early = self.stopped_at is not None and self.stopped_at < self.threshold
        return not (self._is_touch_wrong or stopped_early)

    def follow(self, truth: Truth) -> None:
        before, self.step = self.step, truth.step
        if (before, self.step) == (Step.CARRY, Step.TOUCH_DOWN):
            mass, com = (self.held.mass, self.held.com) if self.held else (0.0, (0.0, 0.0, 0.0))
            self.errors = {"part_mass": abs(mass - story.PART_MASS)}
            self.errors["part_com"] = dist(com, story.PART_COM)
        elif (before, self.step) == (Step.TOUCH_DOWN, Step.LET_GO):
            self.stopped_at = self._force
        elif (before, self.step) == (Step.LEAVE, Step.PUSH):
            self.is_finished = bool(self.errors)
        self._force = hypot(*truth.contact[:3])

    def _on_tool(self, message: String) -> None:
        self.held = ToolMessage.from_json(message.data).present.part

    def _on_touch(self, message: Bool) -> None:
        self.touch = message.data
        self._is_touch_wrong |= self.touch and self.step == Step.CARRY

    def _on_ready(self, message: Bool) -> None:
        self.ready = message.data
