"""Putting each sample on the robot's clock, and withholding those that a doubt would change."""

from math import dist, hypot

from wrench_tools.config.parameters import STATICS
from wrench_tools.errors import Cause, NotYet, SampleError
from wrench_tools.frames.clock import Moment
from wrench_tools.frames.rules import REORDERING
from wrench_tools.frames.source import Chain
from wrench_tools.problems import Notices
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.clock_stage import ClockStage
from wrench_tools.stages.base.doubt import USUAL_LATENCY, Doubt
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample

_TOLERANCE, _LEVER = 0.5, 0.2  # N; and the metres by which a torque counts as a force
_LONGEST_WAIT = 1_500_000_000  # for the load to settle a doubt
_LONGEST_LATENCY = 10_000_000_000  # no stream is later than this
_REST = 250_000_000  # for this long the arm must have stood, if the stamp has no pose


class CheckClock(ClockStage):
    """The pipeline's stage judges the tool's weight. Each output then judges its own turn."""

    name, tries_again = "clock", True
    _offset = 0  # the last one in use
    _doubt: Doubt | None = None
    _contact: Six = (0.0, 0.0, 0.0)  # the last one that passed without its pose
    _ours: Six = (0.0, 0.0, 0.0)  # the last contact in doubt, at its stamp
    _noise = 0.0  # the usual step between two of those, in N

    def prepare(self, context: Context) -> None:
        super().prepare(context)
        self._context = NO_CONTEXT

    def run(self, sample: Sample) -> None:
        if not self.is_on or sample.is_unstamped:
            return
        doubt = self._doubt = sample.doubt
        offset = self._choose(sample, doubt) if doubt else self.cell.offset
        if offset != self.cell.delay or self._context is NO_CONTEXT:
            self._use(offset)
        sample.time -= offset
        sample.context = self._context

    def details(self) -> dict[str, str]:
        return {"input: delay": f"{self.cell.delay / 1e9:.3f} s"} if self.cell.delay else {}

    def warnings(self) -> Notices:
        doubt = self._doubt
        is_open = doubt and not doubt.is_settled and doubt.is_old and not self.world_T_input
        return {Cause.CLOCK_OFFSET: self._words(doubt)} if doubt and is_open else {}

    def _use(self, offset: int) -> None:
        cell, notes = self.cell, self.given.notes
        notes = {**notes, "delay": offset / 1e9} if offset else notes
        self._context = self.given._replace(notes=notes)
        now = cell.tool.now + cell.delay - offset
        if offset - self._offset > REORDERING:  # a tare must not slip into the future
            cell.tool.rewind()
        cell.delay = self._offset = offset
        cell.tool.now = now

    def _choose(self, sample: Sample, doubt: Doubt) -> int:
        """Return the offset for a sample in doubt, or withhold it."""
        if doubt.is_settled or not (self.find_chains() and (self.world_T_input or self._turns())):
            return doubt.offset
        may_wait = sample is not self.given_up
        try:
            ours, in_outputs = self._outcome(sample, sample.stamp - doubt.offset)
        except SampleError as error:
            return self._without_pose(sample, doubt, error, may_wait=may_wait)
        try:
            theirs, rival = self._outcome(sample, self.up_to_last_pose(sample.stamp - doubt.guess))
        except SampleError:
            return doubt.offset
        if step := dist(ours, self._ours):  # a sample that waits comes here again
            self._ours, self._noise = ours, self._noise + (min(step, 4) - self._noise) / 16
        if dist(in_outputs, rival) < _TOLERANCE:
            return doubt.offset
        doubt.matters = True
        if doubt.is_firm and abs(doubt.guess - doubt.offset) > USUAL_LATENCY:
            passes = hypot(*ours) < min(hypot(*theirs) / 2, _TOLERANCE)  # free at the stamp alone
        else:  # probably only late, unless the tool is free at the guessed time alone
            is_free_at_guess = hypot(*theirs) < min(hypot(*ours) / 2, 2 * _TOLERANCE)
            may_wait &= doubt.until - sample.stamp < _LONGEST_WAIT
            passes = not (is_free_at_guess and may_wait and hypot(*ours) > 2 * self._noise)
        if passes:
            return doubt.offset
        raise self._withheld(sample, doubt)

    def _without_pose(
        self, sample: Sample, doubt: Doubt, error: SampleError, *, may_wait: bool
    ) -> int:
        """An arm at rest has the same pose at any time, so there the guess is good enough."""
        poses, ahead = self.cell.poses, doubt.guess - doubt.offset
        if error.cause not in (Cause.NO_POSE, Cause.STALE_POSE):
            return doubt.offset
        is_near = 0 < ahead < (poses.settings.rules.timeout if poses.clock.is_live else 4 * _REST)
        is_due = error.may_arrive and (is_near or ahead < 0)  # a late stream may have caught up
        if may_wait and is_due and (doubt.is_firm or self.world_T_input):
            raise error
        if not doubt.is_firm:
            is_young = doubt.until - doubt.since < 3 * _REST
            if may_wait and is_young and not (is_near or self._have_poses_stopped()):
                raise NotYet(error.cause, error.words, 2 * _REST / 1e9)
            return doubt.offset
        time = self.up_to_last_pose(sample.stamp - doubt.guess)
        if sample.stamp - doubt.guess - time > _REST:  # the poses have stopped
            return doubt.offset
        try:
            contact, now = self._outcome(sample, time)
            start = max(time - _REST, *(history.stamps[0] for history in self.histories))
            before = self._outcome(sample, start)[1]
        except SampleError:
            return doubt.offset
        # The reading may be that of a free tool in a pose which has not arrived.
        weight = self.mass * hypot(*poses.settings.gravity) if self.world_T_input else 0
        reads_its_weight = weight and abs(hypot(*self.force(sample)) - weight) < _TOLERANCE / 2
        is_new_contact = min(hypot(*contact), dist(contact, self._contact)) > _TOLERANCE
        may_have_tilted = reads_its_weight and is_new_contact and abs(ahead) < _LONGEST_LATENCY
        is_at_rest = dist(now, before) < _TOLERANCE / 5 * (time - start) / _REST
        if is_at_rest and not (may_have_tilted and may_wait):
            self._contact = contact
            return doubt.guess
        doubt.matters = True
        raise self._withheld(sample, doubt)

    def _have_poses_stopped(self) -> bool:
        now = self.cell.poses.clock.now
        return any(h.count_at(now - h.timeout() * 3 // 4) == len(h.stamps) for h in self.histories)

    def _turns(self) -> list[Chain]:
        """The torques have no check of their own, so statics judges their turn here."""
        is_last_check = self.is_output or self.cell.settings.node == STATICS
        return self.turns if is_last_check else []

    def _outcome(self, sample: Sample, time: int) -> tuple[Six, Six]:
        """Return the contact force if the sample has this time, and what the outputs make of it."""
        moment, force = Moment(time, sample.arrived), self.force(sample)
        if self.world_T_input:
            input_T_world = flat.inverse(self.world_T_input.at(moment))
            gravity = flat.turn(input_T_world, *self.cell.poses.settings.gravity)
            force = [f - self.mass * g for f, g in zip(force, gravity, strict=True)]
        turns = self._turns()
        outputs = [] if turns else list(force)
        for chain in turns:
            wrench = flat.transform(chain.at(moment), (*force, 0.0, 0.0, 0.0))
            outputs += flat.scale(wrench, 1, _LEVER)
        return force, outputs

    def _withheld(self, sample: Sample, doubt: Doubt) -> SampleError:
        may_settle = (self.world_T_input or not doubt.is_old) and not doubt.is_abandoned
        if may_settle and doubt.until - sample.stamp < _LONGEST_WAIT:
            return NotYet(Cause.CLOCK_OFFSET, self._words(doubt), _LONGEST_WAIT / 1e9)
        self.given_up = sample
        return SampleError(Cause.CLOCK_OFFSET, self._words(doubt))

    def _words(self, doubt: Doubt) -> str:
        side, late = ("behind", "wrenches") if doubt.guess < 0 else ("ahead of", "poses")
        proof = "Tilt the free tool to settle it" if self.world_T_input else "No payload can tell"
        return (
            f"the wrench's stamps are {abs(doubt.guess) / 1e9:.2f} s {side} the robot's, or the "
            f"{late} arrive that late. {proof}. If they are late, set input.stamp to header. If "
            "not, synchronise the clocks, or set input.stamp to arrival, or input.delay to "
            f"{doubt.guess / 1e9:.3f}"
        )
