"""The topic `held_part`, latched or not."""

from collections import deque
from collections.abc import Callable
from functools import partial
from time import monotonic

from geometry_msgs.msg import InertiaStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile

from wrench_tools import cdr
from wrench_tools.errors import SampleError
from wrench_tools.messages import HeldPart
from wrench_tools.nodes import topics
from wrench_tools.nodes.health import Health
from wrench_tools.problems import Tally

_DEPTH = 20
_TWIN = 1.0  # seconds within which both subscriptions get a latched publisher's message
_REFUSAL_SHOWN = 5.0  # seconds


class HeldPartInput:
    """No one subscription hears both kinds of publisher and gets the latched message too."""

    def __init__(
        self, node: Node, health: Health, tally: Tally, add: Callable[[HeldPart], None]
    ) -> None:
        self._health, self._tally, self._add = health, tally, add
        self._heard_once: deque[tuple[bytes, bool, float]] = deque(maxlen=_DEPTH)
        for is_latched, qos in ((True, topics.latched(_DEPTH)), (False, QoSProfile(depth=_DEPTH))):
            callback = partial(self._on_message, is_latched)
            node.create_subscription(InertiaStamped, "held_part", callback, qos, raw=True)

    def tick(self) -> None:
        errors = self._tally.errors
        while errors:
            self._health.report(*errors.popitem(), seconds=_REFUSAL_SHOWN)

    def _on_message(self, is_latched: bool, data: bytes) -> None:
        now = monotonic()
        for earlier in self._heard_once:
            if earlier[:2] == (data, not is_latched) and now - earlier[2] < _TWIN:
                self._heard_once.remove(earlier)
                return
        self._heard_once.append((data, is_latched, now))
        try:
            self._add(cdr.read_inertia(data))
        except SampleError as error:
            self._tally.drop(error)
