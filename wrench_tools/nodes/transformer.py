"""`wrench_transformer`: one wrench in, the same wrench out in each frame that was asked for."""

from collections.abc import Sequence
from contextlib import suppress

from std_msgs.msg import Bool, String
from visualization_msgs.msg import Marker

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError
from wrench_tools.files import naming
from wrench_tools.nodes.line_marker import LineMarker
from wrench_tools.nodes.markers import WHILE_DRAWING
from wrench_tools.nodes.tool_markers import ToolMarkers
from wrench_tools.nodes.tool_services import ToolServices
from wrench_tools.nodes.topics import Latched
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.pipeline import lists
from wrench_tools.pipeline.core import Lists
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import NewSettings
from wrench_tools.stages.base.results import Result, TouchResult, WrenchResult
from wrench_tools.stages.output import UNKNOWN, early_label
from wrench_tools.stages.share_contact import CONTACT, ShareContact
from wrench_tools.stages.touch import Touch

_WHILE_NOT_READY = 0.05  # seconds between two ticks
_LAST_ZEROS = 0.35  # seconds for which a removed output goes on once it is silent


class TransformerNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__(TRANSFORMER, _live_lists)
        node, core, settings = self.node, self.core, self.cell.settings
        if self.poses.use_model and self.poses.description:
            self._check_frames()
        self._services = ToolServices(self)
        self._services.offer_parts()
        self._touch = Latched(node, Bool, "~/touch", False)
        self._ready = Latched(node, Bool, "~/ready", False)
        self._touch_stage, self._line = core.get(Touch), core.get(LineMarker)
        self._line.publisher = node.create_publisher(Marker, "~/line_of_action", 10)
        self._markers = ToolMarkers(node, self._touch_stage)
        self._share, self._samples_before = core.get(ShareContact), 0
        self._publishers = {CONTACT: WrenchPublisher(node, CONTACT)}
        self._problems = Latched(node, String, f"~/{CONTACT}/problems", "[]")
        self._open_outputs(settings)
        self._announce_early()
        self.publish_tool()

    def publish(self, results: Sequence[Result]) -> None:
        if self._touch_stage.doubt > 0:  # at once, and not only at the next tick
            self._ready.set(False)
        for result in results:
            if isinstance(result, WrenchResult):
                self._publishers[result.name].publish(result)
            elif isinstance(result, TouchResult):
                self._touch.set(result.is_on)

    def output_topics(self) -> list[str]:
        return [self._publishers[output.name].topic for output in self.cell.settings.outputs]

    def work(self) -> None:
        super().work()
        self._services.tick()
        self._share_if_heard()
        self._tend_outputs()
        self._line.is_idle = not self._line.publisher.get_subscription_count()
        if self._markers.draw() or not self._line.is_idle:
            self.loop.tick_within(WHILE_DRAWING)
        seconds = self._touch_stage.seconds_ready()
        self._ready.set(seconds > 0 and not self.health.has(Cause.OVERLOADED))
        if any(self.cell.settings.touch):
            self.loop.tick_within(min(seconds, 0.1) if seconds > 0 else _WHILE_NOT_READY)

    def tick(self) -> float:
        seconds = super().tick()
        later = self.core.stages[self.core.stages.index(self._share) :]
        self._problems.set(self.health.problems_to_json([stage.tally for stage in later]))
        return seconds

    def stop(self) -> None:
        with_zeros = [each for each in self._publishers.values() if each.sends_zeros]
        for publisher in with_zeros:
            publisher.send_zeros()
        if self._ready.value:
            self._ready.set(False)
            self._ready.wait_until_heard()
        for publisher in with_zeros:
            publisher.wait_until_heard()
        super().stop()

    def change_settings(self, event: NewSettings) -> None:
        try:
            self._open_outputs(event.settings)
            super().change_settings(event)
            self._announce_early()
        finally:  # close what was removed or, after a refusal, what was opened for nothing
            self._tend_outputs()

    def _tend_outputs(self) -> None:
        in_use = {CONTACT, *(output.name for output in self.cell.settings.outputs)}
        pose_period = self.poses.longest_period()
        for name, publisher in list(self._publishers.items()):
            is_removed, left = name not in in_use, publisher.pulse.seconds_left(pose_period)
            if publisher.sends_zeros:
                self.loop.tick_within(_WHILE_NOT_READY)
            if is_removed or left < 0:
                publisher.send_zeros()
            if is_removed and (left < -_LAST_ZEROS or not publisher.sends_zeros):
                self._publishers.pop(name).close()

    def _share_if_heard(self) -> None:
        """Keep sharing while no samples come: statics may start before the next one."""
        before, self._samples_before = self._samples_before, self.health.tallies[0].published
        self._share.is_idle = (
            self._samples_before > before and not self._publishers[CONTACT].is_heard
        )

    def _open_outputs(self, settings: Settings) -> None:
        for output in settings.outputs:
            if output.name not in self._publishers:
                self._publishers[output.name] = WrenchPublisher(self.node, output.name)
            if output.axes != output.about or not output.axes:
                self._publishers[output.name].offer_tf()

    def _announce_early(self) -> None:
        """Say what is known before the first sample, so that tools can show it."""
        with suppress(SampleError):  # the input's convention is bad, which the diagnostics say
            guess = self.input.stage.convention(UNKNOWN)
            guess = self.cell.input.convention if self.cell.has_wrenches else guess
            for output in self.cell.settings.outputs:
                label, known = early_label(output, self.cell, guess), self._publishers[output.name]
                if label.sends_zeros != known.sends_zeros or (label.frame and not known.label):
                    known.announce(label)

    def _check_frames(self) -> None:
        for output in self.cell.settings.outputs:
            with naming(f"the output {output.name!r} of target_frames or outputs"):
                for frame in filter(None, (output.axes, output.about)):
                    self.poses.model.require_link(frame)


def _live_lists(cell: Cell) -> Lists:
    return Lists([*lists.transformer(cell).for_wrenches, LineMarker(cell)])
