"""A tour that is gathered while it happens, for `calibrate --live` and `doctor --live`."""

from abc import ABC, abstractmethod

import numpy as np

from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import JointState, Reading, Transforms
from wrench_tools.offline.replay import Replay
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import Logged, Message, Source
from wrench_tools.robot.urdf import Description
from wrench_tools.sensor import coverage
from wrench_tools.sensor.observations import observe
from wrench_tools.sensor.readings import in_own_axes

_RATE = 200  # samples a second that are kept
_POSES = 8  # a fit needs seven to set one aside
_COVERAGE_WITHOUT_ONE = 0.5
_AT_REST = 0.01  # rad
_LATCHED_TOPICS = 400_000_000  # ns after the first wrench, by which they have been heard


class LiveTour(ABC):
    """With `last_rest`, the tour is over only when the arm has rested for so many seconds."""

    def __init__(self, options: Options) -> None:
        self.options, self.topic, self.last_rest = options, "", 0.0
        self.files = ()  # as a `Recording` has them
        self._replay: Replay | None = None
        self._held: list[Logged] = []

    @abstractmethod
    def listen(self, gatherer: Gatherer) -> None:
        """Pass the robot's messages to `take`, until the tour is over."""

    def take(self, gatherer: Gatherer, messages: list[Logged], *, is_last: bool) -> None:
        self._held += messages
        times = [logged for logged, message in self._held if isinstance(message, Reading)]
        self._replay = replay = self._replay or self._start(gatherer, times)
        if replay is None:
            return
        if len(times) > 9:
            replay.keep_every = max(1, int(1e9 / _RATE / max(np.median(np.diff(times)), 1e5)))
        replay.take(self._held, is_last=is_last)
        self._held = []

    def progress(self, gatherer: Gatherer) -> tuple[str, bool]:
        """Return a line to show, and whether the poses are enough."""
        try:
            readings = gatherer.readings()
        except WrenchToolsError as error:
            return f"Waiting on {self.topic or 'any topic'}: {error}", False
        seen = observe(readings)
        down = in_own_axes(seen.poses[seen.still], readings.gravity).round(2)  # steady advice
        share, poses = coverage.coverage(down), len(coverage.directions(down))
        advice = coverage.advice(down)
        if not advice and (poses < _POSES or coverage.without_one(down) < _COVERAGE_WITHOUT_ONE):
            advice = "Add another pose, so that one with a contact can be set aside"
        times = readings.times_or_rows
        latest = readings.poses[times >= times[-1] - self.last_rest, :9]
        if not advice and np.ptp(latest, axis=0).max() > _AT_REST:
            advice = f"That is enough. A rest of {self.last_rest:g} s ends the tour"
        bar = "#" * round(20 * share)
        return f"[{bar:.<20}] {share:4.0%} from {poses} poses. {advice}", not advice

    def _start(self, gatherer: Gatherer, times: list[int]) -> Replay | None:
        """Begin once it is clear whether the poses come from tf or from the model."""
        latched = [each for each in self._held if _is_latched(each[1])]
        streams = [each for each in self._held if not _is_latched(each[1])]
        descriptions = (message for _, message in latched if isinstance(message, Description))
        source = Source(
            description=self.options.description or next(descriptions, None),
            has_moving_tf=any(isinstance(message, Transforms) for _, message in streams),
            has_joints=any(isinstance(message, JointState) for _, message in streams),
        )
        self._held = latched + streams[-20_000:]
        if not times or times[-1] - times[0] < _LATCHED_TOPICS:
            return None
        replay = gatherer.replay(source)  # even without poses, so that it can say what is missing
        return (
            replay if source.has_moving_tf or (source.has_joints and source.description) else None
        )


def _is_latched(message: Message) -> bool:
    if isinstance(message, Transforms):
        return message.static
    return not isinstance(message, Reading | JointState)
