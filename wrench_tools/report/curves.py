"""The report's sections with curves: the contact, touches, drift, the arm and the readings."""

from pathlib import Path

from wrench_tools.plots import figures
from wrench_tools.report.contact import DRIFT, ESTIMATED, TOUCH, Contact, Run
from wrench_tools.report.findings import RECORDED, Findings
from wrench_tools.report.page import Page
from wrench_tools.report.summary import sentence
from wrench_tools.report.traces import Traces
from wrench_tools.robot.arm import Arm
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.torques.estimate import TORQUES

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
    for contact in run.contacts.values():
        if contact.curve == ESTIMATED:
            page.add("h2", "The contact, estimated from the joints")
        else:
            page.add("h2", "The wrench at the sensor" if contact.has_weight else "The contact")
        page.add("p", _meaning(found, run, contact))
        values, names = run.traces[contact.curve], ("x", "y", "z", figures.SIZE)
        panels: list[figures.Panel] = [
            ("force (N)", names, values[:, [0, 1, 2, 6]]),
            ("torque (N·m)", names, values[:, [3, 4, 5, 7]]),
        ]
        _draw(page, run.traces, panels, f"the {contact.curve}")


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
    if found.payload:
        words += "The sensor's bias and the tool's weight are removed. "
        if not run.is_inertia_removed:
            words += "The load of the tool's own acceleration is not removed. "
    if hertz := run.nodes.first.low_pass_hz:
        words += f"A low-pass filter at {hertz:g} Hz lowers short peaks. "
    if found.config:
        return words + f"The parameters are those of {Path(found.config).name}."
    if found.prescribed:
        return words + "The parameters are those of the doctor's verdict."
    return words + "The parameters are the nodes' defaults."


def add_touches(page: Page, run: Run) -> None:
    if TOUCH not in run.traces:
        return
    page.add("h2", "Touches")
    pairs = zip(run.nodes.first.touch, ("N", "N·m"), strict=True)
    limits = " or ".join(f"{limit:g} {unit}" for limit, unit in pairs if limit)
    touches, words = run.touches, run.traces.words
    shown = f" The table has the first {len(touches.first)}."
    page.add(
        "p",
        f"A touch starts when the contact exceeds {limits}, or the sensor saturates. The number of "
        f"touches is {touches.count}.{shown if touches.count > len(touches.first) else ''}",
    )
    if touches.count:
        rows = [
            (k, words(t.start), words(t.end), f"{t.force.size:.1f} N" if t.force.size >= 0 else "")
            for k, t in enumerate(touches.first, 1)
        ]
        page.table(rows, ("touch", "from", "to", "peak force"))
        _draw(page, run.traces, [("touch (1 is yes)", ["touch"], run.traces[TOUCH])], "the touches")


def add_drift(page: Page, found: Findings) -> None:
    if found.run and DRIFT in found.run.traces:
        page.add("h2", "Drift")
        page.add(
            "p",
            "The bias is what the sensor reads without a load. This is its slow change, as the "
            "pipeline followed it. It is removed from the contact.",
        )
        traces = found.run.traces
        _draw(page, traces, _wrench_panels(traces[DRIFT], "N", "N·m"), "the drift")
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
    curves = [name for name in _JOINT_CURVES if name in traces]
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
    _draw(page, traces, panels, "the joint loads")


def add_readings(page: Page, found: Findings) -> None:
    if RECORDED not in found.raw:
        return
    page.add("h2", "Forces and torques, as recorded")
    units = [_recorded_unit(found, k) for k in range(2)]
    _draw(page, found.raw, _wrench_panels(found.raw[RECORDED], *units), "the recorded wrenches")


def _recorded_unit(found: Findings, part: int) -> str:
    """Return the unit of the force (0) or of the torque (1)."""
    fact, si = (("force_unit", "N"), ("torque_unit", "N·m"))[part]
    if found.recording.sources[0].unit_factors[part]:
        return si
    unit = getattr(found.examined.diagnosis, fact) if found.examined else None
    if found.run:
        used = found.run.inputs[0]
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


def _draw(page: Page, traces: Traces, panels: list[figures.Panel], words: str) -> None:
    label = "time (s)" if traces.has_times else "row"
    page.image(figures.over_time(traces.places, panels, label), words)
