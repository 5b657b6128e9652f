"""The demo's world in a real Gazebo, with more sensors, and a listener that keeps every byte."""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial

import yaml
from ament_index_python import get_packages_with_prefixes
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String

from support import ROOT
from support.rig import Process
from wrench_tools import cdr, demo
from wrench_tools.demo.drive import ARM
from wrench_tools.demo.processes import node_command
from wrench_tools.demo.story import Step
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import Loop
from wrench_tools.nodes.main import ros

CONTACT, HOLDING = "/wrench_transformer/contact/wrench", "/wrench_statics/holding"
TOOL, TOUCH, STEP = "/wrench_transformer/tool", "/wrench_transformer/touch", "/demo_tour/step"
PUSH = (12, -8, -15, 0, 0, 0.5)  # of world.sdf: in the world's axes, about the tcp
MORE_SENSORS = {"/reversed": "sensor_joint"} | {f"/in/{joint}": joint for joint in ARM.joints}


def write_files(folder, more_sensors):
    """Write the shipped arm and bridge file, each with more sensors: a joint for each topic."""
    bridge, sensors = yaml.safe_load((ROOT / "config" / "gazebo_bridge.yaml").read_text()), ""
    wrench = next(entry for entry in bridge if entry["topic_name"] == "/wrench")
    for topic, joint in more_sensors.items():
        bridge.append(wrench | {"topic_name": topic})
        sensors += (
            f'<gazebo reference="{joint}"><sensor name="judge" type="force_torque">'
            f"<update_rate>25</update_rate><topic>{topic}</topic><force_torque>"
            "<frame>child</frame><measure_direction>parent_to_child</measure_direction>"
            "</force_torque></sensor></gazebo>"
        )
    (folder / "arm.urdf").write_text(
        demo.URDF.read_text().replace("</robot>", f"{sensors}</robot>")
    )
    (folder / "bridge.yaml").write_text(yaml.safe_dump(bridge))
    shutil.copy(demo.WORLD, folder)


class Simulation:
    def __init__(self, prefix, folder):
        self.prefix, self.folder, self.processes = prefix, folder, []
        # Gazebo has libraries and a Python of its own, and must not meet those of ROS.
        kept = {key: value for key, value in os.environ.items() if key.startswith(("GZ_", "ROS_"))}
        self._apart = kept | {"PATH": f"{prefix}/bin:{os.defpath}", "HOME": str(folder)}
        self._for_gz = self._apart | {
            "GZ_SIM_RESOURCE_PATH": str(folder),
            "_ROS_WHEELS_BOOTSTRAP_COMPLETE": "1",
        }
        self.node, self.heard = Node("judge"), defaultdict(list)
        self.loop = Loop(self.node)
        for topic in ("/wrench", CONTACT, *MORE_SENSORS):
            topics.listen(self.node, WrenchStamped, topic, self.heard[topic].append)
        for topic in ("/joint_states", HOLDING):
            topics.listen(self.node, JointState, topic, self.heard[topic].append)
        for kind, topic in ((String, TOOL), (Bool, TOUCH), (String, STEP)):
            self.node.create_subscription(
                kind, topic, partial(self._note, topic), topics.latched(50)
            )
        self.push = self.node.create_publisher(Bool, "push", 10)
        latched = self.node.create_publisher(String, "robot_description", topics.latched())
        latched.publish(String(data=demo.URDF.read_text()))

    def start_nodes(self, file, *settings):
        parameters = ["--params-file", str(file)]
        parameters += [word for each in settings for word in ("-p", each)]
        self.run(node_command("transformer", *parameters))
        self.run(node_command("statics", *parameters))

    def start_gazebo(self, more_sensors):
        write_files(self.folder, more_sensors)
        file = self.folder / "bridge.yaml"
        sourced = get_packages_with_prefixes() if os.environ.get("AMENT_PREFIX_PATH") else {}
        if prefix := sourced.get("ros_gz_bridge"):
            bridge = f"{prefix}/lib/ros_gz_bridge/parameter_bridge"
            self.run([bridge, "--ros-args", "-p", f"config_file:={file}"])
        else:
            self.run([self.prefix / "bin/python", ROOT / "test/gazebo/relay.py", file], self._apart)
        self.run(["gz", "sim", "-s", "-r", self.folder / "world.sdf"], self._for_gz)

    @contextmanager
    def verb(self, words, status=0):
        """Run a verb beside the block, and then wait for its end."""
        command = [sys.executable, "-m", "wrench_tools", *words.split()]
        process = Process(command, self.folder / f"{words.split()[0]}.log")
        try:
            yield process
            self.until(lambda: process.popen.poll() is not None, timeout=600)
        finally:
            process.stop()
            print(process.log)
        assert process.popen.returncode == status

    def finish(self, words, status=0):
        with self.verb(words, status) as process:
            pass
        return process.log

    def reset(self):
        request = "-s /world/cell/control --reqtype gz.msgs.WorldControl --reptype gz.msgs.Boolean"
        command = ["gz", "service", *request.split(), "--timeout", "20000"]
        asking = subprocess.Popen([*command, "--req", "reset: {all: true}"], env=self._for_gz)
        self.until(lambda: asking.poll() is not None)

    def until_step(self, step):
        self.until(lambda: self.heard[STEP] and Step(self.heard[STEP][-1][1]) == step)

    def until(self, condition, timeout=300):
        end = time.monotonic() + timeout

        def tick():
            assert all(each.popen.poll() is None for each in self.processes), "a process has ended"
            assert time.monotonic() < end, "the condition never held"
            return None if condition() else 0.1

        self.loop.run(tick)

    def _note(self, topic, message):
        """Keep a message that has no stamp, together with the sensor's latest stamp."""
        wrenches = self.heard["/wrench"]
        self.heard[topic].append(
            (cdr.read_wrench(wrenches[-1])[0] if wrenches else 0, message.data)
        )

    def run(self, command, environment=None):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(Process(command, log, environment))


@contextmanager
def simulation(prefix, folder):
    with ros([]):
        running = Simulation(prefix, folder)
        try:
            yield running
        finally:
            for process in running.processes:
                process.stop()
                print(process.log)
            running.node.destroy_node()
