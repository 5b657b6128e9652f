"""The arguments of `Pipeline`'s methods: checked, and made into messages."""

from collections.abc import Iterable, Mapping
from math import nan
from numbers import Integral
from typing import Any

import numpy as np

from wrench_tools.config.parameter_file import dotted
from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import ConventionText, HeldPart, JointState, Reading, Transforms
from wrench_tools.spatial.flat import quaternion_of
from wrench_tools.spatial.messages import read_wrench
from wrench_tools.spatial.payload import INERTIA_INDICES, Payload
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Wrench
from wrench_tools.stages.base.filter import Filter

Message = Reading | JointState | Transforms | ConventionText | HeldPart


def reading(stamp_ns: int, frame: str, wrench: Wrench) -> Reading:
    if not isinstance(wrench, Wrench) or wrench.shape or not isinstance(frame, str):
        raise WrenchToolsError("give a frame's name and one Wrench. `process` takes many at once")
    return Reading(_stamp(stamp_ns), frame, wrench.as_vector("force_torque").tolist())


def joint_state(
    stamp_ns: int, positions: Mapping[str, float], *rates: Mapping[str, float] | None
) -> JointState:
    try:
        columns = [
            [float(each.get(name, nan)) for name in positions] if each else ()
            for each in (positions, *rates)
        ]
        return JointState(_stamp(stamp_ns), tuple(positions), *columns)
    except (AttributeError, TypeError, ValueError) as error:
        raise WrenchToolsError("joint values must map each joint's name to a number") from error


def transform(stamp_ns: int, parent: str, child: str, pose: Pose, static: bool) -> Transforms:
    is_named = isinstance(parent, str) and isinstance(child, str)
    if not is_named or not isinstance(pose, Pose) or pose.shape:
        raise WrenchToolsError("give the names of two frames and one Pose")
    numbers = (*pose.position.tolist(), *quaternion_of(pose.rotation.ravel().tolist()))
    return Transforms([(_stamp(stamp_ns), parent, child, numbers)], static)


def held_part(stamp_ns: int, part: Payload) -> HeldPart:
    if not isinstance(part, Payload):
        raise WrenchToolsError("give the part as a Payload: its frame, its mass and its centre")
    inertia = np.zeros((3, 3)) if part.inertia is None else part.inertia
    numbers = (part.mass, *part.com.tolist(), *inertia[np.triu_indices(3)].tolist())
    return HeldPart(_stamp(stamp_ns), part.frame, numbers)


def changes(parameters: Mapping[str, object]) -> dict[str, object]:
    if not isinstance(parameters, Mapping):
        raise WrenchToolsError("give the parameters as a dict")
    return dotted(parameters)


def filters(given: Iterable[Filter]) -> list[Filter]:
    found = list(given) if isinstance(given, Iterable) else [None]
    if not all(isinstance(each, Filter) for each in found):
        raise WrenchToolsError("filters must be a list of objects whose class is a Filter")
    return [each for each in found if each is not None]


def from_ros(message: Any, static: bool) -> Message:
    """Go by the fields, so that the messages of rosbags serve as well as those of rclpy."""
    try:
        if hasattr(message, "wrench"):
            return Reading(_stamp_of(message), message.header.frame_id, read_wrench(message))
        if inertia := getattr(message, "inertia", None):
            tensor = (float(getattr(inertia, name)) for name in INERTIA_INDICES)
            numbers = (float(inertia.m), *_xyz(inertia.com), *tensor)
            return HeldPart(_stamp_of(message), message.header.frame_id, numbers)
        if hasattr(message, "effort"):
            columns = (
                [*map(float, x)] for x in (message.position, message.velocity, message.effort)
            )
            return JointState(_stamp_of(message), tuple(message.name), *columns)
        if isinstance(getattr(message, "data", None), str):
            return ConventionText(message.data)
        transforms = []
        for each in message.transforms:
            position, rotation = each.transform.translation, each.transform.rotation
            numbers = (*_xyz(position), *_xyz(rotation), float(rotation.w))
            transforms.append((_stamp_of(each), each.header.frame_id, each.child_frame_id, numbers))
        return Transforms(transforms, static)
    except AttributeError as error:
        raise WrenchToolsError(
            f"the message is a {type(message).__name__}; give a WrenchStamped, a JointState, a "
            "TFMessage, an InertiaStamped or a String"
        ) from error


def _xyz(vector: Any) -> tuple[float, ...]:
    return float(vector.x), float(vector.y), float(vector.z)


def _stamp_of(message: Any) -> int:
    return int(message.header.stamp.sec) * 10**9 + int(message.header.stamp.nanosec)


def _stamp(stamp_ns: object) -> int:
    if not isinstance(stamp_ns, Integral):
        raise WrenchToolsError(f"stamp_ns is {stamp_ns!r}; it must be whole nanoseconds")
    return int(stamp_ns)
