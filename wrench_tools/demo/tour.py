"""Leads the arm in Gazebo through its poses, and pushes it now and then, by simulated time."""

import sys

from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Bool, Float64

from wrench_tools import demo
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import run

JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
# Each is within 1.5 s of the one before, and together they show the sensor gravity from all sides.
POSES = (
    (0.0, 0.3, 0.7, 0.0, 0.6, 0.0),
    (0.5, 0.5, 1.0, 0.0, 1.5, 1.0),
    (0.9, 0.4, 1.2, 1.4, 1.3, 1.6),
    (0.3, 0.2, 1.0, 0.4, -0.8, -0.6),
    (-0.4, 0.6, 0.9, -1.0, 0.3, -2.6),
    (-0.8, 0.3, 1.3, -1.5, -1.2, -1.2),
)
STAY = 4.0  # seconds a pose, the way there included
PUSHED_POSES, PUSH_FROM, PUSH_UNTIL = (2, 5), 2.6, 3.8


class Tour:
    def __init__(self) -> None:
        if not demo.is_isolated():
            raise WrenchToolsError("the tour must not reach a real robot: run gazebo.launch.py")
        self.node = node = Node(
            "demo_tour", parameter_overrides=[Parameter("use_sim_time", value=True)]
        )
        self.loop, self._pushing = Loop(node), False
        self._targets = [node.create_publisher(Float64, f"target/{name}", 1) for name in JOINTS]
        self._push = node.create_publisher(Bool, "push", 10)

    def stop(self) -> None:
        self.node.destroy_node()

    def tick(self) -> float:
        stop, time = divmod(self.node.get_clock().now().nanoseconds / 1e9, STAY)
        index = int(stop) % len(POSES)
        for target, angle in zip(self._targets, POSES[index], strict=True):
            target.publish(Float64(data=angle))
        pushing = index in PUSHED_POSES and PUSH_FROM <= time < PUSH_UNTIL
        if not (pushing and self._pushing):  # Gazebo would add a second push to the first
            self._push.publish(Bool(data=pushing))
        self._pushing = pushing
        return 0.1


if __name__ == "__main__":
    sys.exit(run(Tour))
