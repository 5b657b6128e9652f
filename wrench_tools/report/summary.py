"""The top of the report: what a colleague needs to know, in a few lines."""

from collections.abc import Sequence
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

from wrench_tools.report.contact import DRIFT, ESTIMATED, TOUCH, Run
from wrench_tools.report.findings import Findings
from wrench_tools.report.next_steps import next_steps
from wrench_tools.report.page import Page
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
            "What to do next": next_steps(found),
            "Written": [f"{datetime.now().astimezone():%Y-%m-%d} by wrench_tools {version()}"],
        }
    )


def version() -> str:
    """A source folder has its package.xml, which may be newer than what pip has installed."""
    manifest = Path(__file__).resolve().parents[2] / "package.xml"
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


def _why_no_contact(found: Findings) -> str:
    if found.run and not found.has_wrenches and not found.run.nodes.estimate:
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
    diagnosis = found.examined.diagnosis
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
    elif not diagnosis.parameters:
        lines.append("This recording does not settle all of the sensor's parameters.")
    return lines


def _payload(found: Findings) -> list[str]:
    if found.run and (tools := found.run.recorded_tools):
        lines = [f"The bag holds {len(tools)} tools."] if len(tools) > 1 else []
        return lines + [
            _body(f"{body.mass:.3f}", body.com, state.frame, "from the bag's tool state")
            for body, state in tools.items()
        ]
    if not (payload := found.payload):
        if found.config and not found.has_wrenches:
            return []
        if found.config:
            return [f"{Path(found.config).name} names no payload_file."]
        return [f"None was fitted, because {found.why_no_calibration}."]
    margin = (payload.uncertainty or {}).get("mass")
    mass = f"{payload.mass:.3f}" + (
        f" ± {max(margin, 0.001):.3f}" if isinstance(margin, float) else ""
    )
    file = Path(found.payload_file).name
    origin = "fitted to this recording" if found.calibration else f"from {file}"
    return [_body(mass, payload.com.tolist(), payload.frame, origin)]


def _body(mass: str, com: Sequence[float], frame: str, origin: str) -> str:
    centre = numbers(list(com)).replace(" ", ", ")
    return f"{mass} kg with its centre at ({centre}) m in {frame!r}, {origin}."


def _peaks(found: Findings) -> list[str]:
    if not (found.run and found.run.contacts):
        return [f"Not known: {_why_no_contact(found)}."]
    lines, words = [], found.run.traces.words
    for contact in found.run.contacts.values():
        force, torque = contact.force, contact.torque
        origin = ", estimated from the joints" if contact.curve == ESTIMATED else ""
        lines.append(
            "Not known for the sensor: its readings still hold the tool's weight."
            if contact.has_weight
            else f"{force.size:.1f} N at {words(force.place)}, and {torque.size:.2f} N·m at "
            f"{words(torque.place)}{origin}."
        )
    if ESTIMATED in found.run.contacts:
        lines.append("Near a singular pose, an estimate can peak without any contact.")
    has_motion = found.raw.has_times and found.has_wrenches
    if found.bias_changes:
        lines.append("This includes the change of the bias, so it need not be a real contact.")
    elif found.calibration:
        lines.append("If nothing touched the tool, this is noise, inertia and the fit's error.")
    elif found.payload and has_motion and not found.run.is_inertia_removed:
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
