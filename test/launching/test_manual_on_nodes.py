"""The manual's `ros2` commands, as they are written, beside an arm with a raw sensor."""

import re
import shlex
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import ROOT, close, manual, require
from support.simulated import GRAVITY, Tool
from wrench_tools import Payload, Robot, demo

require("tf2", "launch")
from geometry_msgs.msg import TransformStamped
from ros2run.api import get_executable_path

from support import installed
from support.cell import send_tf
from support.rig import MS, joint_message, set_header, wrench_message

STEPS = manual.commands_for(manual.ON_NODES, manual.README)
OTHERS = [
    each
    for each in dict.fromkeys(manual.commands_for(manual.ON_NODES, *manual.PAGES))
    if each not in STEPS
]
STARTS = ("ros2 launch", "ros2 run")
PART = 0.5  # kg


class User:
    """Types commands, while the demo arm rests or visits twelve poses."""

    def __init__(self, rig):
        self.rig, self.robot, rng = rig, Robot.from_file(demo.URDF), np.random.default_rng(0)
        self.tool, self.postures = Tool.random(rng), rng.uniform(-2.5, 2.5, (12, 6))
        self.tool.mass, self.postures[0] = (
            1.2,
            (0, 0.2, 0.8, 0, 0.6, 0),
        )  # as the README has it, and clear
        self.ticks, self.stamp, self.is_touring, self.load = 0, 0, False, 0.0
        rig.latch("robot_description", demo.URDF.read_text())
        fixed = self.transform("world", "base_link"), self.transform("sensor", "tcp")
        send_tf(rig, *fixed, static=True)

    @property
    def q(self):
        return self.postures[self.ticks // 50 % 12]

    def transform(self, parent, child):
        pose = self.robot.pose(self.q, parent).inverse() @ self.robot.pose(self.q, child)
        message = set_header(TransformStamped(child_frame_id=child), self.stamp, parent)
        p, r = message.transform.translation, message.transform.rotation
        p.x, p.y, p.z = pose.position.tolist()
        r.x, r.y, r.z, r.w = Rotation.from_matrix(pose.rotation.copy()).as_quat().tolist()
        return message

    def tick(self):
        self.is_touring = self.is_touring and "That is enough" not in self.rig.processes[-1].log
        self.ticks += self.is_touring
        self.stamp += 1000 * MS if self.is_touring and self.ticks % 50 == 0 else 20 * MS
        R, tool = self.robot.pose(self.q, "sensor").rotation, self.tool
        force = (tool.mass + self.load) * GRAVITY @ R
        reading = np.r_[force, np.cross(tool.com, force)] + tool.bias
        positions = dict(zip(self.robot.joints, self.q, strict=True))
        send_tf(self.rig, self.transform("base_link", "sensor"))
        self.rig.send("joint_states", joint_message(self.stamp, positions))
        self.rig.send("/ft_sensor/wrench", wrench_message(self.stamp, "sensor", reading))

    def wait(self, condition):
        self.rig.until(condition, self.tick, period=0.01)

    def start(self, command):
        """Start nodes, and wait until each has sent its diagnostics."""
        names = re.findall(r"__node:=(\w+)", command) or ["wrench_transformer", "wrench_statics"]
        names += ["flexible_tool"] * ("rod_file:=" in command)
        space = "".join(f"/{each}" for each in re.findall(r"namespace:=/?(\w+)", command))
        self.rig.statuses.clear()
        words = shlex.split(command)
        if words[1] == "run":  # it would not pass our Ctrl-C on, so start what it starts
            words[:4] = [get_executable_path(package_name=words[2], executable_name=words[3])]
        process = self.rig.run(words)
        self.wait(
            lambda: (
                process.popen.poll() is not None
                or all(self.rig.statuses[f"{space}/{name}"] for name in names)
            )
        )
        assert process.popen.poll() is None, command
        return process

    def type(self, command):
        """Run a command to its end. It must leave no daemon, and `echo` must end."""
        words = shlex.split(command)
        words += ["--once"] * (words[2] == "echo" and "--once" not in words)
        searches = words[1] == "param" or words[2] == "echo"
        self.is_touring = "--live" in words
        for seconds in ("1", "4", "10", "30"):  # a busy machine needs longer to find the node
            process = self.rig.run(words + ["--no-daemon", "--spin-time", seconds] * searches)
            self.wait(lambda process=process: process.popen.poll() is not None)
            if not re.search("Node not found|Could not determine the type", process.log):
                break
        self.is_touring = False
        assert process.popen.returncode == 0, command
        assert not re.search("success=False|parameter failed", process.log), command
        return process.log


@pytest.fixture
def user(rig, tmp_path, monkeypatch):
    installed.share()
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "config" / "cell.yaml", "my_cell.yaml")
    return User(rig)


def test_the_readme_leads_from_a_raw_sensor_to_a_weighed_part_and_a_touch(user):
    said = ""
    for command in STEPS:
        if command.startswith(STARTS):
            user.start(command)
            user.load = 1
            continue
        if "/weigh" in command:
            user.load = PART
        said += user.type(command)
    assert "ros2 action send_goal" in said
    close(Payload.from_file("my_cell/tool.yaml").mass, user.tool.mass, 1e-4)
    close(float(re.search(r"force:.*?z: (\S+)", said, re.DOTALL)[1]), -9.81, 0.01)
    assert "data: true" in said
    assert re.search(r"success=True.*0\.500\d*[^\n]*kg", said)


def test_the_other_pages_commands_work_on_a_running_cell(user, tmp_path):
    (arms,) = manual.examples(ROOT / "docs" / "changing_cell.md", "yaml two arms")
    (tmp_path / "arms.yaml").write_text(arms)
    shutil.copy(ROOT / "config" / "steel_rod.yaml", "probe.yaml")
    elbow = "{mass: 2, com: [0, 0, 0], inertia: {ixx: 1, ixy: 0, ixz: 0, iyy: 1, iyz: 0, izz: 1}}"
    (tmp_path / "arm.yaml").write_text(f"{{schema: 1, robot: demo, joints: {{elbow: {elbow}}}}}")
    user.tool.bias[:] = 0
    for name in ("tool", "suction_cup", "gripper", "drill"):
        Payload(frame="sensor", mass=user.tool.mass, com=user.tool.com).save(f"{name}.yaml")
    launch = "ros2 launch wrench_tools cell.launch.py wrench_topic:=/ft_sensor/wrench"
    cell = user.start(f"{launch} params_file:=my_cell.yaml payload_file:=tool.yaml")
    for command in OTHERS:
        if not command.startswith(STARTS):
            user.type(command)
    cell.stop()
    for command in OTHERS:
        if command.startswith(STARTS):
            assert user.start(command).stop() == 0
