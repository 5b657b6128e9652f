import re

import numpy as np
import pytest

from support import DATA, close, require, urdfs
from wrench_tools import Pipeline, Robot, Wrench, process, read_recording

MS = 10**6
FINGER = [
    urdfs.link("knuckle", 0.05, (0.02, 0, 0)),
    urdfs.link("tip", 0.05, (0.03, 0, 0)),
    urdfs.joint("grip", "revolute", "tool", "knuckle", axis=(0, 1, 0)),
    urdfs.joint("bend", "revolute", "knuckle", "tip", (0.05, 0, 0), more=urdfs.mimic("grip", -1)),
]


def statics(tmp_path, urdf):
    (tmp_path / "arm.urdf").write_text(urdf)
    config = {"tf_timeout": 0, "input": {"weight": "removed"}}
    return Pipeline(config, node="wrench_statics", urdf=tmp_path / "arm.urdf")


@pytest.mark.parametrize(
    ("urdf", "lower", "upper", "default"),
    [
        (urdfs.gripper(), 0, 0.04, 0),
        (urdfs.gripper(), 0.02, 0.04, 0.03),
        (urdfs.seesaw(*FINGER), -1, 2, 0),
    ],
    ids=["slides", "zero is outside", "turns"],
)
def test_the_stated_error_covers_every_position_of_the_gripper(
    tmp_path, urdf, lower, upper, default
):
    urdf = urdf.replace('lower="-9" upper="9"', f'lower="{lower}" upper="{upper}"')
    pipeline, robot, worst = statics(tmp_path, urdf), Robot.from_urdf(urdf), 0
    for k, tilt in enumerate(np.linspace(-3, 3, 13), 1):
        gravity = pipeline.add_joint_state(k * MS, {"tilt": tilt}, {"tilt": 0})[0]
        close(gravity.positions, (tilt, default))
        truths = robot.gravity_torques([(tilt, grip) for grip in np.linspace(lower, upper, 9)])
        worst = max(worst, abs(truths - gravity.torques).max())
    close(pipeline.add_wrench(k * MS, "tool", Wrench((0, 0, -10)))[0].torques, (5, 0))
    (warning,) = pipeline.take_problems()
    stated = float(re.search(r"up to (\S+) N·m", warning)[1])
    assert worst <= stated < 4 * worst
    pipeline.add_joint_state(20 * MS, {"tilt": 0, "grip": 0.03}, {"tilt": 0, "grip": 0})
    pipeline.add_wrench(20 * MS, "tool", Wrench())
    assert not pipeline.take_problems()


def test_a_gripper_that_falls_silent_keeps_its_position(tmp_path):
    pipeline = statics(tmp_path, urdfs.gripper())
    pipeline.add_joint_state(MS, {"tilt": 0, "grip": 0.03})
    close(pipeline.add_joint_state(9000 * MS, {"tilt": 1})[0].positions, (1, 0.03))


@pytest.mark.parametrize(
    ("urdf", "state"), [(urdfs.gripper(), {"grip": 0}), (urdfs.two_links(), {"shoulder": 0})]
)
def test_a_joint_of_the_arm_is_never_guessed(tmp_path, urdf, state):
    pipeline = statics(tmp_path, urdf)
    assert not pipeline.add_joint_state(MS, state)
    assert pipeline.dropped == {"missing joint": 1}


def test_process_does_without_a_finger_too():
    require("data")
    inputs = DATA.parent / "inputs"
    table = read_recording(inputs / "tables/no_finger.csv", urdf=inputs / "robots/one.urdf")
    done = process(table, inputs / "statics.yaml", frame="tool0")
    close(done["external"].torques[:, 0], 5)
    assert (done.dropped, "silent joint" in " ".join(done.notes)) == (0, True)
