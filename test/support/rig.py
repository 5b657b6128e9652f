"""Real node processes, and an ordinary rclpy node that talks to them over DDS."""

import json
import signal
import subprocess
import time
from collections import defaultdict

import pytest
import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools.demo.processes import node_command

SECOND, MS = 10**9, 10**6
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def set_header(message, stamp, frame=""):
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(stamp, SECOND)
    message.header.frame_id = frame
    return message


def stamp_of(message):
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def wrench_message(stamp, frame, numbers):
    message = set_header(WrenchStamped(), stamp, frame)
    f, t = message.wrench.force, message.wrench.torque
    f.x, f.y, f.z, t.x, t.y, t.z = map(float, (*numbers, 0, 0, 0)[:6])
    return message


def joint_message(stamp, positions, velocities=()):
    message = JointState(name=list(positions), position=[float(q) for q in positions.values()])
    message.velocity = [float(v) for v in velocities]
    return set_header(message, stamp)


def six(message):
    f, t = message.wrench.force, message.wrench.torque
    return f.x, f.y, f.z, t.x, t.y, t.z


class Process:
    def __init__(self, command, log, environment=None):
        self._log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(command, stdout=file, stderr=file, env=environment)

    @property
    def log(self):
        return self._log.read_text()

    def wait(self):
        try:
            return self.popen.wait(30)
        finally:
            self.popen.kill()

    def stop(self, how=signal.SIGINT):
        self.popen.send_signal(how)
        return self.wait()


class Rig:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("rig", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._publishers, self._fast = {}, []
        self.statuses = defaultdict(list)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        statuses = [each.stop() for each in self.processes if each.popen.poll() is None]
        self._executor.shutdown()
        self.node.destroy_node()
        if self._fast:
            self._fast_node.destroy_node()
        self._context.shutdown()
        logs = "".join(each.log for each in self.processes)
        print(logs)
        assert "Traceback" not in logs
        assert not any(statuses), "Ctrl-C must give the status 0"

    def run(self, command):
        self.processes.append(Process(command, self.folder / f"{len(self.processes)}.log"))
        return self.processes[-1]

    def start(self, entry, *arguments, **parameters):
        if parameters:
            file = self.folder / f"{len(self.processes)}.yaml"
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            arguments = ("--params-file", str(file), *arguments)
        return self.run(node_command(entry, *arguments))

    def publisher(self, kind, topic, qos=1000):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    def withdraw(self, topic):
        self.node.destroy_publisher(self._publishers.pop(topic))

    def send(self, topic, message):
        self.publisher(type(message), topic).publish(message)

    def latch(self, topic, text):
        self.publisher(String, topic, LATCHED).publish(String(data=text))

    def collect(self, kind, topic, qos=5000):
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def collect_fast(self, kind, topic):
        """Collect a stream of 1 kHz, behind which the executor would starve all else."""
        if not self._fast:
            self._fast_node = rclpy.create_node("fast_rig", context=self._context)
        self._fast.append((self._fast_node.create_subscription(kind, topic, print, 5000), []))
        return self._fast[-1][1]

    def convention(self, topic, each=None, **wanted):
        """Return a wrench topic's convention, once it is final and has the wanted facts."""
        texts = self.collect(String, f"{topic}/convention", LATCHED)

        def final():
            facts = json.loads(texts[-1].data) if texts else {"provisional": True}
            return "provisional" not in facts and wanted.items() <= facts.items() and facts

        return self.until(final, each)

    def until(self, condition, each=None, timeout=120, period=0.005):
        """Call `each` once a period until the condition holds, and return its value.

        The timeout is long, because DDS can stall for 20 s beside a stopped or starved process.
        """
        __tracebackhide__ = True
        end = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > end:
                said = {name: every[-1].message for name, every in self.statuses.items() if every}
                pytest.fail(f"the condition never held; the nodes say {said}")
            due = time.monotonic() + period
            if each:
                each()
            for subscription, messages in self._fast:
                while taken := subscription.handle.take_message(subscription.msg_type, False):
                    messages.append(taken[0])
            self._executor.spin_once(timeout_sec=0)
            while (left := due - time.monotonic()) > 0:
                self._executor.spin_once(timeout_sec=left)
        return value

    def complaint(self, node, words, each=None):
        """Wait until a node's diagnostics hold these words, and return that status."""
        __tracebackhide__ = True
        seen = len(self.statuses[node])
        return self.until(
            lambda: next((s for s in self.statuses[node][seen:] if words in s.message), None), each
        )

    def counts(self, node):
        values = self.statuses[node][-1].values if self.statuses[node] else []
        return defaultdict(int, {v.key: int(v.value) for v in values if v.value.isdigit()})

    def call(self, kind, service, request, each=None):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready, each)
        future = client.call_async(request)
        self.until(future.done, each)
        return future.result()

    def _on_diagnostics(self, message):
        for status in message.status:
            self.statuses[status.name].append(status)
