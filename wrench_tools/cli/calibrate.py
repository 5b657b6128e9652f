"""`calibrate`: a payload file from a recording, from the running robot, or from another tool."""

import argparse
from pathlib import Path

import numpy as np

from wrench_tools import files
from wrench_tools.cli.common import Result, add_output, number, table, values_of
from wrench_tools.cli.recording_arguments import add_gravity, add_recording, tour_of, warn
from wrench_tools.commissioning.sensor import calibrate, known_facts, payload_rows
from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor.exchange import exports, from_force_torque_tools
from wrench_tools.spatial.convention import FORCE_UNITS, SIGNS, TORQUE_UNITS
from wrench_tools.spatial.payload import Payload

CONVENTION = "sign", "axes", "about", "force_unit", "torque_unit", "delay", "scale"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A YAML FILE is imported: a result of force_torque_tools, or a payload file."
    add_recording(parser, live=True)
    add_output(parser, "FILE", "the payload file to write")
    add_convention(parser, "the sensor's convention; by default on_robot, sensor, N and N*m")
    parser.set_defaults(axes="sensor", about="sensor", delay=0.0)


def add_convention(parser: argparse.ArgumentParser, title: str) -> None:
    group = parser.add_argument_group(title)
    group.add_argument("--sign", choices=SIGNS)
    for flag in ("--axes", "--about"):
        group.add_argument(flag, choices=("sensor", "base"))
    group.add_argument("--force-unit", choices=FORCE_UNITS)
    group.add_argument("--torque-unit", choices=TORQUE_UNITS)
    group.add_argument("--delay", type=number, metavar="S", help="as input.delay")
    group.add_argument("--scale", type=number, nargs=6, metavar="FACTOR", help="as input.scale")
    add_gravity(parser)


def run(arguments: argparse.Namespace) -> Result:
    paths = map(Path, arguments.files)
    if any(each.suffix.lower() in (".yaml", ".yml") and each.stem != "metadata" for each in paths):
        gravity = np.array(arguments.gravity or (0, 0, -9.81))
        raw = values_of(arguments, *CONVENTION) | known_facts(scale=arguments.scale)
        payload, lines = _imported(arguments, raw), []
        pastes = exports(payload, gravity, arguments.base or "world", raw, None)
        data = payload.as_dict() | {"exports": pastes}
    else:
        with tour_of(arguments) as tour:
            found = calibrate(tour, **values_of(arguments, *CONVENTION, "output", "force"))
        warn(found.warnings)
        payload, lines, pastes, data = found.payload, found.summary, found.exports, found.as_dict()
    parts = [
        f"The payload in {payload.frame!r}, on the robot:\n{table(payload_rows(payload), 5)}",
        "\n".join(lines),
        *(f"# For {name}:\n{text.rstrip()}" for name, text in pastes.items()),
        f"Written to {arguments.output}: give it to the nodes as payload_file."
        if arguments.output
        else "Nothing was written: give -o FILE.",
    ]
    return Result(data, "\n\n".join(filter(None, parts)))


def _imported(arguments: argparse.Namespace, raw: dict[str, object]) -> Payload:
    if len(arguments.files) > 1 or arguments.live:
        raise WrenchToolsError("a YAML file is imported as it is, so it must be the only input")
    (path,) = arguments.files
    with files.naming(path):
        data = files.read_yaml(path)
    if isinstance(data, dict) and any(key.lower().startswith("gripper_") for key in data):
        payload = from_force_torque_tools(path, raw)
    else:
        payload = Payload.from_file(path)
    if arguments.output:
        inputs = path, arguments.urdf
        files.check_output(arguments.output, inputs, files.PAYLOAD, force=arguments.force)
        payload.save(arguments.output)
    return payload
