"""The top of the report: what a colleague needs to know, in a few lines."""

from collections.abc import Sequence
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

from wrench_tools.errors import Cause
from wrench_tools.report.contact import ESTIMATED, FLAT, SHARP, Contact, Run
from wrench_tools.report.events import Stretches
from wrench_tools.report.findings import Findings
from wrench_tools.report.next_steps import next_steps
from wrench_tools.report.page import Page
from wrench_tools.report.stages import DRIFT, MEASURED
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
    """A run opens with what happened, and a tour with what the sensor is."""
    happened = {"Peak contact": _peaks(found), **(_events(found, found.run) if found.run else {})}
    cell = {"Verdict": _verdict(found), "Recorded": [_recorded(found)], "Payload": _payload(found)}
    is_tour = found.verdict and found.verdict.diagnosis.choices and not found.is_tool_known
    page.add("h2", "Summary")
    page.facts(
        {
            **(cell | happened if is_tour and "Clipped" not in happened else happened | cell),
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


def _recorded(found: Findings) -> str:
    traces = found.run.traces if found.run and not found.has_wrenches else found.raw
    words = f"{traces.rows:,} " + (
        f"wrenches in the frame {found.frame!r}" if found.has_wrenches else "joint states"
    )
    if not found.window.has_times:
        return f"{words}, without times."
    if not found.window.is_whole:
        words += f", the part from {found.when(traces.start, traces.end)}"
    if (seconds := traces.end - traces.start) > 0:
        words += f", over {seconds:.1f} s at {(traces.rows - 1) / seconds:.1f} Hz"
    if traces.first_stamp > _FIRST_DATE:
        start = datetime.fromtimestamp(traces.first_stamp / 1e9, timezone.utc)
        words += f", from {start:%Y-%m-%d %H:%M} UTC"
    return f"{words}."


def _verdict(found: Findings) -> list[str]:
    if not found.verdict:
        return [] if found.is_tool_known else [f"There is none, because {found.why_no_verdict}."]
    diagnosis = found.verdict.diagnosis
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
        if found.follows_bag:
            return ["The bag's tool state has no payload."]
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
    if not (run := found.run):
        return [f"Not known: {found.why_no_run}."]
    if not (found.has_wrenches or run.nodes.estimate):
        return ["Not known: the recording has no wrenches, and estimate.link is not set."]
    if not run.contacts:
        return ["Not known: no sample came through the pipeline. The warnings say why."]
    if not found.shows_contact:
        return ["Not known: no payload was given or fitted."]
    lines = []
    for _, contact in sorted(run.contacts.items(), reverse=True):  # the sensor's comes first
        is_main = contact.curve == MEASURED or not found.has_wrenches
        force, torque = contact.force, contact.torque
        doubts = _why_the_peak_is_low(run, contact) if is_main else []
        if is_main and run.hidden.size > force.size:
            force = run.hidden
        least = "at least " if doubts else ""
        words = f"{least}{force.size:.1f} N at {found.when(force.place)}, and "
        words += f"{least}{torque.size:.2f} N·m at {found.when(torque.place)}"
        if contact.has_weight and Cause.SATURATED not in run.events:
            words = f"not known without a payload. The largest reading is {words}"
        if contact.has_weight:
            words += ", with the tool's weight and the sensor's bias"
        origin = ", estimated from the joints" if contact.curve == ESTIMATED else ""
        lines += [sentence(words + origin), *doubts]
    if ESTIMATED in run.contacts:
        lines.append("Near a singular pose, an estimate can peak without any contact.")
    has_motion = found.window.has_times and found.has_wrenches
    if found.bias_changes:
        lines.append("This includes the change of the bias, so it need not be a real contact.")
    elif found.calibration:
        lines.append("If nothing touched the tool, this is noise, inertia and the fit's error.")
    elif (found.payload or run.recorded_tools) and has_motion and not run.is_inertia_removed:
        lines.append("In fast motion, this includes the load of the tool's own acceleration.")
    return lines


def _why_the_peak_is_low(run: Run, contact: Contact) -> list[str]:
    """Return each reason to think that the true peak is above the one that was found."""
    if Cause.SATURATED in run.events:
        return ["The load went beyond the sensor's range, so the true peak is not known."]
    doubts = []
    if FLAT in run.events:
        doubts.append("A reading has a flat top, as at the end of the sensor's range.")
    elif SHARP in run.events:
        doubts.append("One sample caught a peak, so the true one may lie between two samples.")
    if run.hidden.size > contact.force.size:
        doubts.append("That force is in a reading that was withheld.")
    elif run.withheld.keys() - {Cause.SETTLING}:
        doubts.append("A larger contact may lie where samples are missing.")
    return doubts


def _events(found: Findings, run: Run) -> dict[str, list[str]]:
    def times(stretches: Stretches) -> str:
        some = [
            found.when(each.start, each.end) + (f" ({', '.join(each.words)})" if each.words else "")
            for each in stretches.first[:3]
        ]
        more = stretches.count - len(some)
        return ", ".join(some) + (f", and {more} more." if more else ".")

    withheld, lines = run.withheld, {}
    if clipped := withheld.pop(Cause.SATURATED, None):
        lines["Clipped"] = [f"At {times(clipped)}"]
    lines["Withheld"] = [sentence(f"{kind}: {times(each)}") for kind, each in withheld.items()]
    others = (kind for kind in run.events if kind not in run.withheld)
    lines |= {kind: [f"At {times(run.events[kind])}"] for kind in others}
    if run.touches.count:
        first = found.when(run.touches.first[0].start)
        lines["Touches"] = [f"{run.touches.count}, the first at {first}."]
    elif run.touches.is_on_from_the_start is not None:
        lines["Touches"] = ["None was seen." if run.withheld else "The tool touched nothing."]
    return lines


def _drift(found: Findings) -> list[str]:
    if found.run and DRIFT in found.run.traces.names:
        most = abs(found.run.traces[DRIFT][:, :3])
        return [f"The bias was followed by up to {most[most >= 0].max():.2f} N on one axis."]
    return [sentence(note) for note in found.bias_changes]
