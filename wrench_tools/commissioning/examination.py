"""The doctor on a recording, which is read again for a large clock offset or wrong joint values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from wrench_tools.commissioning.gathering import Gatherer
from wrench_tools.commissioning.held_parts import diagnose_tool
from wrench_tools.commissioning.joint_faults import Corrected, find_correction
from wrench_tools.commissioning.live_tour import LiveTour
from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.source import Source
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
    gatherer: Gatherer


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
    is_plain = diagnosis.axes and diagnosis.about and not (diagnosis.mount_rpy or diagnosis.gravity)
    if not is_plain and (correction := find_correction(recording.sources, found.readings.frame)):
        sources = [Corrected(each, correction) for each in recording.sources]
        return _retry(recording, mass, 0, sources, **correction.facts) or found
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
    recording: Recording,
    mass: float | None,
    delay: float,
    sources: Sequence[Source] = (),
    **known: Any,
) -> Examined | None:
    """Return a second diagnosis, if it finds the tool's weight."""
    with suppress(WrenchToolsError):
        gatherer = gather(recording, Gatherer(recording.options, raw_delay=delay), sources)
        found = examine_once(gatherer, mass, **known)
        if found.diagnosis.choices:
            return found
    return None


def examine_once(gatherer: Gatherer, mass: float | None, **known: Any) -> Examined:
    """`known` are fields of the diagnosis that say how the joints had to be corrected."""
    readings = gatherer.readings()
    found = diagnose_tool(readings, mass, list(gatherer.parts), gatherer.held)
    found = replace(found, **known)
    diagnosis = Diagnosed(
        **vars(found),
        parameters=verdict.parameter_block(found, readings.frame, readings.base),
        alternatives=verdict.alternatives(found, readings.frame, readings.base),
        premise=f"If gravity in {readings.base!r} is near {numbers(readings.gravity.tolist())}",
        findings=verdict.findings(found, readings.frame),
        warnings=gatherer.warnings,
    )
    return Examined(diagnosis, readings, gatherer)
