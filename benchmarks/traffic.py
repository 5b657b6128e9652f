"""A driver and a listener in one process, and the measurement of one node between them."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from math import cos, dist, sin, tau
from pathlib import Path

import psutil
import yaml
from geometry_msgs.msg import InertiaStamped, TransformStamped, WrenchStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import Robot, cdr, demo
from wrench_tools.demo.processes import node_command
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import ros

FIXED = ["tool0", "tool1", "tool2", "tool3"]
OF_JOINT_STATES = ("gravity", "coriolis", "estimated/torques")
_SWING = 3_150_000_000  # ns a cycle: about 2 rad/s, and a whole number of poses at each rate


def angle(stamp):
    """Of each joint."""
    return 0.5 * sin(tau * (stamp % _SWING) / _SWING)


def speed(stamp):
    return 0.5e9 * tau / _SWING * cos(tau * (stamp % _SWING) / _SWING)


def arm(joints):
    """A chain from `link0`, with `sensor` on its last link and the `FIXED` frames beyond that."""
    inertial = (
        '<inertial><origin xyz="0 0.02 0.05"/><mass value="0.5"/>'
        '<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial>'
    )
    parts = ['<link name="link0"/>']
    for parent, child, axis in edges(joints):
        limit = f'<axis xyz="{axis}"/><limit lower="-3" upper="3" effort="9000" velocity="9"/>'
        parts.append(
            f'<link name="{child}">{inertial * (child not in FIXED)}</link>'
            f'<joint name="to_{child}" type="{"revolute" if axis else "fixed"}">'
            f'<parent link="{parent}"/><child link="{child}"/><origin xyz="0 0 0.1"/>'
            f"{limit * bool(axis)}</joint>"
        )
    return f'<robot name="arm">{"".join(parts)}</robot>'


def edges(joints):
    moving = [(f"link{k}", f"link{k + 1}", "0 1 0" if k % 2 else "0 0 1") for k in range(joints)]
    return [*moving, (f"link{joints}", "sensor", ""), *(("sensor", tool, "") for tool in FIXED)]


@dataclass
class Traffic:
    """Rates in Hz. With `tf` None nothing of tf2 is needed; with 0 there is only /tf_static."""

    wrench: int = 1000
    joint_states: int = 0
    tf: int | None = None
    joints: int = 6
    efforts: bool = False
    part: bool = False
    is_judged: bool = False  # compare the first output, in link0, with the truth


@dataclass
class Subject:
    """A node's command, and its outputs, each of which should answer every one of its inputs."""

    command: list
    outputs: list
    kind: type = WrenchStamped
    parameters: dict = field(default_factory=dict)
    partner: "Subject | None" = None  # a node that runs beside it, and whose CPU counts too

    def in_checkout(self, folder):
        """Return the same node, run from another checkout of this package."""
        partner = self.partner and self.partner.in_checkout(folder)
        return replace(self, command=["env", "-C", folder, *self.command], partner=partner)


def transformer(frames, **parameters):
    outputs = [f"/wrench_transformer/{frame}/wrench" for frame in frames]
    parameters["target_frames"] = frames
    return Subject(node_command("transformer"), outputs, parameters=parameters)


def statics(**parameters):
    names = ["external", "holding", *OF_JOINT_STATES[: 3 if "estimate" in parameters else 2]]
    outputs = [f"/wrench_statics/{name}" for name in names]
    return Subject(node_command("statics"), outputs, JointState, parameters)


@dataclass
class Figures:
    cpu: float  # µs of all the node's threads, for each wrench that it answered
    load: float  # % of a core
    median: float  # µs from sending a wrench to hearing an output of it
    p99: float
    loss: float  # %
    memory: float  # MB resident
    rate: float  # Hz that the driver reached
    error: float  # N rms


