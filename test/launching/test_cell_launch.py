"""cell.launch.py in a namespace, on its default source of poses: tf2."""

import tempfile
import unittest
from pathlib import Path

import pytest

from support import close, require, urdfs

require("tf2", "launch")
import launch_testing
from geometry_msgs.msg import WrenchStamped
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from sensor_msgs.msg import JointState

from support import installed
from support.cell import Cell, in_base
from support.rig import Rig, joint_message, six

PARAMETERS = "/**/wrench_transformer:\n  ros__parameters:\n    target_frames: [base]\n"


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "cell.yaml").write_text(PARAMETERS)
    arguments = {
        "wrench_topic": "/wrench",
        "namespace": "left",
        "params_file": f"{folder.name}/cell.yaml",
    }
    cell = IncludeLaunchDescription(
        str(installed.share() / "launch" / "cell.launch.py"), launch_arguments=arguments.items()
    )
    return LaunchDescription([cell, ReadyToTest()]), {"folder": folder}


class TestCell(unittest.TestCase):
    def test_both_nodes_answer(self, folder):
        with Rig(Path(folder.name)) as rig:
            cell = Cell(rig, "tf2")
            rig.latch("/left/robot_description", urdfs.turntable())
            wrenches = rig.collect(WrenchStamped, "/left/wrench_transformer/base/wrench")
            torques = rig.collect(JointState, "/left/wrench_statics/external")
            close(six(cell.answer(wrenches, angle=0.5)), in_base(0.5))

            def step():
                cell.step((0, 10, 0))
                rig.send("/left/joint_states", joint_message(cell.time, {"turn": 0}))

            rig.until(lambda: len(torques) > 50, step)
            close(torques[-1].effort, [5])


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
