"""How statics finds the transformer, follows its tool state, and takes the contact from it."""

from math import inf
from time import monotonic

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.subscription import Subscription
from std_msgs.msg import String

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.errors import Cause, WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.tool_services import ToolServices
from wrench_tools.nodes.wrench_input import WrenchInput
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.stages.base.events import Follow
from wrench_tools.stages.share_contact import CONTACT
from wrench_tools.tool.text import ToolMessage

# Seconds for DDS to show the transformer: after this node's start, and after its first sample.
_DISCOVERY, _GRACE = 1.5, 0.25
_LONGEST_WAIT = 1.0  # more, if there is a publisher but no message


class ToolFollower:
    """The first samples wait, so that none goes out without a tare or a part that holds already."""

    def __init__(self, statics: WrenchNode, services: ToolServices) -> None:
        self._statics, self._services, self._keeper = statics, services, statics.cell.tool
        self._grace_ends = self._last_seen = inf
        self._transformer = self._refusal = ""
        self._problems = "[]"  # the transformer's
        self._problems_input: Subscription | None = None
        self._keeper.is_awaited, self._started = True, monotonic()
        self._topic: str = statics.node.create_subscription(
            String, f"{TRANSFORMER}/tool", self._on_message, topics.latched(20)
        ).topic_name

    @property
    def followed_topic(self) -> str:
        return self._topic if self._keeper.is_following else ""

    def tick(self) -> None:
        statics, keeper = self._statics, self._keeper
        if keeper.is_awaited:
            self._wait()
        if keeper.is_following and statics.node.count_publishers(self._topic):
            self._last_seen = monotonic()
        elif keeper.is_following and monotonic() - self._last_seen > _LONGEST_WAIT:
            keeper.is_following = False
            statics.node.get_logger().warning(
                f"{self._topic} has no publisher any more. Statics keeps the last tool state"
            )
        if statics.cell.reads_contact and not keeper.is_following:
            words = f"{self._transformer} has stopped, so external and holding are withheld"
            statics.health.report(Cause.NO_TRANSFORMER, words, DiagnosticStatus.ERROR)
        elif statics.cell.reads_contact and not statics.cell.only_estimates:
            statics.health.repeat(self._problems, self._transformer)
        if self._refusal:
            statics.health.report(Cause.BAD_TOOL_STATE, self._refusal)
        has_owner = keeper.is_following or statics.cell.reads_contact
        self._services.forward_to(self._transformer if has_owner else "")
        self._choose_input()

    def _wait(self) -> None:
        statics, now = self._statics, monotonic()
        if any(statics.loop.queues):
            self._grace_ends = min(self._grace_ends, max(self._started + _DISCOVERY, now + _GRACE))
        if now > self._grace_ends:
            has_publisher = statics.node.count_publishers(self._topic) > 0
            self._keeper.is_awaited = has_publisher and now < self._grace_ends + _LONGEST_WAIT

    def _choose_input(self) -> None:
        statics = self._statics
        contact = f"{self._transformer}/{CONTACT}/wrench"
        topic = contact if statics.cell.reads_contact else statics.sensor_topic
        if topic != statics.input.topic or statics.input.stage not in statics.core.stages:
            statics.input.close()
            statics.input = WrenchInput(statics, statics.core, topic)
            self._listen_to_problems()

    def _listen_to_problems(self) -> None:
        node, topic = self._statics.node, f"{self._transformer}/{CONTACT}/problems"
        if self._problems_input:
            node.destroy_subscription(self._problems_input)
        self._problems_input = node.create_subscription(
            String, topic, self._on_problems, topics.latched()
        )

    def _on_problems(self, text: String) -> None:
        self._problems = text.data

    def _on_message(self, text: String) -> None:
        statics, read_contact = self._statics, self._statics.cell.reads_contact
        self._keeper.is_awaited, self._refusal = False, ""
        try:
            message = ToolMessage.from_json(text.data)
            statics.add(Follow(message, statics.sensor_topic))
        except WrenchToolsError as error:
            self._refusal = f"{self._topic} is not followed: {error}"
            return
        self._transformer = message.node or self._topic.removesuffix("/tool")
        if statics.cell.reads_contact != read_contact:
            statics.watch_queues()
            statics.loop.tick_within(0)
