"""Wrenches as ROS messages. Only making a message needs ROS, whose types are `Any` here."""

from numbers import Integral
from typing import Any

from wrench_tools.errors import WrenchToolsError, import_optional

_SECOND = 10**9


def read_wrench(message: Any) -> list[float]:
    """Return the force and then the torque of a Wrench or a WrenchStamped."""
    try:
        wrench = getattr(message, "wrench", message)
        return [float(x) for v in (wrench.force, wrench.torque) for x in (v.x, v.y, v.z)]
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise WrenchToolsError(
            "the message must be a geometry_msgs Wrench or WrenchStamped, but this "
            f"{type(message).__name__} has no numbers at force.x … torque.z"
        ) from error


def wrench_message(six: list[float], frame_id: str | None, stamp: object) -> Any:
    types = import_optional("geometry_msgs.msg", 'source ROS 2, or pip install ".[ros-wheels]"')
    wrench = types.Wrench()
    force, torque = wrench.force, wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = six
    if frame_id is None and stamp is None:
        return wrench
    if not isinstance(frame_id, str | None):
        raise WrenchToolsError(f"frame_id is {frame_id!r}; it must be the name of a frame")
    message = types.WrenchStamped(wrench=wrench)
    message.header.frame_id = frame_id or ""
    if stamp is not None:
        message.header.stamp.sec, message.header.stamp.nanosec = divmod(
            _nanoseconds(stamp), _SECOND
        )
    return message


def _nanoseconds(stamp: Any) -> int:
    count: object
    if hasattr(stamp, "sec") and hasattr(stamp, "nanosec"):
        count = int(stamp.sec) * _SECOND + int(stamp.nanosec)
    else:
        count = getattr(stamp, "nanoseconds", stamp)
    if not isinstance(count, Integral) or isinstance(count, bool):
        raise WrenchToolsError(
            f"stamp is {stamp!r}; it must be integer nanoseconds, a builtin_interfaces Time or an "
            "rclpy Time"
        )
    if not 0 <= int(count) < 2**31 * _SECOND:
        raise WrenchToolsError(f"stamp is {count} ns; a ROS time is from 0 to under 2³¹ seconds")
    return int(count)
