"""The topic `held_part`, latched or not."""

from collections import deque
from functools import partial
from time import monotonic
from zlib import crc32

from geometry_msgs.msg import InertiaStamped
from rclpy.qos import QoSProfile

from wrench_tools import cdr
from wrench_tools.errors import SampleError
from wrench_tools.nodes import topics
from wrench_tools.nodes.pose_node import PoseNode
from wrench_tools.problems import Tally

_DEPTH = 20
_TWIN = 1.0  # seconds within which both subscriptions get a latched publisher's message
_REFUSAL_SHOWN = 5.0  # seconds


class HeldPartInput:
    """No one subscription hears both kinds of publisher and gets the latched message too."""

    def __init__(self, owner: PoseNode, tally: Tally) -> None:
        self._owner, self._tally = owner, tally
        self.remember_in(deque(maxlen=0))
        self._heard_once: deque[tuple[bytes, bool, float]] = deque(maxlen=_DEPTH)
        for is_latched, qos in ((True, topics.latched(_DEPTH)), (False, QoSProfile(depth=_DEPTH))):
            callback = partial(self._on_message, is_latched)
            owner.node.create_subscription(InertiaStamped, "held_part", callback, qos, raw=True)

    def remember_in(self, names: deque[str]) -> None:
        """Take the names of the latched messages that came before a restart, and add new ones."""
        self._latched, self._from_before = names, set(names)

    def tick(self) -> None:
        errors = self._tally.errors
        while errors:
            self._owner.health.report(*errors.popitem(), seconds=_REFUSAL_SHOWN)

    def _on_message(self, is_latched: bool, data: bytes) -> None:
        if is_latched:
            name = f"{self._owner.loop.sent_and_received()[0]}:{crc32(data):08x}"
            if name in self._from_before:  # it would undo a later release or weighing
                return
            self._latched.append(name)
        now = monotonic()
        for earlier in self._heard_once:
            if earlier[:2] == (data, not is_latched) and now - earlier[2] < _TWIN:
                self._heard_once.remove(earlier)
                return
        self._heard_once.append((data, is_latched, now))
        try:
            self._owner.add(cdr.read_inertia(data))
        except SampleError as error:
            self._tally.drop(error)
