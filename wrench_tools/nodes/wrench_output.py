"""A wrench topic, its latched convention and, where axes and point differ, its own tf frame."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import String

from wrench_tools import cdr
from wrench_tools.config.settings import Output
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import PoseSource
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.pipeline.lane import Step
from wrench_tools.pipeline.transformer import header_frame
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six, quaternion_of

_TF_PERIOD = 20_000_000


class WrenchOutput:
    def __init__(self, node: Node, output: Output, poses: PoseSource) -> None:
        self._node, self._output, self._poses = node, output, poses
        # The sibling first: whoever sees the wrench's publisher must already see this one.
        topic = node.resolve_topic_name(f"~/{output.name}/wrench")
        self._sibling = node.create_publisher(String, f"{topic}/convention", topics.latched())
        self._publisher = topics.offer(node, WrenchStamped, f"~/{output.name}/wrench")
        self._announced = ""
        self._tf: Publisher | None = None
        if (output.axes != output.about or not output.axes) and find_spec("tf2_msgs"):
            self._tf = node.create_publisher(import_module("tf2_msgs.msg").TFMessage, "/tf", 100)

    def announce(self, convention: Convention, **more: object) -> None:
        text = convention.to_json(**more)
        if text != self._announced:
            self._announced = text
            self._sibling.publish(String(data=text))

    def connect(self, convention: Convention, notes: dict[str, object]) -> Step:
        """Announce what the wrenches will mean, and return the step that publishes one."""
        frame = header_frame(self._node.get_fully_qualified_name(), self._output, convention)
        write, publish = cdr.wrench_writer(frame), raw_sender(self._publisher)
        self.announce(convention, **notes)
        if frame == convention.axes or self._tf is None:
            return lambda stamp, _, wrench: publish(write(stamp, wrench))
        broadcast = self._broadcaster(self._tf, frame, convention)

        def send(stamp: int, time: int, wrench: Six) -> None:
            publish(write(stamp, wrench))
            broadcast(stamp, time)

        return send

    def _broadcaster(
        self, tf: Publisher, frame: str, convention: Convention
    ) -> Callable[[int, int], None]:
        last, chain = 0, None

        def broadcast(stamp: int, time: int) -> None:
            nonlocal last, chain
            stamp = stamp or self._poses.timing.stamp_now()
            if abs(stamp - last) < _TF_PERIOD:
                return
            try:
                chain = chain or self._poses.chain(convention.about, convention.axes)
                rotation = quaternion_of(chain.at(time))
            except SampleError:
                return  # the wrench did without this pose, and is right; try at the next one
            last = stamp
            tf.publish(cdr.write_transform(stamp, convention.about, frame, (0, 0, 0, *rotation)))

        return broadcast
