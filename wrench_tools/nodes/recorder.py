"""Listening to a running robot for `calibrate --live` and `doctor --live`. It publishes nothing."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec

from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools.errors import SampleError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.recordings.collector import Collector
from wrench_tools.robot import urdf

_WRENCH = "geometry_msgs/msg/WrenchStamped"


class Recorder:
    def __init__(self, collector: Collector) -> None:
        self.node = node = Node("wrench_recorder")
        self.loop, self.topic, self._collector = Loop(node), "", collector
        if find_spec("tf2_msgs"):
            kind, static = import_module("tf2_msgs.msg").TFMessage, collector.add_static_tf
            topics.listen(node, kind, "/tf", self._timed(collector.add_tf))
            node.create_subscription(
                kind, "/tf_static", self._timed(static), topics.latched(100), raw=True
            )

    def wrench_topics(self) -> list[str]:
        found = self.node.get_topic_names_and_types()
        return sorted(
            name for name, kinds in found if _WRENCH in kinds and self.node.count_publishers(name)
        )

    def follow(self, topic: str) -> None:
        """Listen to a wrench, and to the robot in each namespace above it."""
        node, collector = self.node, self._collector
        self.loop.served_last = topics.listen(
            node, WrenchStamped, topic, self._timed(collector.add_wrench)
        )
        self.topic = self.loop.served_last.topic_name
        self._latched(f"{self.topic}/convention", collector.declare)
        spaces = self.topic.split("/")[:-1]
        for space in ("/".join(spaces[:depth]) for depth in range(1, len(spaces) + 1)):
            topics.listen(
                node, JointState, f"{space}/joint_states", self._timed(collector.add_joint_state)
            )
            if collector.description is None:
                self._latched(f"{space}/robot_description", self._describe)

    def _describe(self, text: str) -> None:
        self._collector.description = urdf.parse(text)

    def _latched(self, topic: str, take: Callable[[str], None]) -> None:
        self.node.create_subscription(String, topic, lambda each: take(each.data), topics.latched())

    def _timed(self, add: Callable[[int, bytes], None]) -> Callable[[bytes], None]:
        def callback(data: bytes) -> None:
            with suppress(SampleError):
                add(self.node.get_clock().now().nanoseconds, data)

        return callback
