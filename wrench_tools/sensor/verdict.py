"""A diagnosis in plain words, and as parameters to paste."""

from itertools import product
from typing import Any

import numpy as np
import yaml

from wrench_tools.sensor.diagnosis import Diagnosis, Option, numbers
from wrench_tools.sensor.explanations import negated
from wrench_tools.spatial.convention import SIGNS

_MOST_ALTERNATIVES = 16
_LARGE_DELAY = 0.1  # s
IN_DEGREES = "The joints are in degrees, not in radians. Fix their publisher, or give --units deg"
SWAPPED = "Force and torque are swapped. No parameter undoes that: fix the driver."
_WORDS: dict[str, dict[object, str]] = {
    "sign": {
        "on_robot": "The sign is on_robot: the tool's weight reads along gravity.",
        "by_robot": "The sign is by_robot: the tool's weight reads against gravity.",
    },
    "axes": {"sensor": "The axes are the sensor's.", "base": "The axes are the base's."},
    "about": {
        "sensor": "The torque is about the sensor, or another point fixed to the tool. Such an "
        "offset shows only as a shift of the centre of mass.",
        "base": "The torque is about the base's origin.",
    },
    "swapped": {True: SWAPPED},
    "joints_in_degrees": {True: f"{IN_DEGREES}. The other findings hold after that."},
}


def findings(diagnosis: Diagnosis, frame: str) -> list[str]:
    lines = [f"{diagnosis.fault}."] if diagnosis.fault else []
    lines += [
        words[value]
        for fact, words in _WORDS.items()
        if (value := getattr(diagnosis, fact)) in words
    ]
    if diagnosis.scale:
        lines.append(f"The driver negates {negated(diagnosis.scale)}: input.scale undoes that.")
    if diagnosis.mount_rpy:
        lines.append(
            f"The sensor is turned against {frame!r}. {_add_frame(diagnosis.mount_rpy, frame)}"
        )
    if diagnosis.gravity:
        lines.append(f"The base is tilted: gravity in its axes is {numbers(diagnosis.gravity)}.")
    if diagnosis.delay is not None and diagnosis.delay_margin is not None:
        late = f"{1000 * diagnosis.delay:.1f} ± {1000 * diagnosis.delay_margin:.1f} ms"
        lines.append(f"The wrench lags the poses by {late}.")
    for name, unit in (("force", diagnosis.force_unit), ("torque", diagnosis.torque_unit)):
        if unit:
            lines.append(f"The {name} is in {unit}.")
    if diagnosis.mass is not None:
        centre = f", with its centre at {numbers(diagnosis.com)} m" if diagnosis.com else ""
        lines.append(f"The weight is included: {diagnosis.mass:.3f} kg{centre}.")
    return lines


def rival_rows(diagnosis: Diagnosis) -> list[tuple[object, ...]]:
    also = {
        "swapped": "swapped",
        "mount": "turned mount",
        "tilt": "tilted base",
        "negated": "negated axes",
    }
    rows = [
        (
            *(rival[key] for key in ("sign", "axes", "about")),
            ", ".join(words for key, words in also.items() if rival[key]),
            rival["force_rms"],
            rival["torque_rms"],
        )
        for rival in diagnosis.rivals
    ]
    return [("sign", "axes", "about", "also", "force rms", "torque rms"), *rows]


def fault(diagnosis: Diagnosis) -> str | None:
    """Return the fault of readings that should be plain: "" for none, and None if unknown."""
    if diagnosis.fault:
        return diagnosis.fault
    faults = {
        "Force and torque are swapped": diagnosis.swapped,
        "The axes are the base's": diagnosis.axes == "base",
        "The torque is about the base": diagnosis.about == "base",
        "The sensor is turned against its frame": diagnosis.mount_rpy,
        "The base is tilted": diagnosis.gravity,
        "The driver negates single axes": diagnosis.choices
        and all(each.facts["scale"] for each in diagnosis.choices[0].options),
        f"The wrench lags the poses by {diagnosis.delay or 0:.3f} s": abs(diagnosis.delay or 0)
        > _LARGE_DELAY,
    }
    is_known = diagnosis.axes and diagnosis.about and _is_fit_settled(diagnosis)
    return next((words for words, is_so in faults.items() if is_so), "" if is_known else None)


