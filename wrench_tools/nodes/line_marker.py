"""`~/line_of_action`: where the force acts, as a line through the tool in rviz."""

import numpy as np
from geometry_msgs.msg import Point
from rclpy.publisher import Publisher
from visualization_msgs.msg import Marker

from wrench_tools import cdr
from wrench_tools.spatial.vectors import Wrench
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch

_LEAST_FORCE = 1.0  # N: below it, noise makes the line jump
_HALF_LENGTH = 0.25


class LineMarker(Branch):
    """The node wakes it for one sample at each tick, while somebody listens."""

    name, is_counted, is_idle = "line of action", False, True
    publisher: Publisher

    def prepare(self, context: Context) -> None:
        given = context.convention
        self._frame = frame = given.acts_on or given.about
        self._to_frame = Route(self.poses, given, (frame, frame))

    def run(self, sample: Sample) -> None:
        if self.is_idle:  # this sample has waited behind the one that was drawn
            return
        wrench = self._to_frame.follow(sample.wrench, sample)
        line = Wrench.from_vector(np.array(wrench), "force_torque").line_of_action()
        marker = Marker(ns="line_of_action", type=Marker.ARROW, frame_locked=True)
        marker.header.frame_id = self._frame
        marker.header.stamp.sec, marker.header.stamp.nanosec = divmod(sample.stamp, cdr.SECOND)
        marker.lifetime.nanosec = cdr.SECOND // 2
        strength = np.linalg.norm(line.force)
        if strength < _LEAST_FORCE:
            marker.action = Marker.DELETE
        else:
            ends = line.point + np.outer([-_HALF_LENGTH, _HALF_LENGTH], line.force / strength)
            marker.points = [Point(x=x, y=y, z=z) for x, y, z in ends.tolist()]
            marker.scale.x, marker.scale.y, marker.scale.z = 0.004, 0.012, 0.02
            marker.color.g = marker.color.a = 1.0
        self.publisher.publish(marker)
        self.is_idle = True
