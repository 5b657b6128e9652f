"""`report`: one page with a recording, the doctor's verdict, and a calibration."""

import argparse

from wrench_tools.cli.common import Result
from wrench_tools.cli.doctor import add_mass
from wrench_tools.cli.recording_arguments import add_gravity, add_recording, recording_of, warn
from wrench_tools.offline.report import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html")
    add_mass(parser)
    add_gravity(parser)


def run(arguments: argparse.Namespace) -> Result:
    with recording_of(arguments) as recording:
        write_report(recording, arguments.output, arguments.mass)
    warn(recording.notes)
    return Result({"output": arguments.output}, f"Written to {arguments.output}.")
