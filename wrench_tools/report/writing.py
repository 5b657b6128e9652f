"""The report's sections, in their order."""

from wrench_tools import files
from wrench_tools.commissioning.sensor import known_mass
from wrench_tools.config.parameter_file import read_nodes
from wrench_tools.recordings.recording import Recording
from wrench_tools.report import curves, sensor
from wrench_tools.report.findings import find
from wrench_tools.report.page import Page
from wrench_tools.report.summary import add_summary, sentence

_REPORT = files.Kind("a report", files.starts_with(rb"<!doctype html>\s.*<title>Wrench report"))


def write_report(
    recording: Recording,
    output: str,
    *,
    config: str | None,
    namespace: str | None,
    payload: str,
    mass: float | None,
    ignore_tool: bool,
    force: bool,
    start: float | None,
    end: float | None,
) -> list[str]:
    """Write the page, and return its warnings. `--payload` and `--gravity` override `config`."""
    options, nodes = recording.options, None
    inputs = [*recording.files, options.urdf_file, config, payload]
    if config:
        flags: dict[str, object] = {"payload_file": payload} if payload else {}
        if options.gravity:
            flags |= {"gravity": list(options.gravity), "gravity_frame": options.base}
        topics = recording.namespace_topics
        nodes = read_nodes(config, namespace=namespace, topics=topics, overrides=flags)
        inputs += [file for n in nodes.present for file in (n.payload_file, n.poses.arm_file)]
    files.check_output(output, inputs, _REPORT, force=force)
    mass, span = known_mass(mass), (start, end)
    found = find(recording, config or "", nodes, payload, mass, span, ignore_tool=ignore_tool)
    page = Page(f"Wrench report: {', '.join(file.name for file in recording.files)}")
    add_summary(page, found)
    if found.run:
        if found.shows_contact:
            curves.add_contacts(page, found, found.run)
        curves.add_events(page, found, found.run)
    if found.warnings:
        page.add("h2", "Warnings")
        page.bullets(map(sentence, found.warnings))
    if found.run:
        curves.add_drift(page, found, found.run)
        curves.add_joint_loads(page, found, found.run)
        curves.add_arm(page, found.run)
    curves.add_readings(page, found)
    sensor.add_payload(page, found)
    if found.verdict:
        sensor.add_verdict(page, found.verdict)
    if found.verdict and not found.is_tool_known:  # only a calibration needs many poses
        sensor.add_coverage(page, found.verdict.readings)
    with files.replacing(output) as new:
        new.write_text(str(page), "utf-8", "replace")
    return found.warnings
