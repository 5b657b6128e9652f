"""A payload in the terms of other tools."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from wrench_tools import files
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import SIGNS, Convention
from wrench_tools.spatial.payload import INERTIA_INDICES, Payload
from wrench_tools.spatial.vectors import Wrench

_BROADCASTER = """\
# For hardware that reads {sign}, in {force_unit} and {torque_unit}. The tour must be from before
# any offset or multiplier was set. The contact is on ~/wrench_filtered.
/**/force_torque_sensor_broadcaster:
  ros__parameters:
    frame_id: {frame}
    offset.force: {offset[0]}
    offset.torque: {offset[1]}
    multiplier.force: {multiplier[0]}
    multiplier.torque: {multiplier[1]}
    sensor_filter_chain.filter1:
      name: gravity
      type: control_filters/GravityCompensationWrench
      params:
        world_frame: {world}
        sensor_frame: {frame}
        tool: {{mass: {mass}, CoG: {com}, gravity_field: {gravity}}}
"""
_ADMITTANCE = """\
# It knows no bias or sign, so it needs the broadcaster's block, and a zero_sensor in the URDF.
/**/admittance_controller:
  ros__parameters:
    ft_sensor: {{name: zero_sensor, frame: {{id: {frame}}}}}
    gravity_compensation: {{frame: {{id: {frame}}}, CoG: {{pos: [0.0, 0.0, 0.0], force: 0.0}}}}
/**/controller_manager:
  ros__parameters:
    admittance_controller.node_options_args:
      [-r, "~/wrench_reference:=force_torque_sensor_broadcaster/wrench_filtered"]
"""
_UR = """\
# From the flange {flange!r}.{remark}
# With the built-in sensor, the pendant's TCP and payload must be zero in the tour. With another
# sensor, add that sensor's own mass. The first call is for drivers up to 6, the second from 7.
ros2 service call /io_and_status_controller/set_payload ur_msgs/srv/SetPayload \\
  "{{mass: {mass}, center_of_gravity: {xyz}}}"
ros2 service call /io_and_status_controller/set_payload ur_msgs/srv/SetPayload \\
  "{{payload: {{m: {mass}, com: {xyz}, {inertia}}}}}"
"""
_FRANKA = """\
# From the flange {flange!r}.{remark}
# The load adds to Desk's end effector, which must hold only the sensor and its adapter.
ros2 service call /service_server/set_load franka_msgs/srv/SetLoad \\
  "{{mass: {mass}, center_of_mass: {com}, load_inertia: {columns}}}"
