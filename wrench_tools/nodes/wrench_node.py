"""The live driver of the pipeline: messages go in, and results go out to publishers."""

from abc import abstractmethod
from array import array
from collections.abc import Collection, Sequence
from math import hypot
from time import monotonic

from geometry_msgs.msg import WrenchStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from wrench_tools.cdr_streams import WrenchReader
from wrench_tools.config.parameters import STATICS, belongs_to_ros
from wrench_tools.config.settings import Settings
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.messages import JointState
from wrench_tools.nodes import topics
from wrench_tools.nodes.arrival import Arrivals
from wrench_tools.nodes.held_part_input import HeldPartInput
from wrench_tools.nodes.pose_node import PoseNode
from wrench_tools.nodes.tool_services import ToolServices
from wrench_tools.nodes.wrench_input import WrenchInput
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.base.sample import Context

_WHILE_WAITING = 0.02  # seconds between two ticks


class WrenchNode(PoseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name, has_settable_parameters=True)
        node, loop = self.node, self.loop
        settings = Settings.of(name, self.values, node.get_fully_qualified_name())
        needs_root = bool(settings.payload and not settings.poses.gravity_frame)
        self.open_poses(needs_model=name == STATICS, needs_root=needs_root)
        self.pipeline = pipeline = Pipeline(settings, poses=self.poses)
        self._read_wrench = WrenchReader().read
        self._arrivals = Arrivals() if settings.input.stamps_on_arrival else None
        loop.served_last = topics.listen(node, WrenchStamped, "wrench", self._on_wrench)
        self.wrench_topic: str = loop.served_last.topic_name
        self._input = WrenchInput(node, loop, self.wrench_topic, pipeline, self.health)
        self._held_part = HeldPartInput(node, pipeline, self.health, self.on_tool)
        self._services = ToolServices(node, loop, pipeline, self.on_tool)
        self._shown: Context | None = None
        self._has_changed_parameters, self._next_prediction_report = False, 0.0
        self._watch_queues()
        node.add_on_set_parameters_callback(self._on_parameters)
        if preset := settings.input.preset:
            node.get_logger().info(f"preset {self.values['input.preset']}: {preset.advice}")

    def on_tool(self) -> None:
        """The tool state may have changed."""

    def change_settings(self, settings: Settings, changes: Collection[str]) -> None:
        """Take checked settings, or raise and leave all as it was."""
        self.pipeline.change_settings(settings, changes)

    @abstractmethod
    def publish(self, results: Sequence[Result]) -> None: ...

    def _on_wrench(self, data: bytes) -> None:
        self.read_clock()
        try:
            stamp, frame, reading = self._read_wrench(data)
        except SampleError as error:
            self.pipeline.checking.tally.refuse(error)
            return
        if self._arrivals and self.clock.is_simulated:  # DDS knows only the system's time
            stamp = self.clock.stamp_now()
        elif self._arrivals:
            stamp = self._arrivals.stamp(*self.loop.sent_and_received())
        self.publish(self._input.push(stamp, frame, reading, self.clock.now))

    def on_poses(self, joint_state: JointState | None) -> None:
        if joint_state:
            self.publish(self.pipeline.push_joint_state(joint_state))
        if any(self.loop.queues):
            self.publish(self.pipeline.flush())

    def on_rewind(self) -> None:
        self._input.rewind()
        self.pipeline.rewind()

    def work(self) -> None:
        if self._arrivals:
            self._arrivals.tick()
        self.publish(self._input.tick())
        self.publish(self.pipeline.flush(self.poses.overdue()))
        self._services.tick()
        self._held_part.tick()
        self._show_drift()
        if self.poses.settings.rules.predict and monotonic() > self._next_prediction_report:
            self._next_prediction_report = monotonic() + 1
            self.health.details["prediction: largest error"] = self.poses.take_prediction_error()
        self.notices.update(self.pipeline.warnings())
        if self._has_changed_parameters:
            self._forget_removed_parameters()
        self.on_tool()
        if any(self.loop.queues):
            self.loop.tick_within(_WHILE_WAITING)
        if self.pipeline.checking.tally.received and self.pipeline.context is not self._shown:
            self._shown = self.pipeline.context
            self.health.details["input: convention"] = self._shown.convention.to_json()

    def _show_drift(self) -> None:
        keeper = self.pipeline.keeper
        if not (tracker := keeper.tracker):
            self.health.details.pop("drift", None)
            return
        size = hypot(*keeper.state.drift.wrenches[-1][:3]) if keeper.state.drift else 0
        self.health.details["drift"] = (
            f"{size:.3f} N, {'learning' if tracker.is_learning else 'paused'}"
        )

    def _watch_queues(self) -> None:
        self.loop.queues = [queue.waiting for queue in self.pipeline.queues]
        of_poses = [each for each in self.health.tallies if each in self.poses.tallies.values()]
        self.health.tallies = self.pipeline.tallies + of_poses

    def _on_parameters(self, given: Sequence[Parameter]) -> SetParametersResult:
        """rclpy stores the values only if this accepts them."""
        changes = {each.name: _plain(each.value) for each in given if not belongs_to_ros(each.name)}
        if not changes:
            return SetParametersResult(successful=True)
        try:
            self.change_settings(self.pipeline.checked_settings(changes), changes)
        except WrenchToolsError as error:
            self.node.get_logger().warning(f"a change of parameters is refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        self.values, self._has_changed_parameters = self.pipeline.settings.values, True
        self._watch_queues()
        self.on_tool()
        return SetParametersResult(successful=True)

    def _forget_removed_parameters(self) -> None:
        """Unsetting one field can remove an output, and then its other fields must go too."""
        self._has_changed_parameters = False
        for name in self.node.get_parameters_by_prefix("outputs"):
            if f"outputs.{name}" not in self.values:
                self.node.undeclare_parameter(f"outputs.{name}")


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, array) else value
