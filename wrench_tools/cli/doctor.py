"""`doctor`: which convention a sensor follows."""

import argparse
from dataclasses import asdict
from textwrap import fill, indent

from wrench_tools.cli.common import Result, number, table
from wrench_tools.cli.recording_arguments import add_gravity, add_recording, readings_of
from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor import verdict
from wrench_tools.sensor.doctor import diagnose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser, live=True)
    add_mass(parser)
    add_gravity(parser)


def add_mass(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mass", type=number, metavar="KG", help="the tool's, to check the units")


def known_mass(arguments: argparse.Namespace) -> float | None:
    if arguments.mass is not None and arguments.mass <= 0:
        raise WrenchToolsError(f"--mass is {arguments.mass}; it must be above 0")
    return arguments.mass


def run(arguments: argparse.Namespace) -> Result:
    mass, readings = known_mass(arguments), readings_of(arguments, None)
    diagnosis = diagnose(readings, mass)
    block = verdict.parameter_block(diagnosis, readings.frame, readings.base)
    sections = {
        f"If gravity in {readings.base!r} is near {verdict.numbers(readings.gravity.tolist())}:": (
            _bullets(verdict.findings(diagnosis, readings.frame))
        ),
        "What the data cannot tell:": _bullets([f"{doubt}." for doubt in diagnosis.doubts]),
        "What each hypothesis leaves unexplained, in the readings' units:": (
            table(verdict.rival_rows(diagnosis)) if diagnosis.rivals else ""
        ),
        "For the parameter file:": block.rstrip(),
    }
    text = "\n\n".join(f"{title}\n{indent(body, '  ')}" for title, body in sections.items() if body)
    return Result(asdict(diagnosis) | {"parameters": block}, text)


def _bullets(lines: list[str]) -> str:
    return "\n".join(fill(line, 96, initial_indent="- ", subsequent_indent="  ") for line in lines)
