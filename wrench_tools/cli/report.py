"""`report`: one HTML page about a recording, to hand to a colleague."""

import argparse

from wrench_tools.cli.common import Result
from wrench_tools.cli.doctor import add_mass
from wrench_tools.cli.recording_arguments import add_gravity, add_recording, recording_of, warn
from wrench_tools.report.request import read_request
from wrench_tools.report.writing import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html")
    parser.add_argument("--config", default="", metavar="YAML", help="the nodes' parameter file")
    parser.add_argument(
        "--payload",
        default="",
        metavar="YAML",
        help="a file from calibrate; by default the payload is fitted",
    )
    parser.add_argument(
        "--ignore-tool", action="store_true", help="use payload_file, and not a bag's own ~/tool"
    )
    add_mass(parser)
    add_gravity(parser)


def run(arguments: argparse.Namespace) -> Result:
    with recording_of(arguments) as recording:
        request = read_request(
            recording.options,
            arguments.mass,
            arguments.config,
            arguments.payload,
            ignore_tool=arguments.ignore_tool,
        )
        warnings = write_report(recording, arguments.output, request)
    warn(warnings)
    return Result({"output": arguments.output}, f"Written to {arguments.output}.")
