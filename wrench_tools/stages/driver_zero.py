"""Noticing that somebody has zeroed the sensor in its driver, or has undone that."""

from collections import deque
from contextlib import suppress
from math import dist, hypot, inf

import numpy as np

from wrench_tools.errors import Cause, NotYet
from wrench_tools.frames.history import PoseIsDue
from wrench_tools.sensor.delay import coarseness
from wrench_tools.sensor.noise import noise_of
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.remove_tool import contact_with
from wrench_tools.stages.repeats import NOTHING
from wrench_tools.tool.state import LEVER, Offset, ToolState, offset

_JUMP, _NEAR = 0.8, 8.0  # N: a smaller jump does not matter, and a larger reading is not near zero
_SLACK = 0.2 * np.repeat([1, LEVER], 3)  # beside five times the noise
_UNKNOWN_NOISE = 0.25 * np.repeat([1, LEVER / 2], 3)
_WINDOW, _FEWEST_READINGS = 30_000_000, 3  # an impact may pass through zero, but does not stay
_STEADY = 300_000_000  # after this, a coarse sensor's repeat counts as a new reading
_LONGEST_JUMP = 20_000_000  # a driver's filter spreads a jump over several readings
_EVERY = 50_000_000  # between two looks at whether the old zero is back
_LONGEST_WAIT = 1.0  # seconds
_RECENT_TOOLS = 8


class FollowDriverZero(Stage):
    """All six readings jump to zero with their noise, where the tool should read far from it.

    No contact does that, so it is taken as a tare. If the old zero later explains the readings
    again, it comes back. The samples wait while the stage decides.
    """

    name, is_counted, tries_again = "driver's zero", False, True

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._recent: deque[Six] = deque(maxlen=32)
        self._last: Six = (inf,) * 6  # so that the first reading is a jump
        self._usual_step = 0.0
        self._before_jump: Six = self._last
        self._jump_ends = 0
        self._moved_by: Six = ()  # how far the driver has last moved the zero
        self._slot = 0

    def prepare(self, context: Context) -> None:
        self.on_event(None)

    def on_event(self, event: object) -> None:
        """Without a tool or a tare, the stage has no zero to correct."""
        self.is_idle = not (self.waiting or self.cell.tool.state.needs_frame)

    def run(self, sample: Sample) -> None:
        wrench, time = sample.wrench, sample.time
        step, size = dist(wrench, self._last), hypot(*wrench)
        if not step or size < NOTHING:  # exact zeros are a dead band's, or a dead sensor's
            return
        is_jumping = 0 < self._jump_ends - time <= _LONGEST_JUMP
        if not is_jumping and step > _JUMP + 4 * self._usual_step:
            self._before_jump, self._jump_ends, is_jumping = self._last, time + _LONGEST_JUMP, True
        may_be_undone = self._moved_by and (is_jumping or time // _EVERY != self._slot)
        if (may_be_undone or (is_jumping and size < _NEAR)) and sample is not self.given_up:
            self._judge(sample, dist(wrench, self._before_jump) if is_jumping else 0)
        if self._recent:
            self._usual_step += (min(step, _NEAR) - self._usual_step) / 16
        self._last, self._slot = wrench, time // _EVERY
        self._recent.append(wrench)

    def _judge(self, sample: Sample, jump: float) -> None:
        state = self.cell.tool.timeline.at(sample.time)
        if not state.needs_frame or "estimated" in sample.context.notes:
            return
        contact = self._contact(sample, state)
        is_far = jump > 0.75 * np.linalg.norm(contact) and hypot(*sample.wrench) < _NEAR
        may_be_undone = self._moved_by and np.linalg.norm(contact + self._moved_by) < _NEAR
        if _is_explained(contact, _SLACK) or not (is_far or may_be_undone):
            return
        window = self._window(sample)
        readings = np.array([*self._recent, *(each.wrench for each in window)])
        noise = noise_of(readings) if len(readings) > 4 else _UNKNOWN_NOISE
        half_step = coarseness(readings[:, :3]) ** 0.5  # a quiet sensor still flickers by a step
        noise = np.maximum(noise, 2 * half_step * _UNKNOWN_NOISE)
        is_in_band = (readings == 0).mean(axis=0) > 0.25  # a dead band's edge is no noise
        noise = np.where(is_in_band, np.minimum(noise, _UNKNOWN_NOISE), noise)
        tolerance = _SLACK + 5 * noise
        is_undone = self._moved_by and (abs(contact + self._moved_by) < tolerance).all()
        is_zero = is_far and (np.abs(sample.wrench) < tolerance).all()
        if not (is_undone or (is_zero and self._no_tool_reads_zero(sample, state, tolerance))):
            return
        contacts: list[Array] = []
        if _is_complete(window):
            with suppress(PoseIsDue):  # a slow sensor's window outlasts the usual wait for a pose
                contacts = [self._contact(each, state) for each in window]
        if not contacts:
            raise NotYet(Cause.NEW_ZERO, "the sensor may have a new zero", _LONGEST_WAIT)
        if (np.ptp(contacts, axis=0) < 2 * tolerance).all():
            moved_by = offset(np.mean(contacts, axis=0))
            self._take_zero(sample, state, moved_by)
            self._moved_by = () if is_undone else moved_by

    def _window(self, first: Sample) -> list[Sample]:
        """Return the new readings that have come, up to the one that completes the window."""
        window = [first]
        for each in self.waiting:
            if _is_complete(window):
                break
            if each.wrench != window[-1].wrench or each.time - window[-1].time > _STEADY:
                window.append(each)
        return window

    def _no_tool_reads_zero(self, sample: Sample, state: ToolState, tolerance: Array) -> bool:
        """A part may be let go, or a tool be changed, a moment before we are told."""
        states = [each for each in self.cell.tool.timeline.states if each.frame == state.frame]
        earlier = [*dict.fromkeys((each.payload, each.part) for each in reversed(states))]
        tools = [(state.payload, state.part), (state.payload, None), *earlier[:_RECENT_TOOLS]]
        others = (state._replace(payload=payload, part=part) for payload, part in tools)
        return not any(_is_explained(self._contact(sample, each), tolerance) for each in others)

    def _contact(self, sample: Sample, state: ToolState) -> Array:
        return np.array(contact_with(state, sample, self.cell))

    def _take_zero(self, sample: Sample, state: ToolState, contact: Offset) -> None:
        self.cell.tool.tare(state.frame, contact, sample.time)
        self.cell.poses.notices[Cause.NEW_ZERO] = (
            f"the driver has moved the sensor's zero by {hypot(*contact[:3]):.1f} N and "
            f"{hypot(*contact[3:]):.2f} N·m. That is taken as a tare"
        )


def _is_complete(window: list[Sample]) -> bool:
    return len(window) >= _FEWEST_READINGS and window[-1].time - window[0].time >= _WINDOW


def _is_explained(contact: Array, tolerance: Array) -> bool:
    return bool((abs(contact) < 2 * _SLACK + tolerance).all())
