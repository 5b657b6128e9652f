"""`wrench_transformer`: one wrench in, the same wrench out in each frame that was asked for."""

from collections.abc import Sequence

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.source import UnknownFrame
from wrench_tools.nodes.line_marker import LineMarker
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.pipeline.compensation import compensated
from wrench_tools.pipeline.results import Label, Result, WrenchResult
from wrench_tools.pipeline.wrench_output import output_convention

_UNKNOWN = "?"


class TransformerNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__(TRANSFORMER)
        if self.poses.use_model and self.poses.description:
            self._check_frames()
        self._publishers = {
            each.name: WrenchPublisher(
                self.node, each.name, may_have_own_frame=each.axes != each.about or not each.axes
            )
            for each in self.settings.outputs
        }
        self._line = LineMarker(self.node, self.pipeline)
        self._announce_early()

    def publish(self, results: Sequence[Result]) -> None:
        for result in results:
            if isinstance(result, WrenchResult):
                self._publishers[result.name].publish(result)

    def work(self) -> None:
        super().work()
        self._line.tick()

    def on_rewind(self) -> None:
        super().on_rewind()
        self._line.queue.rewind()

    def _announce_early(self) -> None:
        """Say what is known before the first sample, so that tools can show it."""
        guess = compensated(self.pipeline.intake.convention(_UNKNOWN), self.pipeline.context.tool)
        notes = {"acts_on": None if guess.acts_on == _UNKNOWN else guess.acts_on}
        for output in self.settings.outputs:
            convention = output_convention(output, guess)
            if _UNKNOWN not in (convention.axes, convention.about):
                label = Label(convention.axes, convention, {**notes, "provisional": True})
                self._publishers[output.name].announce(label)

    def _check_frames(self) -> None:
        for output in self.settings.outputs:
            try:
                for frame in filter(None, (output.axes, output.about)):
                    self.poses.model.require_link(frame)
            except UnknownFrame as error:
                raise WrenchToolsError(
                    f"the output {output.name!r} of target_frames or outputs: {error}"
                ) from error
