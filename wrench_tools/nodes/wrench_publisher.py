"""A wrench topic, its latched convention and, where axes and point differ, its own tf frame."""

from geometry_msgs.msg import WrenchStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import String

from wrench_tools import cdr
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.spatial.convention import WITHHELD
from wrench_tools.stages.base.pulse import Pulse
from wrench_tools.stages.base.results import Label, WrenchResult

_SHORTEST_SILENCE = 0.15  # seconds without a sample, before zeros go out


class WrenchPublisher:
    def __init__(self, node: Node, name: str) -> None:
        # The convention first: whoever sees the wrench's publisher must already see this one.
        try:
            self._node, self.topic = node, node.resolve_topic_name(f"~/{name}/wrench")
            self._convention = node.create_publisher(
                String, f"{self.topic}/convention", topics.latched()
            )
        except Exception as error:  # rclpy has no common base for the errors of a bad name
            raise WrenchToolsError(
                f"ROS refuses the topic of the output {name!r}: {error}"
            ) from error
        self._wrenches = topics.offer(node, WrenchStamped, f"~/{name}/wrench")
        self._send = raw_sender(self._wrenches)
        self._tf: Publisher | None = None
        self.label: Label | None = None
        self.sends_zeros, self.pulse = False, Pulse(_SHORTEST_SILENCE)

    @property
    def is_heard(self) -> bool:
        return bool(self._wrenches.get_subscription_count())

    def offer_tf(self) -> None:
        """Call this if the output may need a frame of its own."""
        self._tf = self._tf or topics.offer_tf(self._node)

    def close(self) -> None:
        for publisher in filter(None, (self._wrenches, self._convention, self._tf)):
            self._node.destroy_publisher(publisher)

    def send_zeros(self) -> None:
        """A force controller holds its last wrench for ever, unless it gets zeros."""
        if self.sends_zeros:
            self._send(self._writer.write(self._node.get_clock().now().nanoseconds, WITHHELD))

    def wait_until_heard(self) -> None:
        self._wrenches.wait_for_all_acked(Duration(seconds=1))

    def announce(self, label: Label) -> None:
        if self.label and label.frame != self.label.frame:  # a controller rejects the new frame
            self.send_zeros()
        self.sends_zeros = label.sends_zeros
        self.label, self._writer = label, cdr.WrenchWriter(label.frame)
        self._convention.publish(String(data=label.convention.to_json(**label.notes)))

    def publish(self, result: WrenchResult) -> None:
        if result.label is not self.label and result.label != self.label:
            self.announce(result.label)
        self._send(self._writer.write(result.stamp, result.values))
        self.pulse.beat()
        if result.transforms and self._tf:
            self._tf.publish(cdr.write_transform(*result.transforms[0]))
