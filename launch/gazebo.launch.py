"""The cell on an arm in Gazebo, on this host only and in a domain of its own."""

import shlex
import sys
from pathlib import Path

from ament_index_python import get_package_prefix, get_package_share_path
from launch import LaunchDescription
from launch.actions import (
    AppendEnvironmentVariable,
    DeclareLaunchArgument,
    ExecuteProcess,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from wrench_tools import demo

HERE = Path(__file__).absolute().parent
CONFIG = HERE.parent / "config"


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="false", description="Start rviz"),
            DeclareLaunchArgument("gui", default_value="false", description="Show Gazebo's window"),
            DeclareLaunchArgument(
                "domain", default_value=str(demo.spare_domain(28)), description="ROS_DOMAIN_ID"
            ),
            OpaqueFunction(function=isolated_cell),
        ]
    )


def isolated_cell(context):
    for package in ("ros_gz_bridge", "robot_state_publisher"):
        get_package_prefix(package)  # to fail later would leave Gazebo running
    domain = int(LaunchConfiguration("domain").perform(context))
    headless = not IfCondition(LaunchConfiguration("gui")).evaluate(context)
    gazebo = include(
        get_package_share_path("ros_gz_sim") / "launch" / "gz_sim.launch.py",
        gz_args=shlex.join(["-r", *["-s"] * headless, str(demo.WORLD)]),  # it goes to a shell
        on_exit_shutdown="true",
    )
    bridge = Node(
        package="ros_gz_bridge",
        executable="parameter_bridge",
        parameters=[{"config_file": str(CONFIG / "gazebo_bridge.yaml")}],
    )
    description = ParameterValue(demo.URDF.read_text(), value_type=str)
    state_publisher = Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        parameters=[{"robot_description": description, "use_sim_time": True}],
    )
    cell = include(
        HERE / "cell.launch.py",
        params_file=str(CONFIG / "gazebo.yaml"),
        payload_file=str(demo.PAYLOAD),
        use_sim_time="true",
    )
    tour = ExecuteProcess(
        cmd=[sys.executable, "-m", "wrench_tools.demo.tour"], name="tour", output="screen"
    )
    isolation = [SetEnvironmentVariable(*each) for each in demo.isolation(domain).items()]
    hint = LogInfo(msg=f"To watch, in another terminal: ROS_DOMAIN_ID={domain} ros2 topic list")
    models = AppendEnvironmentVariable("GZ_SIM_RESOURCE_PATH", str(demo.URDF.parent))
    return [GroupAction([*isolation, models, hint, cell, gazebo, bridge, state_publisher, tour])]


def include(path, **arguments):
    source = PythonLaunchDescriptionSource(str(path))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())
