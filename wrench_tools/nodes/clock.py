"""The time that waits are measured in: the simulation's if there is one, else a steady clock."""

from time import monotonic, monotonic_ns

from rclpy.node import Node

from wrench_tools.errors import Cause
from wrench_tools.frames.clock import Clock
from wrench_tools.problems import Notices

_STANDSTILL = 1.0  # seconds
_LEAP = 10_000_000_000  # between two ticks: no simulation runs that fast


class NodeClock(Clock):
    is_live = True

    def __init__(self, node: Node, notices: Notices) -> None:
        self._ros, self._notices = node.get_clock(), notices
        self.is_simulated: bool = self._ros.ros_time_is_active
        self._ticked, self._moved = 0, monotonic()
        self.update()

    def stamp_now(self) -> int:
        return self._ros.now().nanoseconds

    def update(self) -> bool:
        """Set `now`, and return whether it went back."""
        before, self.now = self.now, self.stamp_now() if self.is_simulated else monotonic_ns()
        return self.now < before

    def tick(self) -> None:
        self.is_simulated = self._ros.ros_time_is_active
        if self.now != self._ticked:
            if self._ticked and (leap := self.now - self._ticked) > _LEAP:
                self._notices[Cause.CLOCK_JUMPED] = f"time jumped ahead by {leap / 1e9:.0f} s"
            self._ticked, self._moved = self.now, monotonic()
        elif monotonic() - self._moved > _STANDSTILL:
            self._notices[Cause.CLOCK_STANDS_STILL] = (
                "use_sim_time is set, and /clock is paused or not published"
            )
