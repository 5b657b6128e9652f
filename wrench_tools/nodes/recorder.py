"""Listening to a running robot for `calibrate --live` and `doctor --live`. It publishes nothing."""

from contextlib import suppress

from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools.errors import SampleError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.recordings.source import Kind, Logged, MessageReader

_WRENCH = "geometry_msgs/msg/WrenchStamped"


class Recorder:
    """`messages` fills as a bag would."""

    def __init__(self, frame: str, *, needs_description: bool) -> None:
        self.node = Node("wrench_recorder")
        self.loop, self.topic, self._needs_description = Loop(self.node), "", needs_description
        self._reader = MessageReader(frame)
        self.messages: list[Logged] = []
        topics.listen_to_tf(
            self.node,
            lambda data: self._log(Kind.TF, data),
            lambda data: self._log(Kind.STATIC_TF, data),
        )

    def wrench_topics(self) -> list[str]:
        found = self.node.get_topic_names_and_types()
        return sorted(
            name for name, kinds in found if _WRENCH in kinds and self.node.count_publishers(name)
        )

    def follow(self, topic: str) -> None:
        """Listen to a wrench, and to the robot in each namespace above it."""
        node = self.node
        self.loop.served_last = topics.listen(
            node, WrenchStamped, topic, lambda data: self._log(Kind.WRENCH, data)
        )
        self.topic = self.loop.served_last.topic_name
        self._listen_to_text(f"{self.topic}/convention", Kind.CONVENTION)
        spaces = self.topic.split("/")[:-1]
        for space in ("/".join(spaces[:depth]) for depth in range(1, len(spaces) + 1)):
            topics.listen(
                node, JointState, f"{space}/joint_states", lambda data: self._log(Kind.JOINTS, data)
            )
            if self._needs_description:
                self._listen_to_text(f"{space}/robot_description", Kind.DESCRIPTION)

    def _listen_to_text(self, topic: str, kind: Kind) -> None:
        self.node.create_subscription(
            String, topic, lambda data: self._log(kind, data), topics.latched(), raw=True
        )

    def _log(self, kind: Kind, data: bytes) -> None:
        logged = self.node.get_clock().now().nanoseconds
        with suppress(SampleError):
            if message := self._reader.read(kind, logged, data):
                self.messages.append((logged, message))
