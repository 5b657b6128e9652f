"""Listening to a running robot for `calibrate --live` and `doctor --live`. It publishes nothing."""

from contextlib import suppress
from functools import partial

from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools.errors import SampleError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.recordings.source import Kind, Logged, read_message

_WRENCH = "geometry_msgs/msg/WrenchStamped"
_OUR_TOPICS = ("tool", "external", "shape")  # of the transformer, statics and the flexible tool


class Recorder:
    """`messages` fills as a bag would."""

    def __init__(self, frame: str, *, needs_description: bool) -> None:
        self.node = Node("wrench_recorder")
        self.loop, self.topic, self._needs_description = Loop(self.node), "", needs_description
        self._frame = frame
        self.messages: list[Logged] = []
        log = self._log
        topics.listen_to_tf(self.node, partial(log, Kind.TF), partial(log, Kind.STATIC_TF))

    def wrench_topics(self) -> list[str]:
        """Return the topics that may be a sensor's."""
        found = self.node.get_topic_names_and_types()
        return sorted(name for name, kinds in found if _WRENCH in kinds and self._has_driver(name))

    def _has_driver(self, topic: str) -> bool:
        """Our nodes are known by their other topics, since their names and outputs can change."""
        count = self.node.count_publishers
        for each in self.node.get_publishers_info_by_topic(topic):
            node = topics.node_name(each)
            if not count(f"{topic}/convention"):
                return True
            is_named = "_UNKNOWN_" not in node  # discovery tells a node's name last
            if is_named and not any(count(f"{node}/{name}") for name in _OUR_TOPICS):
                return True
        return False

    def follow(self, topic: str) -> None:
        """Listen to a wrench, and to the robot in each namespace above it."""
        node, log = self.node, self._log
        self.loop.served_last = topics.listen(node, WrenchStamped, topic, partial(log, Kind.WRENCH))
        self.topic = self.loop.served_last.topic_name
        self._listen_to_text(f"{self.topic}/convention", Kind.CONVENTION)
        spaces = self.topic.split("/")[:-1]
        for space in ("/".join(spaces[:depth]) for depth in range(1, len(spaces) + 1)):
            topics.listen(node, JointState, f"{space}/joint_states", partial(log, Kind.JOINTS))
            if self._needs_description:
                self._listen_to_text(f"{space}/robot_description", Kind.DESCRIPTION)

    def _listen_to_text(self, topic: str, kind: Kind) -> None:
        self.node.create_subscription(
            String, topic, partial(self._log, kind), topics.latched(), raw=True
        )

    def _log(self, kind: Kind, data: bytes) -> None:
        logged = self.node.get_clock().now().nanoseconds
        with suppress(SampleError):
            message = read_message(kind, logged, data, self._frame)
            self.messages.append((logged, message))
