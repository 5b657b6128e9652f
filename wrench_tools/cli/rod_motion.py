"""`rod simulate` and `rod shape`."""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools import files
from wrench_tools.cli.common import Result, table
from wrench_tools.errors import WrenchToolsError
from wrench_tools.offline.moves import read_move
from wrench_tools.plots.figures import rod_swings
from wrench_tools.recordings.columns import POSITION, QUATERNION, WRENCH
from wrench_tools.recordings.options import Options
from wrench_tools.rod.move import minimum_jerk
from wrench_tools.rod.rod import Rod
from wrench_tools.rod.shaping import ShapedMove
from wrench_tools.rod.swing import Swing
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.pose import Pose

_UNITS = {
    "move_duration": "s",
    "peak_tip_speed": "m/s",
    "peak_force": "N",
    "peak_torque": "N·m",
    "residual_swing": "m",
}
_HEADERS = {
    "simulate": ",".join(["t", "tip_x", "tip_y", "tip_z", "tip_speed", *WRENCH]),
    "shape": ",".join(["t", *POSITION, *QUATERNION]),
}


def run(rod: Rod, arguments: argparse.Namespace) -> Result:
    _check_outputs(arguments)
    move = _move(arguments)
    options = {"settle": arguments.settle, "step": arguments.step}
    options["smoothing"] = arguments.smoothing or 0.0
    data: dict[str, object]
    if arguments.task == "simulate":
        swings = {"": (swing := rod.simulate(*move, **options))}
        data, notes = dict(_figures(swing)), []
        wrenches = swing.base_wrenches.as_vector("force_torque")
        columns = [swing.times, swing.tips, swing.tip_speeds, wrenches]
    else:
        found = rod.shape_move(*move, **options)
        swings = {"planned": found.planned, "shaped": found.shaped}
        before, after = (each.residual_swing for each in swings.values())
        reduction = 1 - after / before if after < before else 0.0
        data = {name: _figures(each) for name, each in swings.items()}
        data |= {"reduction": reduction, "detour": found.detour, "detour_angle": found.detour_angle}
        notes = [_verdict(reduction, before / rod.length, found)]
        turns = Rotation.from_matrix(np.array(found.poses.rotation)).as_quat()
        columns = [found.times, found.poses.position, turns]
    if arguments.output:
        with files.replacing(arguments.output) as new:
            header = _HEADERS[arguments.task]
            np.savetxt(new, np.column_stack(columns), "%.12g", ",", header=header, comments="")
    if arguments.plot:
        with files.replacing(arguments.plot) as new:
            new.write_bytes(rod_swings(swings))
    figures = [_figures(each) for each in swings.values()]
    rows = [
        (key.replace("_", " "), *(each[key] for each in figures), unit)
        for key, unit in _UNITS.items()
    ]
    if any(each.is_rough for each in swings.values()):
        notes += [
            "The move's acceleration jumps from step to step, so the peak wrench depends on the "
            "step. Does the table start and end at rest? If it is noisy, try --smoothing 0.02."
        ]
    if not arguments.plot:
        notes += ["--plot FILE.png draws the motion."]
    heading = [("", *swings)] if len(swings) > 1 else []
    return Result(data, "\n".join([table(heading + rows), *notes]))


def _check_outputs(arguments: argparse.Namespace) -> None:
    has_header = files.starts_with(rf"{_HEADERS[arguments.task]}\r?\n".encode())
    result = files.Kind(f"an output of `rod {arguments.task}`", has_header)
    outputs = (
        ("-o", arguments.output, ".csv", result),
        ("--plot", arguments.plot, ".png", files.PNG),
    )
    for flag, path, suffix, kind in outputs:
        if path:
            files.check_output(path, [arguments.rod, arguments.move], kind, force=arguments.force)
            if Path(path).suffix.lower() != suffix:
                raise WrenchToolsError(f"{flag} is {path!r}; it must end in {suffix}")


def _move(arguments: argparse.Namespace) -> tuple[Array, Pose]:
    turn, shift, duration = arguments.rotate, arguments.translate, arguments.duration
    if bool(arguments.move) == bool(turn or shift) or (arguments.move and duration is not None):
        raise WrenchToolsError(
            "give either --rotate or --translate, with a --duration; or a table with --move"
        )
    if arguments.move:
        options = Options().with_flags(columns=arguments.columns, time_unit=arguments.time_unit)
        return read_move(files.expanded(arguments.move), options)
    if duration is not None and duration < 1e-3:
        raise WrenchToolsError(f"--duration is {duration:g}; it must be at least 0.001 s")
    rotation = np.array(turn or (0, 0, 0)) * (np.pi / 180 if arguments.degrees else 1)
    if (angle := np.linalg.norm(rotation)) > 6.3:
        fix = "give it as a table" if arguments.degrees else "if it is in degrees, add --degrees"
        raise WrenchToolsError(f"--rotate is {angle:.3g} rad, which is more than a turn: {fix}")
    return minimum_jerk(rotation, np.array(shift or (0, 0, 0)), duration or 1.0)


def _figures(swing: Swing) -> dict[str, float]:
    wrenches = swing.base_wrenches
    return {
        "move_duration": swing.move_end,
        "peak_tip_speed": float(swing.tip_speeds.max()),
        "peak_force": float(np.linalg.norm(wrenches.force, axis=1).max()),
        "peak_torque": float(np.linalg.norm(wrenches.torque, axis=1).max()),
        "residual_swing": swing.residual_swing,
        "step": float(swing.times[1]),
        "rough": swing.is_rough,
    }


def _verdict(reduction: float, swing_by_length: float, found: ShapedMove) -> str:
    if not reduction and swing_by_length < 1e-4:
        return "The planned move leaves the rod still, so it is unchanged."
    words = f"The residual swing falls by {reduction:.1%}."
    if reduction < 0.9:
        words += " No shaper does better: the move is too fast, or the rod buckles or flops over."
    if found.detour > 1e-4 or found.detour_angle > 1e-3:
        words += (
            f"\nThe path changes by up to {1e3 * found.detour:.1f} mm and "
            f"{np.degrees(found.detour_angle):.1f}°: check for collisions. To reach a pose on the "
            "way, shape the moves before and after it separately."
        )
    return words
