"""The cell on a small simulated arm, on this host only and in a domain of its own."""

import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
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

from wrench_tools import demo


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="false", description="Start rviz"),
            DeclareLaunchArgument("rod", default_value="false", description="Add a flexible probe"),
            DeclareLaunchArgument(
                "domain", default_value=str(demo.spare_domain(27)), description="ROS_DOMAIN_ID"
            ),
            OpaqueFunction(function=isolated_cell),
        ]
    )


def isolated_cell(context):
    domain = int(LaunchConfiguration("domain").perform(context))
    has_rod = IfCondition(LaunchConfiguration("rod")).evaluate(context)
    rod_file = str(demo.ROD) if has_rod else ""
    cell = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("cell.launch.py"))),
        launch_arguments={"params_file": str(demo.PARAMETERS), "rod_file": rod_file}.items(),
    )
    arm = ExecuteProcess(
        cmd=[sys.executable, "-m", "wrench_tools.demo.arm"], name="demo_arm", output="screen"
    )
    isolation = [SetEnvironmentVariable(*each) for each in demo.isolation(domain).items()]
    hint = LogInfo(msg=f"To watch, in another terminal: ROS_DOMAIN_ID={domain} ros2 topic list")
    return [GroupAction([*isolation, hint, cell, arm])]
