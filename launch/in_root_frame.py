"""Start rviz with the robot's root link as its fixed frame. Usage: in_root_frame.py RVIZ ARGS…

Only the running robot knows the name of its root, so a launch file cannot pass it.
"""

import os
import sys
from time import monotonic

import rclpy
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import String

from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.robot import urdf

PATIENCE = 10.0  # seconds


def find_root() -> str:
    rclpy.init()  # rviz's own arguments give the namespace
    node = rclpy.create_node("rviz_root_finder")
    texts: list[String] = []
    subscription = node.create_subscription(
        String, "robot_description", texts.append, topics.latched()
    )
    topic, end = subscription.topic_name, monotonic() + PATIENCE
    try:
        while not texts and monotonic() < end:
            rclpy.spin_once(node, timeout_sec=0.1)
    finally:
        node.destroy_node()
        rclpy.try_shutdown()
    if not texts:
        raise WrenchToolsError(f"nothing came on {topic} in {PATIENCE:g} s")
    return urdf.parse(texts[0].data).root


def main() -> None:
    rviz, *arguments = sys.argv[1:]
    try:
        arguments = ["--fixed-frame", find_root(), *arguments]
    except WrenchToolsError as error:
        print(f"The robot's root is not known: {error}. Set Fixed Frame in rviz.", flush=True)
    except (KeyboardInterrupt, ExternalShutdownException):
        return
    os.execv(rviz, [rviz, *arguments])


if __name__ == "__main__":
    main()
