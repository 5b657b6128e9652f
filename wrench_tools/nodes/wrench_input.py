"""The topic `wrench` and its `<topic>/convention`, which may come after the first samples."""

from math import inf
from time import monotonic

from geometry_msgs.msg import WrenchStamped
from rclpy.subscription import Subscription
from std_msgs.msg import String

from wrench_tools.cdr import read_wrench
from wrench_tools.errors import Cause, SampleError
from wrench_tools.messages import ConventionText, Reading
from wrench_tools.nodes import topics
from wrench_tools.nodes.arrival import Arrivals
from wrench_tools.nodes.pose_node import PoseNode
from wrench_tools.pipeline.core import Core
from wrench_tools.stages.base.events import WaitForConvention
from wrench_tools.stages.read_input import ReadInput

_GRACE = 0.25  # seconds for DDS to show the convention's publisher after the wrench's
_PAUSE = 0.1  # after a silence this long, the publisher may be a new one
_SILENT = 1.0
_TYPE = "geometry_msgs/msg/WrenchStamped"


class WrenchInput:
    """Reads a sensor, or the contact that a transformer shares."""

    def __init__(self, owner: PoseNode, core: Core, topic: str) -> None:
        self._owner, self._node, self._loop, self._cell = owner, owner.node, owner.loop, core.cell
        self.stage = core.get(ReadInput)
        self._is_contact, settings = core.cell.reads_contact, core.cell.settings.input
        self._mode = "ignore" if self._is_contact else settings.convention_topic
        self._arrivals = Arrivals() if settings.stamps_on_arrival and not self._is_contact else None
        self._wrenches = topics.listen(self._node, WrenchStamped, topic, self._on_wrench)
        self._loop.served_last = self._wrenches
        self.topic: str = self._wrenches.topic_name
        self._publishers: set[bytes] = set()
        self._grace_ends, self._last_sample, self._started = inf, -inf, monotonic()
        self._may_come = self._mode != "ignore"
        self._convention = self._subscribe_to_convention() if self._may_come else None
        self._cell.announce(WaitForConvention(self._may_come))

    def close(self) -> None:
        for subscription in filter(None, (self._wrenches, self._convention)):
            self._node.destroy_subscription(subscription)

    def tick(self) -> None:
        now = monotonic()
        if self._arrivals:
            self._arrivals.tick()
        needs_none = self._cell.settings.estimate and self._last_sample == -inf
        if now - max(self._last_sample, self._started) > _SILENT and not needs_none:
            self._owner.health.report(Cause.NO_INPUT, self._why_silent())
        if self._convention and not self.stage.has_convention_topic:
            self._wait_for_convention(
                now < self._grace_ends
                or self._mode == "required"
                or self._node.count_publishers(self._convention.topic_name) > 0
            )
            if now < self._grace_ends < inf:
                self._loop.tick_within(self._grace_ends - now)

    def _on_wrench(self, data: bytes) -> None:
        owner, now = self._owner, monotonic()
        if self._cell.reads_contact != self._is_contact:
            return  # this input is closed at the next tick
        owner.read_clock()
        if now - self._last_sample > _PAUSE:
            self._loop.tick_within(0.02)
            if self._convention:
                self._notice_new_publishers(now)
        self._last_sample = now
        try:
            stamp, frame, values = read_wrench(data)
        except SampleError as error:
            self.stage.tally.drop(error)
            return
        if self._arrivals and owner.clock.is_simulated:  # DDS knows only the system's time
            stamp = owner.clock.stamp_now()
        elif self._arrivals:
            stamp = self._arrivals.stamp(*self._loop.sent_and_received())
        owner.add(Reading(stamp, frame, values))

    def _why_silent(self) -> str:
        if self._is_contact:
            return "the transformer sends no contact, so external and holding are withheld"
        silence = f"nothing arrives on {self.topic}"
        for info in self._node.get_publishers_info_by_topic(self.topic):
            if info.topic_type != _TYPE:
                return (
                    f"{silence}: {topics.node_name(info)} publishes {info.topic_type} there, but "
                    f"the type must be {_TYPE}, which has a stamp and a frame"
                )
        return f"{silence}. Is the driver running?"

    def _on_convention(self, message: String) -> None:
        self._owner.add(ConventionText(message.data))

    def _wait_for_convention(self, may_come: bool) -> None:
        if may_come != self._may_come:
            self._may_come = may_come
            self._owner.add(WaitForConvention(may_come))

    def _notice_new_publishers(self, now: float) -> None:
        """A new publisher may have another convention, so ask for it again."""
        infos = self._node.get_publishers_info_by_topic(self.topic)
        publishers = {bytes(info.endpoint_gid) for info in infos}
        if self._grace_ends == inf:
            self._grace_ends = now + _GRACE
        elif self._publishers and publishers - self._publishers:
            self._node.destroy_subscription(self._convention)
            self._convention = self._subscribe_to_convention()
            self._loop.refresh()
            self._grace_ends = now + _GRACE
            self._wait_for_convention(True)
            self._owner.add(ConventionText(None))
        self._publishers = publishers

    def _subscribe_to_convention(self) -> Subscription:
        topic = f"{self.topic}/convention"
        return self._node.create_subscription(String, topic, self._on_convention, topics.latched())
