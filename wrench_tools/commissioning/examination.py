"""The doctor on a recording, which is read again for a large clock offset or joints in degrees."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from math import pi, radians
from typing import Any, NamedTuple

from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.commissioning.held_parts import diagnose_tool
from wrench_tools.commissioning.live_tour import LiveTour
from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import JointState
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.sensor import verdict
from wrench_tools.sensor.diagnosis import Diagnosis, numbers
from wrench_tools.sensor.offset import LONGEST_OFFSET
from wrench_tools.sensor.readings import Readings

_LARGE_OFFSET = 1.0  # s: beyond this, the first pass finds no pose for too many wrenches


@dataclass
class Diagnosed(Diagnosis):
    """`parameters` is the block to paste. `premise` and `findings` are the verdict in words.

    Each of the `alternatives` has `parameters` that are right `when` its condition holds.
    """

    parameters: str = ""
    alternatives: list[dict[str, str]] = field(default_factory=list)
    premise: str = ""
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        not_in_json = "premise", "findings", "warnings", "choices"
        return {key: value for key, value in asdict(self).items() if key not in not_in_json}


class Examined(NamedTuple):
    diagnosis: Diagnosed
    readings: Readings


def gather(
    recording: Recording | LiveTour, gatherer: Gatherer, sources: Sequence[Source] = ()
) -> Gatherer:
    """Give the gatherer a whole recording or tour, and return the gatherer."""
    if isinstance(recording, LiveTour):
        recording.listen(gatherer)
    else:
        for _ in gatherer.batches(recording, sources):
            pass
    return gatherer


def examine(recording: Recording, mass: float | None, first: Gatherer | None = None) -> Examined:
    """`first` has gathered the raw recording already."""
    first = first or gather(recording, Gatherer(recording.options))
    try:
        found = examine_once(first, mass)
    except WrenchToolsError:
        if other := _retry_with_large_offset(recording, mass):
            return other
        raise
    diagnosis = found.diagnosis
    if not diagnosis.choices and first.lost > 0.03:
        found = _retry_with_large_offset(recording, mass) or found
    elif abs(diagnosis.delay or 0) > _LARGE_OFFSET:
        found = _retry(recording, mass, diagnosis.delay or 0) or found
    diagnosis = found.diagnosis
    if not (diagnosis.axes and diagnosis.about) or diagnosis.mount_rpy or diagnosis.gravity:
        sources = [_InRadians(each) for each in recording.sources]
        if any(each.seems_in_degrees() for each in sources):
            return _retry(recording, mass, 0, sources) or found
    return found


def _retry_with_large_offset(recording: Recording, mass: float | None) -> Examined | None:
    """The two streams may hardly overlap, so start from a large offset, either way."""
    if not all(each.has_times for each in recording.sources):
        return None
    for guess in (LONGEST_OFFSET * 0.7, -LONGEST_OFFSET * 0.7):
        if found := _retry(recording, mass, guess):
            delay = found.diagnosis.delay or guess
            is_far_from_the_guess = abs(delay - guess) > _LARGE_OFFSET
            return (_retry(recording, mass, delay) or found) if is_far_from_the_guess else found
    return None


def _retry(
    recording: Recording, mass: float | None, delay: float, in_radians: Sequence[Source] = ()
) -> Examined | None:
    """Return a second diagnosis, if it finds the tool's weight."""
    with suppress(WrenchToolsError):
        gatherer = gather(recording, Gatherer(recording.options, raw_delay=delay), in_radians)
        found = examine_once(gatherer, mass, in_degrees=bool(in_radians))
        if found.diagnosis.choices:
            return found
    return None


def examine_once(gatherer: Gatherer, mass: float | None, *, in_degrees: bool = False) -> Examined:
    """`in_degrees` says that the joints had to be converted to radians."""
    readings = gatherer.readings()
    found = diagnose_tool(readings, mass, list(gatherer.parts), gatherer.held)
    found = replace(found, joints_in_degrees=in_degrees)
    diagnosis = Diagnosed(
        **vars(found),
        parameters=verdict.parameter_block(found, readings.frame, readings.base),
        alternatives=verdict.alternatives(found, readings.frame, readings.base),
        premise=f"If gravity in {readings.base!r} is near {numbers(readings.gravity.tolist())}",
        findings=verdict.findings(found, readings.frame),
        warnings=gatherer.warnings,
    )
    return Examined(diagnosis, readings)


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
                angles = [radians(q) if name in self._turning else q for name, q in pairs]
                message = message._replace(position=angles)
            yield logged, message
