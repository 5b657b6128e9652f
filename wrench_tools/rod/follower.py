"""The flexible tool's work: step a rod along its mount's poses, as they come."""

from collections.abc import Callable
from math import ceil
from time import monotonic

import numpy as np

from wrench_tools.config.settings import Gravity
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.frames.source import Chain, PoseSource
from wrench_tools.pipeline.lane import Tally
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.mechanics import Drive, down, drives
from wrench_tools.rod.rest import Rest
from wrench_tools.rod.rod import Rod
from wrench_tools.rod.stepper import Stepper
from wrench_tools.spatial.flat import FlatPose, Six

_LATE, _HOPELESS = 100_000_000, 1_000_000_000  # the poses' histories reach no further back
_LONGEST_STRIDE = 4


class RodFollower:
    """It has no queue, only the `stamp` that the rod has reached. `step` and `width` are in ns."""

    def __init__(
        self,
        rod: Rod,
        frame: str,
        poses: PoseSource,
        gravity: Gravity,
        step: int,
        width: int,
        send: Callable[[int, Six], None],
    ) -> None:
        self.tally, self.stamp, self.is_behind = Tally("steps"), 0, False
        self.stepper: Stepper | None = None
        self._grid, self._frame, self._poses, self._send = Grid(rod), frame, poses, send
        self._gravity, self._gravity_frame = np.array(gravity.vector), gravity.frame
        self._step, self._least_width, self._width = step, width, width
        self._chain: Chain
        self._version, self._loss = -1, ""
        self._rest: Rest
        self._pose: FlatPose

    def follow(self, seconds: float) -> None:
        """Step towards the newest pose, for about this much of the processor's time."""
        deadline, self.is_behind = monotonic() + seconds, False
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
        except SampleError as error:
            self._drop(error)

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
        stamps = [history.time_for(0) for history in self._chain.histories]
        return min(stamps) if stamps else poses.timing.stamp_now()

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
            raise SampleError("no resting shape", str(error)) from error
        self.stamp = stamp
        if self._loss:
            self._poses.timing.oddities["rod restarted"] = (
                f"{self._loss}, so the rod is taken to be at rest. Any swing from before is missing"
            )
        return self.stepper

    def _stride(self, lateness: int) -> int:
        if lateness < _LATE:
            return self._step
        words = f"the rod is {lateness / 1e9:.2f} s behind its mount"
        advice = "If this lasts, raise step, or give the node a core of its own"
        if lateness > _HOPELESS:
            self.forget("the node fell behind")
            raise SampleError("behind", f"{words}, so it skips ahead. {advice}")
        self._poses.timing.oddities["behind"] = f"{words}, and takes longer steps. {advice}"
        return self._step * max(1, min(_LONGEST_STRIDE, lateness // self._step))

    def _advance(self, stepper: Stepper, stride: int) -> None:
        try:
            stepper.advance(stride / 1e9, self._drive_at(self.stamp + stride))
        except SampleError:
            self.forget("the poses had a gap")
            raise
        except WrenchToolsError as error:
            self.forget("a step failed")
            raise SampleError("step failed", str(error)) from error
        self.stamp += stride
        self.tally.received += 1
        self.tally.published += 1
        self._send(self.stamp, stepper.balance.on_mount().tolist())

    def _drive_at(self, stamp: int) -> Drive:
        if stamp <= self._width:  # the time 0 would ask for the latest pose
            raise SampleError("no pose", "the clock has only just started")
        at, width = self._chain.at, self._width
        before, self._pose, after = at(stamp - width), at(stamp), at(stamp + width)
        return Drive(*drives(before, self._pose, after, width / 1e9, self._gravity))

    def _drop(self, error: SampleError) -> None:
        self.tally.received += 1
        self.tally.drop(error)
