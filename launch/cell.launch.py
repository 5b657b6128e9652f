"""The nodes, beside a robot that is already running."""

import shlex
import sys
from pathlib import Path

from ament_index_python import get_package_prefix
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

HERE = Path(__file__).absolute().parent
CONFIG = HERE.parent / "config"
ARGUMENTS = {
    "wrench_topic": ("wrench", "The driver's WrenchStamped topic"),
    "joint_states_topic": ("joint_states", "The robot's JointState topic"),
    "params_file": (str(CONFIG / "cell.yaml"), "Parameters for the nodes"),
    "payload_file": ("", "A file from `calibrate`, in place of the one in params_file"),
    "arm_file": ("", "A file from `identify` or urdf, in place of the one in params_file"),
    "rod_file": ("", "A rod's file: start flexible_tool on it"),
    "namespace": ("", "The namespace of the nodes"),
    "use_sim_time": ("false", "Follow /clock"),
    "rviz": ("false", "Start rviz"),
    "rviz_config": (str(CONFIG / "cell.rviz"), "The file that rviz opens"),
}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=nodes)])


def nodes(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.exists() and (CONFIG / params_file).is_file():
        params_file = CONFIG / params_file
    if not params_file.is_file():  # launch_ros would only warn, and start with the defaults
        raise RuntimeError(f"params_file: there is no file {params_file}")
    if IfCondition(given["rviz"]).evaluate(context):
        get_package_prefix("rviz2")  # to fail later would leave the nodes running
    # "false" is not passed on, so that the parameter file can still say true.
    use_sim_time = IfCondition(given["use_sim_time"]).evaluate(context)
    clock = [{"use_sim_time": True}] if use_sim_time else []
    payload = [{"payload_file": given["payload_file"]}] if given["payload_file"] else []
    arm = [{"arm_file": given["arm_file"]}] if given["arm_file"] else []
    own = {"wrench_transformer": payload, "wrench_statics": payload}
    if given["rod_file"]:
        own["flexible_tool"] = [{"rod_file": given["rod_file"]}]
    namespace = given["namespace"] or None
    cell = [
        Node(
            package="wrench_tools",
            executable=executable,
            namespace=namespace,
            parameters=[str(params_file), *clock, *arm, *files],
            remappings=[
                ("wrench", given["wrench_topic"]),
                ("joint_states", given["joint_states_topic"]),
            ],
            output="screen",
            on_exit=stop_if_refused,
            respawn=True,
            respawn_delay=1.0,  # time for stop_if_refused to end the launch
        )
        for executable, files in own.items()
    ]
    # A user's own rviz file keeps its fixed frame.
    is_our_file = given["rviz_config"] == str(CONFIG / "cell.rviz")
    in_root_frame = shlex.join([sys.executable, str(HERE / "in_root_frame.py")])
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        exec_name="rviz2",
        namespace=namespace,
        arguments=["-d", given["rviz_config"]],
        parameters=clock,
        prefix=in_root_frame if is_our_file else None,
        output="screen",
        condition=IfCondition(given["rviz"]),
    )
    return [*cell, rviz]


def stop_if_refused(event, context):
    """Half a cell would bury the message about the bad parameter."""
    return Shutdown(reason="a node refused its parameters") if event.returncode == 2 else None
