"""A latched `Bool` topic, which is sent at the start and on each change."""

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
