"""How statics follows the tool state on `wrench_transformer/tool`."""

from math import inf
from time import monotonic

from rclpy.node import Node
from std_msgs.msg import String

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.errors import Cause, WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.health import Health
from wrench_tools.nodes.loop import Loop
from wrench_tools.tool.keeper import ToolKeeper
from wrench_tools.tool.text import ToolMessage

# Seconds for DDS to show the transformer: after this node's start, and after its first joint state.
_DISCOVERY, _GRACE = 1.5, 0.25
_LONGEST_WAIT = 1.0  # more, if there is a publisher but no message


class ToolFollower:
    """The first samples wait, so that none goes out without a tare or a part that holds already."""

    def __init__(
        self, node: Node, loop: Loop, wrench_topic: str, keeper: ToolKeeper, health: Health
    ) -> None:
        self._node, self._loop, self._keeper, self._health = node, loop, keeper, health
        self._wrench_topic, self._grace_ends, self._refusal = wrench_topic, inf, ""
        self._last_seen = inf
        keeper.is_awaited, self._started = True, monotonic()
        self._topic = node.create_subscription(
            String, f"{TRANSFORMER}/tool", self._on_message, topics.latched(20)
        ).topic_name

    def start_grace(self) -> None:
        self._grace_ends = min(
            self._grace_ends, max(self._started + _DISCOVERY, monotonic() + _GRACE)
        )
        self._loop.tick_within(max(self._grace_ends - monotonic(), 0.02))

    def tick(self) -> None:
        if self._keeper.is_awaited and (late := monotonic() - self._grace_ends) > 0:
            has_publisher = self._node.count_publishers(self._topic) > 0
            self._keeper.is_awaited = has_publisher and late < _LONGEST_WAIT
        if self._keeper.is_following:
            if self._node.count_publishers(self._topic):
                self._last_seen = monotonic()
            elif monotonic() - self._last_seen > _LONGEST_WAIT:
                self._keeper.is_following = False
                self._node.get_logger().warning(
                    f"{self._topic} has no publisher any more. Statics keeps the last tool state, "
                    "and goes on alone"
                )
        if self._refusal:
            self._health.report(Cause.BAD_TOOL_STATE, self._refusal)
        self._health.details["tool: follows"] = self._topic if self._keeper.is_following else ""

    def _on_message(self, message: String) -> None:
        self._keeper.is_awaited, self._refusal = False, ""
        try:
            self._keeper.follow(ToolMessage.from_json(message.data), self._wrench_topic)
        except WrenchToolsError as error:
            self._refusal = f"{self._topic} is not followed: {error}"
