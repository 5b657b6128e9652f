"""Finding the offset between the wrench's clock and the poses'.

A wrench and a pose that arrive together should have about the same stamp. If they do not, a clock
differs or a stream is late. That is a `Doubt`, and the tool's load settles it. Only the two streams
are compared, so the node's own clock need not agree with them.
"""

from collections import deque
from math import nan
from typing import NamedTuple

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.source import Chain
from wrench_tools.problems import Notices
from wrench_tools.sensor.delay import LEAST_DELAY, STEP, Fit, Motion, coarseness, unexplained
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import FlatPose, Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.clock_stage import ClockStage
from wrench_tools.stages.base.doubt import USUAL_LATENCY, Doubt
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample

_MS = 1_000_000
_EVERY = 19 * _MS  # between two readings that are kept as evidence
_STEP, _LEAST = round(STEP * 1e9), round(LEAST_DELAY * 1e9)
_WINDOW, _NEAR, _FAR = 2000 * _MS, 250 * _MS, 1500 * _MS
_FEWEST_READINGS = 6
_CLEARLY = 4  # an offset that the arrival does not show must explain this many times what it leaves
_NO_POSE = (nan,) * 12


class _RobotTime(NamedTuple):
    now: int  # at a sample's arrival
    newest: int  # the stamp of the last pose
    period: int
    is_rushed: bool  # poses come faster than real time, so `now` is sure only just after one


