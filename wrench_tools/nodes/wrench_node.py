"""The live driver of the pipeline: messages go in, and results go out to publishers."""

import os
from abc import abstractmethod
from array import array
from collections.abc import Callable, Sequence
from time import monotonic

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import String

from wrench_tools.config.parameters import belongs_to_ros
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, WrenchToolsError
from wrench_tools.nodes import topics
from wrench_tools.nodes.held_part_input import HeldPartInput
from wrench_tools.nodes.pose_node import PoseNode
from wrench_tools.nodes.wrench_input import WrenchInput
from wrench_tools.pipeline.changes import checked_change
from wrench_tools.pipeline.core import Core, Lists
from wrench_tools.pipeline.state_file import StateFile
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import NewSettings
from wrench_tools.stages.base.results import Result
from wrench_tools.tool.text import ToolMessage

_WHILE_WAITING = 0.02  # seconds between two ticks
_SHORT_SAVE, _LAST_SAVE = 0.02, 2.0  # seconds to wait for the disk


class WrenchNode(PoseNode):
    def __init__(self, name: str, lists: Callable[[Cell], Lists]) -> None:
        super().__init__(name, has_settable_parameters=True)
        node = self.node
        settings = Settings.of(name, self.values, node.get_fully_qualified_name())
        self.open_poses(needs_root=bool(settings.payload and not settings.poses.gravity_frame))
        self.cell = Cell(settings, self.poses)
        self.sensor_topic = self._sensor_topic()
        self._state_file = self._open_state_file()
        self.core = Core(self.cell, lists)
        self.input = WrenchInput(self, self.core, self.sensor_topic)
        self._held_part = HeldPartInput(self, self.cell.parts.tally)
        if self._state_file:
            self._held_part.remember_in(self._state_file.latched_parts)
        self._tool = node.create_publisher(String, "~/tool", topics.latched())
        self._tool_message: ToolMessage | None = None
        self._prediction_error: dict[str, str] = {}
        self._next_prediction_report = 0.0
        self.watch_queues()
        node.add_on_set_parameters_callback(self._on_parameters)
        if preset := settings.input.preset:
            node.get_logger().info(f"preset {self.values['input.preset']}: {preset.advice}")

    def add(self, message: object) -> None:
        """Every message and every event comes through here."""
        results = self.core.add(message)
        if self.cell.tool.timeline.has_news:  # statics needs it before the contact
            self.publish_tool()
        self.publish(results)

    @abstractmethod
    def publish(self, results: Sequence[Result]) -> None: ...

    def output_topics(self) -> list[str]:
        """Return the wrench topics from which this node has removed the tool."""
        return []

    def change_settings(self, event: NewSettings) -> None:
        """Take checked settings, or raise and leave all as it was."""
        self.add(event)

    def publish_tool(self) -> None:
        keeper = self.cell.tool
        keeper.timeline.has_news = False
        message = keeper.message(self.cell.settings, self.sensor_topic, self.output_topics())
        if message != self._tool_message:
            self._tool_message = message
            self._tool.publish(String(data=message.to_json()))
        if self._state_file:
            self._state_file.save()

    def is_saved(self, seconds: float = 0) -> bool:
        """Tell whether the last change of the tool state is on the disk within this time."""
        return not self._state_file or self._state_file.wait(seconds)

    def stop(self) -> None:
        self.publish_tool()
        self.is_saved(_LAST_SAVE)
        super().stop()

    def work(self) -> None:
        self.input.tick()
        self.publish(self.core.flush(self.poses.overdue()))
        if self.cell.parts.has_work:  # its frames may have come, although no sample has
            self.cell.parts.retry()
        self._held_part.tick()
        if self.poses.settings.rules.predict and monotonic() > self._next_prediction_report:
            self._next_prediction_report = monotonic() + 1
            self._prediction_error["prediction: largest error"] = self.poses.take_prediction_error()
        self.health.details = self.core.details() | self._prediction_error
        self.notices.update(self.core.warnings())
        if words := self.notices.pop(Cause.SAVED_STATE, ""):
            self.node.get_logger().info(str(words))
        self._forget_removed_parameters()
        self.publish_tool()
        if any(self.loop.queues):
            self.loop.tick_within(_WHILE_WAITING)

    def watch_queues(self) -> None:
        """Call this when the lists of stages have changed."""
        self.loop.queues = [queue.waiting for queue in self.core.queues]
        of_poses = [each for each in self.health.tallies if each in self.poses.tallies.values()]
        self.health.tallies = self.core.tallies() + of_poses

    def _sensor_topic(self) -> str:
        resolve, topic = self.node.resolve_topic_name, self.values["input.topic"]
        if resolve("wrench") != resolve("wrench", only_expand=True):
            return str(resolve("wrench"))
        try:
            return str(resolve(topic))
        except (RuntimeError, ValueError) as error:  # rclpy's RCLError is a RuntimeError
            raise WrenchToolsError(f"input.topic is {topic!r}, which is no topic's name") from error

    def _open_state_file(self) -> StateFile | None:
        """By default, each domain has its own files, and so has a simulation."""
        node, path = self.node, self.values["state_file"]
        if not path:
            return None
        if path == "auto":
            home = os.environ.get("ROS_HOME") or "~/.ros"
            cell = f"domain_{node.context.get_domain_id()}{'_simulated' * self.clock.is_simulated}"
            path = f"{home}/wrench_tools/{cell}{node.get_fully_qualified_name()}.json"
        state_file = StateFile(path, self.cell, self.sensor_topic)
        node.get_logger().info(state_file.restore())
        return state_file

    def _on_parameters(self, given: Sequence[Parameter]) -> SetParametersResult:
        """rclpy stores the values only if this accepts them."""
        changes = {each.name: _plain(each.value) for each in given if not belongs_to_ros(each.name)}
        if not changes:
            return SetParametersResult(successful=True)
        try:
            self.change_settings(checked_change(self.cell, changes))
        except WrenchToolsError as error:
            self.node.get_logger().warning(f"a change of parameters is refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        self.values = self.cell.settings.values
        self.watch_queues()
        self.publish_tool()
        if "payload_file" in changes:  # rclpy cannot answer later
            self.is_saved(_SHORT_SAVE)
        return SetParametersResult(successful=True)

    def _forget_removed_parameters(self) -> None:
        """Unsetting one field can remove an output, and then its other fields must go too."""
        for name in self.node.get_parameters_by_prefix("outputs"):
            if f"outputs.{name}" not in self.values:
                self.node.undeclare_parameter(f"outputs.{name}")


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, array) else value
