"""Hand guiding on ros2_control's mock hardware, on this host only and in a domain of its own."""

import os
from pathlib import Path

from ament_index_python import get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from wrench_tools import demo

HERE = Path(__file__).absolute().parent
PARAMETERS = str(HERE.parent / "config" / "hand_guiding.yaml")
CONTROLLERS = ["joint_state_broadcaster", "admittance_controller"]
PACKAGES = ["controller_manager", *CONTROLLERS, "kinematics_interface_kdl"]
START = {
    "shoulder_pan": 0.0,
    "shoulder_lift": 0.3,
    "elbow": 1.35,
    "wrist_1": 0.0,
    "wrist_2": 1.34,
    "wrist_3": 0.0,
}
JOINT = """
  <joint name="{}">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">{}</param></state_interface>
  </joint>"""
ARM = """
<ros2_control name="arm" type="system">
  <hardware><plugin>mock_components/GenericSystem</plugin></hardware>{}
</ros2_control>
"""
ZERO_SENSOR = """
<ros2_control name="zero_sensor" type="system">
  <hardware><plugin>mock_components/GenericSystem</plugin></hardware>
  <sensor name="zero_sensor">
    <state_interface name="force.x"/>
    <state_interface name="force.y"/>
    <state_interface name="force.z"/>
    <state_interface name="torque.x"/>
    <state_interface name="torque.y"/>
    <state_interface name="torque.z"/>
  </sensor>
</ros2_control>
"""


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("rviz", default_value="false", description="Start rviz"),
            DeclareLaunchArgument(
                "domain", default_value=str(demo.spare_domain(29)), description="ROS_DOMAIN_ID"
            ),
            OpaqueFunction(function=isolated_cell),
        ]
    )


def isolated_cell(context):
    require_ros2_control()
    domain = int(LaunchConfiguration("domain").perform(context))
    state_publisher = Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        parameters=[{"robot_description": ParameterValue(mock_arm(), value_type=str)}],
    )
    manager = Node(
        package="controller_manager", executable="ros2_control_node", parameters=[PARAMETERS]
    )
    spawner = Node(
        package="controller_manager",
        executable="spawner",
        arguments=[*CONTROLLERS, "--param-file", PARAMETERS],
    )
    cell = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(HERE / "cell.launch.py")),
        launch_arguments={"params_file": PARAMETERS}.items(),
    )
    isolation = [SetEnvironmentVariable(*each) for each in demo.isolation(domain).items()]
    hint = LogInfo(
        msg=f"To push, in another terminal: ROS_DOMAIN_ID={domain} ros2 topic pub -r 100 wrench "
        'geometry_msgs/msg/WrenchStamped "{header: {frame_id: tcp}, wrench: {force: {y: 6.5}}}"'
    )
    return [GroupAction([*isolation, hint, cell, state_publisher, manager, spawner])]


def mock_arm():
    """Return the demo arm's URDF, with mock joints and a sensor that reads zero."""
    joints = "".join(JOINT.format(*each) for each in START.items())
    return demo.URDF.read_text().replace("</robot>", f"{ARM.format(joints)}{ZERO_SENSOR}</robot>")


def require_ros2_control():
    """To fail later would leave the nodes running."""
    if os.environ.get("ROS_DISTRO") == "humble":
        raise RuntimeError("this needs Jazzy or later: Humble's controller has no wrench_reference")
    if missing := [name for name in PACKAGES if name not in get_packages_with_prefixes()]:
        names = " ".join(f"ros-$ROS_DISTRO-{name.replace('_', '-')}" for name in missing)
        raise RuntimeError(f"this example needs ros2_control. Run: sudo apt install {names}")