"""


def exports(
    payload: Payload, gravity: Array, world: str, raw: Mapping[str, Any], poses: PoseSource | None
) -> dict[str, str]:
    """Return text to paste, or a comment that says why there is none, by the name of the tool.

    `gravity` is in the frame `world`. `raw` has the driver's convention, as `Diagnosis` names it.
    """
    cause = _what_cannot_be_undone(raw)
    refusal = cause and f"# No block: ros2_control cannot undo {cause}. Use wrench_transformer.\n"
    on_ur = _at_flange(payload, poses, ".*tool0")  # UR's link `flange` has other axes
    on_franka = _at_flange(payload, poses, ".*(fr3|fp3|fer|panda).*_link8")
    tensor = np.zeros((3, 3)) if payload.inertia is None else payload.inertia
    inertia = " ".join(f'{key}="{tensor[at]:.6g}"' for key, at in INERTIA_INDICES.items())
    remark = "  <!-- not measured -->" if payload.inertia is None else ""
    return {
        "control_toolbox": refusal or _broadcaster(payload, gravity, world, raw),
        "admittance_controller": refusal or _ADMITTANCE.format(frame=json.dumps(payload.frame)),
        "ur_set_payload": _call(_UR, on_ur, "frame tool0"),
        "franka_set_load": _call(_FRANKA, on_franka, "link8 of a Franka"),
        "urdf": (
            f'<inertial>\n  <origin xyz="{" ".join(map(_number, payload.com))}"/>\n'
            f'  <mass value="{_number(payload.mass)}"/>\n'
            f"  <inertia {inertia}/>{remark}\n</inertial>\n"
        ),
    }


def from_force_torque_tools(path: str | Path, raw: Mapping[str, Any]) -> Payload:
    """Read its result file. That is in the sign and the units of the readings, which `raw` has."""
    convention, factors = _convention(raw)
    force, torque = factors[::3]
    if np.ptp(factors.reshape(2, 3), axis=1).any():
        raise WrenchToolsError("its fit does not hold with that --scale. Calibrate on a recording")
    with files.naming(path):
        data = files.read_yaml(path)
        required = ("gripper_mass", "gripper_com_pose", "gripper_com_frame_id", "bias")
        if isinstance(data, dict):  # the file holds all the other parameters of its node too
            data = {key: value for key, value in data.items() if key.lower() in required}
        data = files.fields("force_torque_tools' result", data, required)
        mass = force * files.number("gripper_mass", data["gripper_mass"])
        if mass < 0:
            other = next(each for each in SIGNS if each != convention.sign)
            raise WrenchToolsError(f"the mass comes out negative: give --sign {other}")
        com = np.array(files.numbers("gripper_com_pose", data["gripper_com_pose"], 6)[:3])
        com *= torque / force
        bias = Wrench.from_vector(factors * files.numbers("bias", data["bias"], 6), "force_torque")
        units = "SI" if raw.get("force_unit") and raw.get("torque_unit") else ""
        payload = Payload(data["gripper_com_frame_id"], mass, com, bias, units=units)
        return payload.checked_for_si(", or give --force-unit and --torque-unit")


def _convention(raw: Mapping[str, Any]) -> tuple[Convention, Array]:
    """Also return the six factors that take the readings to SI, on the robot."""
    stated = {fact: raw[fact] for fact in ("sign", "force_unit", "torque_unit") if raw.get(fact)}
    convention = Convention("sensor", "sensor", **stated)
    return convention, np.repeat(convention.scales, 3) * (raw.get("scale") or 1)


def _what_cannot_be_undone(raw: Mapping[str, Any]) -> str:
    if raw["axes"] != "sensor" or raw.get("mount_rpy"):
        return "readings in the base's axes, or from a turned mount"
    return "" if raw["about"] == "sensor" else "a torque about another point than the sensor"


def _broadcaster(payload: Payload, gravity: Array, world: str, raw: Mapping[str, Any]) -> str:
    convention, factors = _convention(raw)
    offsets = -payload.bias.as_vector("force_torque") / factors  # added before the multiplier
    return _BROADCASTER.format(
        **vars(convention),
        frame=json.dumps(payload.frame),
        world=json.dumps(world),
        offset=[_xyz(each, 9) for each in offsets.reshape(2, 3)],
        multiplier=[_xyz(each, 20) for each in factors.reshape(2, 3)],
        mass=_number(payload.mass),
        com=_list(payload.com),
        gravity=_list(gravity),
    )


def _call(template: str, load: Payload | None, flange: str) -> str:
    if load is None:
        return f"# No call: the recording has no {flange} that is fixed to the sensor.\n"
    tensor = 0.001 * load.mass * np.eye(3) if load.inertia is None else load.inertia
    return template.format(
        flange=load.frame,
        remark=" The inertia is a guess: a ball of 10 cm." if load.inertia is None else "",
        mass=_number(load.mass),
        com=_list(load.com),
        xyz=_xyz(load.com),
        columns=_list(tensor.ravel("F")),
        inertia=", ".join(f"{key}: {_number(tensor[at])}" for key, at in INERTIA_INDICES.items()),
    )


def _at_flange(payload: Payload, poses: PoseSource | None, pattern: str) -> Payload | None:
    """Return the tool in a frame that has such a name, and is fixed to the sensor."""
    if re.fullmatch(pattern, payload.frame):
        return payload
    if poses is None:
        return None
    for frame in sorted(poses.frames()):
        with suppress(SampleError):  # a frame of another tree
            if re.fullmatch(pattern, frame) and (pose := poses.chain(frame, payload.frame).fixed):
                R = np.reshape(pose[:9], (3, 3))
                inertia = None if payload.inertia is None else R @ payload.inertia @ R.T
                return Payload(frame, payload.mass, R @ payload.com + pose[9:], inertia=inertia)
    return None


def _number(value: float, decimals: int = 7) -> str:
    """Six digits, with a point and no exponent: each YAML reader takes that as a float."""
    return np.format_float_positional(round(value, decimals) + 0.0, 6, fractional=False, trim="0")


def _list(values: Array) -> str:
    return f"[{', '.join(map(_number, values))}]"


def _xyz(vector: Array, decimals: int = 7) -> str:
    return "{{x: {}, y: {}, z: {}}}".format(*(_number(each, decimals) for each in vector))
