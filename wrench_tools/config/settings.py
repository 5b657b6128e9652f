"""Checked parameters, in the terms that the pipeline works in."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from wrench_tools.config import parameters
from wrench_tools.config.parameters import Unstated, Values, output_names
from wrench_tools.config.presets import PRESETS, Preset
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import naming
from wrench_tools.frames.rules import PoseRules
from wrench_tools.robot.arm import EXACT_URDF
from wrench_tools.spatial import si
from wrench_tools.spatial.convention import FACTS
from wrench_tools.spatial.flat import FlatPose
from wrench_tools.spatial.payload import Payload
from wrench_tools.spatial.pose import Pose


@dataclass(frozen=True)
class Input:
    """What the user says about a wrench topic. `facts` holds only what was set."""

    facts: Mapping[str, str]
    preset: Preset | None = None
    delay: int = 0
    convention_topic: str = "auto"
    limits: tuple[float, ...] = ()  # the range of each of the six numbers in SI, or empty for none
    scale: tuple[float, ...] = (1.0,) * 6
    stamp: str = "auto"
    turn: FlatPose | None = None  # from the sensor's own axes to those of the input's frame

    @classmethod
    def of(cls, values: Values) -> Input:
        facts = {fact: _frame(values[f"input.{fact}"]) for fact in FACTS}
        ranges = values["input.force_range"] + values["input.torque_range"]
        rpy = values["input.rpy"]
        si.check_angles("input.rpy", rpy)
        turn = Pose.from_xyz_rpy(rpy=rpy).rotation
        return cls(
            {fact: value for fact, value in facts.items() if value},
            PRESETS.get(values["input.preset"]),
            nanoseconds(values["input.delay"]),
            values["input.convention"],
            tuple(limit or inf for limit in ranges) if any(ranges) else (),
            tuple(values["input.scale"]),
            values["input.stamp"],
            (*turn.ravel().tolist(), 0.0, 0.0, 0.0) if any(rpy) else None,
        )

    @property
    def stamps_on_arrival(self) -> bool:
        return self.stamp == "arrival"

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
    dead_band: tuple[float, ...] = ()
    sends_zeros: bool = False  # in place of the samples that are withheld


@dataclass(frozen=True)
class Estimate:
    """How the contact is estimated from the joints' efforts."""

    link: str
    is_external: bool
    effort_scale: tuple[float, ...]
    hertz: float
    force_only: bool

    @classmethod
    def of(cls, values: Values) -> Estimate | None:
        if not (link := _frame(values.get("estimate.link", ""))):
            return None
        scale = tuple(filter(None, values["estimate.effort_scale"]))
        effort = values["estimate.effort"]
        if effort != "external" and not values["arm_file"]:
            raise WrenchToolsError(
                "estimate.link is set, but arm_file is not. The joints' friction and each wrong "
                "mass in the URDF would look like a contact. Set arm_file to the file that "
                f"`identify` writes, or to '{EXACT_URDF}' if the URDF is exact, as in a simulator. "
                "If the driver sends the external torques, set estimate.effort to external"
            )
        hertz, force_only = values["estimate.bandwidth_hz"], values["estimate.force_only"]
        return cls(link, effort == "external", scale, hertz, force_only)


@dataclass(frozen=True)
class PoseSettings:
    """Where poses come from. `gravity` is in the axes of `gravity_frame`, or of the URDF's root."""

    source: str
    rules: PoseRules
    frame_prefix: str
    robot_description: str
    gravity: tuple[float, ...]
    gravity_frame: str
    arm_file: str = ""
    needs_model: bool = False  # even if the poses come from tf2

    @classmethod
    def of(cls, values: Values) -> PoseSettings:
        rules = PoseRules(
            values.get("pose_time") == "latest",
            nanoseconds(values["tf_timeout"]),
            nanoseconds(values["max_pose_gap"]),
            predict=values.get("pose_time") == "predict",
            timeout_adapts=isinstance(values["tf_timeout"], Unstated),
            max_gap_adapts=isinstance(values["max_pose_gap"], Unstated),
        )
        si.check_gravity("gravity", values["gravity"])
        arm_file = values["arm_file"]
        return cls(
            values["pose_source"],
            rules,
            values["frame_prefix"].lstrip("/"),
            values["robot_description"],
            tuple(values["gravity"]),
            _frame(values["gravity_frame"]),
            "" if arm_file == EXACT_URDF else arm_file,
            needs_model="estimate.link" in values,
        )


