"""`wrench_transformer`: one wrench in, the same wrench out in each frame that was asked for."""

from contextlib import suppress

from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.frames.source import PoseSource, UnknownFrame
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_output import WrenchOutput
from wrench_tools.pipeline.intake import Intake
from wrench_tools.pipeline.settings import Output, outputs_of
from wrench_tools.pipeline.transformer import Transformer, output_convention


class TransformerNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__("wrench_transformer")
        outputs, poses = outputs_of(self.values), self.open_poses()
        if self.values["pose_source"] == "model" and self.values["robot_description"]:
            _check_frames(outputs, poses)
        self._topics = {output: WrenchOutput(self.node, output, poses) for output in outputs}
        transformer = Transformer(
            outputs, poses, lambda output, convention: self._topics[output].connect(convention)
        )
        self.add_lanes(*transformer.lanes)
        self._announce_early(self.listen(poses, transformer.push))

    def _announce_early(self, intake: Intake) -> None:
        """Say what is known before the first sample, so that tools can show it."""
        for output, topic in self._topics.items():
            with suppress(SampleError):
                guess = intake.resolve("?")
                convention = output_convention(output, guess)
                if "?" not in (convention.axes, convention.about):
                    acts_on = None if guess.acts_on == "?" else guess.acts_on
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
