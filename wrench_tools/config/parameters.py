"""The nodes' parameters: their names, defaults and descriptions, and the check of their values."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from wrench_tools.config.presets import PRESETS
from wrench_tools.errors import WrenchToolsError, check_choice, suggestion
from wrench_tools.files import naming
from wrench_tools.robot.arm import EXACT_URDF, Arm
from wrench_tools.spatial.convention import CHOICES

TRANSFORMER, STATICS = "wrench_transformer", "wrench_statics"
NODES = (TRANSFORMER, STATICS)
LONGEST_DELAY = 60.0  # seconds, either way
_MOST_OUTPUTS = 256
Values = Mapping[str, Any]  # by dotted name; each parameter's class has checked its type


@dataclass(frozen=True)
class Parameter(ABC):
    description: str
    default: object

    @abstractmethod
    def read(self, name: str, value: Any) -> object:
        """Return the value in the parameter's own type, or raise an error that names both."""


@dataclass(frozen=True)
class Text(Parameter):
    """An empty default means "not set"."""

    default: str = ""
    choices: tuple[str, ...] = ()

    def read(self, name: str, value: Any) -> str:
        if value is False and "N" in self.choices:  # ROS reads an N without quotes as "no"
            return "N"
        if self.choices and value != self.default:
            return check_choice(name, value, self.choices)
        if not isinstance(value, str):
            raise _refusal(name, value, "text, so put it in quotes")
        return value


class Unstated(float):
    """A default that adapts to the input. The same number from the user does not."""


@dataclass(frozen=True)
class Number(Parameter):
    least: float = 0.0
    most: float = math.inf

    def read(self, name: str, value: Any) -> float:
        if not (_is_number(value) and self.least <= value <= self.most):
            span = f"to {self.most:g}" if self.most < math.inf else "up"
            raise _refusal(name, value, f"a number from {self.least:g} {span}")
        return value if isinstance(value, Unstated) else float(value)


class Switch(Parameter):
    def read(self, name: str, value: Any) -> bool:
        if not isinstance(value, bool):
            raise WrenchToolsError(f"{name} is {value!r}; choose true or false")
        return value


class Names(Parameter):
    def read(self, name: str, value: Any) -> list[str]:
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, list | tuple) or not all(isinstance(each, str) for each in names):
            raise _refusal(name, value, "a list of names")
        return [each for each in names if each]  # a parameter file can hold [""], but not []


class Vector(Parameter):
    def read(self, name: str, value: Any) -> list[float]:
        if len(numbers := _numbers(value)) != 3:
            raise _refusal(name, value, "three numbers")
        return numbers


class Range(Vector):
    """A limit for each of three axes, or one for all. Zero means none."""

    def read(self, name: str, value: Any) -> list[float]:
        limits = super().read(name, [value] * 3 if _is_number(value) else value)
        return [Number("", 0).read(name, limit) for limit in limits]


class ForceAndTorque(Parameter):
    def read(self, name: str, value: Any) -> list[float]:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise _refusal(name, value, "two numbers, N and N·m")
        return [Number("", 0).read(name, each) for each in value]


class Factors(Parameter):
    def read(self, name: str, value: Any) -> list[float]:
        factors = _numbers(value)
        if len(factors) != 6 or not all(0 < abs(each) < 1e12 for each in factors):
            raise _refusal(name, value, "six numbers, force first, and none may be 0")
        return factors


class Scale(Parameter):
    """One factor or several. A single 0 means "not set"."""

    def read(self, name: str, value: Any) -> list[float]:
        factors = _numbers([value] if _is_number(value) else value)
        if not factors or (len(factors) > 1 and 0 in factors):
            raise _refusal(name, value, "a number, or a list without a 0")
        return factors


