"""The report's sections with curves: the contact, touches, drift, the arm and the readings."""

from pathlib import Path

from wrench_tools.errors import Cause
from wrench_tools.plots import figures
from wrench_tools.report.contact import ESTIMATED, Contact, Run
from wrench_tools.report.events import MOST_STRETCHES
from wrench_tools.report.findings import RECORDED, Findings
from wrench_tools.report.page import Page
from wrench_tools.report.stages import DRIFT
from wrench_tools.report.summary import sentence
from wrench_tools.robot.arm import Arm
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.torques.estimate import TORQUES

_SMALLEST_CLOSE_UP = 2.0  # N
_ARM_COLUMNS = {
    "mass": "mass (kg)",
    "coulomb": "Coulomb friction (N·m)",
    "viscous": "viscous friction (N·m·s)",
    "offset": "offset (N·m)",
    "noise": "unexplained, rms (N·m)",
}
_JOINT_CURVES = {
    "external": "External is the torque that the contact puts on each joint.",
    "holding": "Holding is the torque that the motors supply at rest, against gravity and contact.",
    "gravity": "Gravity is the torque that holds the arm's own weight.",
    TORQUES: "Estimated is the external torque that the recorded efforts imply.",
}


def add_contacts(page: Page, found: Findings, run: Run) -> None:
    for curve, contact in sorted(run.contacts.items(), reverse=True):
        title = "The wrench at the sensor" if contact.has_weight else "The contact"
        page.add("h2", f"{title}, estimated from the joints" if curve == ESTIMATED else title)
        page.add("p", _meaning(found, run, contact))
        _draw(page, found, run.traces["places"], _sized_panels(run.traces[curve]), f"the {curve}")
        is_large = contact.force.size > max(_SMALLEST_CLOSE_UP, run.hidden.size)
        is_hit = (is_large and not contact.has_weight) or Cause.SATURATED in run.events
        if found.window.has_times and is_hit:
            page.add("h3", "The largest force, with every sample")
            rows, words = contact.close_up.rows(), f"a close-up of the {curve}"
            _draw(page, found, rows[:, :1], _sized_panels(rows[:, 1:]), words)


def _sized_panels(values: Array) -> list[figures.Panel]:
    names = "x", "y", "z", figures.SIZE
    force, torque = values[:, [2, 3, 4, 0]], values[:, [5, 6, 7, 1]]
    return [("force (N)", names, force), ("torque (N·m)", names, torque)]


def _meaning(found: Findings, run: Run, contact: Contact) -> str:
    given = contact.convention
    words = (
        f"The force and the torque on the robot, in the axes of {given.axes!r} and about the "
        f"origin of {given.about!r}. "
    )
    if contact.curve == ESTIMATED:
        return words + "An error of the arm's model shows here as a contact."
    if contact.has_weight:
        return words + "The tool's weight is still included, because there is no payload."
    if found.payload or run.recorded_tools:
        words += "The sensor's bias and the tool's weight are removed. "
        if not run.is_inertia_removed:
            words += "The load of the tool's own acceleration is not removed. "
    if hertz := run.nodes.first.low_pass_hz:
        words += f"The nodes' low-pass at {hertz:g} Hz is left out here, because it lowers peaks. "
    if Cause.SATURATED in run.events:
        words += "Where the sensor is saturated, the curves show less than the true load. "
    if found.config:
        return words + f"The parameters are those of {Path(found.config).name}."
    if found.has_bags_parameters:
        return words + "The parameters are those that the bag recorded."
    if found.prescribed:
        return words + "The parameters are those of the doctor's verdict."
    return words + "The parameters are the nodes' defaults."


def add_events(page: Page, found: Findings, run: Run) -> None:
    """Any touch during which samples are missing may have been stronger."""
    kinds = {"touch": run.touches, **run.events}
    rows = []
    for kind, stretches in kinds.items():
        for each in stretches.first:
            words = ", ".join(each.words)
            if kind == "touch" and each.force.size >= 0:
                is_low = run.is_in_doubt(each.start, each.end)
                words = f"{'at least ' if is_low else ''}{each.force.size:.1f} N"
            name = f"withheld: {kind}" if kind in run.withheld else kind.lower()
            rows.append((each.start, found.when(each.start, each.end), name, words))
    if not rows:
        return
    page.add("h2", "Touches and events" if run.touches.count else "Events")
    if run.touches.count:
        pairs = zip(run.nodes.first.touch, ("N", "N·m"), strict=True)
        limits = " or ".join(f"{limit:g} {unit}" for limit, unit in pairs if limit)
        page.add("p", f"A touch starts when the contact exceeds {limits}, or the sensor saturates.")
    if any(each.count > MOST_STRETCHES for each in kinds.values()):
        page.add("p", f"The table and the plots have the first {MOST_STRETCHES} of each kind.")
    page.table([row[1:] for row in sorted(rows)], ("when", "what", "details"))


