"""From a process's start to its first output, beside the least that does the same."""

import subprocess
import sys
import time
from importlib.util import find_spec
from statistics import median

from namespaces import enter_a_namespace
from traffic import FIXED, Driver, Subject, Traffic, listening, started, transformer

from wrench_tools.cli.common import table
from wrench_tools.nodes.main import ros

ROUNDS = 9
BARE = """
import rclpy
from geometry_msgs.msg import WrenchStamped
rclpy.init()
node = rclpy.create_node("bare")
out = node.create_publisher(WrenchStamped, "out", 9)
node.create_subscription(WrenchStamped, "wrench", out.publish, 9)
rclpy.spin(node)
"""


def first_output(subject):
    driver = Driver(Traffic(tf=0 if find_spec("tf2_ros") else None))
    heard, start = listening(driver, subject), time.perf_counter()
    with started(subject):
        driver.run(30, lambda: all(heard))
        seconds = time.perf_counter() - start
    driver.node.destroy_node()
    return seconds


def whole_run(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def compare(name, ours, bare):
    times = [(ours(), bare()) for _ in range(ROUNDS)]
    return name, *map(median, zip(*times, strict=True)), median(a / b for a, b in times)


if __name__ == "__main__":
    bare, rows = Subject([sys.executable, "-c", BARE, "--ros-args"], ["/out"]), []
    enter_a_namespace()  # confined to the local host instead, Fast DDS takes 0 or 3 s by chance
    with ros([]):
        for source in ["tf2"] * bool(find_spec("tf2_ros")) + ["model"]:
            ours = transformer(FIXED[:1], pose_source=source)
            name = f"transformer on {source}; a bare rclpy node"
            rows.append(compare(name, lambda s=ours: first_output(s), lambda: first_output(bare)))
    verb = ("-m", "wrench_tools", "transform", "--force", "1", "2", "3")
    name = "transform; import numpy"
    rows.append(compare(name, lambda: whole_run(*verb), lambda: whole_run("-c", "import numpy")))
    print(table([("", "ours s", "bare s", "ratio"), *rows], 2))
