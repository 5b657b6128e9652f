"""The report's sections, in their order."""

from wrench_tools import files
from wrench_tools.recordings.recording import Recording
from wrench_tools.report import curves, sensor
from wrench_tools.report.findings import find
from wrench_tools.report.page import Page
from wrench_tools.report.request import Request
from wrench_tools.report.summary import add_summary, sentence


def write_report(recording: Recording, output: str, request: Request) -> list[str]:
    """Write the page, and return its warnings."""
    files.check_output(output, [*recording.files, recording.options.urdf_file, *request.files])
    found = find(recording, request)
    page = Page(f"Wrench report: {', '.join(file.name for file in recording.files)}")
    add_summary(page, found)
    if found.warnings:
        page.add("h2", "Warnings")
        page.bullets(map(sentence, found.warnings))
    if found.run:
        curves.add_contacts(page, found, found.run)
        curves.add_touches(page, found.run)
        curves.add_drift(page, found)
        curves.add_joint_loads(page, found, found.run)
        curves.add_arm(page, found.run)
    curves.add_readings(page, found)
    sensor.add_payload(page, found)
    if found.examined:
        sensor.add_verdict(page, found.examined)
    if found.examined and not found.payload_file:  # only a calibration needs many poses
        sensor.add_coverage(page, found.examined.readings)
    with files.replacing(output) as new:
        new.write_text(str(page), "utf-8", "replace")
    return found.warnings
