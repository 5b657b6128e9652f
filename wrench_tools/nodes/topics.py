"""The quality of service of each kind of topic."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Protocol, TypeVar

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QosCallbackResult, QoSOverridingOptions
from rclpy.subscription import Subscription

from wrench_tools.errors import WrenchToolsError

DEPTH = 500
End = TypeVar("End")


class Endpoint(Protocol):
    """rclpy's TopicEndpointInfo, whose module differs between the distributions."""

    node_namespace: str
    node_name: str


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Latched:
    """A latched `Bool` or `String` topic, which is sent at the start and on each change."""

    def __init__(self, node: Node, kind: type, topic: str, value: bool | str) -> None:
        self._kind, self._publisher = kind, node.create_publisher(kind, topic, latched())
        self.value: bool | str | None = None
        self.set(value)

    def set(self, value: bool | str) -> None:
        if value != self.value:
            self.value = value
            self._publisher.publish(self._kind(data=value))

    def wait_until_heard(self) -> None:
        """A node that ends at once would take its last message with it."""
        self._publisher.wait_for_all_acked(Duration(seconds=1))


def listen(node: Node, kind: type, topic: str, callback: Callable[[bytes], None]) -> Subscription:
    """Subscribe to serialized messages. Best effort hears both kinds of publisher."""
    qos = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
    return _overridable(node.create_subscription, kind, topic, callback, qos, raw=True)


def offer(node: Node, kind: type, topic: str) -> Publisher:
    """Make a publisher. Reliable serves both kinds of subscriber."""
    return _overridable(node.create_publisher, kind, topic, QoSProfile(depth=DEPTH))


def listen_to_tf(
    node: Node, on_moving: Callable[[bytes], None], on_static: Callable[[bytes], None]
) -> None:
    if kind := _tf_message():
        listen(node, kind, "/tf", on_moving)
        node.create_subscription(kind, "/tf_static", on_static, latched(100), raw=True)


def offer_tf(node: Node) -> Publisher | None:
    kind = _tf_message()
    return node.create_publisher(kind, "/tf", 100) if kind else None


def node_name(info: Endpoint) -> str:
    return f"{info.node_namespace.rstrip('/')}/{info.node_name}"


def _tf_message() -> type | None:
    if not find_spec("tf2_msgs"):
        return None
    from tf2_msgs.msg import TFMessage

    return TFMessage


def _bounded(qos: QoSProfile) -> QosCallbackResult:
    """With keep_all, one stalled subscriber would block the node."""
    reason = "history must be keep_last, since every queue is bounded"
    return QosCallbackResult(successful=qos.history != HistoryPolicy.KEEP_ALL, reason=reason)


def _overridable(
    create: Callable[..., End], kind: type, topic: str, *rest: object, **more: object
) -> End:
    options = QoSOverridingOptions.with_default_policies(callback=_bounded)
    try:
        return create(kind, topic, *rest, qos_overriding_options=options, **more)
    except Exception as error:  # rclpy has no common base for a bad name and a bad override
        raise WrenchToolsError(
            f"cannot open the topic {topic!r}; check its name and its qos_overrides: {error}"
        ) from error
