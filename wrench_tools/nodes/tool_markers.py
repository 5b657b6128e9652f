"""`~/tool_markers`: the held part with its mass, and the touch, as two balls in rviz."""

from collections.abc import Sequence

from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from wrench_tools.stages.touch import Touch

_PART_COLOR, _TOUCH_COLOR = (0.95, 0.85, 0.6, 1.0), (1.0, 0.5, 0.1, 0.5)
_PART_SIZE, _TOUCH_SIZE, _TEXT_HEIGHT = 0.07, 0.16, 0.04  # m: the part's real size is not known


class ToolMarkers:
    """Draws the present state at each tick, while somebody listens."""

    def __init__(self, node: Node, touch: Touch) -> None:
        self._publisher = node.create_publisher(MarkerArray, "~/tool_markers", 10)
        self._cell, self._touch_stage = touch.cell, touch

    @property
    def is_heard(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def tick(self) -> None:
        if self.is_heard:
            self._publisher.publish(MarkerArray(markers=[*self._part(), *self._touch()]))

    def _part(self) -> list[Marker]:
        tool = self._cell.tool.state
        if not tool.part:
            return _erased("held_part", count=2)
        ball = _ball("held_part", tool.frame, tool.part.com, _PART_SIZE, _PART_COLOR)
        x, y, z = tool.part.com
        beyond = x, y, z + _PART_SIZE  # a tool usually points along z
        label = _ball("held_part", tool.frame, beyond, _TEXT_HEIGHT, (1.0, 1.0, 1.0, 1.0))
        label.id, label.type = 1, Marker.TEXT_VIEW_FACING
        label.text = f"{tool.part.mass:.2f}kg"  # rviz draws a space far too wide
        return [ball, label]

    def _touch(self) -> list[Marker]:
        if not self._touch_stage.is_on:
            return _erased("touch", count=1)
        given = self._cell.input.convention
        frame = given.acts_on or given.about
        return [_ball("touch", frame, (0.0, 0.0, 0.0), _TOUCH_SIZE, _TOUCH_COLOR)]


def _ball(
    name: str, frame: str, centre: Sequence[float], size: float, rgba: Sequence[float]
) -> Marker:
    """With the stamp 0 and `frame_locked`, rviz moves the marker with the robot."""
    marker = Marker(ns=name, type=Marker.SPHERE, frame_locked=True)
    marker.header.frame_id = frame
    marker.lifetime.sec = 1  # so that a node that has ended leaves nothing behind
    marker.pose.position = Point(x=centre[0], y=centre[1], z=centre[2])
    marker.scale = Vector3(x=size, y=size, z=size)
    marker.color = ColorRGBA(r=rgba[0], g=rgba[1], b=rgba[2], a=rgba[3])
    return marker


def _erased(name: str, count: int) -> list[Marker]:
    return [Marker(ns=name, id=k, action=Marker.DELETE) for k in range(count)]
