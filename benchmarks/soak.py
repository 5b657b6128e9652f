"""Both nodes at 1 kHz, behind a link that loses 5 % of its packets. Usage: soak.py [MINUTES]

Every output is compared with a closed form, and memory with what it was after half a minute.
The sensor is noisy and the tool is pushed, but the cell is healthy: no check may raise an alarm.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from math import cos, dist, sin, tau
from pathlib import Path

import psutil
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from namespaces import enter_a_namespace, far_side
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from traffic import Subject, started

from wrench_tools import Payload, cdr
from wrench_tools.cli.common import table
from wrench_tools.demo.processes import node_command
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import ros

MOST_GROWTH = 5.0  # MB
MOST_ERROR = 1e-6  # N and N·m
WARM_UP = 30.0
URDF = """<robot name="seesaw"><link name="base"/><link name="arm"/><link name="sensor"/>
<joint name="tilt" type="continuous"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
</joint><joint name="wrist" type="fixed"><parent link="arm"/><child link="sensor"/>
<origin xyz="0.5 0 0"/></joint></robot>"""
MASS = 2.0
WEIGHT = 9.81 * MASS
ALARMS = ("clock offset", "two publishers", "frozen sensor", "wrong payload")


def push(stamp):
    """Return x and z in the base's axes: noise, and in every other 7 s a contact."""
    slot, noise = stamp // 7_000_000_000, stamp // 1000 % 10**6
    heading, strength = 0.6 + slot % 5 * 0.45, slot % 2 * (3 + slot % 11)
    return strength * sin(heading) + 0.3 * sin(noise), strength * cos(heading) + 0.3 * cos(noise**2)


def tilt(stamp):
    """A steady turn, so that a pose interpolated across lost ones is still exact."""
    return stamp % 5_000_000_000 / 5e9 * tau


def moment(stamp, force_x, force_z):
    """About the joint, of a force at the sensor."""
    return -0.5 * (sin(tilt(stamp)) * force_x + cos(tilt(stamp)) * force_z)


class Driver:
    def __init__(self):
        self.node = node = Node("soak")
        self.loop, self.sent, self.heard, self.errors = Loop(node), 0, Counter(), Counter()
        self._write = cdr.WrenchWriter("sensor").write
        self._wrenches = topics.offer(node, WrenchStamped, "wrench")
        self._states = topics.offer(node, JointState, "joint_states")
        node.create_publisher(String, "robot_description", topics.latched()).publish(
            String(data=URDF)
        )
        self.tf = None
        if find_spec("tf2_ros"):
            kind = import_module("tf2_msgs.msg").TFMessage
            self.tf = topics.offer(node, kind, "/tf")
            fixed = cdr.write_transform(0, "arm", "sensor", (0.5, 0, 0, 0, 0, 0, 1))
            node.create_publisher(kind, "/tf_static", topics.latched()).publish(fixed)
        for kind, topic, hear in (
            (WrenchStamped, "/wrench_transformer/base/wrench", self._on_wrench),
            (JointState, "/wrench_statics/holding", self._on_torques),
        ):
            node.create_subscription(kind, topic, hear, 1000, raw=True)
        self.alarms = set()
        node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)

    def run(self, seconds):
        self.loop.refresh()
        due = time.monotonic()
        end = due + seconds
        while (now := time.monotonic()) < end:
            if now >= due:
                due = max(due + 0.001, now - 0.02)
                self._send(time.time_ns())
            self.loop.take_messages(max(0, int((due - time.monotonic()) * 1e9)))

    def _send(self, stamp):
        self.sent += 1
        angle = tilt(stamp)
        c, s = cos(angle), sin(angle)
        x, z = push(stamp)
        force = (c * x - s * (z - WEIGHT), 0, s * x + c * (z - WEIGHT))
        self._wrenches.publish(self._write(stamp, (*force, 0, 0, 0)))
        if self.sent % 2:
            self._states.publish(cdr.write_efforts(stamp, "", ("tilt",), [angle], [0]))
        elif self.tf:
            turn = (0, 0, 0, 0, sin(angle / 2), 0, cos(angle / 2))
            self.tf.publish(cdr.write_transform(stamp, "base", "arm", turn))

    def _on_wrench(self, data):
        stamp, _, wrench = cdr.read_wrench(data)
        x, z = push(stamp)
        self._judge("transformer", wrench, (x, 0, z, 0, moment(stamp, x, z), 0))

    def _on_torques(self, data):
        state = cdr.read_joint_state(data)
        x, z = push(state.stamp)
        self._judge("statics", state.effort, [-moment(state.stamp, x, z - WEIGHT)])

    def _on_diagnostics(self, message):
        self.alarms |= {s.message for s in message.status if any(a in s.message for a in ALARMS)}

    def _judge(self, name, found, known):
        error = dist(found, known)
        self.heard[name] += 1
        self.errors[name] = max(self.errors[name], error if error < 1e30 else 1e30)


def soak(there, minutes, stack):
    driver, payload = (
        Driver(),
        Path(stack.enter_context(tempfile.TemporaryDirectory()), "tool.yaml"),
    )
    Payload("sensor", MASS, (0, 0, 0)).save(payload)
    common = {"payload_file": str(payload), "pose_source": "tf2" if driver.tf else "model"}
    nodes = {}
    for name, own in (("transformer", {"target_frames": ["base"]}), ("statics", {})):
        subject = Subject([*there, *node_command(name)], [], parameters=common | own)
        nodes[name] = psutil.Process(stack.enter_context(started(subject)).pid)

    def megabytes():
        return {name: node.memory_info().rss / 1e6 for name, node in nodes.items()}

    driver.run(WARM_UP)
    first, driver.sent = megabytes(), 0
    driver.heard.clear()
    driver.run(60 * minutes)
    last = driver.heard.copy()
    driver.run(1)
    if silent := [name for name in nodes if driver.heard[name] == last[name]]:
        sys.exit(f"{' and '.join(silent)} fell silent")
    if driver.alarms:
        sys.exit(f"false alarms: {driver.alarms}")
    print(f"{driver.sent} wrenches in {minutes:g} minutes, with poses from {common['pose_source']}")
    return [
        (
            name,
            100 * driver.heard[name] / driver.sent,
            1e9 * driver.errors[name],
            size,
            size - first[name],
        )
        for name, size in megabytes().items()
    ]


if __name__ == "__main__":
    enter_a_namespace()
    # Shared memory would go round the link.
    os.environ.update(FASTDDS_BUILTIN_TRANSPORTS="UDPv4", ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    with far_side(loss=0.05) as there, ros([]), ExitStack() as stack:
        rows = soak(there, float(sys.argv[1]) if sys.argv[1:] else 20.0, stack)
    print(table([("", "answered %", "largest error, nN", "MB", "grown by"), *rows], 2))
    sys.exit(any(r[1] < 90 or r[2] > 1e9 * MOST_ERROR or r[4] >= MOST_GROWTH for r in rows))
