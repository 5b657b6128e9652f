"""`report`: one page with a recording, the doctor's verdict, and a calibration."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wrench_tools import files
from wrench_tools.cli.calibrate import fit_lines, payload_rows
from wrench_tools.cli.common import Result
from wrench_tools.cli.doctor import add_mass, known_mass
from wrench_tools.cli.recording_arguments import (
    add_gravity,
    add_recording,
    gatherer_of,
    options_of,
    warn,
)
from wrench_tools.config import parameters
from wrench_tools.errors import WrenchToolsError
from wrench_tools.offline import plots
from wrench_tools.offline.page import Page
from wrench_tools.pipeline.batch import Batch
from wrench_tools.pipeline.gather import MOST_READINGS
from wrench_tools.recordings.recording import Recording
from wrench_tools.robot.scene import Scene
from wrench_tools.robot.series import Efforts
from wrench_tools.sensor import coverage, verdict
from wrench_tools.sensor.calibration import calibrate
from wrench_tools.sensor.doctor import Diagnosis, diagnose
from wrench_tools.sensor.readings import Readings, at_the_sensor, in_own_axes
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.payload import Payload

_MOST_LOADS = 20_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE.html")
    add_mass(parser)
    add_gravity(parser)


def run(arguments: argparse.Namespace) -> Result:
    files.check_output(arguments.output, [*arguments.files, arguments.urdf])
    mass, gatherer = known_mass(arguments), gatherer_of(arguments, None)
    page = Page(f"Wrench report: {', '.join(Path(file).name for file in arguments.files)}")
    extremes, scenes = [], []
    with Recording(arguments.files, options_of(arguments)) as recording:
        gatherer.every = 1 + recording.size // MOST_READINGS
        for scene in recording.scenes():
            gatherer.add(scene)
            extremes.append(_extremes(scene, 2 * gatherer.every if gatherer.every > 1 else 1))
            scenes.append(scene.thinned(1 + recording.size // _MOST_LOADS))
    warn(recording.notes)
    if not scenes:
        raise WrenchToolsError("there are no wrenches")
    page.add("p", f"{recording.size} wrenches, labelled {scenes[0].frame!r}.")
    page.bullets(recording.notes)
    page.add("h2", "Forces and torques, as recorded")
    stamps, wrenches = (np.concatenate(each) for each in zip(*extremes, strict=True))
    _draw_wrenches(page, (stamps - stamps[0]) / 1e9 if scenes[0].timed else None, wrenches)
    try:
        _add_findings(page, gatherer.readings(), mass, scenes)
    except WrenchToolsError as error:
        page.add("p", f"The report ends here, because {error}.")
    with files.replacing(arguments.output) as new:
        new.write_text(str(page), "utf-8", "replace")
    return Result({"output": arguments.output}, f"Written to {arguments.output}.")


def _extremes(scene: Scene, length: int) -> tuple[Any, Any]:
    if length == 1:
        return scene.stamps, scene.wrenches
    starts = np.arange(0, len(scene.stamps), length)
    both = [each.reduceat(scene.wrenches, starts) for each in (np.fmin, np.fmax)]
    return np.repeat(scene.stamps[starts], 2), np.stack(both, axis=1).reshape(-1, 6)


def _draw_wrenches(
    page: Page, times: Any, wrenches: Any, units: tuple[str, str] = ("", "")
) -> None:
    wrenches = np.where(abs(wrenches) < 1e30, wrenches, np.nan)
    panels = [
        (f"force {units[0]}", "xyz", wrenches[:, :3]),
        (f"torque {units[1]}", "xyz", wrenches[:, 3:]),
    ]
    rows = np.arange(1.0, len(wrenches) + 1)
    png = plots.over_time(rows, panels, "row") if times is None else plots.over_time(times, panels)
    page.image(png, "forces and torques over time")


def _add_findings(page: Page, readings: Readings, mass: float | None, scenes: list[Scene]) -> None:
    diagnosis = diagnose(readings, mass)
    page.add("h2", "The doctor's verdict")
    page.bullets(verdict.findings(diagnosis, readings.frame))
    page.add("p", "What the data cannot tell:" * bool(diagnosis.doubts))
    page.bullets(f"{doubt}." for doubt in diagnosis.doubts)
    if diagnosis.rivals:
        header, *rows = verdict.rival_rows(diagnosis)
        page.table(rows, header)
    page.add("pre", verdict.parameter_block(diagnosis, readings.frame, readings.base))

    down = in_own_axes(readings.poses[:: 1 + len(readings.poses) // 500], readings.gravity)
    page.add("h2", "Pose coverage")
    page.add(
        "p",
        f"Where gravity pointed, in the sensor's axes. The coverage is "
        f"{coverage.coverage(down):.0%}. {coverage.advice(down)}",
    )
    page.image(plots.directions(down), "the directions of gravity")

    page.add("h2", "Calibration")
    convention = _convention(diagnosis, readings)
    readings = replace(readings, gravity=np.array(diagnosis.gravity or readings.gravity))
    in_si = readings.wrenches * np.repeat(convention.scales, 3)
    if diagnosis.delay and (times := readings.times) is not None:
        in_si = np.stack([np.interp(times + diagnosis.delay, times, each) for each in in_si.T], 1)
    in_si = at_the_sensor(
        in_si, readings.poses, diagnosis.axes or "sensor", diagnosis.about or "sensor"
    )
    result = calibrate(replace(readings, wrenches=in_si), convention.sign)
    page.table(payload_rows(result.payload))
    page.bullets(fit_lines(result))
    page.image(plots.residuals(result.residuals, result.used), "the calibration's residuals")

    page.add("h2", "The contact")
    page.add(
        "p",
        "In the sensor's frame, without bias and weight. The inertial load stays in.",
    )
    load = (
        result.payload.weight(in_own_axes(readings.poses, readings.gravity)) + result.payload.bias
    )
    _draw_wrenches(page, readings.times, in_si - load.as_vector("force_torque"), ("(N)", "(N·m)"))

    page.add("h2", "Joint loads")
    _add_joint_loads(page, scenes, convention, result.payload, readings)


def _convention(diagnosis: Diagnosis, readings: Readings) -> Convention:
    if diagnosis.swapped or diagnosis.mount_rpy or not (diagnosis.sign and diagnosis.axes):
        raise WrenchToolsError("a calibration needs the convention settled first")
    axes, about = (
        readings.base if each == "base" else readings.frame
        for each in (diagnosis.axes, diagnosis.about)
    )
    units = diagnosis.force_unit or "N", diagnosis.torque_unit or "N*m"
    return Convention(axes, about, readings.frame, diagnosis.sign, *units)


def _add_joint_loads(
    page: Page, scenes: list[Scene], convention: Convention, payload: Payload, readings: Readings
) -> None:
    if not (scenes[0].description and scenes[0].joints):
        page.add("p", "These need joint positions, and a robot_description or --urdf.")
        return
    facts = ("axes", "about", "acts_on", "sign", "force_unit", "torque_unit")
    given: dict[str, object] = {f"input.{fact}": getattr(convention, fact) for fact in facts}
    given |= {
        "input.convention": "ignore",
        "gravity": readings.gravity.tolist(),
        "gravity_frame": readings.base,
    }
    batch = Batch("wrench_statics", parameters.read("wrench_statics", given))
    batch.settings = replace(batch.settings, payload=payload)
    done = [(scene.stamps, loads) for scene in scenes if (loads := batch.run(scene)[0])]
    if not done:
        raise WrenchToolsError(str(next(iter(batch.tally.news.values()))))
    stamps = np.concatenate([stamps for stamps, _ in done])
    panels = [
        (
            f"{first.name} (N·m or N)",
            first.joints,
            np.concatenate([loads[k].values for _, loads in done]),
        )
        for k, first in enumerate(done[0][1])
        if isinstance(first, Efforts) and first.name in ("external", "holding")
    ]
    page.image(plots.over_time((stamps - stamps[0]) / 1e9, panels), "joint loads over time")
