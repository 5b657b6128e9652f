"""Taking away the payload, the part and the sensor's zero. The axes and the point stay."""

from dataclasses import replace

from wrench_tools.errors import Cause, SampleError
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.find_tool import FindTool
from wrench_tools.tool.load import BodyLoad
from wrench_tools.tool.state import ZERO, Drift, ToolState


class ToolReading:
    """What the input reads with a tool state and no contact."""

    def __init__(self, cell: Cell, given: Context, state: ToolState) -> None:
        convention, poses = given.convention, cell.poses.source
        is_estimated = "estimated" in given.notes  # by a model that carries the tool already
        if state.payload and convention.weight != "included" and not is_estimated:
            raise SampleError(
                Cause.BAD_CONVENTION,
                f"payload_file is set, but the input's weight is already {convention.weight}",
            )
        self.frame = frame = state.sensor_frame(convention)
        body, bias = state.body if given.has_part else state.payload, state.bias
        if is_estimated:
            body, bias = None, ZERO
        self.body = BodyLoad(body, frame, poses, cell.settings) if body else None
        self.to_input = None
        if body or state.tare or state.drift:
            place = convention.axes, convention.about
            self.to_input = Route(poses, convention, place, (frame, frame))
        self._zero = flat.add(bias, state.tare or ZERO)

    def at(self, sample: Sample, drift: Drift | None) -> Six:
        if not self.to_input:
            return ZERO
        load = flat.add(self.body.at(sample), self._zero) if self.body else self._zero
        if drift:
            load = flat.add(load, drift.at(sample.time))
        return self.to_input.follow(load, sample)


def contact_with(state: ToolState, sample: Sample, cell: Cell) -> Six:
    """Return what a state would leave of a sample, in the sensor's frame."""
    expected = ToolReading(cell, sample.context, state)
    left = flat.subtract(sample.wrench, expected.at(sample, state.drift))
    place = expected.frame, expected.frame
    return Route(cell.poses.source, sample.context.convention, place).follow(left, sample)


class RemoveTool(FindTool):
    name, is_counted = "compensation", True

    def run(self, sample: Sample) -> None:
        time, keeper = sample.time, self.cell.tool
        drift = self.state_at(time).drift
        if self._expected.to_input:
            load = self._expected.at(sample, drift)
            sample.wrench = flat.subtract(sample.wrench, load)
            sample.load = load if self._expected.body else ()
        if time >= keeper.compensated_until and not sample.is_unstamped:
            keeper.compensated_until = time + 1
        sample.context = self._context

    def context_with(self, given: Context, state: ToolState) -> Context:
        self._expected = ToolReading(self.cell, given, state)
        convention, settings, frame = given.convention, self.cell.settings, self._expected.frame
        return Context(
            compensated(convention, state._replace(frame=frame)),
            state._replace(frame=frame, drift=None),
            self._notes(given, state),
            given.has_inertia and not settings.compensate_inertia,
            given.has_part,
        )

    def _notes(self, given: Context, state: ToolState) -> dict[str, object]:
        settings = self.cell.settings
        notes = {
            "bias_removed": bool(state.payload or state.tare),
            "part_removed": bool(state.part or not given.has_part),
            "inertia_removed": settings.compensate_inertia,
            "tare": state.tare and {"frame": state.frame, "force_torque": list(state.tare)},
            "drift_removed": bool(state.drift or settings.drift_rate),
        }
        return {**given.notes, **{key: value for key, value in notes.items() if value}}


def compensated(given: Convention, tool: ToolState) -> Convention:
    if tool.payload:
        # The payload's frame is on the tool, which the input's point need not be.
        is_guessed = given.acts_on is None or "acts_on" in given.assumed
        acts_on = tool.frame if is_guessed else given.acts_on
        assumed = tuple(fact for fact in given.assumed if fact != "weight")
        return replace(given, acts_on=acts_on, weight="removed", assumed=assumed)
    return replace(given, weight="tared") if tool.tare and given.weight == "included" else given
