"""Runs the robot's program on the arm in Gazebo, by simulated time."""

import sys
from collections.abc import Sequence

import numpy as np
from rclpy.node import Node
from scipy.interpolate import BPoly
from std_msgs.msg import Bool, String

from wrench_tools import demo
from wrench_tools.demo.drive import Drive
from wrench_tools.demo.program import ABOVE_TRAY, BELOW_TRAY, CARRIED, Program, Waiting
from wrench_tools.demo.story import Step
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import run

_REST, _PUSH, _PERIOD = 0.6, 1.2, 0.01  # seconds
_SPEEDS, _LOWERING = (0.6, 0.2, 0.8, 1.2, 1.2, 1.2), 0.15  # rad/s, on average
_REPEAT = 0.1  # simulated seconds: Gazebo may miss the first commands


class Tour(Program):
    def __init__(self) -> None:
        if not demo.is_isolated():
            raise WrenchToolsError("the tour must not reach a real robot: run gazebo.launch.py")
        self.node = node = Node("demo_tour")
        super().__init__(node)
        self.loop, self._program, self._drive = Loop(node), self.run(), Drive(node)
        self._push = node.create_publisher(Bool, "push", 10)
        self._grip = node.create_publisher(Bool, "grip", 10)
        self._steps = node.create_publisher(String, "~/step", topics.latched())
        self._is_pushing = self._was_gripping = False
        self._sent_at = 0.0
        self._announced: Step | None = None

    def stop(self) -> None:
        self.transformer.close()
        self.node.destroy_node()

    def tick(self) -> float:
        if not self._drive.read():
            return _REPEAT
        if self._drive.time < self.time:  # the world was reset
            self._program, self._is_pushing, self._sent_at = self.run(), False, 0.0
        self.time = self._drive.time
        next(self._program)
        self._send_commands()
        if self.step != self._announced:
            self._announced = self.step
            self._steps.publish(String(data=self.step.value))
            self.node.get_logger().info(self.step.value)
        return _PERIOD

    def be_pushed(self) -> Waiting:
        for pose in (CARRIED[1], ABOVE_TRAY):
            yield from self.move(pose)
            self._is_pushing = True
            self._push.publish(Bool(data=True))  # only once: Gazebo would add the pushes up
            yield from self.wait(_PUSH)
            self._is_pushing = False
            yield from self.wait(_REST)

    def move(self, pose: Sequence[float]) -> Waiting:
        drive, zeros = self._drive, np.zeros(len(pose))
        while not drive.is_at(pose):  # Gazebo may miss a first command
            times = 0, max(*abs(pose - drive.position) / _SPEEDS, _REST)
            ends = [[q, zeros, zeros] for q in (drive.position, pose)]
            drive.follow(BPoly.from_derivatives(times, ends))
            yield from self.wait(times[1])
            yield from self.until(lambda: drive.is_still)
        yield from self.wait(_REST)

    def start_lowering(self) -> None:
        start = self._drive.position
        times = 0, max(*abs(BELOW_TRAY - start) / _LOWERING, _PERIOD)
        self._drive.follow(BPoly.from_derivatives(times, [[start], [BELOW_TRAY]]))

    def halt(self) -> None:
        self._drive.halt()

    def _send_commands(self) -> None:
        if self.is_gripping == self._was_gripping and self.time < self._sent_at + _REPEAT:
            return
        # Repeated just after a reset of the world, a true would grip the part from afar.
        if not (self.is_gripping and self._was_gripping):
            self._grip.publish(Bool(data=self.is_gripping))
        self._was_gripping, self._sent_at = self.is_gripping, self.time
        if not self._is_pushing:
            self._push.publish(Bool(data=False))


if __name__ == "__main__":
    sys.exit(run(Tour))
