"""A wrench topic, its latched convention and, where axes and point differ, its own tf frame."""

from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from std_msgs.msg import String

from wrench_tools import cdr
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.pipeline.results import Label, WrenchResult


class WrenchPublisher:
    def __init__(self, node: Node, name: str, *, may_have_own_frame: bool = False) -> None:
        # The convention first: whoever sees the wrench's publisher must already see this one.
        topic = node.resolve_topic_name(f"~/{name}/wrench")
        self._convention = node.create_publisher(String, f"{topic}/convention", topics.latched())
        self._send = raw_sender(topics.offer(node, WrenchStamped, f"~/{name}/wrench"))
        self._tf = topics.offer_tf(node) if may_have_own_frame else None
        self._label: Label | None = None

    def announce(self, label: Label) -> None:
        self._label, self._writer = label, cdr.WrenchWriter(label.frame)
        self._convention.publish(String(data=label.convention.to_json(**label.notes)))

    def publish(self, result: WrenchResult) -> None:
        if result.label != self._label:
            self.announce(result.label)
        self._send(self._writer.write(int(result.stamp), result.values))
        if result.transforms and self._tf:
            self._tf.publish(cdr.write_transform(*result.transforms[0]))
