"""The topic `wrench` and its sibling `<topic>/convention`, which may come after some samples."""

from collections import deque
from math import inf
from time import monotonic

from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from rclpy.subscription import Subscription
from std_msgs.msg import String

from wrench_tools.cdr_streams import WrenchReader
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import REORDERING
from wrench_tools.nodes import topics
from wrench_tools.nodes.clock import Clock
from wrench_tools.nodes.health import Health
from wrench_tools.nodes.loop import Loop
from wrench_tools.pipeline.intake import Intake
from wrench_tools.pipeline.lane import CLOCK_WENT_BACK, MOST_WAITING

_GRACE = 0.25  # seconds for DDS to show a sibling's publisher after the wrench's
_LONGEST_HOLD = 1.0
_PAUSE = 0.1  # after a silence this long, the publisher may be a new one
_SILENT = 1.0


class WrenchInput:
    """Holds samples back for as long as a sibling may yet correct the guess at their meaning."""

    def __init__(
        self, node: Node, loop: Loop, intake: Intake, clock: Clock, health: Health
    ) -> None:
        self._node, self._loop, self._intake, self._health = node, loop, intake, health
        self._clock, self._timing = clock, clock.timing
        self._stamp_before = self._last_stamp = 0
        self._read = WrenchReader().read
        self._held: deque[tuple[float, int, bytes]] = deque()
        self._holding = intake.settings.sibling != "ignore"
        self._publishers: set[bytes] = set()
        self._grace_ends, self._last_sample, self._started = inf, -inf, monotonic()
        loop.served_last = topics.listen(node, WrenchStamped, "wrench", self._on_wrench)
        self.topic: str = loop.served_last.topic_name
        self._sibling = self._subscribe_to_sibling() if self._holding else None

    def tick(self) -> None:
        now, intake = monotonic(), self._intake
        if now - max(self._last_sample, self._started) > _SILENT:
            self._health.report(
                "no input", f"nothing arrives on {self.topic}. Is the driver running?"
            )
        if self._sibling is None or intake.has_sibling:
            return
        self._holding = (
            now < self._grace_ends
            or intake.settings.sibling == "required"
            or self._node.count_publishers(self._sibling.topic_name) > 0
        )
        if now < self._grace_ends < inf:
            self._loop.tick_within(self._grace_ends - now)
        self._release()
        while self._held and now - self._held[0][0] > _LONGEST_HOLD:
            self._give_up()

    def rewind(self) -> None:
        self._last_stamp = 0
        if self._held:
            self._intake.tally.drop(CLOCK_WENT_BACK, len(self._held))
            self._held.clear()

    def _on_wrench(self, data: bytes) -> None:
        self._clock.read()
        self._intake.tally.received += 1
        now = monotonic()
        if now - self._last_sample > _PAUSE:
            self._loop.tick_within(0.02)
            if self._sibling:
                self._notice_new_publishers(now)
        self._last_sample = now
        if not self._holding:
            self._pass_on(data)
            return
        self._held.append((now, self._timing.now, data))
        if len(self._held) > MOST_WAITING:
            self._give_up()

    def _on_sibling(self, message: String) -> None:
        self._intake.declare(message.data)
        self._holding = not self._intake.has_sibling
        self._release()

    def _pass_on(self, data: bytes) -> None:
        try:
            stamp, frame, reading = self._read(data)
        except SampleError as error:
            self._intake.tally.drop(error)
            return
        if 0 < stamp <= self._last_stamp:
            self._timing.note_disorder("the wrench", self._last_stamp - stamp)
            if self._last_stamp - stamp > REORDERING:  # the poses at this stamp are of another day
                self._clock.rewind(stamp + REORDERING, 0 < self._stamp_before <= stamp)
        self._stamp_before, self._last_stamp = self._last_stamp, stamp
        self._intake.push(stamp, frame, reading)

    def _release(self) -> None:
        present = self._timing.now
        while self._held and not self._holding:
            _, self._timing.now, data = self._held.popleft()  # judge poses as of its arrival
            self._pass_on(data)
        self._timing.now = present

    def _give_up(self) -> None:
        self._held.popleft()
        self._intake.tally.drop(
            SampleError(
                "no convention",
                f"nothing has arrived on {self.topic}/convention. Its publisher must be reliable "
                "and transient local; or set input.convention to ignore",
            )
        )

    def _notice_new_publishers(self, now: float) -> None:
        """What a dead publisher declared does not bind the next, so ask for the sibling again."""
        infos = self._node.get_publishers_info_by_topic(self.topic)
        publishers = {bytes(info.endpoint_gid) for info in infos}
        if self._grace_ends == inf:
            self._grace_ends = now + _GRACE
        elif self._publishers and publishers - self._publishers:
            self._node.destroy_subscription(self._sibling)
            self._sibling = self._subscribe_to_sibling()
            self._loop.refresh()
            self._intake.declare(None)
            self._holding, self._grace_ends = True, now + _GRACE
        self._publishers = publishers

    def _subscribe_to_sibling(self) -> Subscription:
        topic = f"{self.topic}/convention"
        return self._node.create_subscription(String, topic, self._on_sibling, topics.latched())
