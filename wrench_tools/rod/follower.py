"""The flexible tool's work: step a rod along its mount's poses, as they come."""

from math import ceil
from time import monotonic

import numpy as np

from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.frames.clock import Clock, Moment
from wrench_tools.frames.source import Chain, PoseSource
from wrench_tools.problems import Notices, Tally
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.mechanics import Drive, down, drives
from wrench_tools.rod.rest import Rest
from wrench_tools.rod.rod import Rod
from wrench_tools.rod.stepper import Stepper
from wrench_tools.spatial.flat import FlatPose, Six

_LATE, _TOO_LATE = 100_000_000, 1_000_000_000  # ns. The poses' histories hold no older pose
_LONGEST_STRIDE = 4


class RodFollower:
    """`stamp` is the time that the rod has reached. `stamp`, `step` and `width` are in ns."""

    def __init__(
        self,
        rod: Rod,
        frame: str,
        poses: PoseSource,
        clock: Clock,
        notices: Notices,
        gravity: tuple[tuple[float, ...], str],  # the vector, and its frame
        step: int,
        width: int,
    ) -> None:
        self.tally, self.stamp, self.is_behind = Tally("steps"), 0, False
        self.stepper: Stepper | None = None
        self._grid, self._frame, self._poses = Grid(rod), frame, poses
        self._clock, self._notices = clock, notices
        self._gravity, self._gravity_frame = np.array(gravity[0]), gravity[1]
        self._step, self._least_width, self._width = step, width, width
        self._chain: Chain
        self._version, self._loss = -1, ""
        self._rest: Rest
        self._pose: FlatPose

    def follow(self, seconds: float) -> list[tuple[int, Six]]:
        """Step towards the newest pose for about this long. Return each stamp and its wrench."""
        deadline, self.is_behind, wrenches = monotonic() + seconds, False, list[tuple[int, Six]]()
        try:
            newest = self._newest()
            if newest < self.stamp:
                self.forget("time went back")
            stepper = self.stepper or self._start(newest)
            while (lag := newest - self._width - self.stamp) >= self._step:
                if monotonic() > deadline:
                    self.is_behind = True
                    break
                self._advance(stepper, self._stride(lag - self._width))
                wrenches.append((self.stamp, stepper.balance.on_mount().tolist()))
        except SampleError as error:
            self.tally.drop(error)
        return wrenches

    def forget(self, reason: str) -> None:
        """Start again from rest, at the next pose."""
        if self.stepper:
            self.stepper, self._loss = None, reason
        self.stamp = 0

    def rest(self) -> Rest:
        """Return the shape that the rod would settle to, if the mount stayed where it is."""
        if self.stepper:
            gravity, grid = down(self._pose, self._gravity), self.stepper.posture.grid
            self._rest = Rest(grid, gravity, self._rest.posture.q)
        return self._rest

    def _newest(self) -> int:
        poses = self._poses
        if self._version != poses.version:
            self.forget("the robot's frames changed")
            self._chain = poses.chain(self._gravity_frame or poses.root(), self._frame)
            self._version = poses.version
        histories = self._chain.histories
        stamps = [history.latest_stamp(None, self._clock.now) for history in histories]
        # After a sudden jump, only the next pose shows whether a second publisher sent it.
        stamps += [
            each.stamps[-2] for each in histories if each.has_just_jumped and each.stamps[1:2]
        ]
        return min(stamps) if stamps else self._clock.stamp_now()

    def _start(self, newest: int) -> Stepper:
        # Between poses the path is straight, so a difference must span whole periods.
        periods = [history.period() for history in self._chain.histories]
        period = max(periods, default=self._least_width)
        self._width = period * max(1, ceil(self._least_width / period - 0.1))
        stamp = newest - self._width
        self._drive_at(stamp)
        try:
            self.stepper = Stepper.at_rest(self._grid, down(self._pose, self._gravity), stamp / 1e9)
            self._rest = self.stepper.start
        except WrenchToolsError as error:
            raise SampleError(Cause.NO_RESTING_SHAPE, str(error)) from error
        self.stamp = stamp
        if self._loss:
            self._notices[Cause.ROD_RESTARTED] = (
                f"{self._loss}, so the rod is taken to be at rest. Any swing from before is missing"
            )
        return self.stepper

    def _stride(self, lateness: int) -> int:
        if lateness < _LATE:
            return self._step
        words = f"the rod is {lateness / 1e9:.2f} s behind its mount"
        advice = "If this lasts, raise step, or give the node a core of its own"
        if lateness > _TOO_LATE:
            self.forget("the node fell behind")
            raise SampleError(Cause.BEHIND, f"{words}, so it skips ahead. {advice}")
        self._notices[Cause.BEHIND] = f"{words}, and takes longer steps. {advice}"
        return self._step * max(1, min(_LONGEST_STRIDE, lateness // self._step))

    def _advance(self, stepper: Stepper, stride: int) -> None:
        try:
            stepper.advance(stride / 1e9, self._drive_at(self.stamp + stride))
        except SampleError:
            self.forget("the poses had a gap")
            raise
        except WrenchToolsError as error:
            self.forget("a step failed")
            raise SampleError(Cause.STEP_FAILED, str(error)) from error
        self.stamp += stride
        self.tally.published += 1

    def _drive_at(self, stamp: int) -> Drive:
        if stamp <= self._width:  # tf2 takes the time 0 for the latest
            raise SampleError(Cause.NO_POSE, "the clock has only just started")
        width = self._width
        moments = (Moment(stamp + shift, self._clock.now) for shift in (-width, 0, width))
        before, self._pose, after = map(self._chain.at, moments)
        return Drive(*drives(before, self._pose, after, width / 1e9, self._gravity))
