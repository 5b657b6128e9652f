"""`plan`: a motion that keeps clear of the cell, as the goal of a trajectory controller."""

import argparse
from dataclasses import asdict

from wrench_tools import plans
from wrench_tools.cli import common
from wrench_tools.cli.common import Result, add_assignments, assignments, number
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes.main import ros

_TASKS = {"tour": "rests and swings, for a sensor", "excitation": "a rich motion, for `identify`"}
_FLAGS = (
    "frame",
    "tool",
    "output",
    "floor",
    "box",
    "speed",
    "gravity",
    "controller",
    "plot",
    "force",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_subparsers(dest="task", metavar="TASK", required=True)
    for name, words in _TASKS.items():
        task = choice.add_parser(name, help=words, description=words)
        add = task.add_argument
        add("urdf", nargs="?", metavar="URDF", help="or xacro; by default robot_description")
        add_assignments(task, "--xacro-args", "arguments for xacro")
        add("--frame", required=True, metavar="LINK", help="the sensor's, or the flange's")
        add_assignments(task, "--joints", "the start, in rad or m; by default from joint_states")
        add("--tool", nargs=2, type=number, metavar=("RADIUS", "LENGTH"), help="in m, along +z")
        add("--floor", type=number, default=0.0, metavar="Z", help="in the root link; by default 0")
        add(
            "--box", nargs=6, type=number, action="append", metavar=(*"XYZXYZ",), help="two corners"
        )
        add_assignments(task, "--range", "a joint's range, as NAME=LOWER:UPPER")
        add(
            "--speed", type=number, default=plans.SPEED, help="share of the limits; by default 0.25"
        )
        common.add_vector(task, "--gravity", "in the root link's axes; by default upright")
        add("--controller", default=plans.CONTROLLER, help="its name, with the robot's namespace")
        add("-o", "--output", metavar="FILE", help="the goal to write")
        add("--plot", metavar="PNG", help="draw the path")
        common.add_force(task)
        common.add_json(task, argparse.SUPPRESS)
    add("--rounds", type=int, default=plans.ROUNDS, help="of the search; by default %(default)s")


def run(arguments: argparse.Namespace) -> Result:
    flags, urdf = common.values_of(arguments, *_FLAGS), arguments.urdf
    flags["xacro_args"] = assignments("--xacro-args", arguments.xacro_args)
    flags["range"] = {n: v.split(":") for n, v in assignments("--range", arguments.range).items()}
    joints = common.joint_values("--joints", arguments.joints)
    if not (urdf and joints):
        try:
            with ros([]):
                from wrench_tools.nodes.present import present_robot  # it needs ROS

                namespace = arguments.controller.strip("/").rpartition("/")[0]
                urdf, joints = present_robot(namespace, urdf, joints)
        except WrenchToolsError as error:
            raise WrenchToolsError(f"{error}. Or give the URDF and --joints") from error
    if arguments.task == "tour":
        plan = plans.plan_tour(urdf, joints=joints, **flags)
        quality = f"Its uncertainty is {plan.uncertainty:.2f} times the ideal one."
    else:
        plan = plans.plan_excitation(urdf, joints=joints, rounds=arguments.rounds, **flags)
        quality = f"Its condition number is {plan.condition_number:.0f}."
    rows = [(name, *values.values()) for name, values in plan.joints.items()]
    parts = [
        common.table([("joint", "start", "least", "most", "speed"), *rows], 3),
        f"The {arguments.task} takes {plan.seconds:.0f} s. {quality}",
        "\n  - ".join(["The plan does not know:", *plan.unknown]),
        f"With the arm at the start, and a hand on the stop button, run:\n  {plan.command}"
        if plan.command
        else "No goal was written: give -o FILE.",
    ]
    return Result(asdict(plan), "\n\n".join(parts))
