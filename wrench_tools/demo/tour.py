"""Runs the robot's program on the arm in Gazebo, by simulated time."""

import sys
from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64, String

from wrench_tools import cdr, demo
from wrench_tools.demo.program import ABOVE_TRAY, BELOW_TRAY, Program, Waiting
from wrench_tools.demo.story import Step
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import run

JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
# Together they show the sensor gravity from all sides.
POSES = (
    (0.0, 0.2, 0.8, 0.0, 0.6, 0.0),
    (0.5, 0.35, 1.15, 0.0, 1.5, 1.0),
    (0.9, 0.4, 1.2, 1.4, 1.3, 1.6),
    (0.3, 0.2, 1.0, 0.4, -0.8, -0.6),
    (-0.4, 0.4, 1.1, -1.0, 0.3, -2.6),
    (-0.8, 0.3, 1.3, -1.5, -1.2, -1.2),
)
_PUSHED_POSES = POSES[2], POSES[5]
_REST, _LONGER_REST, _PUSH = 0.4, 0.6, 0.8  # seconds
_ARRIVED = 1e-5  # rad
_PERIOD = 0.01
_REPEAT = 0.1  # simulated seconds: Gazebo may miss the first commands


class Tour(Program):
    def __init__(self) -> None:
        if not demo.is_isolated():
            raise WrenchToolsError("the tour must not reach a real robot: run gazebo.launch.py")
        self.node = node = Node("demo_tour")
        super().__init__(node)
        self.loop, self._program = Loop(node), self.run()
        self._targets = [node.create_publisher(Float64, f"target/{name}", 1) for name in JOINTS]
        self._push = node.create_publisher(Bool, "push", 10)
        self._grip = node.create_publisher(Bool, "grip", 10)
        self._steps = node.create_publisher(String, "~/step", topics.latched())
        topics.listen(node, JointState, "joint_states", self._on_joint_state)
        self._joint_state, self._is_pushing = b"", False
        self._position: Sequence[float] = ()
        self._target: Sequence[float] = ()
        self._sent: tuple[Sequence[float], bool] = (), False
        self._sent_at = 0.0
        self._announced: Step | None = None

    def stop(self) -> None:
        self.transformer.close()
        self.node.destroy_node()

    def tick(self) -> float:
        if not self._joint_state:
            return _REPEAT
        state = cdr.read_joint_state(self._joint_state)
        if state.stamp / 1e9 < self.time:  # the world was reset
            self._program, self._target, self._is_pushing = self.run(), (), False
        self.time = state.stamp / 1e9
        self._position = [state.position[state.names.index(name)] for name in JOINTS]
        next(self._program)
        self._send_commands()
        if self.step != self._announced:
            self._announced = self.step
            self._steps.publish(String(data=self.step.value))
            self.node.get_logger().info(self.step.value)
        return _PERIOD

    def be_pushed(self) -> Waiting:
        for pose in POSES:
            yield from self.move(pose)
            yield from self.wait(_LONGER_REST)
            if pose in _PUSHED_POSES:
                self._is_pushing = True
                self._push.publish(Bool(data=True))  # only once: Gazebo would add the pushes up
                yield from self.wait(_PUSH)
                self._is_pushing = False
        yield from self.move(ABOVE_TRAY)

    def move(self, pose: Sequence[float]) -> Waiting:
        self._target = pose
        while any(abs(a - b) > _ARRIVED for a, b in zip(self._position, pose, strict=True)):
            yield
        yield from self.wait(_REST)

    def start_lowering(self) -> None:
        self._target = BELOW_TRAY  # arm.urdf gives shoulder_lift a low speed

    def halt(self) -> None:
        self._target = self._position

    def _on_joint_state(self, data: bytes) -> None:
        self._joint_state = data

    def _send_commands(self) -> None:
        commands = self._target, self.is_gripping
        if commands == self._sent and self.time < self._sent_at + _REPEAT:
            return
        # Repeated just after a reset of the world, a true would grip the part from afar.
        if not (self.is_gripping and self._sent[1]):
            self._grip.publish(Bool(data=self.is_gripping))
        self._sent, self._sent_at = commands, self.time
        for target, angle in zip(self._targets, self._target, strict=False):
            target.publish(Float64(data=angle))
        if not self._is_pushing:
            self._push.publish(Bool(data=False))


if __name__ == "__main__":
    sys.exit(run(Tour))