class WatchClock(ClockStage):
    """Sets `cell.offset`. `is_proved` says that the load has shown it to be right."""

    name, is_counted = "clock watch", False
    is_eager = False  # for data without times of arrival: the load alone may show a large offset

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.is_proved = self._stamps_stand = False
        self._stamp = self._step = self._changes = self._pose = self._robot_less_ours = 0
        self._jitter = 0.0  # the mean change from one step of the stamps to the next
        self._last_pose = self._first_lead = 0  # and how far the next wrench was ahead of the robot
        self._stands_since: int | None = None  # on the robot's clock
        self._reading: Six = ()
        self._newest: list[list[int]] = []
        self._latency = 0  # of wrenches whose stamps the load has proved. Negative for late poses
        self.on_event(TimeWentBack())

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):
            self._doubt: Doubt | None = None
            self._next_look, self._judged = -(2**63), 0
            self._forces: deque[tuple[int, Six]] = deque(maxlen=(_WINDOW + _FAR) // _EVERY)
            self._grid: dict[int, FlatPose] = {}

    def warnings(self) -> Notices:
        words = (
            "the wrench's stamps stand still or count whole seconds, so each sample gets the "
            "robot's time at its arrival"
        )
        return {Cause.CLOCK_OFFSET: words} if self._stamps_stand else {}

    def start_with(self, offset: int) -> None:
        """Take an offset that the load has shown, and the arrival times did not."""
        self._latency = offset
        self._settle(offset)

    def run(self, sample: Sample) -> None:
        if not self.is_on or sample.is_unstamped or not (self.histories or self.find_chains()):
            return
        is_new, self._reading = sample.reading != self._reading, sample.reading
        step, self._stamp = sample.stamp - self._stamp, sample.stamp
        if step and not self._stamps_stand:
            self._stands_since = None
        else:
            self._mend_stamp(sample, has_changed=bool(step), is_new=is_new)
        change = abs(step - self._step)
        has_stepped = change > 2 * self._step + _LEAST + 3 * self._jitter and not self._stamps_stand
        if has_stepped and self._doubt and self._doubt.is_firm:  # later samples cannot settle it
            self._doubt.is_abandoned, self._doubt = True, None
        self._jitter += (min(change, 2 * USUAL_LATENCY) - self._jitter) / 32
        self._step = max(step, 0)
        if (self._doubt or has_stepped or self._has_new_pose()) and self.find_chains():
            self._compare_arrivals(sample)
        if self.histories:
            before = sample.stamp - step  # a choice by the own stamp would favour high jitter
            if is_new and (before >= self._next_look or has_stepped):
                self._next_look = min(before, sample.stamp) + _EVERY
                self._add_force(sample)
        if self._doubt:
            self._doubt.until = sample.stamp
        sample.doubt = self._doubt

    def _has_new_pose(self) -> bool:
        """Until the next pose, the wrenches of a steady stream tell nothing new."""
        before, self._newest = self._newest, [each.stamps[-1:] for each in self.histories]
        return self._newest != before

    def _robot_time(self, sample: Sample) -> _RobotTime | None:
        """Return the time of the stream of poses that is the nearest to the sample."""
        found = []
        for history in self.histories:
            stamps, count = history.stamps, history.count_at(sample.arrived)
            if count > 1 and not history.is_stepping:
                newest, now = stamps[count - 1], history.lead(0, sample.arrived)
                period = min(newest - stamps[count - 2], self.cell.poses.settings.rules.max_gap)
                now = now if now and count == len(stamps) else newest
                is_rushed = history.count_at(sample.arrived - 4 * period) < max(count - 6, 1)
                found.append(_RobotTime(now, newest, period, is_rushed))
        time = sample.stamp - self.cell.offset
        return min(found, key=lambda each: abs(each.now - time), default=None)

    def _mend_stamp(self, sample: Sample, *, has_changed: bool, is_new: bool) -> None:
        """Stamps that stand while the readings and the poses go on give way to the robot's time."""
        self._changes = self._changes + 1 if has_changed else 0
        if self._changes >= 3:
            self._stamps_stand, self._stands_since = False, None
        robot = self._robot_time(sample) if self.find_chains() else None
        if robot and is_new and not self._stamps_stand:
            if self._stands_since is None:
                self._stands_since = robot.now
            if robot.now - self._stands_since > USUAL_LATENCY:
                self.cell.announce(TimeWentBack())
                self._stamps_stand, self.cell.offset, self._pose = True, 0, 0
                self.cell.poses.notices |= self.warnings()
        if self._stamps_stand:
            if robot and robot.newest != self._pose:
                self._pose, self._robot_less_ours = robot.newest, robot.now - sample.arrived
            sample.stamp = sample.time = sample.arrived + self._robot_less_ours

    def _compare_arrivals(self, sample: Sample) -> None:
        """A message can be late but not early, so one that is on time ends a doubt."""
        if not (robot := self._robot_time(sample)):
            return
        now, newest, period, is_rushed = robot
        lead, time = sample.stamp - now, sample.stamp - self.cell.offset
        if has_new_pose := newest != self._last_pose:
            self._last_pose, self._first_lead = newest, lead
        elif is_rushed and abs(lead - self._first_lead) <= period:
            return  # only a burst or a step tells more than the first wrench after the pose
        slack = period if is_rushed and not has_new_pose else min(period, self._step)
        usual = (_LEAST if self.world_T_input else USUAL_LATENCY) + self._jitter
        is_behind = time <= now - max(self._latency, 0) - usual
        is_ahead = time >= max(now, newest + slack) - min(self._latency, 0) + usual
        if (doubt := self._doubt) and not (is_behind if doubt.guess < doubt.offset else is_ahead):
            if not doubt.is_ended_by_one_on_time(has_new_pose=has_new_pose):
                return
            self._settle(doubt.offset)
        if is_behind or is_ahead:
            self._doubt = self._doubt or Doubt(self.cell.offset, lead, sample.stamp)
            self._doubt.add(lead, has_new_pose=has_new_pose)

    def _settle(self, offset: int) -> None:
        if self._doubt:
            self._doubt.offset, self._doubt.is_settled, self._doubt = offset, True, None
        if offset != self.cell.offset:
            self.cell.offset = offset
            self._forces.clear()
            self.cell.poses.notices[Cause.CLOCK_OFFSET] = (
                f"the tool's load shows that the wrench's stamps are {abs(offset) / 1e9:.3f} s "
                f"{'behind' if offset < 0 else 'ahead of'} the robot's, and that is corrected"
            )

    def _add_force(self, sample: Sample) -> None:
        if not (chain := self.world_T_input):
            return
        stamp, doubt = sample.stamp, self._doubt
        self._forces.append((stamp, self.force(sample)))
        is_urgent = doubt and doubt.is_firm and doubt.matters
        if abs(stamp - self._judged) < (_NEAR // 4 if is_urgent else 2 * _NEAR):
            return
        self._judged = stamp
        if doubt and doubt.is_firm:
            self._weigh_guess_against_offset(chain, doubt, stamp)
        else:
            self._search_for_offset(chain, stamp)

    def _weigh_guess_against_offset(self, chain: Chain, doubt: Doubt, stamp: int) -> None:
        """Choose by a short motion: first as if the tool is free, then with a steady contact."""
        slow_start = self._forces[max(len(self._forces) - 3 * _FEWEST_READINGS, 0)][0]
        start, end = max(doubt.since, min(stamp - _WINDOW // 2, slow_start)), stamp - 4 * _STEP
        if 0 < doubt.guess - doubt.offset < _NEAR:  # the stamps cannot fit poses that are still due
            end = min(end, self.up_to_last_pose(stamp - doubt.offset) + doubt.offset - 3 * _STEP)
        if not (guessed := self._evidence(chain, start, end, doubt.guess, _FAR // 2)):
            return
        stamped = self._evidence(chain, start, end, doubt.offset, 0)
        for is_free in (True, False):
            rival = Fit(*guessed, _FAR / 2e9, is_free=is_free)
            own = Fit(*stamped, 2 * STEP, is_free=is_free) if stamped else rival
            if own.fits(0) and own.bar < min(rival.misfit(0), np.inf if is_free else rival.spread):
                self._latency, self.is_proved = doubt.offset - doubt.guess, True
                self._settle(doubt.offset)  # the stamps are right, and a stream is late
                return
            misfit = unexplained(*stamped) if stamped and not is_free else own.misfit(0)
            is_on_time = rival.fits(0) if is_free else unexplained(*guessed) <= rival.close
            is_clear = rival.bar < rival.spread / (1 if is_on_time else _CLEARLY)
            if is_clear and not misfit < rival.bar + coarseness(guessed[1]):
                self._latency = 0 if is_on_time else round(rival.delay * 1e3) * _MS
                self._prove(doubt.guess + self._latency)
                return

    def _search_for_offset(self, chain: Chain, stamp: int) -> None:
        """Arrival shows nothing, so the load alone must rule out all else that could explain it."""
        offset = self.cell.offset
        for reach in (_NEAR, _FAR) if self.is_eager else (_NEAR,):
            end = stamp - reach
            if not (evidence := self._evidence(chain, end - _WINDOW, end, offset, reach)):
                return
            is_short = len(evidence[0]) < 2 * _FEWEST_READINGS or np.ptp(evidence[0]) < 1.2
            if is_short or (not (misfit := unexplained(*evidence)) and self.is_proved):
                return
            fit = Fit(*evidence, reach / 1e9)
            is_clear = fit.bar < min(misfit, fit.spread / _CLEARLY)
            if is_clear and abs(fit.delay) > (LEAST_DELAY / 5 if offset else LEAST_DELAY):
                self._latency += (delay := round(fit.delay * 1e3) * _MS)
                self._prove(offset + delay)
                return
            if not misfit:
                self.is_proved = fit.fits(0) and fit.bar < fit.misfit(2 * STEP)
                return

    def _prove(self, offset: int) -> None:
        self.is_proved = True
        self._settle(offset if abs(offset) > _LEAST + self._jitter / 2 else 0)

    def _evidence(
        self, chain: Chain, start: int, end: int, offset: int, reach: int
    ) -> tuple[Array, Array, Motion] | None:
        """Return the readings between two stamps, unless they are few or steady, and the motion."""
        rows = [row for row in self._forces if start <= row[0] <= end]
        if len(rows) < _FEWEST_READINGS:
            return None
        stamps, forces = map(np.array, zip(*rows[:: 1 + len(rows) // 60], strict=True))
        if np.ptp(forces, axis=0).max() < 0.5:
            return None
        first, last = (stamps[0] - offset - reach) // _STEP, (end - offset + reach) // _STEP
        steps = range(int(first) - 4, last + 5)
        if len(self._grid) > 1000:
            self._grid = {step: self._grid[step] for step in steps if step in self._grid}
        self._look_up(chain, steps)
        poses = np.array([self._grid.get(step, _NO_POSE) for step in steps])
        gravity = np.array(self.cell.poses.settings.gravity)
        motion = Motion.of(poses, self.mass, np.array(self.com), gravity)
        return (stamps - offset - steps[0] * _STEP) / 1e9, forces, motion

    def _look_up(self, chain: Chain, steps: range) -> None:
        if not all(history.stamps for history in self.histories):
            return
        first = max(history.stamps[0] for history in self.histories) // _STEP
        last = min(history.stamps[-1] for history in self.histories) // _STEP
        for step in range(max(steps.start, first), min(steps.stop, last + 1)):
            if step not in self._grid:
                try:
                    self._grid[step] = chain.at_time(step * _STEP)
                except SampleError:
                    continue
