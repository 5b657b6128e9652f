"""`~/shape`: the rod in rviz, and faintly where it would rest."""

from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from wrench_tools import cdr
from wrench_tools.nodes.markers import marker
from wrench_tools.rod.mechanics import Posture

_CALM, _WILD, _FAINT = (0.3, 0.8, 0.9, 1.0), (0.9, 0.2, 0.2, 1.0), (1.0, 1.0, 1.0, 0.25)
_LEAST_WIDTH = 0.008  # m: a few pixels in a view of the whole arm


class RodMarkers:
    def __init__(self, node: Node, frame: str, width: float) -> None:
        self._publisher = node.create_publisher(MarkerArray, "~/shape", 10)
        self._frame, self._size = frame, (max(width, _LEAST_WIDTH), 0.0, 0.0)

    def draw(self, stamp: int, now: Posture, at_rest: Posture, too_far: bool) -> None:
        if self._publisher.get_subscription_count():
            rod = self._line("rod", stamp, now, _WILD if too_far else _CALM)
            ghost = self._line("at_rest", stamp, at_rest, _FAINT)
            self._publisher.publish(MarkerArray(markers=[rod, ghost]))

    def _line(self, name: str, stamp: int, posture: Posture, rgba: tuple[float, ...]) -> Marker:
        line = marker(name, Marker.LINE_STRIP, self._frame, posture.points()[::2], self._size, rgba)
        line.header.stamp.sec, line.header.stamp.nanosec = divmod(stamp, cdr.SECOND)
        return line
