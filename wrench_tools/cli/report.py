"""`report`: one HTML page about a recording, to hand to a colleague."""

import argparse

from wrench_tools.cli.common import Result, add_output, values_of
from wrench_tools.cli.doctor import add_mass
from wrench_tools.cli.recording_arguments import (
    add_config,
    add_gravity,
    add_recording,
    recording_of,
    warn,
)
from wrench_tools.report.writing import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    add_output(parser, "FILE.html", "the page to write", required=True)
    add_config(parser, required=False)
    parser.add_argument(
        "--payload", default="", metavar="YAML", help="from calibrate; by default it is fitted"
    )
    add_mass(parser)
    add_gravity(parser)


def run(arguments: argparse.Namespace) -> Result:
    flags = values_of(arguments, "output", "config", "namespace", "payload", "mass", "ignore_tool")
    flags |= values_of(arguments, "force", "start", "end")
    with recording_of(arguments) as recording:
        warnings = write_report(recording, **flags)
    warn(warnings)
    return Result({"output": arguments.output}, f"Written to {arguments.output}.")
