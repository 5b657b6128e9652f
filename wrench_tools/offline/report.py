"""`report`: one page with a recording, the doctor's verdict, and a calibration."""

from dataclasses import replace

import numpy as np

from wrench_tools import files
from wrench_tools.config import parameters
from wrench_tools.config.settings import Settings
from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.clock import Times
from wrench_tools.offline import plots
from wrench_tools.offline.commissioning import fit_lines, known_mass, payload_rows
from wrench_tools.offline.gathering import MOST_READINGS, Gatherer
from wrench_tools.offline.joining import series_of
from wrench_tools.offline.page import Page
from wrench_tools.offline.replay import Batch, Replay
from wrench_tools.offline.second_look import examine
from wrench_tools.recordings.recording import Recording
from wrench_tools.sensor import coverage, verdict
from wrench_tools.sensor.calibration import calibrate
from wrench_tools.sensor.diagnosis import Diagnosis
from wrench_tools.sensor.offset import shifted
from wrench_tools.sensor.readings import Readings, at_the_sensor, in_own_axes
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention

_MOST_LOADS = 20_000


def write_report(recording: Recording, output: str, mass: float | None) -> None:
    files.check_output(output, [*recording.files, recording.options.urdf_file])
    mass, gatherer = known_mass(mass), Gatherer(recording.options)
    page = Page(f"Wrench report: {', '.join(file.name for file in recording.files)}")
    length = 2 * (1 + len(recording) // MOST_READINGS)
    extremes = [(batch.frame, *_extremes(batch, length)) for batch in gatherer.batches(recording)]
    if not extremes:
        raise WrenchToolsError("there are no wrenches")
    page.add("p", f"{len(recording)} wrenches, labelled {extremes[0][0]!r}.")
    page.bullets(recording.notes)
    page.add("h2", "Forces and torques, as recorded")
    _, stamps, wrenches = zip(*extremes, strict=True)
    times = (np.concatenate(stamps) - stamps[0][0]) / 1e9
    _draw_wrenches(page, times if recording.sources[0].has_times else None, np.vstack(wrenches))
    try:
        diagnosis, readings, _ = examine(recording, mass, gatherer)
        _add_findings(page, diagnosis, readings, recording)
    except WrenchToolsError as error:
        page.add("p", f"The report ends here, because {error}.")
    with files.replacing(output) as new:
        new.write_text(str(page), "utf-8", "replace")


def _extremes(batch: Batch, length: int) -> tuple[Times, Array]:
    """Keep the least and the most of each `length` rows, so that no peak is lost."""
    if length == 2:
        return batch.stamps, batch.wrenches
    starts = np.arange(0, len(batch.stamps), length)
    both = [each.reduceat(batch.wrenches, starts) for each in (np.fmin, np.fmax)]
    return np.repeat(batch.stamps[starts], 2), np.stack(both, axis=1).reshape(-1, 6)


def _draw_wrenches(
    page: Page, times: Array | None, wrenches: Array, units: tuple[str, str] = ("", "")
) -> None:
    wrenches = np.where(abs(wrenches) < 1e30, wrenches, np.nan)
    panels = [
        (f"force {units[0]}", "xyz", wrenches[:, :3]),
        (f"torque {units[1]}", "xyz", wrenches[:, 3:]),
    ]
    rows = np.arange(1.0, len(wrenches) + 1)
    png = plots.over_time(rows, panels, "row") if times is None else plots.over_time(times, panels)
    page.image(png, "forces and torques over time")


def _add_findings(
    page: Page, diagnosis: Diagnosis, readings: Readings, recording: Recording
) -> None:
    page.add("h2", "The doctor's verdict")
    page.bullets(verdict.findings(diagnosis, readings.frame))
    if diagnosis.doubts:
        page.add("p", "What the data cannot tell:")
    page.bullets(f"{doubt}." for doubt in diagnosis.doubts)
    if diagnosis.rivals:
        header, *rows = verdict.rival_rows(diagnosis)
        page.table(rows, header)
    page.add("pre", verdict.parameter_block(diagnosis, readings.frame, readings.base))
    for each in verdict.alternatives(diagnosis, readings.frame, readings.base):
        page.add("p", f"If {each['when']}:")
        page.add("pre", each["parameters"])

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
    readings = shifted(readings, (diagnosis.delay or 0) - readings.delay)
    scale = diagnosis.scale or [1.0] * 6
    in_si = readings.wrenches * scale * np.repeat(convention.scales, 3)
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
    facts = ("axes", "about", "acts_on", "sign", "force_unit", "torque_unit")
    given = {f"input.{fact}": getattr(convention, fact) for fact in facts} | {
        "input.delay": diagnosis.delay or 0.0,
        "input.scale": scale,
        "input.convention": "ignore",
        "gravity": readings.gravity.tolist(),
        "gravity_frame": readings.base,
    }
    settings = Settings.of(parameters.STATICS, parameters.read(parameters.STATICS, given))
    _add_joint_loads(page, recording, replace(settings, payload=result.payload))


def _convention(diagnosis: Diagnosis, readings: Readings) -> Convention:
    is_known = verdict.parameter_block(diagnosis, readings.frame, readings.base)
    if diagnosis.mount_rpy or not (is_known or _only_the_point_is_open(diagnosis)):
        raise WrenchToolsError("a calibration needs the convention settled first")
    axes, about = (
        readings.base if each == "base" else readings.frame
        for each in (diagnosis.axes, diagnosis.about)
    )
    units = diagnosis.force_unit or "N", diagnosis.torque_unit or "N*m"
    sign = diagnosis.sign or str(diagnosis.choices[0].options[0].facts["sign"])
    return Convention(axes, about, readings.frame, sign, *units)


def _only_the_point_is_open(diagnosis: Diagnosis) -> bool:
    """A sensor at the base's origin has the same torque about either point."""
    is_plain = not (diagnosis.swapped or diagnosis.joints_in_degrees or diagnosis.about)
    return (
        is_plain
        and bool(diagnosis.sign and diagnosis.axes)
        and all(each.is_settled for each in diagnosis.choices[1:])
    )


def _add_joint_loads(page: Page, recording: Recording, settings: Settings) -> None:
    sources = [each for each in recording.sources if each.description and each.has_joints]
    if not sources:
        page.add("p", "These need joint positions, and a robot_description or --urdf.")
        return
    every, stamps, loads = 1 + len(recording) // _MOST_LOADS, [], []
    for source in sources:
        replay = Replay(source, [settings], every)
        for batch in replay.batches():
            rows = slice(-batch.first_row % every, None, every)
            _, external, holding, _ = series_of(batch, replay)
            stamps.append(batch.stamps[rows].copy())
            loads.append(np.hstack([external.values[rows], holding.values[rows]]))
    (pipeline,) = replay.pipelines
    errors = [error for tally in pipeline.tallies for error in tally.errors.values()]
    if errors and np.isnan(np.vstack(loads)).all():
        raise WrenchToolsError(str(errors[0]))
    panels = [
        (f"{name} (N·m or N)", pipeline.poses.model.tree.joints, values)
        for name, values in zip(
            ("external", "holding"), np.hsplit(np.vstack(loads), 2), strict=True
        )
    ]
    times = np.concatenate(stamps)
    page.image(plots.over_time((times - times[0]) / 1e9, panels), "joint loads over time")
