"""The transformer's work: each wrench to each output's axes, point and sign."""

from collections.abc import Callable, Sequence
from functools import partial

from wrench_tools.config.settings import Output
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.lane import Lane, Step
from wrench_tools.pipeline.route import route
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

# Told what an output's wrenches will mean, it returns the step that sends them.
Connect = Callable[[Output, Convention], Step]


class Transformer:
    """Each output has a lane of its own, so a fixed one never waits for a moving one."""

    def __init__(self, outputs: Sequence[Output], poses: PoseSource, connect: Connect) -> None:
        self.lanes = [
            Lane(output.name, partial(plan_output, output, poses, connect), poses)
            for output in outputs
        ]

    def push(self, stamp: int, time: int, wrench: Six, given: Convention) -> None:
        for lane in self.lanes:
            lane.push(stamp, time, wrench, given)


def plan_output(output: Output, poses: PoseSource, connect: Connect, given: Convention) -> Step:
    convention = output_convention(output, given)
    follow, send = (
        route(poses, given, convention.axes, convention.about),
        connect(output, convention),
    )
    if output.sign == "on_robot":
        return lambda stamp, time, wrench: send(stamp, time, follow(time, wrench))
    return lambda stamp, time, wrench: send(stamp, time, flat.scale(follow(time, wrench), -1, -1))


def output_convention(output: Output, given: Convention) -> Convention:
    # A reader can still correct these three; the others are already in the numbers.
    assumed = tuple(fact for fact in given.assumed if fact in ("acts_on", "sign", "weight"))
    axes, about = output.axes or given.axes, output.about or given.about
    return Convention(axes, about, given.acts_on, output.sign, weight=given.weight, assumed=assumed)


def header_frame(node_name: str, output: Output, convention: Convention) -> str:
    """Return a `header.frame_id` that is true: a frame of its own where axes and point differ."""
    if convention.axes == convention.about:
        return convention.axes
    return f"{node_name.strip('/')}/{output.name}"
