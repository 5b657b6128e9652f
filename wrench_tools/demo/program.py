"""The robot's program, which the made-up arm and the arm in Gazebo both run.

It is a generator. The arm resumes it at each tick, and it yields while it waits for something.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from math import pi
from time import monotonic

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from wrench_tools.demo.story import Step
from wrench_tools.nodes import topics

# In these three poses the tool points down, and only shoulder_lift differs.
ABOVE_TRAY, AT_PART, BELOW_TRAY = (
    (0.0, lift, 1.35, 0.0, pi - 1.8, 0.0) for lift in (0.3, 0.45, 0.52)
)
TILTED = (0.3, 0.3, 1.2, 0.0, 0.6, 0.0)
CARRIED = ((0.8, 0.2, 0.9, 0.9, 0.2, 1.0), (0.3, 0.3, 0.8, 0.3, -0.4, 0.3))

_SETTLING = 0.3  # seconds for a grip to close, or for news to reach all nodes
Waiting = Iterator[None]  # a generator that yields for as long as it has to wait

_READY = "wrench_transformer/ready"
_PATIENCE = 5.0  # seconds for an answer: DDS can lose one while it still connects the two nodes
_BEFORE_ASKING_AGAIN = 0.5


class Program(ABC):
    """`is_part_known` is false while the nodes cannot know what the tool holds."""

    def __init__(self, node: Node) -> None:
        self.transformer = TransformerClient(node)
        self.step, self.is_gripping, self.is_part_known = Step.START, False, True
        self.time = 0.0  # in seconds; the arm sets it

    @abstractmethod
    def be_pushed(self) -> Waiting:
        """Move with an empty tool, while a hand pushes it."""

    @abstractmethod
    def move(self, pose: Sequence[float]) -> Waiting:
        """Go to these joint positions, and come to rest."""

    @abstractmethod
    def start_lowering(self) -> None:
        """Start to move slowly towards `BELOW_TRAY`."""

    @abstractmethod
    def halt(self) -> None:
        """Stop as fast as the arm can."""

    def run(self) -> Waiting:
        self.step, self.is_gripping = Step.START, False
        yield from self.transformer.call("release")  # a reset of the world may have taken a part
        yield from self.until(lambda: self.transformer.ready)
        while True:
            self.step = Step.PUSH
            yield from self.be_pushed()
            yield from self._pick_up()
            yield from self._weigh()
            self.step = Step.CARRY
            for pose in (*CARRIED, ABOVE_TRAY):
                yield from self.move(pose)
            yield from self._touch_down()
            yield from self._let_go()

    def until(self, condition: Callable[[], bool]) -> Waiting:
        while not condition():
            yield

    def wait(self, seconds: float) -> Waiting:
        end = self.time + seconds
        yield from self.until(lambda: self.time >= end)

    def _pick_up(self) -> Waiting:
        self.step = Step.PICK
        yield from self.move(AT_PART)
        self.is_gripping, self.is_part_known = True, False
        yield from self.wait(_SETTLING)
        yield from self.move(ABOVE_TRAY)

    def _weigh(self) -> Waiting:
        self.step = Step.WEIGH
        yield from self.transformer.call("weigh")
        self.step = Step.WEIGH_TILTED
        yield from self.move(TILTED)
        yield from self.transformer.call("weigh")
        yield from self.wait(_SETTLING)
        yield from self.until(lambda: not self.transformer.touch)
        self.is_part_known = True

    def _touch_down(self) -> Waiting:
        """A guarded move. It is over once the touch lasts while the arm stands still."""
        transformer = self.transformer
        yield from self.until(lambda: not transformer.touch)
        self.step = Step.TOUCH_DOWN
        while not (transformer.ready and transformer.touch):
            if transformer.ready:
                self.start_lowering()
                yield from self.until(lambda: transformer.touch or not transformer.ready)
                self.halt()
            yield from self.wait(_SETTLING)

    def _let_go(self) -> Waiting:
        self.step, self.is_gripping, self.is_part_known = Step.LET_GO, False, False
        yield from self.transformer.call("release")
        yield from self.wait(_SETTLING)
        yield from self.until(lambda: not self.transformer.touch)
        self.step, self.is_part_known = Step.LEAVE, True
        yield from self.move(ABOVE_TRAY)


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
