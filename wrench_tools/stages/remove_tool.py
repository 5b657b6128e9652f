"""Taking away the payload, the part and the sensor's zero. The axes and the point stay."""

from dataclasses import replace

from wrench_tools.errors import Cause, SampleError
from wrench_tools.problems import Notices
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.tool_motion import ToolMotion
from wrench_tools.stages.find_tool import FindTool
from wrench_tools.tool.evidence import Evidence
from wrench_tools.tool.load import BodyLoad
from wrench_tools.tool.motion import Rates
from wrench_tools.tool.state import ZERO, Drift, ToolState

_HOLD = 2_000_000_000
_NOT_SHOWN = (
    "the readings do not show the load that the motion predicts. Check input.delay and the "
    "payload, and send joint_states with velocities"
)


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
        self.mass = body.mass if body else 0.0
        self.body = BodyLoad(body, frame, poses, cell.settings) if body else None
        is_moving = self.body and self.body.can_move and cell.settings.compensate_inertia
        self.motion = cell.motion_of(frame) if is_moving else None
        self.to_input = None
        if body or state.tare or state.drift:
            place = convention.axes, convention.about
            self.to_input = Route(poses, convention, place, (frame, frame))
        self._rates: Rates | None = None
        self._zero = flat.add(bias, state.tare or ZERO)

    def at(self, sample: Sample, drift: Drift | None) -> Six:
        """Return the reading at rest."""
        if not self.to_input:
            return ZERO
        load = flat.add(self.body.at(sample), self._zero) if self.body else self._zero
        if drift:
            load = flat.add(load, drift.at(sample.time))
        return self.to_input.follow(load, sample)

    def inertial(self, sample: Sample) -> Six:
        """Return what the tool's motion adds to that, or () if the motion is not known."""
        if self.motion and self.body and self.to_input and (rates := self.motion.at(sample.time)):
            if rates is not self._rates:
                self._rates, self._inertial = rates, self.body.inertial(rates)
            return self.to_input.follow(self._inertial, sample)
        return ()


def contact_with(state: ToolState, sample: Sample, cell: Cell) -> Six:
    """Return what a state would leave of a sample, in the sensor's frame."""
    expected = ToolReading(cell, sample.context, state)
    left = flat.subtract(sample.wrench, expected.at(sample, state.drift))
    if expected.motion and (load := expected.inertial(sample)):
        left = flat.subtract(left, flat.scale(load, expected.motion.share, expected.motion.share))
    place = expected.frame, expected.frame
    return Route(cell.poses.source, sample.context.convention, place).follow(left, sample)


class RemoveTool(FindTool):
    name, is_counted = "compensation", True

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._evidence, self._why_faded, self._faded_at = Evidence(), "", -2 * _HOLD
        self._warning = ""

    def run(self, sample: Sample) -> None:
        time, keeper = sample.time, self.cell.tool
        drift = self.state_at(time).drift
        if self._expected.to_input:
            load = self._expected.at(sample, drift)
            left = flat.subtract(sample.wrench, load)
            if motion := self._expected.motion:
                left = self._without_inertia(sample, left, motion)
            sample.wrench = left
            sample.load = load if self._expected.body else ()
        if time >= keeper.compensated_until and not sample.is_unstamped:
            keeper.compensated_until = time + 1
        sample.context = self._context

    def warnings(self) -> Notices:
        return {Cause.INERTIA_LEFT: self._warning}

    def details(self) -> dict[str, str]:
        notes = self._context.notes
        state = "removed" if "inertia_removed" in notes else notes.get("inertia_faded")
        return {"tool: inertia": str(state)} if state else {}

    def _without_inertia(self, sample: Sample, left: Six, motion: ToolMotion) -> Six:
        load, evidence = self._expected.inertial(sample), self._evidence
        if load:
            motion.share = evidence.share(sample.time, left, load, self._expected.mass)
        else:
            evidence.pause()
        why = motion.why_poor or (_NOT_SHOWN if evidence.is_against else "")
        if motion.why_poor:
            self._faded_at = sample.time
        # Jitter shows only in motion, so a poor stream stays in doubt for a while.
        if bool(why) != bool(self._why_faded) and (
            why or abs(sample.time - self._faded_at) > _HOLD
        ):
            self._why_faded, self._warning = why, ""
            self._context = self.context_with(self._given, self._state or ToolState())
        if evidence.matters and not self._warning and (why := why or motion.why_no_base):
            self._warning = f"the load of the tool's own motion is not removed, because {why}"
            self.cell.poses.notices[Cause.INERTIA_LEFT] = self._warning
        motion.share = share = 0.0 if self._why_faded else motion.share
        if not (load and share):
            return left
        sample.inertial = load if share == 1 else flat.scale(load, share, share)
        return flat.subtract(left, sample.inertial)

    def context_with(self, given: Context, state: ToolState) -> Context:
        self._expected = ToolReading(self.cell, given, state)
        self._evidence.pause()
        convention, frame = given.convention, self._expected.frame
        notes = self._notes(given, state)
        return Context(
            compensated(convention, state._replace(frame=frame)),
            state._replace(frame=frame, drift=None),
            notes,
            given.has_inertia and not (state.payload and "inertia_removed" in notes),
            given.has_part,
        )

    def _notes(self, given: Context, state: ToolState) -> dict[str, object]:
        settings = self.cell.settings
        why_faded = self._expected.motion and self._why_faded
        notes = {
            "bias_removed": bool(state.payload or state.tare),
            "part_removed": bool(state.part or not given.has_part),
            "inertia_removed": bool(
                settings.compensate_inertia and self._expected.body and not why_faded
            ),
            "inertia_faded": why_faded,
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
