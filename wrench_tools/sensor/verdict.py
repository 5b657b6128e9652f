"""A diagnosis in plain words, and as parameters to paste."""

import numpy as np
import yaml

from wrench_tools.sensor.doctor import Diagnosis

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
    "swapped": {True: "Force and torque are swapped. No parameter undoes that: fix the driver."},
}


def findings(diagnosis: Diagnosis, frame: str) -> list[str]:
    lines = [
        words[value]
        for fact, words in _WORDS.items()
        if (value := getattr(diagnosis, fact)) in words
    ]
    if diagnosis.mount_rpy:
        lines.append(
            f"The sensor is turned against {frame!r}. Add a frame {_sensor(diagnosis, frame)!r} "
            f'to the URDF, as its child with rpy="{numbers(diagnosis.mount_rpy)}".'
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
    also = {"swapped": "swapped", "mount": "turned mount", "tilt": "tilted base"}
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


def parameter_block(diagnosis: Diagnosis, frame: str, base: str) -> str:
    """Return the parameters for what is certain, or nothing."""
    if diagnosis.swapped is not False:
        return ""
    frames = {"sensor": _sensor(diagnosis, frame), "base": base, None: None}
    has_delay = abs(diagnosis.delay or 0) > max(diagnosis.delay_margin or 0, 0.0005)
    facts = {
        "sign": diagnosis.sign,
        "axes": frames[diagnosis.axes],
        "about": frames[diagnosis.about],
        "acts_on": frame if diagnosis.about == "base" else None,
        "force_unit": diagnosis.force_unit,
        "torque_unit": diagnosis.torque_unit,
        "weight": diagnosis.mass and "included",
        "delay": round(diagnosis.delay or 0, 4) if has_delay else None,
    }
    values: dict[str, object] = {"input": {key: each for key, each in facts.items() if each}}
    if diagnosis.gravity:
        values |= {"gravity": np.round(diagnosis.gravity, 3).tolist(), "gravity_frame": base}
    return yaml.safe_dump(
        {"/**": {"ros__parameters": values}}, sort_keys=False, default_flow_style=None
    )


def _sensor(diagnosis: Diagnosis, frame: str) -> str:
    return f"{frame}_mounted" if diagnosis.mount_rpy else frame


def numbers(values: list[float]) -> str:
    return " ".join(f"{round(value, 4) + 0.0:g}" for value in values)
