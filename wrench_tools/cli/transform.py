"""`transform`: a wrench given in frame b, in frame a."""

import argparse

from wrench_tools.cli.common import Result, add_vector, number, table
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.si import check_angles
from wrench_tools.spatial.vectors import Twist, Wrench

_ZERO = (0.0, 0.0, 0.0)
_UNITS = {"force": "N", "torque": "N·m", "angular": "rad/s", "linear": "m/s"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The pose is that of frame b in frame a. Input is in b, and output in a."
    add_vector(parser, "--force", "in N", _ZERO)
    add_vector(parser, "--torque", "in N·m, about b's origin", _ZERO)
    add_vector(parser, "--xyz", "b's origin in a, in m", _ZERO)
    rotation = parser.add_mutually_exclusive_group()
    add_vector(rotation, "--rpy", "b's roll, pitch and yaw in a, in rad, as in a URDF", _ZERO)
    rotation.add_argument(
        "--quat", nargs=4, type=number, metavar=tuple("XYZW"), help="b's orientation in a"
    )
    parser.add_argument("--inverse", action="store_true", help="go from a to b instead")
    add_vector(parser, "--angular", "a twist's angular velocity, in rad/s")
    add_vector(parser, "--linear", "its linear velocity at b's origin, in m/s")


def run(arguments: argparse.Namespace) -> Result:
    if arguments.quat:
        a_T_b = Pose.from_xyz_quat_xyzw(arguments.xyz, arguments.quat)
    else:
        check_angles("--rpy", arguments.rpy)
        a_T_b = Pose.from_xyz_rpy(arguments.xyz, arguments.rpy)
    pose, frame = (a_T_b.inverse(), "b") if arguments.inverse else (a_T_b, "a")
    wrench = pose @ Wrench(arguments.force, arguments.torque)
    vectors = {"force": wrench.force.tolist(), "torque": wrench.torque.tolist()}
    power, ending = {}, ""
    if arguments.angular or arguments.linear:
        twist = pose @ Twist(arguments.angular or _ZERO, arguments.linear or _ZERO)
        vectors |= {"angular": twist.angular.tolist(), "linear": twist.linear.tolist()}
        power["power"] = float(wrench.power(twist))
        ending = f"\npower {power['power']:.4f} W, in either frame"
    rows = [(name, *vector, _UNITS[name]) for name, vector in vectors.items()]
    text = f"In the axes of {frame}, about its origin:\n" + table([("", *"xyz"), *rows])
    return Result(vectors | power, text + ending)
