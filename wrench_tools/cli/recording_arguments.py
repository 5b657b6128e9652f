"""The arguments that name a recording, and say what it does not say itself."""

import argparse
import sys
from importlib import import_module

from wrench_tools.cli.common import add_assignments, add_vector, assignments, number
from wrench_tools.errors import WrenchToolsError
from wrench_tools.pipeline.gather import MOST_READINGS, Gatherer
from wrench_tools.recordings.columns import TIME_UNITS
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.recording import Recording
from wrench_tools.robot import urdf
from wrench_tools.sensor.readings import Readings


def add_recording(parser: argparse.ArgumentParser, *, live: bool = False) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*" if live else "+", help="bags or tables")
    group = parser.add_argument_group("the recording")
    group.add_argument("--topic", default="", help="the wrench's, if there are several")
    group.add_argument("--frame", default="", help="the sensor's frame; by default the frame_id")
    group.add_argument("--base", default="", help="the base's frame; by default the tree's root")
    group.add_argument("--urdf", help="a URDF or xacro file, for poses from joint positions")
    add_assignments(group, "--xacro-args", "arguments for xacro")
    group.add_argument(
        "--columns",
        nargs="+",
        default=[],
        metavar="NAME",
        help="a bare table's columns; - skips one",
    )
    group.add_argument("--time-unit", choices=TIME_UNITS, default="", help="of a table's column t")
    if live:
        group.add_argument("--live", action="store_true", help="listen to the running robot")
        group.add_argument("--duration", type=number, metavar="S", help="of --live")


def add_gravity(parser: argparse.ArgumentParser) -> None:
    add_vector(parser, "--gravity", "in the base's axes; by default 0 0 -9.81, or as in gx gy gz")


def options_of(arguments: argparse.Namespace) -> Options:
    xacro_args = assignments("--xacro-args", arguments.xacro_args)
    return Options(
        arguments.topic,
        arguments.frame.lstrip("/"),
        arguments.base.lstrip("/"),
        urdf.read_file(arguments.urdf, xacro_args) if arguments.urdf else None,
        tuple(name for word in arguments.columns for name in word.replace(",", " ").split()),
        arguments.time_unit,
        bool(getattr(arguments, "gravity", None)),
    )


def gatherer_of(arguments: argparse.Namespace, facts: dict[str, str] | None) -> Gatherer:
    if arguments.gravity and not any(arguments.gravity):
        raise WrenchToolsError("without gravity there is no weight to go by: --gravity is 0 0 0")
    delay = getattr(arguments, "delay", 0.0)
    if abs(delay) > 1:
        raise WrenchToolsError(f"--delay is {delay}; it is in seconds, from -1 to 1")
    gravity = arguments.gravity and tuple(arguments.gravity)
    frame, base = arguments.frame.lstrip("/"), arguments.base.lstrip("/")
    return Gatherer(frame, base, gravity, round(delay * 1e9), facts)


def readings_of(arguments: argparse.Namespace, facts: dict[str, str] | None) -> Readings:
    """Return the readings of the files, or of the running robot. See `Gatherer` for `facts`."""
    if arguments.live == bool(arguments.files):
        raise WrenchToolsError("give either files or --live")
    gatherer, options = gatherer_of(arguments, facts), options_of(arguments)
    if arguments.live:
        import_module("wrench_tools.cli.live").gather(gatherer, options, arguments.duration)
        return gatherer.readings()
    with Recording(arguments.files, options) as recording:
        gatherer.every = 1 + recording.size // MOST_READINGS
        for scene in recording.scenes():
            gatherer.add(scene)
    warn(recording.notes)
    readings = gatherer.readings()
    lost = 1 - len(readings.wrenches) / max(recording.size // gatherer.every, 1)
    if lost > 0.03:
        warn([f"{lost:.0%} of the wrenches are left out: they hold NaN, or have no pose"])
    return readings


def warn(notes: list[str]) -> None:
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)
