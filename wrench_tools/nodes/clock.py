"""The time that waits are measured in: the simulation's if there is one, else a steady clock."""

from collections.abc import Callable
from time import monotonic_ns

from rclpy.node import Node

from wrench_tools.frames.source import Timing


class Clock:
    """Keeps `timing.now`, and calls each of `on_rewind` when it goes back."""

    def __init__(self, node: Node, timing: Timing) -> None:
        self.timing, self._ros = timing, node.get_clock()
        self.on_rewind: list[Callable[[], None]] = []
        timing.stamp_now = lambda: self._ros.now().nanoseconds
        self.tick()

    def tick(self) -> None:
        self._now = self.timing.stamp_now if self._ros.ros_time_is_active else monotonic_ns
        self.read()

    def read(self) -> None:
        timing = self.timing
        before, timing.now = timing.now, self._now()
        if timing.now < before:
            for rewind in self.on_rewind:
                rewind()