def add_drift(page: Page, found: Findings, run: Run) -> None:
    if DRIFT in run.traces.names:
        page.add("h2", "Drift")
        page.add(
            "p",
            "The bias is what the sensor reads without a load. This is its slow change, as the "
            "pipeline followed it. It is removed from the contact.",
        )
        panels = _wrench_panels(run.traces[DRIFT], "N", "N·m")
        _draw(page, found, run.traces["places"], panels, "the drift")
    elif found.bias_changes:
        page.add("h2", "Drift")
        page.bullets(map(sentence, found.bias_changes))
        page.add(
            "p",
            "The bias is what the sensor reads without a load. The payload holds its last value, "
            "so its earlier values show in the contact. The nodes can follow a slow drift: set "
            "drift.rate.",
        )


def add_arm(page: Page, run: Run) -> None:
    if not (file := run.nodes.present[-1].poses.arm_file):
        return
    page.add("h2", "The identified arm")
    page.add(
        "p",
        f"The masses and the friction are those of {Path(file).name}, in place of the URDF's. "
        "For a sliding joint, read N for N·m, and N·s/m for N·m·s.",
    )
    joints = Arm.from_file(file).joints
    rows = [(name, *(getattr(each, key) for key in _ARM_COLUMNS)) for name, each in joints.items()]
    page.table(rows, ("joint", *_ARM_COLUMNS.values()), decimals=3)


def add_joint_loads(page: Page, found: Findings, run: Run) -> None:
    traces = run.traces
    curves = [name for name in _JOINT_CURVES if name in traces.names]
    if "holding" in curves and "gravity" in curves:
        curves.remove("gravity")
    if not curves:
        return
    descriptions = (each.description for each in found.recording.sources if each.description)
    joints = (joint for each in descriptions for joint in each.joint_above.values())
    sliding = {joint.name for joint in joints if joint.kind == "prismatic"}
    page.add("h2", "Joint loads")
    page.add("p", " ".join(_JOINT_CURVES[name] for name in curves))
    panels: list[figures.Panel] = []
    for name in curves:
        unit = "N·m or N" if sliding & set(traces.names[name]) else "N·m"
        title = "estimated" if name == TORQUES else name
        panels.append((f"{title} ({unit})", traces.names[name], traces[name]))
    _draw(page, found, traces["places"], panels, "the joint loads")


def add_readings(page: Page, found: Findings) -> None:
    if RECORDED not in found.raw.names:
        return
    page.add("h2", "Forces and torques, as recorded")
    units = [_recorded_unit(found, k) for k in range(2)]
    panels = _wrench_panels(found.raw[RECORDED], *units)
    _draw(page, found, found.raw["places"], panels, "the recorded wrenches")


def _recorded_unit(found: Findings, part: int) -> str:
    """Return the unit of the force (0) or of the torque (1)."""
    fact, si = (("force_unit", "N"), ("torque_unit", "N·m"))[part]
    if found.recording.sources[0].unit_factors[part]:
        return si
    unit = getattr(found.examined.diagnosis, fact) if found.examined else None
    if found.run:
        used = found.run.input
        if any(abs(each) != 1 for each in found.run.nodes.first.input.scale):
            return "the driver's own unit"
        if used.axes != "?" and fact not in used.assumed:
            unit = getattr(used, fact)
    return unit.replace("*", "·") if unit else f"{si}, assumed"


def _wrench_panels(values: Array, force_unit: str, torque_unit: str) -> list[figures.Panel]:
    return [
        (f"force ({force_unit})", "xyz", values[:, :3]),
        (f"torque ({torque_unit})", "xyz", values[:, 3:]),
    ]


def _draw(
    page: Page, found: Findings, places: Array, panels: list[figures.Panel], words: str
) -> None:
    label = "time (s)" if found.window.has_times else "row"
    events = found.run.events if found.run else {}
    marks = {kind.lower(): [(s.start, s.end) for s in each.first] for kind, each in events.items()}
    page.image(figures.over_time(places[:, 0], panels, label, marks), words)
