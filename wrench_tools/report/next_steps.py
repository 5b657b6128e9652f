"""The report's advice: what to do next."""

from math import isclose

from wrench_tools.errors import Cause
from wrench_tools.report.contact import FLAT
from wrench_tools.report.findings import Findings


def next_steps(found: Findings) -> list[str]:
    steps = []
    if found.run and found.run.events.keys() & {Cause.SATURATED, FLAT}:
        steps.append("Inspect the tool and the sensor, then tare: an overload can move the zero.")
    if found.warnings:
        steps.append("Read the warnings before you trust the numbers.")
    steps += [*_to_see_the_contact(found), *_to_set_up(found), *_to_check(found)]
    if steps:
        return steps
    if found.has_wrenches and not found.prescribed:
        return [
            "The numbers are right if the cell's parameters are. The doctor could not confirm them "
            "here: that takes a whole tour."
        ]
    return ["This recording shows nothing to fix."]


def _needs_payload(found: Findings) -> bool:
    if not found.run:
        return found.has_wrenches
    return any(each.has_weight for each in found.run.contacts.values())


def _to_see_the_contact(found: Findings) -> list[str]:
    diagnosis = found.verdict.diagnosis if found.verdict else None
    if diagnosis and (
        diagnosis.swapped or diagnosis.joints_in_degrees or diagnosis.mount_rpy or diagnosis.fault
    ):
        return ["Fix the fault that the doctor's verdict names, and record again."]
    if diagnosis and diagnosis.choices and not found.prescribed:
        return [
            "Read what the data cannot tell, in the doctor's verdict. When you know the right "
            "parameters, put them into the nodes' parameter file, and give that with --config FILE."
        ]
    if not _needs_payload(found):
        return []
    if found.why_no_verdict:
        return ["Supply what the verdict asks for: the tool's weight depends on its pose."]
    return [
        "To see the contact, run the report again with the cell's --config FILE, or with --payload "
        "FILE. To get a payload file, record the empty tool at rest in eight or more poses, and "
        "run the command calibrate on that recording."
    ]


def _to_set_up(found: Findings) -> list[str]:
    steps = []
    if found.calibration and found.calibration.fits_poorly:
        steps.append("The fit leaves more than noise. The Calibration section names the causes.")
    if found.calibration:
        steps.append(
            "Paste the doctor's parameters into the nodes' parameter file. Save the payload with "
            "the command calibrate, given the same facts as flags, and set payload_file."
        )
    elif found.payload_file and not (found.config or found.prescribed or found.tools):
        steps.append(
            "The contact assumes the nodes' default parameters, or a recorded convention. If your "
            "sensor needs others, run the report again with --config FILE."
        )
    elif found.prescribed and not (found.config or found.follows_bag) and not _needs_payload(found):
        steps.append("Check that the nodes' parameter file has the doctor's parameters.")
    return steps


def _to_check(found: Findings) -> list[str]:
    if not (run := found.run):
        return []
    steps = []
    weighed = found.examined and found.examined.diagnosis.mass
    masses = [body.mass for body in run.recorded_tools]
    if not masses and found.payload and not found.calibration:
        masses = [found.payload.mass]
    if weighed and len(masses) == 1 and not isclose(weighed, masses[0], rel_tol=0.1):
        steps.append(
            f"Check the payload file and the force unit: the doctor weighs {weighed:.3f} kg."
        )
    if names := _contradicted_parameters(found):
        steps.append(f"Check {' and '.join(names)}: the doctor finds another value.")
    if run.touches.is_on_from_the_start and not found.window.start:
        steps.append(
            "A touch is on from the first sample. If the tool was free then, the payload, the tare "
            "or a unit is wrong."
        )
    return steps


def _contradicted_parameters(found: Findings) -> list[str]:
    """Return the parameters of the user's file that would turn or scale a wrench wrongly."""
    if not ((found.config or found.follows_bag) and found.run and found.prescribed):
        return []
    used, given, base = found.run.input, found.prescribed, found.base
    has_scale = set(found.run.nodes.first.input.scale) != {1.0}
    differs = {
        "input.sign": used.sign != given["input.sign"],
        "input.axes": given["input.axes"] == base and used.axes == found.frame != base,
        "input.scale": "input.scale" in given and not has_scale,
    }
    for fact in () if has_scale else ("force_unit", "torque_unit"):
        differs[f"input.{fact}"] = given.get(f"input.{fact}") not in (None, getattr(used, fact))
    return [name for name, is_so in differs.items() if is_so and used.axes != "?"]
