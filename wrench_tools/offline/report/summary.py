"""The top of the report: what a colleague needs to know, in a few lines."""

from datetime import datetime, timezone
from importlib import metadata
from math import isclose
from pathlib import Path
from xml.etree import ElementTree

from wrench_tools.offline.page import Page
from wrench_tools.offline.report.contact import DRIFT, ESTIMATED, TOUCH, Contact, Run
from wrench_tools.offline.report.findings import Findings
from wrench_tools.sensor import verdict
from wrench_tools.sensor.diagnosis import numbers

_FIRST_DATE = 10**18  # ns: an earlier stamp counts from a start, and is no date
_FACTS = {
    ("sign", "on_robot"): "The sensor gives the force on the robot.",
    ("sign", "by_robot"): "The sensor gives the force that the robot exerts.",
    ("axes", "sensor"): "The axes are the sensor's.",
    ("axes", "base"): "The axes are the base's.",
    ("about", "sensor"): "The torque is about the sensor.",
    ("about", "base"): "The torque is about the base.",
}


def add_summary(page: Page, found: Findings) -> None:
    page.add("h2", "Summary")
    page.facts(
        {
            "Recorded": [_recorded(found)],
            "Verdict": _verdict(found),
            "Payload": _payload(found),
            "Peak contact": _peaks(found),
            "Touches": _touches(found.run),
            "Drift": _drift(found),
            "Warnings": [f"{len(found.warnings)}, listed below."] if found.warnings else [],
            "What to do next": _next_steps(found) or ["This recording shows nothing to mend."],
            "Written": [f"{datetime.now().astimezone():%Y-%m-%d} by wrench_tools {version()}"],
        }
    )


def version() -> str:
    """A source folder has its package.xml, which may be newer than what pip has installed."""
    manifest = Path(__file__).resolve().parents[3] / "package.xml"
    if manifest.is_file():
        return ElementTree.parse(manifest).findtext("version", "")
    try:
        return metadata.version("wrench_tools")
    except metadata.PackageNotFoundError:
        return "(unknown version)"


def sentence(words: str) -> str:
    """A name such as wrench_statics keeps its small first letter."""
    first = words[:1].upper() if words.split(" ")[0].strip(":,").isalpha() else words[:1]
    return first + words[1:] + ("" if words.endswith((".", "?")) else ".")


def why_no_contact(found: Findings) -> str:
    if found.run and not found.has_wrenches and not found.run.nodes[-1].estimate:
        return "the recording has no wrenches, and estimate.link is not set"
    if found.run:
        return "no sample came through the pipeline. The warnings say why"
    return found.why_no_run or "no payload was given or fitted"


def _recorded(found: Findings) -> str:
    traces = found.run.traces if found.run and not found.has_wrenches else found.raw
    words = f"{traces.rows:,} " + (
        f"wrenches in the frame {found.frame!r}" if found.has_wrenches else "joint states"
    )
    if not traces.has_times:
        return f"{words}, without times."
    if traces.end > 0:
        words += f", over {traces.end:.1f} s at {(traces.rows - 1) / traces.end:.1f} Hz"
    if traces.first_stamp > _FIRST_DATE:
        start = datetime.fromtimestamp(traces.first_stamp / 1e9, timezone.utc)
        words += f", from {start:%Y-%m-%d %H:%M} UTC"
    return f"{words}."


def _verdict(found: Findings) -> list[str]:
    if not found.has_wrenches:
        return ["The recording has no force-torque sensor to judge."]
    if not found.examined:
        return [f"There is none, because {found.why_no_verdict}."]
    diagnosis, readings, _ = found.examined
    lines = []
    if (fault := verdict.fault(diagnosis)) and f"{fault}." not in _FACTS.values():
        lines.append(f"{fault}.")
    if diagnosis.joints_in_degrees:
        lines.append("The joints are in degrees, not in radians.")
    known = (_FACTS.get((fact, getattr(diagnosis, fact))) for fact in ("sign", "axes", "about"))
    if words := " ".join(filter(None, known)):
        lines.append(words)
    if not diagnosis.choices:
        lines.append(
            "The doctor cannot judge the sensor from this recording. It needs raw readings in "
            "several poses, with few contacts."
        )
    elif not verdict.parameter_block(diagnosis, readings.frame, readings.base):
        lines.append("This recording does not settle all of the sensor's parameters.")
    return lines


def _payload(found: Findings) -> list[str]:
    if not (payload := found.payload):
        if found.config:
            return (
                [f"{Path(found.config).name} names no payload_file."] if found.has_wrenches else []
            )
        return [f"None was fitted, because {found.why_no_calibration}."]
    margin = (payload.uncertainty or {}).get("mass")
    mass = f"{payload.mass:.3f}" + (
        f" ± {max(margin, 0.001):.3f}" if isinstance(margin, float) else ""
    )
    file = Path(found.payload_file).name
    origin = "fitted to this recording" if found.calibration else f"from {file}"
    centre = numbers(payload.com.tolist()).replace(" ", ", ")
    return [f"{mass} kg with its centre at ({centre}) m in {payload.frame!r}, {origin}."]


