"""`identify`: an arm file from recorded joint positions and efforts."""

import argparse
from dataclasses import asdict

from wrench_tools.cli.common import Result, add_output, add_vector, number, table, values_of
from wrench_tools.cli.recording_arguments import add_recording, flags_of, recording_of, warn
from wrench_tools.commissioning.arm import Identified, identify
from wrench_tools.recordings.options import Options
from wrench_tools.robot.arm import spaced

_OWN_FLAGS = "output", "output_urdf", "plot", "force", "effort_scale", "loaded", "load_mass"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--frame names the link that carries the known load; by default the last one."
    add_recording(parser)
    add_vector(parser, "--gravity", "in the root link's axes; by default found from the efforts")
    add_output(parser, "FILE", "the arm file to write")
    parser.add_argument("--output-urdf", metavar="FILE", help="write a URDF with the new inertials")
    parser.add_argument("--plot", metavar="PNG", help="draw each joint's residual")
    group = parser.add_argument_group("efforts that are reversed, or are motor currents")
    group.add_argument(
        "--effort-scale",
        nargs="+",
        type=number,
        metavar="FACTOR",
        help="torque over effort: one factor, or one for each joint in the URDF's order",
    )
    group.add_argument(
        "--loaded", nargs="+", metavar="FILE", help="find the factors from a run with a known load"
    )
    group.add_argument("--load-mass", type=number, metavar="KG", help="the mass of that load")


def run(arguments: argparse.Namespace) -> Result:
    with recording_of(arguments, Options(ignores_wrenches=True)) as recording:
        found = identify(recording, **values_of(arguments, *_OWN_FLAGS), **flags_of(arguments))
    warn(found.warnings)
    parts = [
        _table(found),
        f"From {found.seconds:.1f} s of motion, in SI units. Before and after are the rms torques "
        "that the URDF\nand the fit leave, on data that was not fitted.",
        f"Gravity is {spaced(found.gravity)} m/s² in the root link's axes.",
        "\n".join(f"{j!r} needs a richer motion: {why}." for j, why in found.needs_motion.items()),
        f"Written to {arguments.output}: give it to wrench_statics as arm_file."
        if arguments.output
        else "No arm file was written: give -o FILE.",
    ]
    return Result(asdict(found), "\n\n".join(filter(None, parts)))


def _table(found: Identified) -> str:
    keys = "mass", "coulomb", "viscous", "rotor", "offset", "effort_scale"
    rows = [
        (name, *found.residual[name].values(), *(joint[key] for key in keys))
        for name, joint in found.joints.items()
    ]
    return table([("joint", "before", "after", *keys), *rows], 3)