class Driver:
    """Sends prepared bytes with fresh stamps, so that it leaves the node a core of its own."""

    def __init__(self, traffic):
        self.node = node = Node("driver")
        self.loop, self.streams, self.sent = Loop(node), [], defaultdict(list)
        description = node.create_publisher(String, "robot_description", topics.latched())
        description.publish(String(data=arm(traffic.joints)))
        if traffic.joint_states:
            names = [f"to_link{k + 1}" for k in range(traffic.joints)]
            states = [
                JointState(
                    name=names,
                    position=[angle(stamp) for _ in names],
                    velocity=[speed(stamp) for _ in names],
                    effort=[1.0 for _ in names if traffic.efforts],
                )
                for stamp in _cycle(traffic.joint_states)
            ]
            self._stream("joint_states", traffic.joint_states, states, lambda state: [state])
        if traffic.tf is not None:
            self._tf(traffic)
        if traffic.part:
            part = InertiaStamped()
            part.header.frame_id, part.inertia.m = "tool0", 0.5
            node.create_publisher(InertiaStamped, "held_part", topics.latched()).publish(part)
        wrenches = [WrenchStamped() for _ in range(7)]
        for k, each in enumerate(wrenches):  # with a little noise, or the sensor would seem frozen
            each.header.frame_id, each.wrench.torque.y = "sensor", 1.0
            each.wrench.force.x = 10 + k / 10**6
        if traffic.wrench:
            self._stream("wrench", traffic.wrench, wrenches, lambda each: [each])

    def _tf(self, traffic):
        from tf2_msgs.msg import TFMessage

        def message(angle, moving):
            transforms = []
            for parent, child, axis in edges(traffic.joints):
                if bool(axis) == moving:
                    transforms.append(each := TransformStamped(child_frame_id=child))
                    each.header.frame_id, each.transform.translation.z = parent, 0.1
                    turn = each.transform.rotation
                    turn.w = cos(angle / 2)
                    setattr(turn, "y" if axis == "0 1 0" else "z", sin(angle / 2))
            return TFMessage(transforms=transforms)

        static = self.node.create_publisher(TFMessage, "/tf_static", topics.latched())
        static.publish(message(0.0, False))
        if traffic.tf:
            messages = [message(angle(stamp), True) for stamp in _cycle(traffic.tf)]
            self._stream("/tf", traffic.tf, messages, lambda each: each.transforms)

    def _stream(self, topic, rate, messages, stamped_parts):
        mark = b"\x7f\x7e\x7d\x7c\x04\x03\x02\x01"
        for message in messages:
            for part in stamped_parts(message):
                part.header.stamp.sec, part.header.stamp.nanosec = 0x7C7D7E7F, 0x01020304
        pieces = [serialize_message(message).split(mark) for message in messages]
        publish = topics.offer(self.node, type(messages[0]), topic).publish
        self.streams.append({"topic": topic, "period": 1 / rate, "due": 0.0, "count": 0})
        self.streams[-1] |= {"pieces": pieces, "publish": publish}

    def run(self, seconds, until=lambda: False):
        end = time.monotonic() + seconds
        self.loop.refresh()
        while (now := time.monotonic()) < end and not until():
            for stream in self.streams:
                if now >= stream["due"]:
                    self._send(stream, now)
            due = min([stream["due"] for stream in self.streams], default=now + 0.1)
            self.loop.take_messages(max(0, int((due - time.monotonic()) * 1e9)))

    def _send(self, stream, now):
        stamp, count, period = time.time_ns(), stream["count"], stream["period"]
        if stream["topic"] == "wrench":
            stream["due"] = max(stream["due"] + period, now - 0.005)
        else:  # a prepared pose is true at one time only, so it gets that stamp
            count, late = divmod(stamp, round(period * 1e9))
            stamp, stream["due"] = stamp - late, now + period - late / 1e9 + 1e-5
        seconds, rest = divmod(stamp, cdr.SECOND)
        pieces = stream["pieces"][count % len(stream["pieces"])]
        stream["publish"]((seconds | rest << 32).to_bytes(8, "little").join(pieces))
        stream["count"] += 1
        self.sent[stream["topic"]].append(stamp)


