"""What all of our markers for rviz share."""

from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import Point
from numpy.typing import ArrayLike
from visualization_msgs.msg import Marker, MarkerArray

from wrench_tools import cdr

WHILE_DRAWING = 0.1  # seconds between two pictures


def marker(
    name: str, kind: int, frame: str, at: ArrayLike, size: Sequence[float], rgba: Sequence[float]
) -> Marker:
    """`at` is a body's centre, or a line's points. rviz moves it with the frame, for 0.5 s."""
    made = Marker(ns=name, type=kind, frame_locked=True)
    made.header.frame_id, made.lifetime.nanosec = frame, cdr.SECOND // 2
    made.scale.x, made.scale.y, made.scale.z = size
    made.color.r, made.color.g, made.color.b, made.color.a = rgba
    if np.ndim(at) == 1:
        made.pose.position.x, made.pose.position.y, made.pose.position.z = np.asarray(at, float)
    else:
        made.points = [Point(x=x, y=y, z=z) for x, y, z in np.asarray(at).tolist()]
    return made


def picture(markers: Iterable[Marker]) -> MarkerArray:
    """Return a message that replaces all earlier markers of its topic."""
    return MarkerArray(markers=[Marker(action=Marker.DELETEALL), *markers])
