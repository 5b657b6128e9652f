"""A payload in the terms of other tools."""

from pathlib import Path

import numpy as np
import yaml

from wrench_tools import files
from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.payload import INERTIA_INDICES, Payload
from wrench_tools.spatial.vectors import Wrench


def exports(payload: Payload, gravity: Array, world: str) -> dict[str, str]:
    """Return text to paste, by the name of the tool. `gravity` is in the frame `world`."""
    mass, weight = _rounded(payload.mass * np.array([1, np.linalg.norm(gravity)]))  # kg and N
    com = _rounded(payload.com)
    toolbox = {"world_frame": world, "sensor_frame": payload.frame}
    tool = {"mass": mass, "CoG": com, "gravity_field": _rounded(gravity)}
    admittance = {"frame": {"id": payload.frame}, "CoG": {"pos": com, "force": weight}}
    tensor = np.zeros((3, 3)) if payload.inertia is None else payload.inertia
    inertia = " ".join(f'{key}="{tensor[at]:.6g}"' for key, at in INERTIA_INDICES.items())
    remark = "  <!-- not measured -->" if payload.inertia is None else ""
    return {
        "control_toolbox": _yaml({**toolbox, "tool": tool}),
        "admittance_controller": _yaml({"gravity_compensation": admittance}),
        "urdf": (
            f'<inertial>\n  <origin xyz="{" ".join(map(str, com))}"/>\n  <mass value="{mass}"/>\n'
            f"  <inertia {inertia}/>{remark}\n</inertial>\n"
        ),
    }


def from_force_torque_tools(path: str | Path, sign: float = 1.0) -> Payload:
    """Read its result file. The bias there has the sign of the readings, which `sign` undoes."""
    with files.naming(path):
        data = files.read_yaml(path)
        required = ("gripper_mass", "gripper_com_pose", "gripper_com_frame_id", "bias")
        if isinstance(data, dict):  # the file holds all the other parameters of its node too
            data = {key: value for key, value in data.items() if key.lower() in required}
        data = files.fields("force_torque_tools' result", data, required)
        mass = sign * files.number("gripper_mass", data["gripper_mass"])
        if mass < 0:
            other = "by_robot" if sign > 0 else "on_robot"
            raise WrenchToolsError(f"the mass comes out negative: give --sign {other}")
        com = np.array(files.numbers("gripper_com_pose", data["gripper_com_pose"], 6)[:3])
        bias = Wrench.from_vector(files.numbers("bias", data["bias"], 6), "force_torque")
        return Payload(data["gripper_com_frame_id"], mass, com, bias * sign)


def _rounded(vector: Array) -> list[float]:
    return (np.round(vector, 5) + 0.0).tolist()


def _yaml(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False, default_flow_style=None)
