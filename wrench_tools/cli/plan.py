"""`plan`: a motion that keeps clear of the cell, as the goal of a trajectory controller."""

import argparse
from dataclasses import asdict

from wrench_tools.cli import common
from wrench_tools.cli.common import Result, add_assignments, assignments, number, table
from wrench_tools.nodes.present import present_robot
from wrench_tools.plans import plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("task", choices=("tour", "excitation"), help="for a sensor, or for `identify`")
    add("urdf", nargs="?", default="", metavar="URDF", help="or xacro; else robot_description")
    add_assignments(parser, "--xacro-args", "arguments for xacro")
    add("--frame", required=True, metavar="LINK", help="the sensor's; its +z runs along the tool")
    add_assignments(parser, "--joints", "the start, in rad or m; by default from joint_states")
    add("--tool", nargs=2, type=number, metavar=("RADIUS", "LENGTH"), help="in m, along LINK's +z")
    add("--floor", type=number, metavar="Z", help="its height in the root link; by default 0")
    add("--box", nargs=6, type=number, action="append", metavar=(*"XYZXYZ",), help="two corners")
    add_assignments(parser, "--range", "a joint's range, as NAME=LOWER:UPPER")
    add("--speed", type=number, metavar="SHARE", help="of the speed limits; by default 0.25")
    common.add_vector(parser, "--gravity", "in the root link's axes; by default upright")
    add("--controller", metavar="NAME", help="with its namespace, as lbr/arm_controller")
    common.add_output(parser, "FILE", "the goal to write")
    add("--plot", metavar="PNG", help="draw the path")


def run(arguments: argparse.Namespace) -> Result:
    flags = {name: value for name, value in vars(arguments).items() if value is not None}
    del flags["verb"], flags["json"]
    flags["xacro_args"] = assignments("--xacro-args", arguments.xacro_args)
    flags["range"] = {n: v.split(":") for n, v in assignments("--range", arguments.range).items()}
    flags["joints"] = common.joint_values("--joints", arguments.joints)
    if not (arguments.urdf and arguments.joints):
        namespace = flags.get("controller", "").strip("/").rpartition("/")[0]
        flags["urdf"], flags["joints"] = present_robot(namespace, arguments.urdf, flags["joints"])
    found = plan(**flags)
    parts = [
        table([("joint", "from", "to"), *((name, *ends) for name, ends in found.ranges.items())]),
        table([("seconds", found.seconds), *found.quality.items()], 2),
        "\n  - ".join(["The plan does not know:", *found.unknown]),
        f"With the arm at the start, and a hand on the stop button, run:\n  {found.command}"
        if found.command
        else "No goal was written: give -o FILE.",
    ]
    return Result(asdict(found), "\n\n".join(parts))
