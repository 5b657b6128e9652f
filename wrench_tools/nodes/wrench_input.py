"""The topic `wrench` and its `<topic>/convention`, which may come after the first samples."""

from collections import deque
from math import inf
from time import monotonic

from rclpy.node import Node
from rclpy.subscription import Subscription
from std_msgs.msg import String

from wrench_tools.errors import Cause, SampleError
from wrench_tools.nodes import topics
from wrench_tools.nodes.health import Health
from wrench_tools.nodes.loop import Loop
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.base.stage import CLOCK_WENT_BACK, MOST_WAITING

_GRACE = 0.25  # seconds for DDS to show the convention's publisher after the wrench's
_LONGEST_HOLD = 1.0
_PAUSE = 0.1  # after a silence this long, the publisher may be a new one
_SILENT = 1.0
_TYPE = "geometry_msgs/msg/WrenchStamped"


class WrenchInput:
    """Holds samples back for as long as a convention may still come and change their meaning."""

    def __init__(
        self, node: Node, loop: Loop, topic: str, pipeline: Pipeline, health: Health
    ) -> None:
        self._node, self._loop, self._pipeline, self._health = node, loop, pipeline, health
        self._topic, self._mode = topic, pipeline.settings.input.convention_topic
        self._held: deque[tuple[float, tuple[int, str, Six, int]]] = deque()
        self._is_holding = self._mode != "ignore"
        self._publishers: set[bytes] = set()
        self._grace_ends, self._last_sample, self._started = inf, -inf, monotonic()
        self._convention = self._subscribe_to_convention() if self._is_holding else None

    def push(self, stamp: int, frame: str, reading: Six, arrived: int) -> list[Result]:
        now = monotonic()
        if now - self._last_sample > _PAUSE:
            self._loop.tick_within(0.02)
            if self._convention:
                self._notice_new_publishers(now)
        self._last_sample = now
        if not (self._is_holding or self._held):
            return self._pipeline.push_wrench(stamp, frame, reading, arrived)
        self._held.append((now, (stamp, frame, reading, arrived)))
        if len(self._held) > MOST_WAITING:
            self._give_up()
        return self._release()

    def tick(self) -> list[Result]:
        now = monotonic()
        needs_none = self._pipeline.estimator and self._last_sample == -inf
        if now - max(self._last_sample, self._started) > _SILENT and not needs_none:
            self._health.report(Cause.NO_INPUT, self._why_silent())
        if self._convention and not self._pipeline.intake.has_convention_topic:
            self._is_holding = (
                now < self._grace_ends
                or self._mode == "required"
                or self._node.count_publishers(self._convention.topic_name) > 0
            )
            if now < self._grace_ends < inf:
                self._loop.tick_within(self._grace_ends - now)
        results = self._release()
        while self._held and now - self._held[0][0] > _LONGEST_HOLD:
            self._give_up()
        return results

    def rewind(self) -> None:
        if self._held:
            self._pipeline.checking.tally.refuse(CLOCK_WENT_BACK, len(self._held))
            self._held.clear()

    def _why_silent(self) -> str:
        silence = f"nothing arrives on {self._topic}"
        for info in self._node.get_publishers_info_by_topic(self._topic):
            if info.topic_type != _TYPE:
                return (
                    f"{silence}: {topics.node_name(info)} publishes {info.topic_type} there, but "
                    f"the type must be {_TYPE}, which has a stamp and a frame"
                )
        return f"{silence}. Is the driver running?"

    def _on_convention(self, message: String) -> None:
        self._pipeline.declare(message.data)
        self._is_holding = not self._pipeline.intake.has_convention_topic
        self._loop.tick_within(0)

    def _release(self) -> list[Result]:
        results: list[Result] = []
        while self._held and not self._is_holding:
            results += self._pipeline.push_wrench(*self._held.popleft()[1])
        return results

    def _give_up(self) -> None:
        self._held.popleft()
        self._pipeline.checking.tally.refuse(
            SampleError(
                Cause.NO_CONVENTION,
                f"nothing has arrived on {self._topic}/convention. Its publisher must be reliable "
                "and transient local; or set input.convention to ignore",
            )
        )

    def _notice_new_publishers(self, now: float) -> None:
        """A new publisher may have another convention, so ask for it again."""
        infos = self._node.get_publishers_info_by_topic(self._topic)
        publishers = {bytes(info.endpoint_gid) for info in infos}
        if self._grace_ends == inf:
            self._grace_ends = now + _GRACE
        elif self._publishers and publishers - self._publishers:
            self._node.destroy_subscription(self._convention)
            self._convention = self._subscribe_to_convention()
            self._loop.refresh()
            self._pipeline.declare(None)
            self._is_holding, self._grace_ends = True, now + _GRACE
        self._publishers = publishers

    def _subscribe_to_convention(self) -> Subscription:
        topic = f"{self._topic}/convention"
        return self._node.create_subscription(String, topic, self._on_convention, topics.latched())
