"""`doctor`: which convention a sensor follows."""

import argparse
from textwrap import fill, indent

from wrench_tools.cli.common import Result, number, table
from wrench_tools.cli.recording_arguments import add_gravity, add_recording, tour_of, warn
from wrench_tools.commissioning.sensor import diagnose
from wrench_tools.sensor import verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser, live=True)
    add_mass(parser)
    add_gravity(parser)


def add_mass(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--mass", type=number, metavar="KG", help="the tool's, to check the units")


def run(arguments: argparse.Namespace) -> Result:
    with tour_of(arguments) as tour:
        diagnosis = diagnose(tour, mass=arguments.mass)
    warn(diagnosis.warnings)
    sections = {
        f"{diagnosis.premise}:": bullets(diagnosis.findings),
        "What the data cannot tell:": bullets([f"{doubt}." for doubt in diagnosis.doubts]),
        "What each hypothesis leaves unexplained, in the readings' units:": (
            table(verdict.rival_rows(diagnosis)) if diagnosis.rivals else ""
        ),
        "For the parameter file:": diagnosis.parameters.rstrip(),
    }
    for each in diagnosis.alternatives:
        title = f"{'But if' if diagnosis.parameters else 'Only if'} {each['when']}:"
        sections[fill(title, 98)] = each["parameters"].rstrip()
    text = "\n\n".join(f"{title}\n{indent(body, '  ')}" for title, body in sections.items() if body)
    return Result(diagnosis.as_dict(), text)


def bullets(lines: list[str]) -> str:
    return "\n".join(fill(line, 96, initial_indent="- ", subsequent_indent="  ") for line in lines)
