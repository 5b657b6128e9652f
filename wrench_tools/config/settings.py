"""Checked parameters, in the terms that the pipeline works in."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from wrench_tools.config.parameters import output_names
from wrench_tools.config.presets import PRESETS, Preset
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import naming
from wrench_tools.frames.source import Timing
from wrench_tools.spatial.convention import FACTS
from wrench_tools.spatial.payload import Payload


@dataclass(frozen=True)
class Input:
    """What the user says about a wrench topic. `facts` holds only what was set."""

    facts: Mapping[str, str]
    preset: Preset | None = None
    delay: int = 0
    sibling: str = "auto"
    limits: tuple[float, ...] = ()  # of the six numbers in SI, if any has one

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Input:
        facts = {fact: _frame(values[f"input.{fact}"]) for fact in FACTS}
        ranges = values["input.force_range"] + values["input.torque_range"]
        return cls(
            {fact: value for fact, value in facts.items() if value},
            PRESETS.get(values["input.preset"]),
            nanoseconds(values["input.delay"]),
            values["input.convention"],
            tuple(limit or inf for limit in ranges) if any(ranges) else (),
        )

    @property
    def declared(self) -> dict[str, str]:
        return {**(self.preset.facts if self.preset else {}), **self.facts}


@dataclass(frozen=True)
class Output:
    """One output of the transformer. Empty axes or an empty point follow the input's."""

    name: str
    axes: str
    about: str
    sign: str = "on_robot"


@dataclass(frozen=True)
class Gravity:
    """Gravity in m/s², in the axes of `frame`, or of the URDF's root if that is empty."""

    vector: tuple[float, ...]
    frame: str

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Gravity:
        return cls(tuple(values["gravity"]), _frame(values["gravity_frame"]))


@dataclass(frozen=True)
class Compensation:
    """`inertia_step` is in nanoseconds, and 0 if the inertial load stays in."""

    gravity: Gravity
    payload: Payload | None = None
    inertia_step: int = 0
    low_pass_hz: float = 0.0

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Compensation:
        payload, step = None, 0
        if path := values["payload_file"]:
            weight = Input.of(values).declared.get("weight", "included")
            if weight != "included":
                raise WrenchToolsError(
                    f"payload_file is {path!r}, but by input.weight or input.preset the weight is "
                    f"already {weight}. It would be taken away twice"
                )
            with naming("payload_file"):
                payload = Payload.from_file(path)
        if values["compensate_inertia"]:
            step = nanoseconds(values["inertia_step"])
            if not payload or values["pose_time"] != "stamp":
                raise WrenchToolsError(
                    "compensate_inertia needs payload_file and pose_time 'stamp'"
                )
            if values["tf_timeout"] < 2 * values["inertia_step"]:
                raise WrenchToolsError("tf_timeout must be at least twice inertia_step")
        return cls(Gravity.of(values), payload, step, values["low_pass_hz"])


def timing_of(values: Mapping[str, Any]) -> Timing:
    return Timing(
        values.get("pose_time") == "latest",
        nanoseconds(values["tf_timeout"]),
        nanoseconds(values["max_pose_gap"]),
    )


def outputs_of(values: Mapping[str, Any]) -> list[Output]:
    wanted: list[tuple[str, ...]] = [
        (frame, frame, frame, "on_robot") for frame in values["target_frames"]
    ]
    wanted += [
        (name, *(values[f"outputs.{name}.{field}"] for field in ("axes", "about", "sign")))
        for name in output_names(values)
    ]
    if not wanted:
        raise WrenchToolsError("there is no output: set target_frames, or outputs.<name>.axes")
    outputs: dict[str, tuple[str, Output]] = {}
    for label, axes, about, sign in wanted:
        name = topic_name(label)
        if name in outputs:
            raise WrenchToolsError(
                f"the outputs {outputs[name][0]!r} and {label!r} would share the topic "
                f"~/{name}/wrench. Give one of them another name under outputs"
            )
        outputs[name] = label, Output(name, _frame(axes), _frame(about), sign)
    return [output for _, output in outputs.values()]


def topic_name(label: str) -> str:
    """Return a frame's name as part of a topic's, which allows fewer characters."""
    tokens = [re.sub(r"\W+", "_", token, flags=re.ASCII) for token in label.split("/") if token]
    if not tokens:
        raise WrenchToolsError(f"{label!r} is no name for a frame or an output")
    # A leading underscore would hide the topic, and a leading digit is not allowed.
    return "/".join(
        token if token[0].isalpha() else f"frame_{token.lstrip('_')}" for token in tokens
    )


def nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


def _frame(name: str) -> str:
    return name.strip().lstrip("/")
