"""The doctor on a recording, which is read again for a far-off clock or joints in degrees."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from math import pi, radians
from typing import NamedTuple

from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import JointState
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.sensor.diagnosis import Diagnosis
from wrench_tools.sensor.doctor import diagnose
from wrench_tools.sensor.offset import LONGEST_OFFSET
from wrench_tools.sensor.readings import Readings

_FAR_OFF = 1.0  # s: with a larger offset, too many wrenches had no pose at the first reading


class Examined(NamedTuple):
    diagnosis: Diagnosis
    readings: Readings
    warnings: list[str]


def examine(recording: Recording, mass: float | None, first: Gatherer | None = None) -> Examined:
    """`first` has gathered the raw recording already."""
    first = first or _gathered(recording)
    try:
        found = _examined(first, mass)
    except WrenchToolsError:
        if other := _with_far_clocks(recording, mass):
            return other
        raise
    diagnosis = found.diagnosis
    if not diagnosis.choices and first.lost > 0.03:
        found = _with_far_clocks(recording, mass) or found
    elif abs(diagnosis.delay or 0) > _FAR_OFF:
        found = _again(recording, mass, diagnosis.delay or 0) or found
    diagnosis = found.diagnosis
    if not (diagnosis.axes and diagnosis.about) or diagnosis.mount_rpy or diagnosis.gravity:
        sources = [_InRadians(each) for each in recording.sources]
        if any(each.seems_in_degrees() for each in sources) and (
            other := _again(recording, mass, 0, sources)
        ):
            return other._replace(diagnosis=replace(other.diagnosis, joints_in_degrees=True))
    return found


def _with_far_clocks(recording: Recording, mass: float | None) -> Examined | None:
    """The two streams may hardly overlap, so start from a large offset, either way."""
    for guess in (LONGEST_OFFSET * 0.7, -LONGEST_OFFSET * 0.7):
        if all(each.has_times for each in recording.sources) and (
            found := _again(recording, mass, guess)
        ):
            delay = found.diagnosis.delay or guess
            return (
                _again(recording, mass, delay) if abs(delay - guess) > _FAR_OFF else None
            ) or found
    return None


def _again(
    recording: Recording, mass: float | None, delay: float, sources: Sequence[Source] = ()
) -> Examined | None:
    """Return a second diagnosis, if it finds the tool's weight."""
    with suppress(WrenchToolsError):
        found = _examined(_gathered(recording, delay, sources), mass)
        if found.diagnosis.choices:
            return found
    return None


def _gathered(recording: Recording, delay: float = 0.0, sources: Sequence[Source] = ()) -> Gatherer:
    gatherer = Gatherer(recording.options, raw_delay=delay)
    for _ in gatherer.batches(recording, sources):
        pass
    return gatherer


def _examined(gatherer: Gatherer, mass: float | None) -> Examined:
    readings = gatherer.readings()
    return Examined(diagnose(readings, mass), readings, gatherer.warnings)


class _InRadians(Source):
    """A source whose turning joints are taken to be in degrees."""

    def __init__(self, source: Source) -> None:
        super().__init__(**{each.name: getattr(source, each.name) for each in fields(Source)})
        joints = source.description.joint_above.values() if source.description else ()
        self._source = source
        self._turning = {each.name for each in joints if each.kind in ("revolute", "continuous")}
        # /tf that was made from degrees is wrong too, so the poses must come from the joints.
        self.has_moving_tf &= not (self.has_joints and self._turning)

    def seems_in_degrees(self) -> bool:
        messages = self._source.messages() if self.has_joints and self._turning else ()
        states = (message for _, message in messages if isinstance(message, JointState))
        return any(
            name in self._turning and abs(value) > 2.1 * pi
            for state in states
            for name, value in zip(state.names, state.position, strict=False)
        )

    def messages(self) -> Iterator[Logged]:
        for logged, message in self._source.messages():
            if isinstance(message, JointState):
                pairs = zip(message.names, message.position, strict=False)
                angles = [
                    radians(value) if name in self._turning else value for name, value in pairs
                ]
                yield logged, message._replace(position=angles)
            else:
                yield logged, message
