"""Taking a wrench from its own axes and point to others."""

from collections.abc import Callable
from typing import Any

from wrench_tools.errors import SampleError
from wrench_tools.frames.source import Chain, PoseSource, UnknownFrame
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

Route = Callable[[Any, Six], Six]  # takes the time and the wrench


def route(
    poses: PoseSource, given: Convention, axes: str, about: str, of_input: Convention | None = None
) -> Route:
    """Return the fewest changes that bring a wrench to `axes` and `about`.

    `of_input` is for the messages, where the wrench is not the input itself.
    """
    if about == given.about:
        wanted = [(flat.rotate, axes, given.axes)]
    else:
        wanted = [
            (flat.rotate, given.about, given.axes),
            (flat.transform, about, given.about),
            (flat.rotate, axes, about),
        ]
    chains = [
        (change, input_chain(poses, of_input or given, target, source))
        for change, target, source in wanted
        if target != source
    ]
    if len(chains) == 1 and (pose := chains[0][1].fixed):
        only = chains[0][0]
        return lambda _, wrench: only(pose, wrench)
    changes = [(change, chain.at) for change, chain in chains]

    def follow(time: Any, wrench: Six) -> Six:
        for change, pose_at in changes:
            wrench = change(pose_at(time), wrench)
        return wrench

    return follow


def input_chain(poses: PoseSource, given: Convention, target: str, source: str) -> Chain:
    """Return a chain, or an error that names the parameters if the input's frame is at fault."""
    try:
        return poses.chain(target, source)
    except UnknownFrame as error:
        if error.frame not in (given.axes, given.about):
            raise
        unknown = error
        raise SampleError(
            error.cause,
            lambda: f"{unknown} Name the sensor's frame with input.axes and input.about",
            may_arrive=True,
        ) from None