def _cycle(rate):
    return range(0, _SWING, 10**9 // rate)


@contextmanager
def started(subject):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "parameters.yaml")
        parameters = {"use_sim_time": False, **subject.parameters}
        file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
        with Path(folder, "output").open("w+") as log:
            command = [*subject.command, "--params-file", str(file)]
            environment = {**os.environ, "ROS_HOME": folder}  # no saved state of another run
            process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
            try:
                yield process
            except RuntimeError:
                print(Path(log.name).read_text(), file=sys.stderr)
                raise
            finally:
                process.send_signal(signal.SIGINT)
                try:
                    process.wait(10)
                finally:
                    process.kill()


def cpu_seconds(processes):
    """By Linux's clock for a process's CPU time."""
    return sum(time.clock_gettime(~each.pid << 3 | 2) for each in processes)


def listening(driver, subject):
    """Return, for each output, a dict from a stamp to the time at which it was heard."""

    def hear(times, data):
        stamp = int.from_bytes(data[4:12], "little")
        times[(stamp & 0xFFFFFFFF) * cdr.SECOND + (stamp >> 32)] = time.time_ns()

    heard = [{} for _ in subject.outputs]
    qos = QoSProfile(depth=5000, reliability=ReliabilityPolicy.RELIABLE)
    for topic, times in zip(subject.outputs, heard, strict=True):
        driver.node.create_subscription(subject.kind, topic, partial(hear, times), qos, raw=True)
    return heard


def rms_error(messages, traffic):
    robot, errors = Robot.from_urdf(arm(traffic.joints)), []
    for stamp, _, wrench in map(cdr.read_wrench, messages):
        direction = robot.pose([angle(stamp)] * traffic.joints, "sensor").rotation[:, 0]
        errors.append(dist(wrench[:3], 10 * direction) ** 2)
    return statistics.fmean(errors) ** 0.5 if errors else float("nan")


def measure(subject, traffic, seconds):
    driver = Driver(traffic)
    heard, judged = listening(driver, subject), []
    if traffic.is_judged:
        topics.listen(driver.node, WrenchStamped, subject.outputs[0], judged.append)
    with ExitStack() as stack:
        nodes = [stack.enter_context(started(each)) for each in (subject, subject.partner) if each]

        def is_up():
            return all(heard) if traffic.wrench else driver.node.count_publishers("/diagnostics")

        driver.run(30, is_up)
        if not is_up():
            raise RuntimeError("the node stays silent")
        driver.run(1.0 if traffic.wrench else 3.0)
        judged.clear()
        driver.sent, cpu = (sent := defaultdict(list)), cpu_seconds(nodes)
        driver.run(seconds)
        driver.sent, cpu = defaultdict(list), cpu_seconds(nodes) - cpu
        driver.run(0.3)
        memory = sum(psutil.Process(each.pid).memory_info().rss for each in nodes) / 1e6
    driver.node.destroy_node()
    due = [
        (times, stamp)
        for topic, times in zip(subject.outputs, heard, strict=True)
        for stamp in sent["joint_states" if topic.endswith(OF_JOINT_STATES) else "wrench"]
    ]
    delays = [(times[stamp] - stamp) / 1e3 for times, stamp in due if stamp in times]
    cuts = statistics.quantiles(delays, n=100) if len(delays) > 1 else [float("nan")] * 99
    loss = 100 * (1 - len(delays) / len(due)) if due else 0.0
    each = 1e6 * cpu * len(heard) / len(delays) if delays else float("nan")
    rate = len(sent["wrench"]) / seconds
    return Figures(
        each,
        100 * cpu / seconds,
        cuts[49],
        cuts[98],
        loss,
        memory,
        rate,
        rms_error(judged, traffic),
    )


def isolated_ros():
    os.environ.update(demo.isolation(demo.spare_domain(os.getpid())))
    return ros([])
