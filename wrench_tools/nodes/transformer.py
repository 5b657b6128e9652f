"""`wrench_transformer`: one wrench in, the same wrench out in each frame that was asked for."""

from typing import Any

from wrench_tools.config.settings import Output, outputs_of
from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.source import PoseSource, UnknownFrame
from wrench_tools.nodes.line_marker import LineMarker
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_output import WrenchOutput
from wrench_tools.pipeline.compensation import compensated
from wrench_tools.pipeline.lane import Step
from wrench_tools.pipeline.transformer import Transformer, output_convention
from wrench_tools.spatial.convention import Convention

_UNKNOWN = "?"


class TransformerNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__("wrench_transformer")
        outputs, settings = outputs_of(self.values), self.settings
        poses = self.pose_inputs.open(bool(settings.payload and not settings.gravity.frame))
        if self.values["pose_source"] == "model" and self.values["robot_description"]:
            _check_frames(outputs, poses)
        self._topics = {output: WrenchOutput(self.node, output, poses) for output in outputs}
        self._transformer = Transformer(outputs, poses, self._connect)
        self._line = LineMarker(self.node, poses)
        self.listen(poses, self._push)
        self.add_lanes(*self._transformer.lanes)
        self.chores.append(self._line.tick)
        self.clock.on_rewind.append(self._line.rewind)
        self._announce_early()

    def _push(self, *sample: Any) -> None:
        self._transformer.push(*sample)
        self._line.latest = sample

    def _connect(self, output: Output, convention: Convention) -> Step:
        return self._topics[output].connect(convention, self.intake.notes | self.compensator.notes)

    def _announce_early(self) -> None:
        """Say what is known before the first sample, so that tools can show it."""
        guess = compensated(self.intake.resolve(_UNKNOWN), self.settings)
        acts_on = None if guess.acts_on == _UNKNOWN else guess.acts_on
        for output, topic in self._topics.items():
            convention = output_convention(output, guess)
            if _UNKNOWN not in (convention.axes, convention.about):
                topic.announce(convention, acts_on=acts_on, provisional=True)


def _check_frames(outputs: list[Output], poses: PoseSource) -> None:
    for output in outputs:
        for frame in filter(None, (output.axes, output.about)):
            try:
                poses.chain(frame, frame)
            except UnknownFrame as error:
                raise WrenchToolsError(
                    f"the output {output.name!r} of target_frames or outputs: {error}"
                ) from error
