"""A latched `Bool` topic, which is sent at the start and on each change."""

from rclpy.duration import Duration
from rclpy.node import Node
from std_msgs.msg import Bool

from wrench_tools.nodes import topics


class Flag:
    def __init__(self, node: Node, topic: str) -> None:
        self._publisher, self.value = node.create_publisher(Bool, topic, topics.latched()), False
        self._publisher.publish(Bool(data=False))

    def set(self, value: bool) -> None:
        if value != self.value:
            self.value = value
            self._publisher.publish(Bool(data=value))

    def wait_until_heard(self) -> None:
        """A node that ends at once would take its last message with it."""
        self._publisher.wait_for_all_acked(Duration(seconds=1))
