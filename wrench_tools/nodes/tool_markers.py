"""`~/tool_markers`: the held part with its mass, and the touch, as two balls in rviz."""

from rclpy.node import Node
from visualization_msgs.msg import Marker, MarkerArray

from wrench_tools.nodes.markers import marker, picture
from wrench_tools.stages.touch import Touch

_BEIGE, _ORANGE, _WHITE = (0.95, 0.85, 0.6, 1.0), (1.0, 0.5, 0.1, 0.5), (1.0, 1.0, 1.0, 1.0)
_PART_SIZE, _TOUCH_SIZE, _TEXT_SIZE = (0.07,) * 3, (0.16,) * 3, (0.04,) * 3  # m: not the real sizes


class ToolMarkers:
    """Draws the present state at each tick. `draw` returns whether somebody listens."""

    def __init__(self, node: Node, touch: Touch) -> None:
        self._publisher = node.create_publisher(MarkerArray, "~/tool_markers", 10)
        self._cell, self._touch_stage = touch.cell, touch

    def draw(self) -> bool:
        is_heard = bool(self._publisher.get_subscription_count())
        if is_heard:
            self._publisher.publish(picture([*self._part(), *self._touch()]))
        return is_heard

    def _part(self) -> list[Marker]:
        tool = self._cell.tool.state
        if not tool.part:
            return []
        ball = marker("held_part", Marker.SPHERE, tool.frame, tool.part.com, _PART_SIZE, _BEIGE)
        x, y, z = tool.part.com
        beyond = x, y, z + _PART_SIZE[2]  # a tool usually points along z
        label = marker("held_part", Marker.TEXT_VIEW_FACING, tool.frame, beyond, _TEXT_SIZE, _WHITE)
        label.id, label.text = 1, f"{tool.part.mass:.2f}kg"  # rviz draws a space far too wide
        return [ball, label]

    def _touch(self) -> list[Marker]:
        if not self._touch_stage.is_on:
            return []
        given = self._cell.input.convention
        frame = given.acts_on or given.about
        return [marker("touch", Marker.SPHERE, frame, (0, 0, 0), _TOUCH_SIZE, _ORANGE)]
