"""`~/line_of_action`: where the force acts, as a line through the tool in rviz."""

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker

from wrench_tools import cdr
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.lane import Lane, Step
from wrench_tools.pipeline.route import route
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.spatial.vectors import Wrench

_LEAST_FORCE = 1.0  # N: below it, noise throws the line about
_HALF_LENGTH = 0.25


class LineMarker:
    """Draws the sample in `latest` at each tick, while somebody listens."""

    def __init__(self, node: Node, poses: PoseSource) -> None:
        self.latest: tuple[int, int, Six, Convention] | None = None
        self._publisher = node.create_publisher(Marker, "~/line_of_action", 10)
        self._poses, self._lane = poses, Lane("line of action", self._plan, poses)

    def tick(self) -> None:
        self._lane.flush(expire=True)
        if self.latest and not self._lane.waiting and self._publisher.get_subscription_count():
            self._lane.push(*self.latest)
        self.latest = None

    def rewind(self) -> None:
        self._lane.rewind()

    def _plan(self, given: Convention) -> Step:
        frame = given.acts_on or given.about
        to_frame = route(self._poses, given, frame, frame)

        def draw(stamp: int, time: int, wrench: Six) -> None:
            line = Wrench.from_vector(to_frame(time, wrench), "force_torque").line_of_action()
            marker = Marker(ns="line_of_action", type=Marker.ARROW, frame_locked=True)
            marker.header.frame_id = frame
            marker.header.stamp.sec, marker.header.stamp.nanosec = divmod(stamp, cdr.SECOND)
            marker.lifetime.nanosec = cdr.SECOND // 2
            strength = np.linalg.norm(line.force)
            if strength < _LEAST_FORCE:
                marker.action = Marker.DELETE
            else:
                ends = line.point + np.outer([-_HALF_LENGTH, _HALF_LENGTH], line.force / strength)
                marker.points = [Point(x=x, y=y, z=z) for x, y, z in ends.tolist()]
                marker.scale.x, marker.scale.y, marker.scale.z = 0.004, 0.012, 0.02
                marker.color.g = marker.color.a = 1.0
            self._publisher.publish(marker)

        return draw
