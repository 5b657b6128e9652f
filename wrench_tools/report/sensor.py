"""The report's sections about the sensor: the doctor's verdict, the payload and the poses."""

from pathlib import Path

from wrench_tools.commissioning.examination import Examined
from wrench_tools.commissioning.sensor import fit_lines, payload_rows
from wrench_tools.plots import figures
from wrench_tools.report.findings import Findings
from wrench_tools.report.page import Page
from wrench_tools.sensor import coverage, verdict
from wrench_tools.sensor.diagnosis import numbers
from wrench_tools.sensor.readings import Readings, in_own_axes

_MOST_DIRECTIONS = 500


def add_verdict(page: Page, examined: Examined) -> None:
    diagnosis, readings = examined.diagnosis, examined.readings
    page.add("h2", "The doctor's verdict")
    page.add(
        "p",
        "The doctor finds what the sensor's numbers mean, with the tool's weight as a known load. "
        f"It takes gravity in {readings.base!r} to be near {numbers(readings.gravity.tolist())} "
        "m/s².",
    )
    page.bullets(diagnosis.findings)
    if diagnosis.doubts:
        page.add("h3", "What the data cannot tell")
        page.bullets(f"{doubt}." for doubt in diagnosis.doubts)
    if diagnosis.parameters:
        page.add("h3", "For the parameter file")
        page.add("pre", diagnosis.parameters)
    if others := diagnosis.alternatives:
        with page.folded(f"Parameters that may be right, each with its condition ({len(others)})"):
            for each in others:
                page.add("p", f"If {each['when']}:")
                page.add("pre", each["parameters"])
    if diagnosis.rivals:
        with page.folded("What each hypothesis leaves unexplained, in the readings' units"):
            header, *rows = verdict.rival_rows(diagnosis)
            page.table(rows, header)


def add_payload(page: Page, found: Findings) -> None:
    if not found.payload:
        return
    fit = found.calibration
    page.add("h2", "Calibration" if fit else "The payload")
    origin = "Fitted to this recording" if fit else f"From {Path(found.payload_file).name}"
    page.add(
        "p",
        f"{origin}, in the frame {found.payload.frame!r}. Three numbers are x, y and z. The bias "
        "is what the sensor reads without a load.",
    )
    page.table(payload_rows(found.payload))
    if fit:
        page.bullets(fit_lines(fit))
        page.image(figures.residuals(fit.residuals, fit.used), "the calibration's residuals")


def add_coverage(page: Page, readings: Readings) -> None:
    poses = readings.poses[:: 1 + len(readings.poses) // _MOST_DIRECTIONS]
    down = in_own_axes(poses, readings.gravity)
    page.add("h2", "Pose coverage")
    page.add(
        "p",
        "Each dot shows where gravity pointed, in the sensor's axes. A calibration needs dots all "
        f"over the map. With the moves, the coverage is {coverage.coverage(down):.0%}. "
        + coverage.advice(down),
    )
    page.image(figures.directions(down), "the directions of gravity")
