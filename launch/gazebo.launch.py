"""The cell on an arm in Gazebo, on this host only and in a domain of its own."""

import shlex
import sys
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_prefix, get_package_share_path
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
from launch.conditions import IfCondition, UnlessCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch.utilities import perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from wrench_tools import demo

HERE = Path(__file__).absolute().parent
CONFIG = HERE.parent / "config"
HARMONIC = 8  # its version of gz-sim


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="false", description="Start rviz"),
            DeclareLaunchArgument("gui", default_value="false", description="Show Gazebo's window"),
            DeclareLaunchArgument("raw", default_value="false", description="No nodes and no tour"),
            DeclareLaunchArgument(
                "domain", default_value=str(demo.spare_domain(28)), description="ROS_DOMAIN_ID"
            ),
            OpaqueFunction(function=isolated_cell),
        ]
    )


def isolated_cell(context):
    require_packages("ros_gz_sim", "ros_gz_bridge", "robot_state_publisher")
    gz_sim = get_package_share_path("ros_gz_sim") / "launch" / "gz_sim.launch.py"
    require_harmonic(gz_sim, context)
    domain = int(LaunchConfiguration("domain").perform(context))
    headless = not IfCondition(LaunchConfiguration("gui")).evaluate(context)
    gazebo = include(
        gz_sim,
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
    program = GroupAction([cell, tour], condition=UnlessCondition(LaunchConfiguration("raw")))
    return [GroupAction([*isolation, models, hint, program, gazebo, bridge, state_publisher])]


def require_packages(*names):
    """To fail later would leave Gazebo running."""
    for name in names:
        try:
            get_package_prefix(name)
        except PackageNotFoundError:
            command = f"sudo apt install ros-$ROS_DISTRO-{name.replace('_', '-')}"
            raise RuntimeError(
                f"{name} is not installed. Run: {command}. On Humble that gives too old a Gazebo: "
                "see docs/gazebo.md"
            ) from None


def require_harmonic(gz_sim, context):
    """Fortress ignores GZ_IP and GZ_PARTITION, so it would be open to the whole network."""
    description = PythonLaunchDescriptionSource(str(gz_sim)).get_launch_description(context)
    values = {
        each.name: perform_substitutions(context, each.default_value)
        for each in description.get_launch_arguments()
        if each.name in ("gz_version", "ign_version")
    }
    values.update(context.launch_configurations)  # the command line can choose another version
    version = values.get("ign_version") or values.get("gz_version")
    if version and int(version.split(".")[0]) < HARMONIC:
        raise RuntimeError(
            f"this needs Gazebo Harmonic (gz-sim {HARMONIC}) or later, but ros_gz_sim would start "
            f"version {version}. Install ros_gz for Harmonic, or run demo.launch.py"
        )


def include(path, **arguments):
    source = PythonLaunchDescriptionSource(str(path))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())
