"""What a robot's program needs of the transformer: its services, `~/touch` and `~/ready`."""

from collections.abc import Iterator
from time import monotonic

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from wrench_tools.nodes import topics

Waiting = Iterator[None]  # a generator that yields for as long as it has to wait

_READY = "wrench_transformer/ready"
_PATIENCE = 5.0  # seconds for an answer: DDS can lose one while it still connects the two nodes
_BEFORE_ASKING_AGAIN = 0.5


class TransformerClient:
    def __init__(self, node: Node) -> None:
        self.touch = self._is_ready = False
        latched = topics.latched()
        node.create_subscription(Bool, "wrench_transformer/touch", self._on_touch, latched)
        node.create_subscription(Bool, _READY, self._on_ready, latched)
        # A `Loop` serves no clients, so they get a node and an executor of their own.
        self._node = Node(f"{node.get_name()}_client", start_parameter_services=False)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._clients = {
            name: self._node.create_client(Trigger, f"wrench_transformer/{name}")
            for name in ("weigh", "release")
        }

    @property
    def ready(self) -> bool:
        """A transformer that was killed cannot send false, so its publisher must exist too."""
        return self._is_ready and self._node.count_publishers(_READY) > 0

    def call(self, service: str) -> Waiting:
        """Call the service until it succeeds."""
        client = self._clients[service]
        while True:
            while not client.service_is_ready():
                yield
            future, end = client.call_async(Trigger.Request()), monotonic() + _PATIENCE
            while not future.done() and monotonic() < end:
                yield
                self._executor.spin_once(timeout_sec=0)
            if (answer := future.result()) is None:
                client.remove_pending_request(future)
            elif answer.success:
                return
            reason = answer.message if answer else "no answer"
            self._node.get_logger().warning(f"calling ~/{service} again: {reason}")
            end = monotonic() + _BEFORE_ASKING_AGAIN
            while monotonic() < end:
                yield

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()

    def _on_touch(self, message: Bool) -> None:
        self.touch = message.data

    def _on_ready(self, message: Bool) -> None:
        self._is_ready = message.data
