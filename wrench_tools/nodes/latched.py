"""A latched `Bool` or `String` topic, which is sent at the start and on each change."""

from rclpy.duration import Duration
from rclpy.node import Node

from wrench_tools.nodes import topics


class Latched:
    def __init__(self, node: Node, kind: type, topic: str, value: bool | str) -> None:
        self._kind, self._publisher = kind, node.create_publisher(kind, topic, topics.latched())
        self.value: bool | str | None = None
        self.set(value)

    def set(self, value: bool | str) -> None:
        if value != self.value:
            self.value = value
            self._publisher.publish(self._kind(data=value))

    def wait_until_heard(self) -> None:
        """A node that ends at once would take its last message with it."""
        self._publisher.wait_for_all_acked(Duration(seconds=1))
