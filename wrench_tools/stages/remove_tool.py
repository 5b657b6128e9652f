"""The second stage: take away the payload, the part and the sensor's zero. Axes and point stay."""

from dataclasses import replace

from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError
from wrench_tools.stages.frozen import FrozenCheck
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.drift import BLOCK
from wrench_tools.tool.keeper import ToolKeeper
from wrench_tools.tool.load import BodyLoad
from wrench_tools.tool.state import ZERO, ToolState
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention


class RemoveToolLoad(Stage[Sample]):
    name = "compensation"

    def __init__(self, settings: Settings, poses: Poses, keeper: ToolKeeper) -> None:
        self._settings, self._poses, self._keeper = settings, poses.source, keeper
        self._clock = poses.clock
        self._context, self.has_mass = NO_CONTEXT, False

    def prepare(self, context: Context) -> None:
        given, tool = context.convention, context.tool
        is_estimated = "estimated" in context.notes  # by a model that carries the tool already
        if tool.payload and given.weight != "included" and not is_estimated:
            raise SampleError(
                Cause.BAD_CONVENTION,
                f"payload_file is set, but the input's weight is already {given.weight}",
            )
        self._frame = frame = tool.sensor_frame(given)
        body = tool.body if context.has_part else tool.payload
        if is_estimated:
            body, tool = None, tool._replace(bias=ZERO)
        self._load = body and BodyLoad(body, frame, self._poses, self._settings)
        self.has_mass = body is not None
        self._zero = flat.add(tool.bias, tool.tare or ZERO)
        self._has_work = bool(body or tool.tare or tool.drift or self._keeper.removes_drift)
        if self._has_work:
            self._to_input = Route(self._poses, given, (given.axes, given.about), (frame, frame))
            self._to_sensor = Route(self._poses, given, (frame, frame))
        if (after := self._context_after(context)) != self._context:
            self._context, self._frozen = after, FrozenCheck()
            if tracker := self._keeper.tracker:
                tracker.start_block(None)

    def run(self, sample: Sample) -> list[Sample]:
        wrench, time = sample.wrench, sample.time
        if self._has_work:
            load = flat.add(self._load.at(sample), self._zero) if self._load else self._zero
            if isinstance(time, int):
                time = time or self._clock.stamp_now()
            if tracker := self._keeper.tracker:
                in_sensor = flat.subtract(self._to_sensor.follow(wrench, sample), load)
            if drift := sample.context.tool.drift:
                load = flat.add(load, drift.at(time))
            load = self._to_input.follow(load, sample)
            if self._load:
                self._frozen.check(sample, load)
            wrench = flat.subtract(wrench, load)
            if tracker:
                first = time if isinstance(time, int) else int(time[0])
                if tracker.block is None or first // BLOCK > tracker.block:
                    self._keeper.end_drift_block(first, self._frame)
                tracker.add(time, in_sensor)
        newest = sample.time if isinstance(sample.time, int) else int(sample.time.max())
        if newest >= self._keeper.unused_from:
            self._keeper.unused_from = newest + 1
        sample.context, sample.wrench = self._context, wrench
        return [sample]

    def _context_after(self, context: Context) -> Context:
        """Later stages do not see the drift, so that they need not prepare at each of its steps."""
        given, tool, notes = context.convention, context.tool, dict(context.notes)
        if tool.payload or tool.tare:
            notes["bias_removed"] = True
        if tool.part or not context.has_part:
            notes["part_removed"] = True
        if self._settings.compensate_inertia:
            notes["inertia_removed"] = True
        if tool.tare:
            notes["tare"] = {"frame": tool.frame, "force_torque": list(tool.tare)}
        if tool.drift or self._keeper.removes_drift:
            notes["drift_removed"] = True
        has_inertia = context.has_inertia and not self._settings.compensate_inertia
        tool = tool._replace(frame=self._frame, drift=None)
        return Context(compensated(given, tool), tool, notes, has_inertia, context.has_part)


def compensated(given: Convention, tool: ToolState) -> Convention:
    if tool.payload:
        # The payload's frame is on the tool, which the input's point need not be.
        is_guessed = given.acts_on is None or "acts_on" in given.assumed
        acts_on = tool.frame if is_guessed else given.acts_on
        assumed = tuple(fact for fact in given.assumed if fact != "weight")
        return replace(given, acts_on=acts_on, weight="removed", assumed=assumed)
    return replace(given, weight="tared") if tool.tare and given.weight == "included" else given
