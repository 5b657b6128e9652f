"""Noticing that somebody has zeroed the sensor in its driver, or has undone that."""

from collections import deque
from collections.abc import Sequence
from itertools import takewhile
from math import dist, hypot, inf

import numpy as np

from wrench_tools.errors import Cause, NotYet
from wrench_tools.sensor.noise import is_noisy, noise_of
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Withheld
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.repeats import DEAD_BAND
from wrench_tools.tool.load import BodyLoad
from wrench_tools.tool.state import LEVER, ZERO, ToolState, offset

_JUMP, _NEAR = 0.8, 8.0  # N: a smaller jump does not matter, and a larger reading is no noise
_SLACK = 0.2 * np.repeat([1, LEVER], 3)  # beside five times the noise
_UNKNOWN_NOISE = 0.25 * np.repeat([1, LEVER / 2], 3)
_WINDOW, _LONGEST_WAIT = 30_000_000, 1.0  # an impact may pass through zero, but does not stay there
_RECENT_TOOLS = 8


class FollowDriverZero(Stage):
    """All six readings jump to zero and stay there, where the tool should read far from it.

    No contact does that, so it is taken as a tare. The samples wait while the stage decides.
    """

    name, is_counted = "driver's zero", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._recent: deque[Six] = deque(maxlen=32)
        self._last: Six = (inf,) * 6  # so that the first reading is a jump
        self._usual_jump, self._judged = 0.0, inf
        self._moved_by: Six = ()  # how far the driver has last moved the zero
        self._is_only_zeros = False

    def run(self, sample: Sample) -> None:
        wrench = sample.wrench
        jump = dist(wrench, self._last)
        if not jump or not (self._recent or any(wrench)):  # a driver may start with exact zeros
            return
        is_jump = jump > _JUMP + 4 * self._usual_jump and sample.time != self._judged
        if is_jump and (self._moved_by or hypot(*wrench) < _NEAR):
            self._judge(sample)
        if self._recent:
            self._usual_jump += (min(jump, _NEAR) - self._usual_jump) / 16
        self._last = wrench
        self._recent.append(wrench)

    def stop_waiting(self, sample: Sample) -> bool:
        self._judged = sample.time
        return True

    def on_event(self, event: object) -> None:
        is_frozen = isinstance(event, Withheld) and event.error.cause is Cause.FROZEN_SENSOR
        if is_frozen and self._is_only_zeros and not any(self._last):  # the sensor was dead
            keeper = self.cell.tool
            keeper.tare(self._frame, offset(flat.scale(self._moved_by, -1, -1)), self._zeroed_at)
            self._moved_by, self._is_only_zeros = (), False

    def _judge(self, sample: Sample) -> None:
        state = self.cell.tool.timeline.at(sample.time)
        if not state.needs_frame or "estimated" in sample.context.notes:
            return
        reading, contact = np.array(sample.wrench), self._contact(sample, state)
        if _is_near_zero(contact, _SLACK):
            return
        waiting = self._waiting_after(sample)
        readings = [*self._recent, *dict.fromkeys(tuple(each.wrench) for each in waiting)]
        noise = noise_of(np.array(readings)) if len(readings) > 4 else _UNKNOWN_NOISE
        tolerance = _SLACK + 5 * noise
        is_undone = self._moved_by and (abs(contact + self._moved_by) < tolerance).all()
        is_zero = (abs(reading) < tolerance).all()
        if not (is_undone or (is_zero and self._no_tool_reads_zero(sample, state, tolerance))):
            return
        if waiting[-1].time < sample.time + _WINDOW and not sample.is_unstamped:
            raise NotYet(Cause.NEW_ZERO, "the sensor may have a new zero", _LONGEST_WAIT)
        contacts = np.array([self._contact(each, state) for each in waiting])
        if (np.ptp(contacts, axis=0) > 2 * tolerance).any():
            return
        is_only_zeros = not any(any(each.wrench) for each in waiting)
        if not (is_only_zeros and self._zeros_have_another_cause(contact)):
            self._take_zero(sample, state, contacts.mean(axis=0))
            self._is_only_zeros = is_only_zeros

    def _waiting_after(self, sample: Sample) -> Sequence[Sample]:
        """Return this sample and the next ones, up to the first that ends the window."""
        waiting, end = self.waiting or [sample], sample.time + _WINDOW
        count = sum(1 for _ in takewhile(lambda each: each.time < end, waiting))
        return list(waiting)[: count + 1]

    def _zeros_have_another_cause(self, contact: Array) -> bool:
        """A dead band gives exact zeros too. So does a dead sensor, which was noisy before."""
        return (
            is_noisy(range(len(self._recent)), self._recent) or abs(contact[:3]).max() < DEAD_BAND
        )

    def _no_tool_reads_zero(self, sample: Sample, state: ToolState, tolerance: Array) -> bool:
        """A part may be let go, or a tool be changed, a moment before we are told."""
        states = [each for each in self.cell.tool.timeline.states if each.frame == state.frame]
        bodies = [*dict.fromkeys((each.payload, each.part) for each in states[::-1])]
        tools = [(state.payload, state.part), (state.payload, None), *bodies[:_RECENT_TOOLS]]
        return not any(
            _is_near_zero(self._contact(sample, state._replace(payload=a, part=b)), tolerance)
            for a, b in tools
        )

    def _contact(self, sample: Sample, state: ToolState) -> Array:
        """Return what this state would leave of a sample, in the sensor's frame."""
        given, frame = sample.context.convention, state.frame
        wrench = Route(self.poses, given, (frame, frame)).follow(sample.wrench, sample)
        load = flat.add(state.bias, state.tare or ZERO)
        if state.drift:
            load = flat.add(load, state.drift.at(sample.time))
        if body := state.body if sample.context.has_part else state.payload:
            load = flat.add(load, BodyLoad(body, frame, self.poses, self.cell.settings).at(sample))
        return np.subtract(wrench, load)

    def _take_zero(self, sample: Sample, state: ToolState, contact: Array) -> None:
        self._moved_by, self._zeroed_at, self._frame = offset(contact), sample.time, state.frame
        self.cell.tool.tare(state.frame, self._moved_by, sample.time)
        self.cell.poses.notices[Cause.NEW_ZERO] = (
            f"the driver has moved the sensor's zero by {hypot(*contact[:3]):.1f} N and "
            f"{hypot(*contact[3:]):.2f} N·m. That is taken as a tare"
        )


def _is_near_zero(wrench: Array, tolerance: Array) -> bool:
    return bool((abs(wrench) < 2 * _SLACK + tolerance).all())
