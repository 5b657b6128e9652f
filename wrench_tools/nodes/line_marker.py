"""`~/line_of_action`: where the force acts, as a line through the tool in rviz."""

import numpy as np
from rclpy.publisher import Publisher
from visualization_msgs.msg import Marker

from wrench_tools import cdr
from wrench_tools.nodes.markers import marker
from wrench_tools.spatial.vectors import Wrench
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch

_LEAST_FORCE = 1.0  # N: below it, noise makes the line jump
_HALF_LENGTH, _SIZE, _GREEN = 0.25, (0.004, 0.012, 0.02), (0.0, 1.0, 0.0, 1.0)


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
        strength = np.linalg.norm(line.force)
        arrow = Marker(ns="line_of_action", action=Marker.DELETE)
        if strength >= _LEAST_FORCE:
            ends = line.point + np.outer([-_HALF_LENGTH, _HALF_LENGTH], line.force / strength)
            arrow = marker(arrow.ns, Marker.ARROW, self._frame, ends, _SIZE, _GREEN)
        arrow.header.frame_id = self._frame  # rviz drops even a deletion that has no frame
        arrow.header.stamp.sec, arrow.header.stamp.nanosec = divmod(sample.stamp, cdr.SECOND)
        self.publisher.publish(arrow)
        self.is_idle = True
