"""The time that waits are measured in: the simulation's if there is one, else a steady clock."""

from collections.abc import Callable
from time import monotonic, monotonic_ns

from rclpy.node import Node

from wrench_tools.frames.source import Timing

_STANDSTILL = 1.0  # seconds
_LEAP = 10_000_000_000  # between two readings: no simulation runs that fast


class Clock:
    """Keeps `timing.now`, and calls each of `on_rewind` when time goes back."""

    def __init__(self, node: Node, timing: Timing) -> None:
        self.timing, self._ros = timing, node.get_clock()
        self.on_rewind: list[Callable[[], None]] = []
        timing.stamp_now = lambda: self._ros.now().nanoseconds
        self._ticked, self._moved = 0, monotonic()
        self.tick()

    def tick(self) -> None:
        timing = self.timing
        self._now = timing.stamp_now if self._ros.ros_time_is_active else monotonic_ns
        self.read()
        if timing.now != self._ticked:
            if self._ticked and (leap := timing.now - self._ticked) > _LEAP:
                timing.oddities["clock jumped"] = f"time leapt ahead by {leap / 1e9:.0f} s"
            self._ticked, self._moved = timing.now, monotonic()
        elif monotonic() - self._moved > _STANDSTILL:
            timing.oddities["clock stands still"] = (
                "use_sim_time is set, and /clock is paused or not published"
            )

    def read(self) -> None:
        timing = self.timing
        before, timing.now = timing.now, self._now()
        if timing.now < before:
            timing.oddities["clock went back"] = "/clock went back, so all queues were emptied"
            self.rewind(timing.now)

    def rewind(self, stamp: int, was_one_stamp: bool = False) -> None:
        self.timing.rewound_to, self.timing.was_one_stamp = stamp, was_one_stamp
        for rewind in self.on_rewind:
            rewind()
