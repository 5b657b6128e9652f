"""The messages of `held_part`: checked, and kept back while their frames are not yet known."""

import numpy as np

from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.messages import HeldPart
from wrench_tools.problems import Tally
from wrench_tools.spatial.payload import Payload
from wrench_tools.spatial.si import NotSI
from wrench_tools.tool.keeper import ToolKeeper
from wrench_tools.tool.state import Body, ToolState, fixed_pose

_MOST_WAITING = 100


class HeldParts:
    """`sensor` is a frame on the sensor, as soon as the parameters or a wrench have named one."""

    def __init__(self, settings: Settings, poses: PoseSource, keeper: ToolKeeper) -> None:
        self._poses, self._keeper, self.tally = poses, keeper, Tally("held part")
        self._gravity_frame = settings.poses.gravity_frame
        self.sensor = settings.input.facts.get("acts_on", "")
        if settings.estimate:
            self.sensor = self.sensor or settings.estimate.link
        self.why_waiting: SampleError | None = None
        self.not_si: NotSI | None = None  # for a verb, which refuses the whole recording
        self.has_work = False  # for `retry`
        self._waiting: list[tuple[int, str, Body | None]] = []
        self.tally.waiting = self._waiting
        self._unchecked_frame = ""  # of a part that came before the sensor was known

    def add(self, message: HeldPart) -> None:
        if self._keeper.is_following:  # the transformer hears the same message, and decides
            return
        frame, stamp = message.frame.strip().lstrip("/"), message.stamp or self._keeper.now
        try:
            part = _body(message, frame)
        except WrenchToolsError as error:
            self.not_si = error if isinstance(error, NotSI) else self.not_si
            self._refuse(error)
            return
        if len(self._waiting) >= _MOST_WAITING:
            self.forget()
        self._waiting.append((stamp, frame, part))
        self.retry()

    def add_now(self, message: HeldPart) -> None:
        """Apply a part at once, or raise."""
        frame = message.frame
        self._apply(message.stamp, frame, _body(message, frame))
        self.forget()
        self.retry()

    def forget(self) -> None:
        """Give up the messages that wait: they must not come true after a newer change."""
        if self._waiting:
            self._refuse(self.why_waiting, len(self._waiting))
        self._waiting.clear()
        self.why_waiting = None

    def retry(self) -> None:
        """Apply each message whose frames are known by now."""
        if self._keeper.is_following:
            self.tally.published += len(self._waiting)
            self._waiting.clear()
            self._unchecked_frame = ""
        if self._unchecked_frame and self.sensor:
            self._check_early_part()
        entries = self._waiting.copy()
        self._waiting.clear()
        for entry in entries:
            try:
                self._apply(*entry)
            except SampleError as error:
                if error.may_arrive:
                    self._waiting.append(entry)
                    self.why_waiting = error
                else:
                    self._refuse(error)
            else:
                self.tally.published += 1
                self.forget()
        if not self._waiting:
            self.why_waiting = None
        self.has_work = bool(self._waiting or self._unchecked_frame)

    def _apply(self, stamp: int, frame: str, part: Body | None) -> None:
        poses, known = self._poses, self._keeper.state.frame or self.sensor
        sensor = known or frame  # statics gives gravity before any wrench has named the sensor
        sensor_T_frame = fixed_pose(poses, sensor, frame or sensor)
        if part:
            poses.chain(self._gravity_frame or poses.root(), sensor)
            part = part.moved(sensor_T_frame)
            self._unchecked_frame = self._unchecked_frame if known else frame
        self._keeper.hold(part, sensor, stamp)

    def _check_early_part(self) -> None:
        try:
            fixed_pose(self._poses, self.sensor, self._unchecked_frame)
        except SampleError as error:
            if error.may_arrive:
                return
            self._keeper.timeline.replace([(0, ToolState())])
            self.tally.published -= 1
            self._refuse(error)
        self._unchecked_frame = ""

    def _refuse(self, reason: object, count: int = 1) -> None:
        words = f"held_part changed nothing: {reason}"
        self.tally.drop(SampleError(Cause.BAD_HELD_PART, words), count)


def _body(message: HeldPart, frame: str) -> Body | None:
    mass, x, y, z, xx, xy, xz, yy, yz, zz = message.values
    if mass == 0:
        return None
    if not frame:
        raise WrenchToolsError(
            "its header.frame_id is empty. Name a frame that is fixed to the tool"
        )
    inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return Body.of(Payload(frame, mass, np.array([x, y, z]), inertia=inertia).checked_for_si())
