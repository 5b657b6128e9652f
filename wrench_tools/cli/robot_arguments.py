"""The arguments that name a robot, its posture and a contact."""

import argparse
from math import isfinite

from wrench_tools.cli.common import add_assignments, add_vector, assignments, joint_values
from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.robot import Robot
from wrench_tools.spatial import si
from wrench_tools.spatial.convention import SIGNS
from wrench_tools.spatial.vectors import Wrench


def add_robot(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("urdf", metavar="URDF", help="a URDF or xacro file")
    add_assignments(parser, "--xacro-args", "arguments for xacro")
    parser.add_argument("--arm-file", metavar="FILE", help="the result of `identify`, or urdf")
    add_assignments(parser, "--joints", "each joint's position, in rad or m")
    add_vector(
        parser, "--gravity", "in the root link's axes; by default the arm file's, or upright"
    )
    parser.add_argument("--frame", metavar="LINK", help="the link that the contact acts on")
    add_vector(parser, "--force", "in N, at LINK's origin")
    add_vector(parser, "--torque", "in N·m, about LINK's origin")
    parser.add_argument("--axes", metavar="FRAME", help="the contact's axes; by default LINK's")
    parser.add_argument(
        "--sign", choices=SIGNS, default="on_robot", help="by_robot for a force to exert"
    )


def robot_of(arguments: argparse.Namespace) -> Robot:
    xacro_args = assignments("--xacro-args", arguments.xacro_args)
    return Robot.from_file(
        arguments.urdf,
        gravity=arguments.gravity,
        xacro_args=xacro_args,
        arm_file=arguments.arm_file,
    )


def load_case(arguments: argparse.Namespace, robot: Robot) -> tuple[dict[str, float], Wrench, str]:
    """Return --joints, the contact on the robot in the axes that were asked for, and its link."""
    if (arguments.force or arguments.torque or arguments.axes) and not arguments.frame:
        raise WrenchToolsError("a contact needs --frame, the link that it acts on")
    posture = joint_values("--joints", arguments.joints)
    for joint in robot._tree.description.moving:
        lowest, highest = si.joint_range(joint.kind, joint.limits)
        if isfinite(joint.limits[1]) and not lowest <= posture.get(joint.name, lowest) <= highest:
            raise si.NotSI(
                f"--joints {joint.name}={posture[joint.name]:g} is far past the joint's limits of "
                f"{joint.limits[0]:.3g} to {joint.limits[1]:.3g}. Write it in rad or m, not in "
                "degrees or mm"
            )
    contact = Wrench(arguments.force or (0, 0, 0), arguments.torque or (0, 0, 0))
    return posture, contact * SIGNS[arguments.sign], arguments.frame or robot.root


def effort_units(robot: Robot) -> list[str]:
    return ["N" if name in robot.prismatic_joints else "N·m" for name in robot.joints]
