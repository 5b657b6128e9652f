"""The second stage: take away the tool's load, the bias and the tare. Axes and point stay."""

from dataclasses import replace

from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.route import Route
from wrench_tools.pipeline.sample import Context, Sample
from wrench_tools.pipeline.stage import Stage
from wrench_tools.pipeline.tool import ToolState
from wrench_tools.pipeline.tool_load import BodyLoad
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention


class RemoveToolLoad(Stage[Sample]):
    name = "compensation"

    def __init__(self, settings: Settings, poses: PoseSource) -> None:
        self._settings, self._poses = settings, poses

    def prepare(self, context: Context) -> None:
        given, tool, notes = context.convention, context.tool, dict(context.notes)
        if tool.payload:
            if given.weight != "included":
                raise SampleError(
                    Cause.BAD_CONVENTION,
                    f"payload_file is set, but the input's weight is already {given.weight}",
                )
            self._load = BodyLoad(tool.payload, self._poses, self._settings)
            self._payload_to_input = self._route(tool.payload.frame, given)
        if tool.payload or tool.tare:
            notes["bias_removed"] = True
        if self._settings.compensate_inertia:
            notes["inertia_removed"] = True
        if tool.tare:
            self._tare_to_input = self._route(tool.tare.frame, given)
            notes["tare"] = {"frame": tool.tare.frame, "force_torque": list(tool.tare.wrench)}
        has_inertia = context.has_inertia and not self._settings.compensate_inertia
        self._context = Context(compensated(given, tool), tool, notes, has_inertia)

    def run(self, sample: Sample) -> list[Sample]:
        wrench, tool = sample.wrench, sample.context.tool
        if tool.payload:
            load = flat.add(self._load.at(sample), tool.bias)
            wrench = flat.subtract(wrench, self._payload_to_input.follow(load, sample))
        if tool.tare:
            wrench = flat.subtract(wrench, self._tare_to_input.follow(tool.tare.wrench, sample))
        return [sample.changed(self._context, wrench)]

    def _route(self, frame: str, given: Convention) -> Route:
        return Route(self._poses, given, (given.axes, given.about), start=(frame, frame))


def compensated(given: Convention, tool: ToolState) -> Convention:
    if tool.payload:
        # The payload's frame is on the tool, which the input's point need not be.
        is_guessed = given.acts_on is None or "acts_on" in given.assumed
        acts_on = tool.payload.frame if is_guessed else given.acts_on
        assumed = tuple(fact for fact in given.assumed if fact != "weight")
        return replace(given, acts_on=acts_on, weight="removed", assumed=assumed)
    return replace(given, weight="tared") if tool.tare and given.weight == "included" else given
