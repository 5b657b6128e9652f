"""`~/line_of_action`: where the force acts, as a line through the tool in rviz."""

import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node
from visualization_msgs.msg import Marker

from wrench_tools import cdr
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.spatial.vectors import Wrench
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import PoseQueue, Stage

_LEAST_FORCE = 1.0  # N: below it, noise makes the line jump
_HALF_LENGTH = 0.25


class LineMarker(Stage[Marker]):
    """Draws the pipeline's last sample at each tick, while somebody listens."""

    name = "line of action"

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._publisher = node.create_publisher(Marker, "~/line_of_action", 10)
        self._pipeline, self.queue = pipeline, PoseQueue(self, pipeline.poses.source)
        self._count = 0

    @property
    def is_heard(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def tick(self) -> None:
        pipeline, samples = self._pipeline, []
        before, self._count = self._count, pipeline.compensation.tally.published
        is_wanted = self._count != before and self.is_heard
        if pipeline.last_sample and is_wanted and not self.queue.waiting:
            samples.append(pipeline.last_sample)
        for marker in self.queue.run(samples, pipeline.poses.overdue()):
            self._publisher.publish(marker)

    def prepare(self, context: Context) -> None:
        given = context.convention
        self._frame = frame = given.acts_on or given.about
        self._to_frame = Route(self._pipeline.poses.source, given, (frame, frame))

    def run(self, sample: Sample) -> list[Marker]:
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
        return [marker]