_POSES: dict[str, Parameter] = {
    "pose_source": Text("tf2, or the model on joint_states", "tf2", ("tf2", "model")),
    "tf_timeout": Number(
        "Seconds a sample may wait, or the latest pose be old", Unstated(0.1), 0.0, 3600.0
    ),
    "max_pose_gap": Number(
        "Seconds of silence that may be interpolated", Unstated(0.25), 0.0, 3600.0
    ),
    "robot_description": Text("URDF text; by default the latched topic of that name"),
    "frame_prefix": Text("What robot_state_publisher puts before each link's name"),
    "gravity": Vector("In m/s², in the axes of gravity_frame", (0.0, 0.0, -9.81)),
    "gravity_frame": Text("By default the URDF's root link"),
    "arm_file": Text("A file from `identify`, or 'urdf' if the URDF is exact"),
    "inertia_step": Number("Seconds of a difference, for rods and `torque`", 0.02, 0.001, 0.5),
}
_WRENCH: dict[str, Parameter] = {
    "input.topic": Text("The driver's topic, unless `wrench` is remapped", "wrench"),
    "input.preset": Text("The driver whose confirmed facts apply", "", tuple(PRESETS)),
    "input.axes": Text("The frame whose axes the input uses; by default header.frame_id"),
    "input.about": Text("The frame whose origin the torque is about; by default header.frame_id"),
    "input.acts_on": Text("The first link beyond the sensor; by default the link that has `about`"),
    "input.sign": Text("Who pushes whom; by default on_robot", "", CHOICES["sign"]),
    "input.force_unit": Text("By default N", "", CHOICES["force_unit"]),
    "input.torque_unit": Text("By default N*m", "", CHOICES["torque_unit"]),
    "input.weight": Text("The tool's weight; by default included", "", CHOICES["weight"]),
    "input.delay": Number(
        "Seconds from a sample's measurement to its stamp", 0.0, -LONGEST_DELAY, LONGEST_DELAY
    ),
    "input.stamp": Text(
        "The header's stamp with its clock checked, or unchecked; or the time of arrival",
        "auto",
        ("auto", "header", "arrival"),
    ),
    "input.scale": Factors("On the raw components, force first: negated axes, counts", (1.0,) * 6),
    "input.rpy": Vector("How the sensor is turned against the frame of its axes", (0.0, 0.0, 0.0)),
    "input.force_range": Range("N, on all axes or on each, at which the sensor saturates", 0),
    "input.torque_range": Range("N·m, on all axes or on each, at which the sensor saturates", 0),
    "input.convention": Text(
        "How to treat <topic>/convention", "auto", ("auto", "required", "ignore")
    ),
    "pose_time": Text(
        "Wait for the pose at the stamp, take the latest, or predict it",
        "stamp",
        ("stamp", "latest", "predict"),
    ),
    "payload_file": Text("A file from `calibrate`: its bias and weight are removed"),
    "state_file": Text(
        "Where the tool state is kept: under $ROS_HOME, or empty for nowhere", "auto"
    ),
    "compensate_inertia": Switch("Remove the load of the tool's own motion, where possible", True),
    "low_pass_hz": Number("The corner of a first-order low-pass; 0 for none", 0.0),
    "tare_window": Number("Seconds that ~/tare and ~/weigh average", 0.25, 0.01, 10.0),
    "touch.force": Number("N above which the tool touches something; 0 for none", 0.0, 0.0, 1e9),
    "touch.torque": Number("N·m above which the tool touches something; 0 for none", 0.0, 0.0, 1e9),
    "drift.rate": Number("N/s: the fastest drift of the bias to follow; 0 for none", 0.0, 0.0, 1e3),
    "drift.limit": Number("N: the most drift to follow; 0 for no limit", 10.0),
}
_OWN: dict[str, dict[str, Parameter]] = {
    TRANSFORMER: {
        "target_frames": Names("One output for each, in its axes and about its origin", ()),
    },
    STATICS: {
        "effort_warning": Number("The share of an effort limit that draws a warning", 0.8),
        "estimate.link": Text("The link whose wrench is estimated from the joints' efforts"),
        "estimate.effort_is_torque": Switch("Has no effect: arm_file says this", False),
        "estimate.effort": Text(
            "What effort holds; by default the whole torque", "", ("whole", "external")
        ),
        "estimate.effort_scale": Scale("From effort to N·m: one factor, or one for each joint", 0),
        "estimate.bandwidth_hz": Number("The observer's corner", 10.0, 0.01, 1000.0),
        "estimate.force_only": Switch("The contact is a pure force at the link's origin", False),
    },
    "flexible_tool": {
        "rod_file": Text("The rod's YAML file"),
        "mount_frame": Text("The frame that the rod leaves along +x"),
        "mount_mass": Text(
            "What the URDF's masses from mount_frame on stand for", "auto", ("auto", "rod", "other")
        ),
        "step": Number("Seconds between two predictions", 0.004, 0.0005, 0.05),
        "swing_limit": Number("Metres from the resting tip that draw a warning; 0 for none", 0.0),
    },
}
_OUTPUT: dict[str, Parameter] = {
    "axes": Text("The frame whose axes this output uses; by default the input's"),
    "about": Text("The frame whose origin this output is about; by default the input's"),
    "sign": Text("Who pushes whom", "on_robot", CHOICES["sign"]),
    "dead_band": ForceAndTorque("N and N·m taken off the lengths of force and torque", (0, 0)),
    "on_fault": Text(
        "What goes out while samples are withheld; by default zero with a dead band",
        "",
        ("zero", "silent"),
    ),
}
_SETTABLE = re.compile(r"payload_file|low_pass_hz|target_frames|(outputs|touch|drift)\..*")
_SENSOR = re.compile(r"input\.(?!topic|preset|acts_on|weight).*|gravity.*|.*inertia.*")
_ROS_OWN = re.compile(r"use_sim_time|start_type_description_service|qos_overrides\..*")


