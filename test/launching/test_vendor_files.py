"""Each shipped parameter file, launched as its first lines say, on the vendor's own description.

WRENCH_TOOLS_VENDORS names a folder with clones of Universal_Robots_ROS2_Description,
franka_description, lbr_fri_ros2_stack and, for the Panda's old names, franka_ros2 v0.1.13.
"""

import os
import re
import signal
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from support import ROOT, absent, close, require
from wrench_tools import Robot, Wrench
from wrench_tools.robot.xacro_files import run_xacro

require("tf2", "launch", "xacro")
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState

from support import installed
from support.cell import send_tf, yawed
from support.rig import Process, joint_message, six, wrench_message

PUSH = Wrench((12, -8, -15), (0.3, -0.2, 0.5))  # on the robot, in the tool's frame
POSE = (0.3, -0.9, 0.8, -1.7, 0.9, 1.4, 0.5)
UR = "ur.urdf.xacro", {"name": "ur", "ur_type": "ur10e"}
FRANKA_TOPIC = "/franka_robot_state_broadcaster/external_wrench_in_stiffness_frame"


class Vendor(NamedTuple):
    """The names are copied from the vendor's description and driver."""

    xacro: str
    xacro_args: dict
    topic: str
    tool: str
    base: str = "base_link"
    output: str = "base_link"  # of the parameter file: in `base`, and about it
    sign: int = 1
    namespace: str = ""


VENDORS = {
    "ur": Vendor(*UR, "/force_torque_sensor_broadcaster/wrench", "tool0"),
    "franka": Vendor("fr3.urdf.xacro", {}, FRANKA_TOPIC, "fr3_hand_tcp", "base", sign=-1),
    "panda": Vendor(
        "panda_arm.urdf.xacro", {"hand": "true"}, FRANKA_TOPIC, "panda_hand_tcp",
        base="panda_link0", output="panda_link0", sign=-1,
    ),
    "kuka_lbr": Vendor(
        "iiwa14.xacro", {"mode": "mock"}, "/lbr/force_torque_broadcaster/wrench", "lbr_link_ee",
        base="lbr_link_0", namespace="/lbr",
    ),
    # These two are for any arm with ROS's usual names.
    "cell": Vendor(*UR, "/wrench", "tool0"),
    "no_sensor": Vendor(*UR, "", "tool0"),
}  # fmt: skip


def description(vendor):
    folder = os.environ.get("WRENCH_TOOLS_VENDORS")
    files = sorted(Path(folder).rglob(vendor.xacro)) if folder else []
    if not files:
        if "vendors" in os.environ.get("WRENCH_TOOLS_REQUIRE", ""):
            absent("vendors")
        pytest.skip(f"needs {vendor.xacro} below WRENCH_TOOLS_VENDORS")
    return run_xacro(files[0], vendor.xacro_args)


def launch_arguments(name):
    """Return those of the command in the file's first comment. The readings are the URDF's own."""
    comment = (ROOT / "config" / f"{name}.yaml").read_text().split("\n\n")[0]
    return re.findall(r"\w+:=\S+", comment.replace("arm_file:=arm.yaml", "arm_file:=urdf"))


@contextmanager
def cell_beside_state_publisher(rig, name, urdf):
    installed.share()
    parameters = rig.folder / "description.yaml"
    parameters.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"robot_description": urdf}}}))
    commands = [
        ["run", "robot_state_publisher", "robot_state_publisher", "--ros-args",
         "--params-file", str(parameters), "-r", f"__ns:={VENDORS[name].namespace or '/'}"],
        ["launch", "wrench_tools", "cell.launch.py", *launch_arguments(name)],
    ]  # fmt: skip
    processes = [
        Process(["setsid", "ros2", *command], rig.folder / f"{command[0]}.log")
        for command in commands
    ]
    try:
        yield
    finally:
        for each in processes:
            if each.popen.poll() is None:
                os.killpg(each.popen.pid, signal.SIGINT)  # as Ctrl-C does
            each.wait()
            print(each.log)


@pytest.mark.parametrize("name", VENDORS)
def test_a_push_comes_out_in_the_base_and_in_the_joints(rig, name):
    vendor = VENDORS[name]
    urdf, space = description(vendor), vendor.namespace
    robot = Robot.from_urdf(urdf)
    q = dict(zip(robot.joints, (*POSE, 0.02), strict=False))  # the last is a finger
    torques = robot.external_torques(q, PUSH, vendor.tool)
    has_masses = name != "panda"
    efforts = (robot.gravity_torques(q) if has_masses else 0) - torques

    def step():
        now = rig.node.get_clock().now().nanoseconds
        state, frame = joint_message(now, q, [0] * len(q)), vendor.tool
        state.effort = efforts.tolist()
        rig.send(f"{space}/joint_states", state)
        if name == "ur":  # its driver adds a frame that is not in the URDF
            frame = "tool0_controller"
            send_tf(rig, pendant_tcp(now, robot.pose(q, "tool0", "base"), frame))
        if vendor.topic:
            reading = vendor.sign * PUSH.as_vector("force_torque")
            rig.send(vendor.topic, wrench_message(now, frame, reading))

    in_base = rig.collect(WrenchStamped, f"{space}/wrench_transformer/{vendor.output}/wrench", 1)
    contact = rig.collect(WrenchStamped, f"{space}/wrench_transformer/contact/wrench", 1)
    external = rig.collect(JointState, f"{space}/wrench_statics/external", 1)
    nodes = f"{space}/wrench_transformer", f"{space}/wrench_statics"

    def is_healthy():
        if not all(rig.statuses[node] for node in nodes):
            return False
        transformer, statics = (rig.statuses[node][-1] for node in nodes)
        if has_masses:
            return transformer.level == statics.level == b"\0"
        return transformer.level == b"\0" and statics.message.startswith("no masses")

    with cell_beside_state_publisher(rig, name, urdf):
        rig.until(lambda: in_base and contact and external and is_healthy(), step, 60, 0.01)
    expected = (robot.pose(q, vendor.tool, vendor.base) @ PUSH).as_vector("force_torque")
    close(six(in_base[-1]), expected, 0.01)
    close(six(contact[-1])[:3], expected[:3], 0.01)
    close(external[-1].effort, torques, 0.01)


def pendant_tcp(stamp, pose, frame):
    message = yawed(stamp, "base", frame, pose.position, 0)
    r = message.transform.rotation
    r.x, r.y, r.z, r.w = Rotation.from_matrix(np.array(pose.rotation)).as_quat().tolist()
    return message


def test_each_shipped_parameter_file_has_a_test():
    files = {
        each.stem for each in ROOT.glob("config/*.yaml") if "ros__parameters" in each.read_text()
    }
    # The others are in test/gazebo, test/config and test_controllers.py.
    assert files == {*VENDORS, "gazebo", "kuka_lbr_driver", "hand_guiding"}