@dataclass(frozen=True)
class Settings:
    """All that one `Pipeline` is told. Times are in nanoseconds."""

    node: str
    full_name: str  # with the namespace
    input: Input
    poses: PoseSettings
    payload_file: str
    payload: Payload | None
    compensate_inertia: bool
    inertia_step: int
    low_pass_hz: float
    outputs: tuple[Output, ...]
    estimate: Estimate | None
    touch: tuple[float, float]
    drift_rate: float
    drift_limit: float
    tare_window: int
    values: Values

    @classmethod
    def of(
        cls, node: str, values: Values, full_name: str = "", payload: Payload | None = None
    ) -> Settings:
        """Take the result of `parameters.read`, and check the parameters against each other.

        `payload` is the content of `payload_file`, if that has been read already.
        """
        wrench_input = Input.of(values)
        return cls(
            node,
            full_name or node,
            wrench_input,
            PoseSettings.of(values),
            values["payload_file"],
            payload or _read_payload(values["payload_file"], wrench_input),
            values["compensate_inertia"],
            nanoseconds(values["inertia_step"]),
            values["low_pass_hz"],
            outputs_of(values) if "target_frames" in values else (),
            Estimate.of(values),
            (values["touch.force"], values["touch.torque"]),
            values["drift.rate"],
            values["drift.limit"],
            nanoseconds(values["tare_window"]),
            values,
        )

    @property
    def sensor_parameters(self) -> dict[str, object]:
        """The parameters that were set and that change the contact's numbers, as JSON values."""
        facts = {f"input.{fact}": value for fact, value in self.input.declared.items()}
        values = {**self.values, **facts}
        return {name: values[name] for name in parameters.changed_sensor_parameters(values)}

    def changed(self, changes: Mapping[str, object]) -> Settings:
        """Return the settings with some other parameters. Naming `payload_file` reads it again."""
        values = parameters.changed(self.node, self.values, changes)
        old, new = (set(each.get("target_frames", ())) for each in (self.values, values))
        for frame in old - new:
            fields = (values.get(f"outputs.{frame}.{field}") for field in ("axes", "about"))
            if set(fields) == {""}:
                raise WrenchToolsError(
                    f"without the target frame {frame!r}, outputs.{frame} would be in the input's "
                    "frame. Unset its parameters too"
                )
        payload = None if "payload_file" in changes else self.payload
        return Settings.of(self.node, values, self.full_name, payload)


class Nodes(NamedTuple):
    """The settings of the nodes that run on a recording. At least one is there."""

    transformer: Settings | None = None
    statics: Settings | None = None

    @property
    def present(self) -> list[Settings]:
        return [each for each in self if each]

    @property
    def first(self) -> Settings:
        """The node that owns the tool."""
        return self.present[0]

    @property
    def estimate(self) -> Estimate | None:
        return self.statics.estimate if self.statics else None


def _read_payload(path: str, wrench_input: Input) -> Payload | None:
    if not path:
        return None
    weight = wrench_input.declared.get("weight", "included")
    if weight != "included":
        raise WrenchToolsError(
            f"payload_file is {path!r}, but input.weight or input.preset says that the weight is "
            f"already {weight}. It would be taken away twice"
        )
    with naming("payload_file"):
        return Payload.from_file(path)


def outputs_of(values: Values) -> tuple[Output, ...]:
    wanted = [(f, Output(topic_name(f), _frame(f), _frame(f))) for f in values["target_frames"]]
    targets = {output.name: index for index, (_, output) in enumerate(wanted)}
    for label in output_names(values):
        axes, about = values[f"outputs.{label}.axes"], values[f"outputs.{label}.about"]
        sign, band = values[f"outputs.{label}.sign"], values[f"outputs.{label}.dead_band"]
        dead_band = tuple(band) if any(band) else ()
        on_fault = values[f"outputs.{label}.on_fault"] or ("zero" if dead_band else "silent")
        place = _frame(axes), _frame(about)
        output = Output(topic_name(label), *place, sign, dead_band, on_fault == "zero")
        if output.name in targets and not (axes or about):  # it only adds to a target frame
            index = targets.pop(output.name)
            frame, target = wanted[index]
            wanted[index] = frame, replace(output, axes=target.axes, about=target.about)
        else:
            wanted.append((label, output))
    if not wanted:
        raise WrenchToolsError("there is no output: set target_frames, or outputs.<name>.axes")
    labels: dict[str, str] = {}
    for label, output in wanted:
        if output.name in labels:
            raise WrenchToolsError(
                f"the outputs {labels[output.name]!r} and {label!r} would share the topic "
                f"~/{output.name}/wrench. Give one of them another name under outputs"
            )
        labels[output.name] = label
    if "touch" in labels and (values["touch.force"] or values["touch.torque"]):
        raise WrenchToolsError("with a touch threshold, no output may be named 'touch': rename it")
    return tuple(output for _, output in wanted)


def topic_name(label: str) -> str:
    """Return a frame's name as part of a topic's, which allows fewer characters."""
    tokens = [re.sub(r"\W+", "_", token, flags=re.ASCII) for token in label.split("/") if token]
    if not tokens:
        raise WrenchToolsError(f"{label!r} is not a name for a frame or an output")
    # A leading underscore would hide the topic, and a leading digit is not allowed.
    return "/".join(
        token if token[0].isalpha() else f"frame_{token.lstrip('_')}" for token in tokens
    )


def nanoseconds(seconds: float) -> int:
    return round(seconds * 1e9)


def _frame(name: str) -> str:
    return name.strip().lstrip("/")