def _is_fit_settled(diagnosis: Diagnosis) -> bool:
    """The torque's sign may be unknown: a payload fits as well with either sign."""
    if not diagnosis.choices:
        return False
    options, is_settled = diagnosis.choices[0]
    first = options[0].facts
    mirrored = first | {"scale": [1, 1, 1, -1, -1, -1]}
    return is_settled or [each.facts for each in options] == [first | {"scale": None}, mirrored]


def parameter_block(diagnosis: Diagnosis, frame: str, base: str) -> str:
    """Return the parameters if the whole convention is known. A part could reverse a force."""
    choices = diagnosis.choices
    if not _has_parameters(diagnosis) or not all(each.is_settled for each in choices):
        return ""
    options = [each.options[0] for each in choices]
    checks = "".join(f"# Check that {each.when}.\n" for each in options if each.when)
    return checks + _block(diagnosis, options, frame, base)


def alternatives(diagnosis: Diagnosis, frame: str, base: str) -> list[dict[str, str]]:
    """Return each block that may be the right one, with the condition under which it is."""
    combined = list(product(*(each.options for each in diagnosis.choices)))
    if not _has_parameters(diagnosis) or len(combined) > _MOST_ALTERNATIVES:
        return []
    return [
        {
            "when": "; ".join(each.when for each in options if each.when)
            or "a cable or a contact explains the rest of the torque",
            "parameters": _block(diagnosis, list(options), frame, base),
        }
        for options in combined[bool(parameter_block(diagnosis, frame, base)) :]
    ]


def _has_parameters(diagnosis: Diagnosis) -> bool:
    needs_a_repair = diagnosis.fault or diagnosis.joints_in_degrees
    return bool(diagnosis.choices) and diagnosis.swapped is False and not needs_a_repair


def _block(diagnosis: Diagnosis, options: list[Option], frame: str, base: str) -> str:
    has_delay = abs(diagnosis.delay or 0) > max(diagnosis.delay_margin or 0, 0.0005)
    facts: dict[str, Any] = {"delay": diagnosis.delay if has_delay else 0}
    for option in options:
        facts |= option.facts
    frames = {"sensor": f"{frame}_mounted" if facts["mount_rpy"] else frame, "base": base}
    scale = np.multiply(facts["scale"] or [1.0] * 6, facts.get("gains", 1))
    other_sign = next(each for each in SIGNS if each != facts["sign"])
    inputs = {
        "sign": other_sign if facts.get("is_reversed") else facts["sign"],
        "axes": frames[facts["axes"]],
        "about": frames[facts["about"]],
        "acts_on": frame if facts["about"] == "base" else None,
        "force_unit": facts.get("force_unit"),
        "torque_unit": facts.get("torque_unit"),
        "weight": facts["weight"],
        "delay": round(float(facts["delay"]), 4),
        "scale": [float(f"{each:.4g}") for each in scale] if (scale != 1).any() else None,
    }
    values: dict[str, object] = {"input": {key: each for key, each in inputs.items() if each}}
    if facts["gravity"]:
        values |= {"gravity": np.round(facts["gravity"], 3).tolist(), "gravity_frame": base}
    text = yaml.safe_dump(
        {"/**": {"ros__parameters": values}}, sort_keys=False, default_flow_style=None
    )
    return f"# {_add_frame(facts['mount_rpy'], frame)}\n{text}" if facts["mount_rpy"] else text


def _add_frame(rpy: list[float], frame: str) -> str:
    child = f"{frame}_mounted"
    return f'Add a frame {child!r} to the URDF, as a child of {frame!r} with rpy="{numbers(rpy)}".'
