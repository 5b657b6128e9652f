"""`commission`: one tour in, and out a folder that `cell.launch.py` runs as it is."""

import argparse

from wrench_tools.cli.calibrate import CONVENTION, add_convention
from wrench_tools.cli.common import Result, add_output, table, values_of
from wrench_tools.cli.doctor import add_mass, bullets
from wrench_tools.cli.recording_arguments import add_recording, tour_of, warn
from wrench_tools.commissioning.cell import commission
from wrench_tools.commissioning.sensor import payload_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser, live=True)
    add_output(parser, "FOLDER", "for cell.yaml and tool.yaml", required=True)
    add_mass(parser)
    parser.add_argument("--acts-on", metavar="LINK", help="the first link beyond the sensor")
    add_convention(parser, "what you know already; the rest is found")


def run(arguments: argparse.Namespace) -> Result:
    flags = values_of(arguments, *CONVENTION, "mass", "acts_on", "output", "force")
    with tour_of(arguments) as tour:
        found = commission(tour, **flags)
    warn(found.warnings)
    facts = [(f"input.{name}", str(value)) for name, value in found.input.items()]
    facts.append(("gravity", f"{found.gravity} in {found.base}"))
    facts.append(("touch.force", f"{found.touch_force:g} N, with {found.noise:.2g} N of noise"))
    parts = [
        f"The cell:\n{table(facts)}",
        f"The payload in {found.frame!r}:\n{table(payload_rows(found.payload), 5)}",
        bullets(found.notes),
        f"Written to {arguments.output}. Start the cell with:\n{found.launch}",
    ]
    return Result(found.as_dict(), "\n\n".join(parts))
