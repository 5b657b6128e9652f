"""`rod`: a flexible tool's resting shape, its frequencies, its motion, and a move without swing."""

import argparse
from dataclasses import replace
from math import pi

from wrench_tools.cli.common import Result, add_json, add_output, add_vector, number, table
from wrench_tools.recordings.units import TIME_UNITS
from wrench_tools.rod.rod import EARTH, Rod

_TASKS = {
    "sag": "the resting shape, and its wrench on the mount",
    "modes": "the natural frequencies about the resting shape",
    "simulate": "the motion under a move of the mount",
    "shape": "turn a move into one that leaves the rod still",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_subparsers(dest="task", metavar="TASK", required=True)
    tasks = {
        name: choice.add_parser(name, help=words, description=words)
        for name, words in _TASKS.items()
    }
    for task in tasks.values():
        task.add_argument("rod", metavar="ROD", help="a rod's YAML file")
        add_vector(task, "--gravity", "in m/s², in the mount's axes at the start; overrides ROD's")
        add_json(task, argparse.SUPPRESS)
    tasks["modes"].add_argument("--count", type=int, default=6, help="by default 6")
    for name, meaning in (("simulate", "each step's results"), ("shape", "the shaped move")):
        _add_move(tasks[name])
        add_output(tasks[name], "CSV", f"save {meaning}")


def _add_move(task: argparse.ArgumentParser) -> None:
    move = task.add_argument_group("the move: a minimum-jerk move, or a table of poses")
    add_vector(move, "--rotate", "a rotation vector, in rad, in the mount's axes at the start")
    move.add_argument("--degrees", action="store_true", help="--rotate is in degrees")
    add_vector(move, "--translate", "in m, in the same axes")
    move.add_argument("--duration", type=number, metavar="S", help="of the move; by default 1")
    move.add_argument("--move", metavar="CSV", help="the mount's poses: t x y z qx qy qz qw")
    move.add_argument("--columns", nargs="+", default=(), help="for a table without a header")
    move.add_argument("--time-unit", choices=TIME_UNITS, default="", help="of the table's column t")
    for flag, words in (
        ("--settle", "how long to go on after the move; by default three periods"),
        ("--step", "the time step; by default from the rod's period"),
        ("--smoothing", "differentiate the poses over this long, for a rough table"),
    ):
        task.add_argument(flag, type=number, metavar="S", help=words)
    task.add_argument("--plot", metavar="PNG", help="draw the motion into this file")


def run(arguments: argparse.Namespace) -> Result:
    rod = Rod.from_file(arguments.rod)
    rod = replace(rod, gravity=arguments.gravity or rod.gravity)
    if arguments.task in ("simulate", "shape"):
        from wrench_tools.cli import rod_motion  # slow to import

        return rod_motion.run(rod, arguments)
    return _sag(rod) if arguments.task == "sag" else _modes(rod, arguments.count)


def _sag(rod: Rod) -> Result:
    sag, gravity = rod.sag(), rod.gravity or EARTH
    wrench = {"force": sag.base_wrench.force.tolist(), "torque": sag.base_wrench.torque.tolist()}
    direction = sag.tip_pose.rotation[:, 0].tolist()
    data = {
        "tip": sag.tip.tolist(), "tip_direction": direction, "base_wrench": wrench,
        "potential_energy": sag.potential_energy, "mass": rod.mass, "gravity": gravity,
        "shape": sag.shape.tolist(),
    }  # fmt: skip
    rows = [
        ("", *"xyz"),
        ("gravity", *gravity, "m/s²"),
        *((f"at {2 * k} %", *sag.shape[k], "m") for k in (10, 20, 30, 40)),
        ("tip", *sag.tip, "m"),
        ("tip's direction", *direction),
        ("force on the mount", *wrench["force"], "N"),
        ("torque on the mount", *wrench["torque"], "N·m"),
    ]
    text = (
        f"At rest, in the mount's axes and about its origin:\n{table(rows, 5)}\n"
        f"The mass is {rod.mass:.4g} kg. The potential energy is {sag.potential_energy:.4g} J, "
        "counted from the straight rod."
    )
    data["buckled"] = bool(rod.frequencies(count=1)[0] == 0)
    if data["buckled"]:
        text += "\nThe rod has buckled, and could as well lean to any other side."
    return Result(data, text)


def _modes(rod: Rod, count: int) -> Result:
    frequencies = rod.frequencies(count=count).tolist()
    ratios = [pi * hertz * rod.damping for hertz in frequencies]
    rows = zip(range(1, count + 1), frequencies, ratios, strict=True)
    text = table([("mode", "Hz", "damping ratio"), *rows])
    return Result({"frequencies": frequencies, "damping_ratios": ratios}, text)