def has_weight(contact: Contact) -> bool:
    return contact.curve != ESTIMATED and contact.convention.weight == "included"


def _peaks(found: Findings) -> list[str]:
    if not (found.run and found.run.contacts):
        return [f"Not known: {why_no_contact(found)}."]
    lines, words = [], found.run.traces.words
    for contact in found.run.contacts.values():
        force, torque = contact.force, contact.torque
        origin = ", estimated from the joints" if contact.curve == ESTIMATED else ""
        lines.append(
            "Not known for the sensor: its readings still hold the tool's weight."
            if has_weight(contact)
            else f"{force.size:.1f} N at {words(force.place)}, and {torque.size:.2f} N·m at "
            f"{words(torque.place)}{origin}."
        )
    if ESTIMATED in found.run.contacts:
        lines.append("Near a singular pose, an estimate can peak without any contact.")
    if found.bias_changes:
        lines.append("This includes the change of the bias, so it need not be a real contact.")
    elif found.calibration:
        lines.append("If nothing touched the tool, this is noise, inertia and the fit's error.")
    elif (
        found.payload
        and found.raw.has_times
        and found.has_wrenches
        and not found.run.nodes[0].compensate_inertia
    ):
        lines.append("In fast motion, this includes the load of the tool's own acceleration.")
    return lines


def _touches(run: Run | None) -> list[str]:
    if not (run and TOUCH in run.traces):
        return []
    if not run.touches.count:
        return ["The tool touched nothing."]
    return [f"{run.touches.count}, the first at {run.traces.words(run.touches.first[0].start)}."]


def _drift(found: Findings) -> list[str]:
    if found.run and DRIFT in found.run.traces:
        most = abs(found.run.traces[DRIFT][:, :3])
        return [f"The bias was followed by up to {most[most >= 0].max():.2f} N on one axis."]
    return [sentence(note) for note in found.bias_changes]


def _next_steps(found: Findings) -> list[str]:
    steps = ["Read the warnings before you trust the numbers."] if found.warnings else []
    contacts = found.run.contacts.values() if found.run else ()
    diagnosis = found.examined.diagnosis if found.examined else None
    needs_payload = any(map(has_weight, contacts)) or (found.has_wrenches and not found.run)
    if diagnosis and (diagnosis.swapped or diagnosis.joints_in_degrees or diagnosis.mount_rpy):
        steps.append("Mend the fault that the doctor's verdict names, and record again.")
    elif diagnosis and diagnosis.choices and not (found.prescribed or found.payload_file):
        steps.append(
            "Read what the data cannot tell, in the doctor's verdict. When you know the right "
            "parameters, run the report again with --config FILE."
        )
    elif needs_payload and not diagnosis:
        steps.append("Supply what the verdict asks for: the tool's weight depends on its pose.")
    elif needs_payload:
        steps.append(
            "To see the contact, run the report again with --payload FILE. To get that file, "
            "record rests in eight or more poses, and run wrench-tools calibrate on them."
        )
    if found.fits_poorly:
        steps.append("The fit leaves more than noise. The Calibration section names the causes.")
    if found.calibration:
        steps.append(
            "Paste the doctor's parameters into the nodes' parameter file. Save the payload with "
            "wrench-tools calibrate, given the same facts as flags, and set payload_file."
        )
    elif found.payload_file and not (found.config or found.prescribed):
        steps.append(
            "The contact assumes the nodes' default parameters, or a recorded convention. If your "
            "sensor needs others, run the report again with --config FILE."
        )
    elif found.prescribed and not found.config and not needs_payload:
        steps.append("Check that the nodes' parameter file has the doctor's parameters.")
    if (
        diagnosis
        and diagnosis.mass
        and found.payload
        and found.payload_file
        and not isclose(diagnosis.mass, found.payload.mass, rel_tol=0.1)
    ):
        steps.append(
            f"Check the payload file and the force unit: the doctor weighs {diagnosis.mass:.3f} kg."
        )
    if names := _disputed(found):
        steps.append(f"Check {' and '.join(names)}: the doctor finds another value.")
    return steps


def _disputed(found: Findings) -> list[str]:
    """Return the parameters of the user's file that would turn a force the wrong way."""
    if not (found.config and found.run and found.examined and found.prescribed):
        return []
    used, given, base = found.run.inputs[0], found.prescribed, found.examined.readings.base
    scale = found.run.nodes[0].input.scale
    differs = {
        "input.sign": used.sign != given["input.sign"],
        "input.axes": given["input.axes"] == base and used.axes == found.frame != base,
        "input.scale": "input.scale" in given and set(scale) == {1.0},
    }
    return [name for name, is_so in differs.items() if is_so and used.axes != "?"]
