"""The live driver of the pipeline: messages go in, and results go out to publishers."""

from abc import abstractmethod
from collections.abc import Sequence

from geometry_msgs.msg import WrenchStamped

from wrench_tools.cdr_streams import WrenchReader
from wrench_tools.config.parameters import STATICS
from wrench_tools.config.settings import Settings
from wrench_tools.errors import SampleError
from wrench_tools.messages import JointState
from wrench_tools.nodes import topics
from wrench_tools.nodes.pose_node import PoseNode
from wrench_tools.nodes.tare_service import TareService
from wrench_tools.nodes.wrench_input import WrenchInput
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.pipeline.results import Result

_WHILE_WAITING = 0.02  # seconds between two ticks


class WrenchNode(PoseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.settings = settings = Settings.of(
            name, self.values, self.node.get_fully_qualified_name()
        )
        needs_root = bool(settings.payload and not settings.poses.gravity_frame)
        self.open_poses(needs_model=name == STATICS, needs_root=needs_root)
        self.pipeline = Pipeline(settings, poses=self.poses)
        self.health.tallies[:0] = self.pipeline.tallies
        self._read_wrench = WrenchReader().read
        self.loop.served_last = wrenches = topics.listen(
            self.node, WrenchStamped, "wrench", self._on_wrench
        )
        self.loop.queues = [queue.waiting for queue in self.pipeline.queues]
        self._input = WrenchInput(
            self.node, self.loop, wrenches.topic_name, self.pipeline, self.health
        )
        self._tare = TareService(self.node, self.loop, self.pipeline, self.values["tare_window"])
        if preset := settings.input.preset:
            self.node.get_logger().info(f"preset {self.values['input.preset']}: {preset.advice}")

    @abstractmethod
    def publish(self, results: Sequence[Result]) -> None: ...

    def _on_wrench(self, data: bytes) -> None:
        self.read_clock()
        try:
            stamp, frame, reading = self._read_wrench(data)
        except SampleError as error:
            self.pipeline.checking.tally.refuse(error)
            return
        self.publish(self._input.push(stamp, frame, reading, self.clock.now))

    def on_poses(self, joint_state: JointState | None) -> None:
        if joint_state:
            self.publish(self.pipeline.push_joint_state(joint_state))
        if any(self.loop.queues):
            self.publish(self.pipeline.flush())

    def on_rewind(self) -> None:
        self._input.rewind()
        self._tare.rewind()
        self.pipeline.rewind()

    def work(self) -> None:
        self.publish(self._input.tick())
        self.publish(self.pipeline.flush(self.poses.overdue()))
        self._tare.tick()
        if any(self.loop.queues):
            self.loop.tick_within(_WHILE_WAITING)
        if self.pipeline.checking.tally.received:
            self.health.details = {"input: convention": self.pipeline.context.convention.to_json()}
