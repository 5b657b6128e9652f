"""`calibrate`: a payload file from a recording, from the running robot, or from another tool."""

import argparse
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np

from wrench_tools import files
from wrench_tools.cli.common import Result, number, table
from wrench_tools.cli.recording_arguments import add_gravity, add_recording, readings_of
from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor.calibration import Calibration, calibrate
from wrench_tools.sensor.exchange import exports, from_force_torque_tools
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.convention import FORCE_UNITS, SIGNS, TORQUE_UNITS
from wrench_tools.spatial.payload import Payload


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A YAML FILE is imported: a result of force_torque_tools, or a payload file."
    add_recording(parser, live=True)
    parser.add_argument("-o", "--output", metavar="FILE", help="the payload file to write")
    group = parser.add_argument_group("the sensor's convention, which `doctor` can find")
    group.add_argument("--sign", choices=SIGNS, help="by default on_robot")
    for flag in ("--axes", "--about"):
        group.add_argument(flag, choices=("sensor", "base"), default="sensor")
    group.add_argument("--force-unit", choices=FORCE_UNITS, help="by default N")
    group.add_argument("--torque-unit", choices=TORQUE_UNITS, help="by default N*m")
    group.add_argument("--delay", type=number, default=0.0, metavar="S", help="as input.delay")
    add_gravity(parser)


def run(arguments: argparse.Namespace) -> Result:
    if arguments.output:
        files.check_output(arguments.output, [*arguments.files, arguments.urdf])
    gravity, base = np.array(arguments.gravity or (0, 0, -9.81)), arguments.base or "world"
    more: dict[str, Any] = {}
    if any(
        Path(file).suffix.lower() in (".yaml", ".yml") and Path(file).stem != "metadata"
        for file in arguments.files
    ):
        payload, lines = _imported(arguments), []
    else:
        given = {fact: getattr(arguments, fact) for fact in ("sign", "force_unit", "torque_unit")}
        readings = readings_of(arguments, {fact: each for fact, each in given.items() if each})
        result = calibrate(readings, arguments.sign or "on_robot", arguments.axes, arguments.about)
        payload, lines, gravity = result.payload, fit_lines(result), readings.gravity
        base = base if readings.base == LEVEL else readings.base
        more = {
            "residual": dict(zip(("force", "torque"), result.rms.tolist(), strict=True)),
            "coverage": result.coverage,
            "used": int(result.used.sum()),
            "set_aside": int((~result.used).sum()),
            "notes": result.notes,
        }
    pastes = exports(payload, gravity, base)
    if arguments.output:
        payload.save(arguments.output)
    parts = [
        f"The payload in {payload.frame!r}, on the robot:\n{table(payload_rows(payload), 5)}",
        "\n".join(lines),
        *(f"For {name}:\n{indent(text.rstrip(), '  ')}" for name, text in pastes.items()),
        f"Written to {arguments.output}: give it to the nodes as payload_file."
        if arguments.output
        else "Nothing was written: give -o FILE.",
    ]
    return Result(payload.as_dict() | more | {"exports": pastes}, "\n\n".join(filter(None, parts)))


def payload_rows(payload: Payload) -> list[tuple[object, ...]]:
    data = payload.as_dict()
    margins = data.get("uncertainty", {})
    found = [("mass", "kg", [data["mass"]], [margins["mass"]] if "mass" in margins else [])]
    found += [("centre of mass", "m", data["com"], margins.get("com", []))]
    for part, unit in (("force", "N"), ("torque", "N·m")):
        found += [(f"{part} bias", unit, data["bias"][part], margins.get("bias", {}).get(part, []))]
    for keys in (("ixx", "iyy", "izz"), ("ixy", "ixz", "iyz")) if "inertia" in data else ():
        values, errors = (
            [each[k] for k in keys if k in each]
            for each in (data["inertia"], margins.get("inertia", {}))
        )
        found += [(" ".join(keys), "kg·m²", values, errors)]
    return [
        (name, unit, *values, *[""] * (3 - len(values)), *["±"][: len(errors)], *errors)
        for name, unit, values, errors in found
    ]


def fit_lines(result: Calibration) -> list[str]:
    used, kind = (
        int(result.used.sum()),
        "poses at rest" if result.at_rest else "moments of the motion",
    )
    return [
        f"From {used} {kind}; {len(result.used) - used} set aside as contacts or outliers. "
        "± is the 95 % interval.",
        f"The residual is {result.rms[0]:.3f} N and {result.rms[1]:.4f} N·m rms. "
        f"The poses' coverage is {result.coverage:.0%}.",
        *(f"{note}." for note in result.notes),
    ]


def _imported(arguments: argparse.Namespace) -> Payload:
    if len(arguments.files) > 1 or arguments.live:
        raise WrenchToolsError("a YAML file is imported as it is, so it must be the only input")
    (path,) = arguments.files
    with files.naming(path):
        data = files.read_yaml(path)
    if isinstance(data, dict) and any(key.lower().startswith("gripper_") for key in data):
        return from_force_torque_tools(path, SIGNS[arguments.sign or "on_robot"])
    return Payload.from_file(path)
