"""What the launch files check and choose before they start a program."""

import os
import runpy
import sys

import pytest

from support import ROOT, require, urdfs

require("launch")
from launch import LaunchContext
from launch.actions import GroupAction


def gazebo_actions(folder, monkeypatch, version, **given):
    """Run gazebo.launch.py's checks on a ros_gz_sim that only says its version of Gazebo."""
    index = folder / "share" / "ament_index" / "resource_index" / "packages"
    launch_folder = folder / "share" / "ros_gz_sim" / "launch"
    index.mkdir(parents=True)
    launch_folder.mkdir(parents=True)
    for package in ("ros_gz_sim", "ros_gz_bridge", "robot_state_publisher") if version else ():
        (index / package).touch()
    (launch_folder / "gz_sim.launch.py").write_text(
        "from launch import LaunchDescription, actions\n"
        "def generate_launch_description():\n"
        f"    version = actions.DeclareLaunchArgument('gz_version', default_value='{version}')\n"
        "    return LaunchDescription([version])\n"
    )
    isolated_cell = runpy.run_path(str(ROOT / "launch" / "gazebo.launch.py"))["isolated_cell"]
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(folder))
    context = LaunchContext()
    context.launch_configurations.update(domain="61", gui="false", **given)
    return isolated_cell(context)


@pytest.mark.parametrize(
    ("version", "given", "words"),
    [
        ("6", {}, "needs Gazebo Harmonic .* version 6"),
        ("7", {}, "version 7"),
        ("8", {"ign_version": "6"}, "version 6"),
        ("", {}, "sudo apt install .*-ros-gz-sim"),
    ],
)
def test_an_old_or_missing_gazebo_is_refused(tmp_path, monkeypatch, version, given, words):
    with pytest.raises(RuntimeError, match=words):
        gazebo_actions(tmp_path, monkeypatch, version, **given)


@pytest.mark.parametrize("version", ["8", "10"])
def test_harmonic_and_later_are_accepted(tmp_path, monkeypatch, version):
    assert gazebo_actions(tmp_path, monkeypatch, version)


@pytest.mark.parametrize("raw", ["true", "false"])
def test_a_raw_cell_has_no_nodes_and_no_tour(tmp_path, monkeypatch, raw):
    (everything,) = gazebo_actions(tmp_path, monkeypatch, "8")
    (program,) = (each for each in everything.get_sub_entities() if isinstance(each, GroupAction))
    context = LaunchContext()
    context.launch_configurations.update(raw=raw)
    assert program.condition.evaluate(context) == (raw == "false")


def test_rviz_is_given_the_root_of_the_robot_in_its_namespace(rig):
    rig.latch("/left/robot_description", urdfs.panda())
    script = os.fspath(ROOT / "launch" / "in_root_frame.py")
    echo = rig.run([sys.executable, script, "/bin/echo", "--ros-args", "-r", "__ns:=/left"])
    assert echo.wait() == 0
    assert "--fixed-frame panda_link0 --ros-args -r __ns:=/left" in echo.log


@pytest.mark.parametrize(
    ("distribution", "words"),
    [("jazzy", "sudo apt install .*-controller-manager .*-kdl$"), ("humble", "Jazzy or later")],
)
def test_hand_guiding_names_what_is_missing(tmp_path, monkeypatch, distribution, words):
    isolated_cell = runpy.run_path(str(ROOT / "launch" / "hand_guiding.launch.py"))["isolated_cell"]
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    monkeypatch.setenv("ROS_DISTRO", distribution)
    with pytest.raises(RuntimeError, match=words):
        isolated_cell(LaunchContext())
