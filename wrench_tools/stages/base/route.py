"""Taking a wrench from its own axes and point to others."""

from operator import itemgetter

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.source import Chain, PoseSource, UnknownFrame
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

NAME_THE_FRAME = "Name the sensor's frame with input.axes and input.about"
Place = tuple[str, str]  # the frame of a wrench's axes, and the frame that its torque is about
_ROTATION = itemgetter(slice(9))


class Route:
    """The fewest changes that bring a wrench to `end`, from `start` or else the input's place."""

    def __init__(
        self, poses: PoseSource, given: Convention, end: Place, start: Place | None = None
    ) -> None:
        (from_axes, from_about), (axes, about) = start or (given.axes, given.about), end
        steps = [(False, axes, from_axes)]
        if about != from_about:
            steps = [
                (False, from_about, from_axes),
                (True, about, from_about),
                (False, axes, about),
            ]
        self._steps = [
            (moves_point, input_chain(poses, given, target, source))
            for moves_point, target, source in steps
            if target != source
        ]
        if about != from_about and not poses.has_positions:
            raise SampleError(
                Cause.NO_POSE,
                "the table has rotations but no x y z, so it cannot give a torque about another "
                "point. Ask for the axes alone, as in outputs: {contact: {axes: base}}",
            )

    def follow(self, wrench: Six, moment: Moment) -> Six:
        for moves_point, chain in self._steps:
            if moves_point:
                wrench = flat.transform(chain.fixed or chain.at(moment), wrench)
            else:
                wrench = flat.rotate(chain.fixed or chain.at_for(moment, _ROTATION), wrench)
        return wrench


def input_chain(poses: PoseSource, given: Convention, target: str, source: str) -> Chain:
    """Return a chain. If the input's own frame is unknown, the error names the parameters."""
    try:
        return poses.chain(target, source)
    except UnknownFrame as error:
        if error.frame in (given.axes, given.about):
            error.advice = NAME_THE_FRAME
        raise
