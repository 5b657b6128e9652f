"""Finding the offset between the wrench's clock and the poses'.

A wrench and a pose that arrive together should have about the same stamp. If they do not, a clock
differs or a stream is late. That is a `Doubt`, and the tool's load settles it. Only the two streams
are compared, so the node's own clock need not agree with them.
"""

from collections import deque
from math import nan

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.source import Chain
from wrench_tools.sensor.delay import LEAST_DELAY, STEP, Fit, Motion, coarseness, unexplained
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import FlatPose, Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.clock_stage import ClockStage
from wrench_tools.stages.base.doubt import Doubt
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample

_MS = 1_000_000
_EVERY = 19 * _MS  # an odd period, to meet each phase of the poses
_STEP, _LEAST = round(STEP * 1e9), round(LEAST_DELAY * 1e9)
_USUAL_LATENCY = 45 * _MS  # passes where no load can prove anything
_WINDOW, _NEAR, _FAR = 2000 * _MS, 250 * _MS, 1500 * _MS
_LONG_AGO = -(2**63)
_FEWEST_READINGS = 6
_NO_POSE = (nan,) * 12


class WatchClock(ClockStage):
    """Sets `cell.offset`. `is_proved` says that the load has shown it to be right."""

    name, is_counted = "clock watch", False
    is_eager = False  # if so, no time is saved on the search for a large offset

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self.is_proved = self._stamps_stand = False
        self._stamp = self._step = self._changes = self._pose = self._robot_less_ours = 0
        self._stands_since: int | None = None  # on the robot's clock
        self._reading: Six = ()
        self._latency = 0  # of wrenches whose stamps the load has proved. Negative for late poses
        self.on_event(TimeWentBack())

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):
            self._doubt: Doubt | None = None
            self._next_look, self._judged = _LONG_AGO, 0
            self._forces: deque[tuple[int, Six]] = deque(maxlen=(_WINDOW + _FAR) // _EVERY)
            self._grid: dict[int, FlatPose] = {}

    def start_with(self, offset: int) -> None:
        """Take an offset that the load has shown, and the arrival times did not."""
        self._latency = offset
        self._settle(offset)

    def run(self, sample: Sample) -> None:
        if not self.is_on or sample.is_unstamped:
            return
        is_new, self._reading = sample.reading != self._reading, sample.reading
        step, self._stamp = sample.stamp - self._stamp, sample.stamp
        if step and not self._stamps_stand:
            self._stands_since = None
        else:
            self._mend_stamp(sample, has_changed=bool(step), is_new=is_new)
        if not -_LEAST < step < 2 * self._step + _LEAST and not self._stamps_stand:
            self._next_look = _LONG_AGO
            if self._doubt and self._doubt.is_firm and abs(step - self._step) > 2 * self._step:
                self._doubt = None  # the clock has stepped, so later samples cannot settle it
        self._step = max(step, 0)
        if (sample.stamp >= self._next_look or self._doubt) and self.find_chains():
            self._compare_arrivals(sample)
            if is_new and sample.stamp >= self._next_look:
                self._next_look = sample.stamp + _EVERY
                self._add_force(sample)
        sample.doubt = self._doubt

    def _robot_time(self, sample: Sample) -> tuple[int, int, int] | None:
        """Return the robot's time at the sample's arrival, its upper bound, and the last pose's."""
        found = []
        for history in self.histories:
            stamps, count = history.stamps, history.count_at(sample.arrived)
            if count > 1 and not history.is_stepping:
                newest, now = stamps[count - 1], history.lead(0, sample.arrived)
                period = min(newest - stamps[count - 2], self.cell.poses.settings.rules.max_gap)
                now = now if now and count == len(stamps) else newest
                found.append((now, newest + period, newest))
        time = sample.stamp - self.cell.offset
        return min(found, key=lambda each: abs(each[0] - time), default=None)

    def _mend_stamp(self, sample: Sample, *, has_changed: bool, is_new: bool) -> None:
        """Stamps that stand while the readings and the poses go on give way to the robot's time."""
        self._changes = self._changes + 1 if has_changed else 0
        self._stamps_stand &= self._changes < 3
        robot = self._robot_time(sample) if self.find_chains() else None
        if robot and is_new and not self._stamps_stand:
            if self._stands_since is None:
                self._stands_since = robot[0]
            if robot[0] - self._stands_since > _USUAL_LATENCY:
                self.cell.announce(TimeWentBack())
                self._stamps_stand, self.cell.offset, self._pose = True, 0, 0
                self.cell.poses.notices[Cause.CLOCK_OFFSET] = (
                    "the wrench's stamps stand still or count whole seconds, so each sample gets "
                    "the robot's time at its arrival"
                )
        if self._stamps_stand:
            if robot and robot[2] != self._pose:
                self._pose, self._robot_less_ours = robot[2], robot[0] - sample.arrived
            sample.stamp = sample.time = sample.arrived + self._robot_less_ours

    def _compare_arrivals(self, sample: Sample) -> None:
        """A message can be late but not early, so one that is on time ends a doubt."""
        if not (robot := self._robot_time(sample)):
            return
        (now, latest, newest), offset, doubt = robot, self.cell.offset, self._doubt
        time, usual = sample.stamp - offset, _LEAST if self.world_T_input else _USUAL_LATENCY
        if now - max(self._latency, 0) - usual < time < latest - min(self._latency, 0) + usual:
            self._settle(offset)
            return
        if not doubt or (time < now) != doubt.is_behind:
            doubt = self._doubt = Doubt(offset, sample.stamp - now, sample.stamp, newest)
        doubt.add(sample.stamp, sample.stamp - now, newest, latest - newest)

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
            self._judge_doubt(chain, doubt, stamp)
        else:
            self._judge_offset(chain, stamp)

    def _judge_doubt(self, chain: Chain, doubt: Doubt, stamp: int) -> None:
        """Arrival has named a rival, so a short motion is enough to choose."""
        slow_start = self._forces[max(len(self._forces) - 3 * _FEWEST_READINGS, 0)][0]
        start, end = max(doubt.since, min(stamp - _WINDOW // 2, slow_start)), stamp - 4 * _STEP
        if not (rival := self._evidence(chain, start, end, doubt.guess, _FAR // 2)):
            return
        own, shift = self._evidence(chain, start, end, doubt.offset, 0), doubt.offset - doubt.guess
        for is_free in (True, False):
            fit = Fit(*rival, _FAR / 2e9, is_free=is_free)
            ours = Fit(*own, 2 * STEP, is_free=is_free) if own else fit
            misfit, spread = ours.misfit(0), rival[1].var(axis=0).sum()
            if misfit <= ours.close and ours.bar < min(
                fit.misfit(0), np.inf if is_free else spread
            ):
                self._latency, self.is_proved = shift, True
                self._settle(doubt.offset)
                return
            if own and not is_free:
                misfit = unexplained(*own)
            if fit.bar < spread and not misfit < fit.bar + coarseness(rival[1]):
                at_guess = fit.misfit(0) if is_free else unexplained(*rival)
                is_on_time = at_guess <= fit.close
                self._latency = delay = 0 if is_on_time else round(fit.delay * 1e3) * _MS
                self._prove(doubt.guess + delay)
                return

    def _judge_offset(self, chain: Chain, stamp: int) -> None:
        """Arrival shows nothing, so the load alone must rule out all else that could explain it."""
        offset = self.cell.offset
        is_far_due = stamp // (2 * _NEAR) % 4 == 0 or self.is_eager
        for reach in (_NEAR, _FAR) if is_far_due else (_NEAR,):
            end = stamp - reach
            if not (evidence := self._evidence(chain, end - _WINDOW, end, offset, reach)):
                return
            if not (misfit := unexplained(*evidence)) and self.is_proved:
                return
            if len(evidence[0]) < 2 * _FEWEST_READINGS or np.ptp(evidence[0]) < 1.2:
                return
            fit = Fit(*evidence, reach / 1e9)
            if misfit > fit.bar and abs(fit.delay) > (LEAST_DELAY / 5 if offset else LEAST_DELAY):
                self._latency += (delay := round(fit.delay * 1e3) * _MS)
                self._prove(offset + delay)
                return
            if not misfit:
                self.is_proved = fit.misfit(0) <= fit.close and fit.bar < fit.misfit(2 * STEP)
                return

    def _prove(self, offset: int) -> None:
        self.is_proved = True
        self._settle(offset if abs(offset) > _LEAST else 0)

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
        """These are the poses at their stamps, whatever `pose_time` says."""
        modes = [(history, history.takes_latest) for history in self.histories]
        if not all(history.stamps for history in self.histories):
            return
        first = max(history.stamps[0] for history in self.histories) // _STEP
        last = min(history.stamps[-1] for history in self.histories) // _STEP
        for history, _ in modes:
            history.takes_latest = False
        for step in range(max(steps.start, first), min(steps.stop, last + 1)):
            if step not in self._grid:
                try:
                    self._grid[step] = chain.at_time(step * _STEP)
                except SampleError:
                    continue
        for history, takes_latest in modes:
            history.takes_latest = takes_latest
