"""Running nodes that are killed and started again."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from support import close, require
from support.wrist import BIAS, BOX, DRILL, GRIPPER, holding_torque, push, save_tool

require("rclpy")
from geometry_msgs.msg import InertiaStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from support.cell import STATICS, TRANSFORMER
from support.rig import LATCHED, six, stamp_of
from support.shift import Shift, part_message


def since(time, messages):
    return [each for each in messages if stamp_of(each) > time]


@pytest.mark.parametrize("source", ["model", "tf2"])
def test_the_state_comes_back_and_a_fresh_calibration_wins(rig, source):
    require(*["tf2"] * (source == "tf2"))
    shift = Shift(rig, source)
    heard = shift.wrenches, shift.external
    gravity = rig.collect_fast(JointState, f"{STATICS}/gravity")
    node, shift.zero = shift.start("transformer"), BIAS + push(3, 4)
    shift.start("statics")
    shift.until_statics_follows()
    assert shift.tare(*heard).success
    shift.bodies = [DRILL]
    assert shift.set(payload_file=save_tool(rig.folder / "drill.yaml", DRILL)).successful
    parts = rig.publisher(InertiaStamped, "held_part", LATCHED)
    parts.publish(part_message(0, 2.0))  # the weighing corrects it, and it must not come back
    shift.until(lambda: shift.tools and json.loads(shift.tools[-1].data)["part"])
    shift.bodies = [DRILL, BOX]
    for shift.angle in (0.3, 1.3):
        shift.flow(*heard, seconds=0.3)
        assert shift.call("weigh").success
    killed = shift.flow(*heard, gravity)
    node.stop(signal.SIGKILL)
    node = shift.start("transformer")
    shift.flow(*heard, gravity, seconds=0.5)
    close([six(each) for each in since(killed, shift.wrenches)], 0, 1e-6)
    close([each.effort for each in since(killed, shift.external)], 0, 1e-6)
    close([each.effort for each in since(killed, gravity)], holding_torque(1.3, DRILL, BOX), 1e-6)
    assert "the saved state holds" in node.log
    assert len(list(Path(os.environ["ROS_HOME"]).glob("wrench_tools/*/*.json"))) == 2

    shift.zero = shift.zero + push(0, 0, 12)
    shift.flow(*heard)
    assert shift.set(payload_file=save_tool(rig.folder / "new.yaml", DRILL, shift.zero)).successful
    loaded = shift.time
    shift.flow(*heard)
    close([six(each) for each in since(loaded, shift.wrenches)], 0, 1e-6)


def test_a_latched_part_stays_released_but_the_same_part_can_be_sent_again(rig):
    shift = Shift(rig, "model")
    node = shift.start("transformer")
    parts = rig.publisher(InertiaStamped, "held_part", LATCHED)
    parts.publish(part_message(0))
    shift.until(lambda: shift.tools and json.loads(shift.tools[-1].data)["part"])
    assert "released" in shift.call("release").message
    node.stop(signal.SIGKILL)
    killed, node = shift.time, shift.start("transformer")
    shift.flow(shift.wrenches)
    shift.flow(shift.wrenches, seconds=0.5)
    close([six(each) for each in since(killed, shift.wrenches)], 0)
    node.stop(signal.SIGKILL)
    parts.publish(part_message(0))
    shift.bodies = [GRIPPER, BOX]
    shift.start("transformer")
    shift.until(lambda: json.loads(shift.tools[-1].data)["part"])
    shift.flow(shift.wrenches)
    close(six(shift.wrenches[-1]), 0)


def test_statics_alone_keeps_its_tare(rig):
    shift = Shift(rig, "model")
    node, shift.zero = shift.start("statics"), BIAS + push(0, 0, 4)
    assert shift.tare(shift.external, node=STATICS).success
    node.stop(signal.SIGKILL)
    killed = shift.time
    shift.start("statics")
    shift.flow(shift.external)
    close([each.effort for each in since(killed, shift.external)], 0)


def test_the_launch_restarts_a_node_that_dies_but_not_one_that_refuses(rig):
    require("launch", "tf2")
    from support import installed

    installed.share()
    file = save_tool(rig.folder / "gripper.yaml", GRIPPER)
    tools = rig.collect(String, f"{TRANSFORMER}/tool", LATCHED)
    launch = rig.run(["ros2", "launch", "wrench_tools", "cell.launch.py", f"payload_file:={file}"])

    def pids():
        return re.findall(r"wrench_transformer-\d\]: process started with pid \[(\d+)", launch.log)

    rig.until(lambda: tools and pids())
    os.kill(int(pids()[0]), signal.SIGKILL)
    rig.until(lambda: len(tools) > 1 and len(pids()) == 2)
    os.remove(file)
    os.kill(int(pids()[1]), signal.SIGKILL)
    rig.until(lambda: launch.popen.poll() is not None)
    assert len(pids()) == 3


def test_the_demo_leaves_nothing_in_the_home(rig, monkeypatch):
    (home := rig.folder / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("ROS_HOME")
    assert rig.run([sys.executable, "-m", "wrench_tools", "demo", "--duration", "1"]).wait() == 0
    assert not list(home.iterdir())
