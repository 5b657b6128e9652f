"""`plan` takes the URDF and the start from a running robot."""

import itertools
import sys

import yaml

from support import require
from wrench_tools import demo

require("rclpy")
from support.rig import joint_message

NAMES = "shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"
START = dict(zip(NAMES, (0.1, 0.2, 0.8, 0.0, 0.6, -0.3), strict=True))


def plan(rig, each):
    rig.latch("/left/robot_description", demo.URDF.read_text())
    words = "-m wrench_tools plan tour --frame sensor --tool 0.06 0.16 --controller left/arm -o"
    process = rig.run([sys.executable, *words.split(), rig.folder / "goal.yaml"])
    rig.until(lambda: process.popen.poll() is not None, each, period=0.05)
    return process


def test_the_plan_starts_where_the_arm_stands(rig):
    def send():
        rig.send("/left/joint_states", joint_message(1, START))
        rig.send("/left/joint_states", joint_message(1, {"belt": 2.0}))

    assert "send_goal /left/arm/follow_joint_trajectory " in plan(rig, send).log
    points = yaml.safe_load((rig.folder / "goal.yaml").read_text())["trajectory"]["points"]
    assert points[0]["positions"] == points[-1]["positions"] == list(START.values())


def test_a_moving_arm_is_refused(rig):
    angles = itertools.count(0.8, 0.01)

    def send():
        rig.send("/left/joint_states", joint_message(1, START | {"elbow": next(angles)}))

    assert "'elbow' is moving" in plan(rig, send).log
    assert not (rig.folder / "goal.yaml").exists()


def test_a_silent_robot_is_named(rig):
    assert "nothing came on joint_states" in plan(rig, None).log
