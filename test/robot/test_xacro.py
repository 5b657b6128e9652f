"""`$(find …)` without ROS."""

import pytest

from support import require, urdfs
from wrench_tools import Robot, WrenchToolsError

require("xacro")

INCLUDE = '<xacro:include filename="$(find arm_parts)/urdf/arm.urdf"/>'


@pytest.fixture(autouse=True)
def no_package_path(monkeypatch):
    monkeypatch.delenv("ROS_PACKAGE_PATH", raising=False)


def package(folder, name, body=INCLUDE):
    (folder / "urdf").mkdir(parents=True)
    (folder / "package.xml").write_text(f"<package><name>{name}</name></package>")
    (folder / "urdf/arm.urdf").write_text(urdfs.seesaw())
    top = folder / "urdf/top.xacro"
    top.write_text(f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{body}</robot>')
    return top


def test_the_package_above_the_file_is_found_by_the_name_in_its_manifest(tmp_path):
    assert Robot.from_file(package(tmp_path / "Vendor-main", "arm_parts")).joints == ("tilt",)


@pytest.mark.parametrize("place", ["src/cell/parts", "src/parts", "src/vendor/repository/parts"])
def test_a_package_beside_it_is_found(tmp_path, place):
    package(tmp_path / place, "arm_parts")
    assert Robot.from_file(package(tmp_path / "src/cell/mine", "mine")).joints == ("tilt",)


@pytest.mark.parametrize("body", [INCLUDE, INCLUDE.replace("/>", ' optional="true"/>')])
def test_a_missing_package_is_named_with_what_to_give(tmp_path, monkeypatch, body):
    top = package(tmp_path / "src/mine", "mine", body)
    package(tmp_path / "elsewhere/parts", "arm_parts")
    with pytest.raises(WrenchToolsError, match=r"package 'arm_parts'.*ROS_PACKAGE_PATH"):
        Robot.from_file(top)
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "elsewhere"))
    assert Robot.from_file(top).joints == ("tilt",)


def test_a_package_that_is_only_named_is_not_needed(tmp_path):
    body = INCLUDE + "<gazebo>$(find cell_control)/controllers.yaml</gazebo>"
    assert Robot.from_file(package(tmp_path / "src/a", "arm_parts", body)).joints == ("tilt",)


def test_two_packages_of_one_name_are_not_chosen_from(tmp_path):
    package(tmp_path / "src/old", "arm_parts")
    package(tmp_path / "src/new", "arm_parts")
    with pytest.raises(WrenchToolsError, match=r"'arm_parts' is in .*new.*old"):
        Robot.from_file(package(tmp_path / "src/mine", "mine"))


def test_a_default_that_names_no_robot_leads_to_the_flag(tmp_path):
    body = '<xacro:arg name="type" default="none"/>' + INCLUDE.replace("arm.", "$(arg type).")
    top = package(tmp_path / "src/a", "arm_parts", body)
    with pytest.raises(WrenchToolsError, match=r"--xacro-args NAME=VALUE.*'type'"):
        Robot.from_file(top)
    assert Robot.from_file(top, xacro_args={"type": "arm"}).joints == ("tilt",)
