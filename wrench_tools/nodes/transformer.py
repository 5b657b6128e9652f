"""`wrench_transformer`: one wrench in, the same wrench out in each frame that was asked for."""

from collections.abc import Collection, Sequence

from std_msgs.msg import String

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.config.settings import Output, Settings
from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.frames.source import UnknownFrame
from wrench_tools.nodes import topics
from wrench_tools.nodes.flag import Flag
from wrench_tools.nodes.line_marker import LineMarker
from wrench_tools.nodes.tool_markers import ToolMarkers
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.stages.base.results import Label, Result, TouchResult, WrenchResult
from wrench_tools.stages.output import output_convention
from wrench_tools.stages.remove_tool import compensated
from wrench_tools.tool.text import ToolMessage

_UNKNOWN = "?"
_WHILE_NOT_READY, _WHILE_DRAWING = 0.05, 0.1  # seconds between two ticks


class TransformerNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__(TRANSFORMER)
        if self.poses.use_model and self.poses.description:
            self._check_frames()
        self._touch, self._ready = Flag(self.node, "~/touch"), Flag(self.node, "~/ready")
        self._tool = self.node.create_publisher(String, "~/tool", topics.latched())
        self._tool_message: ToolMessage | None = None
        self._line = LineMarker(self.node, self.pipeline)
        self._markers = ToolMarkers(self.node, self.pipeline)
        self._publishers: dict[str, WrenchPublisher] = {}
        self._open_outputs(self.pipeline.settings)
        self._announce_early(self.pipeline.settings.outputs)
        self.on_tool()

    def publish(self, results: Sequence[Result]) -> None:
        for result in results:
            if isinstance(result, WrenchResult):
                self._publishers[result.name].publish(result)
            elif isinstance(result, TouchResult):
                self._touch.set(bool(result.touch))
        if self.pipeline.keeper.timeline.has_news:  # statics needs it before the next tick
            self.on_tool()

    def work(self) -> None:
        super().work()
        self._line.tick()
        self._markers.tick()
        if self._line.is_heard or self._markers.is_heard:
            self.loop.tick_within(_WHILE_DRAWING)
        seconds = self.pipeline.touch_stage.seconds_ready()
        self._ready.set(seconds > 0 and not self.health.has(Cause.OVERLOADED))
        if self.pipeline.touch_stage.has_thresholds:
            self.loop.tick_within(min(seconds, 0.1) if seconds > 0 else _WHILE_NOT_READY)

    def on_tool(self) -> None:
        keeper, outputs = self.pipeline.keeper, [each.topic for each in self._publishers.values()]
        message, keeper.timeline.has_news = keeper.message(self.wrench_topic, outputs), False
        if message != self._tool_message:
            self._tool_message = message
            self._tool.publish(String(data=message.to_json()))

    def on_rewind(self) -> None:
        super().on_rewind()
        self._line.queue.rewind()

    def stop(self) -> None:
        if self._ready.value:
            self._ready.set(False)
            self._ready.wait_until_heard()
        super().stop()

    def change_settings(self, settings: Settings, changes: Collection[str]) -> None:
        new = [output for output in settings.outputs if output.name not in self._publishers]
        try:
            self._open_outputs(settings)
            super().change_settings(settings, changes)
            self._announce_early(new)
        finally:  # close what was removed or, after a refusal, what was opened for nothing
            in_use = {output.name for output in self.pipeline.settings.outputs}
            for name in self._publishers.keys() - in_use:
                self._publishers.pop(name).close()

    def _open_outputs(self, settings: Settings) -> None:
        for output in settings.outputs:
            if output.name not in self._publishers:
                self._publishers[output.name] = WrenchPublisher(self.node, output.name)
            if output.axes != output.about or not output.axes:
                self._publishers[output.name].offer_tf()

    def _announce_early(self, outputs: Sequence[Output]) -> None:
        """Say what is known before the first sample, so that tools can show it."""
        try:
            guess = compensated(
                self.pipeline.intake.convention(_UNKNOWN), self.pipeline.keeper.state
            )
        except SampleError:  # the input's convention is bad, which the diagnostics say
            return
        notes = {"acts_on": None if guess.acts_on == _UNKNOWN else guess.acts_on}
        for output in outputs:
            convention = output_convention(output, guess)
            if _UNKNOWN not in (convention.axes, convention.about):
                label = Label(convention.axes, convention, {**notes, "provisional": True})
                self._publishers[output.name].announce(label)

    def _check_frames(self) -> None:
        for output in self.pipeline.settings.outputs:
            try:
                for frame in filter(None, (output.axes, output.about)):
                    self.poses.model.require_link(frame)
            except UnknownFrame as error:
                raise WrenchToolsError(
                    f"the output {output.name!r} of target_frames or outputs: {error}"
                ) from error