def output_names(given: Iterable[str]) -> list[str]:
    """Return each <name> for which there is a parameter outputs.<name>.<field>."""
    matches = (re.fullmatch(r"outputs\.(.+)\.[^.]+", name) for name in given)
    return list(dict.fromkeys(match[1] for match in matches if match))


def is_settable(name: str) -> bool:
    """Tell whether a parameter may change while the node runs."""
    return bool(_SETTABLE.fullmatch(name))


def changed_sensor_parameters(values: Values) -> list[str]:
    """Return the parameters that change the contact's numbers, and do not have their defaults."""
    specs = {name: spec for name, spec in (_POSES | _WRENCH).items() if _SENSOR.fullmatch(name)}
    return [name for name, spec in specs.items() if values[name] != spec.read(name, spec.default)]


def belongs_to_ros(name: str) -> bool:
    return bool(_ROS_OWN.fullmatch(name))


def changed(node: str, values: Values, changes: Mapping[str, object]) -> Values:
    """Return the values after a change. None unsets a parameter, and so can remove an output."""
    given = {name: value for name, value in {**values, **changes}.items() if value is not None}
    new = _checked(node, given)
    for name, value in changes.items():
        if not is_settable(name) and new.get(name) != values.get(name):
            raise WrenchToolsError(f"{name} cannot change while the node runs")
        if value is None and (output := output_names([name])):
            defaults = {
                f"outputs.{output[0]}.{key}": s.read(key, s.default) for key, s in _OUTPUT.items()
            }
            if defaults.items() <= new.items():
                new = {key: each for key, each in new.items() if key not in defaults}
    return new


def table(node: str, given: Mapping[str, object]) -> dict[str, Parameter]:
    """Return a node's parameters, with those of the outputs that `given` names."""
    outputs = output_names(given) if node == TRANSFORMER else []
    per_output = {f"outputs.{n}.{key}": spec for n in outputs for key, spec in _OUTPUT.items()}
    return _POSES | ({} if node == "flexible_tool" else _WRENCH) | _OWN[node] | per_output


def read(node: str, given: Mapping[str, object]) -> Values:
    """Return the checked value of each of a node's parameters, by its dotted name."""
    values = _checked(node, given)
    if values["arm_file"] not in ("", EXACT_URDF) and not values["gravity_frame"]:
        with naming("arm_file"):
            arm = Arm.from_file(values["arm_file"])
            if "gravity" in given:
                arm.check_gravity(values["gravity"])
            elif arm.gravity:
                values["gravity"] = list(arm.gravity)
    return values


def _checked(node: str, given: Mapping[str, object]) -> dict[str, Any]:
    known = table(node, given)
    for name in given:
        # A cell's file describes the sensor under /**, which reaches flexible_tool too.
        if name not in known and name not in _WRENCH and not belongs_to_ros(name):
            owner = next((other for other in _OWN if name in table(other, given)), None)
            hint = f"It belongs to {owner}." if owner else suggestion(name, known)
            if name.startswith("outputs") and name.count(".") < 2:
                hint = "An output is set by outputs.<name>.axes, .about and .sign."
            raise WrenchToolsError(f"{node} has no parameter {name!r}. {hint}")
    values: dict[str, Any] = {
        name: spec.read(name, given.get(name, spec.default)) for name, spec in known.items()
    }
    if (count := len({*values.get("target_frames", ()), *output_names(values)})) > _MOST_OUTPUTS:
        raise WrenchToolsError(
            f"target_frames and outputs name {count:,} outputs; the limit is {_MOST_OUTPUTS}"
        )
    return values


def _refusal(name: str, value: object, wanted: str) -> WrenchToolsError:
    return WrenchToolsError(f"{name} is {value!r}; it must be {wanted}")


def _numbers(value: object) -> list[float]:
    """Return a list of numbers as floats. For any other value, return an empty list."""
    items = value if isinstance(value, list | tuple) else ()
    return [float(each) for each in items] if all(map(_is_number, items)) else []


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308
