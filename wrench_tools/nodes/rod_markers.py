"""`~/shape`: the rod in rviz, and faintly where it would rest."""

from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from wrench_tools import cdr
from wrench_tools.rod.mechanics import Posture

_CALM, _WILD = ColorRGBA(r=0.3, g=0.8, b=0.9, a=1.0), ColorRGBA(r=0.9, g=0.2, b=0.2, a=1.0)
_FAINT = ColorRGBA(r=1.0, g=1.0, b=1.0, a=0.25)


class RodMarkers:
    def __init__(self, node: Node, frame: str, width: float) -> None:
        self._publisher = node.create_publisher(MarkerArray, "~/shape", 10)
        self._frame, self._width = frame, width

    def draw(self, stamp: int, now: Posture, at_rest: Posture, too_far: bool) -> None:
        if self._publisher.get_subscription_count():
            rod = self._line("rod", stamp, now, _WILD if too_far else _CALM)
            ghost = self._line("at_rest", stamp, at_rest, _FAINT)
            self._publisher.publish(MarkerArray(markers=[rod, ghost]))

    def _line(self, name: str, stamp: int, posture: Posture, color: ColorRGBA) -> Marker:
        marker = Marker(ns=name, type=Marker.LINE_STRIP, frame_locked=True, color=color)
        marker.header.frame_id, marker.scale.x = self._frame, self._width
        marker.header.stamp.sec, marker.header.stamp.nanosec = divmod(stamp, cdr.SECOND)
        marker.lifetime.nanosec = cdr.SECOND // 2
        marker.points = [Point(x=x, y=y, z=z) for x, y, z in posture.points()[::2].tolist()]
        return marker
