"""The arguments that name a recording, and say what it does not say itself."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

from wrench_tools.cli.common import add_assignments, add_vector, assignments, number, values_of
from wrench_tools.cli.live import Listener
from wrench_tools.errors import WrenchToolsError, shortened
from wrench_tools.recordings.options import FLAGS, Options
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.units import TIME_UNITS


def add_recording(parser: argparse.ArgumentParser, *, live: bool = False) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*" if live else "+", help="bags or tables")
    group = parser.add_argument_group("the recording")
    group.add_argument("--topic", default="", help="the wrench's, if there are several")
    group.add_argument("--frame", default="", help="the sensor's frame; by default the frame_id")
    group.add_argument("--base", default="", help="the base's frame; by default the tree's root")
    group.add_argument("--urdf", help="a URDF or xacro file, for poses from joint positions")
    add_assignments(group, "--xacro-args", "arguments for xacro")
    group.add_argument(
        "--columns", nargs="+", metavar="NAME", help="a table's, in order, or OLD=NEW; - skips one"
    )
    group.add_argument(
        "--units",
        nargs="+",
        metavar="UNIT",
        help="of the values that state none: mm deg; for ATI's logs, counts or no-counts",
    )
    group.add_argument(
        "--angles",
        metavar="ORDER",
        help="of a table's three angles: moving-zyz, moving-zyx, fixed-xyz and so on, or rotvec",
    )
    group.add_argument("--rate", type=number, metavar="HZ", help="of a table's evenly spaced rows")
    group.add_argument("--time-unit", choices=TIME_UNITS, default="", help="of a table's column t")
    if live:
        group.add_argument("--live", action="store_true", help="listen to the running robot")
        group.add_argument("--duration", type=number, metavar="S", help="of --live")


def add_gravity(parser: argparse.ArgumentParser) -> None:
    add_vector(parser, "--gravity", "in the base's axes; by default 0 0 -9.81, or as in gx gy gz")


def add_config(parser: argparse.ArgumentParser, *, required: bool) -> None:
    group = parser.add_argument_group("the nodes")
    group.add_argument("--config", required=required, metavar="YAML", help="their parameter file")
    group.add_argument("--namespace", help="whose sections apply, if that file has several")
    group.add_argument(
        "--ignore-tool", action="store_true", help="use payload_file, and not a bag's own ~/tool"
    )
    group = parser.add_argument_group("a part of the recording, in seconds from its first wrench")
    group.add_argument("--start", type=number, metavar="S", help="by default 0")
    group.add_argument("--end", type=number, metavar="S", help="by default the last wrench")


def flags_of(arguments: argparse.Namespace) -> dict[str, Any]:
    xacro_args = assignments("--xacro-args", arguments.xacro_args)
    return {**values_of(arguments, *FLAGS), "xacro_args": xacro_args}


@contextmanager
def recording_of(arguments: argparse.Namespace, own: Options | None = None) -> Iterator[Recording]:
    """Yield the files, under a progress bar if there is a terminal. `own` options have no bar."""
    recording = Recording(arguments.files, own or Options().with_flags(**flags_of(arguments)))
    with tqdm(unit=" wrenches", unit_scale=True, disable=bool(own) or None, leave=False) as bar:
        recording.progress_bar = bar
        try:
            yield recording
        except WrenchToolsError:
            warn(recording.notes)  # they may explain the error
            raise


@contextmanager
def tour_of(arguments: argparse.Namespace) -> Iterator[Recording | Listener]:
    if arguments.live == bool(arguments.files):
        raise WrenchToolsError("give either files or --live")
    if arguments.live:
        yield Listener(Options().with_flags(**flags_of(arguments)), arguments.duration)
    else:
        with recording_of(arguments) as recording:
            yield recording


def warn(notes: list[str]) -> None:
    for note in notes:
        print(f"warning: {shortened(note)}", file=sys.stderr)
