"""The second stage: take away bias, weight and tare, then filter. Axes and point stay the same."""

from collections.abc import Callable
from dataclasses import replace
from math import exp, tau
from typing import Any

from wrench_tools.config.settings import Compensation
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.intake import Sink
from wrench_tools.pipeline.lane import Lane, Step
from wrench_tools.pipeline.route import Route, route
from wrench_tools.pipeline.tool_load import tool_load
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

Offset = tuple[str, Six]  # a frame, and a wrench in it


class Compensator:
    """Wrenches go in by `push`. While `tap` is set, it gets each one as it is before the tare."""

    def __init__(self, settings: Compensation, poses: PoseSource, sink: Sink) -> None:
        self.settings, self._poses, self._sink = settings, poses, sink
        self.lane = Lane("compensation", self._plan, poses)
        self.tap: Sink | None = None
        self._tare: Offset | None = None
        self._low_pass = LowPass(settings.low_pass_hz)
        self._passed_on: Convention | None = None
        self._busy = bool(settings.payload or settings.low_pass_hz)

    @property
    def notes(self) -> dict[str, object]:
        return notes_of(self.settings, self._tare)

    def push(self, stamp: int, time: int, wrench: Six, given: Convention) -> None:
        if self._busy:
            self.lane.push(stamp, time, wrench, given)
            return
        if self.tap:
            self.tap(stamp, time, wrench, given)
        self._sink(stamp, time, wrench, given)

    def set_tare(self, offset: Offset) -> None:
        self._tare, self._busy, self._passed_on = offset, True, None
        self.lane.plan_again()

    def rewind(self) -> None:
        self._low_pass.reset()

    def _plan(self, given: Convention) -> Step:
        remove_payload, timing = (
            payload_remover(self.settings, self._poses, given),
            self._poses.timing,
        )
        tare = self._tare
        remove_tare = tare and _remover(self._poses, given, tare[0], lambda _: tare[1])
        convention = compensated(given, self.settings, tared=bool(tare))
        if convention != self._passed_on:
            self._low_pass.reset()
        passed_on = self._passed_on = replace(convention)  # a new object, so the lanes plan again
        smooth = self._low_pass if self.settings.low_pass_hz else None

        def step(stamp: int, time: int, wrench: Six) -> None:
            wrench = untared = remove_payload(time, wrench)
            if remove_tare:
                wrench = remove_tare(time, wrench)
            if self.tap:
                self.tap(stamp, time, untared, given)
            self._sink(
                stamp, time, smooth(time or timing.now, wrench) if smooth else wrench, passed_on
            )

        return step


def notes_of(settings: Compensation, tare: Offset | None = None) -> dict[str, object]:
    """Return the keys that the convention topic gets, beside the facts."""
    notes = {
        "bias_removed": bool(settings.payload or tare),
        "inertia_removed": bool(settings.inertia_step),
        "low_pass_hz": settings.low_pass_hz,
        "tare": tare and {"frame": tare[0], "force_torque": list(tare[1])},
    }
    return {key: value for key, value in notes.items() if value}


def payload_remover(settings: Compensation, poses: PoseSource, given: Convention) -> Route:
    if settings.payload is None:
        return lambda _, wrench: wrench
    if given.weight != "included":
        raise SampleError(
            "bad convention",
            f"payload_file is set, but the input's weight is already {given.weight}",
        )
    load = tool_load(settings.payload, poses, settings.gravity, settings.inertia_step)
    return _remover(poses, given, settings.payload.frame, load)


def compensated(given: Convention, settings: Compensation, *, tared: bool = False) -> Convention:
    if settings.payload:
        # The payload's frame is on the tool, which the input's point need not be.
        guessed = given.acts_on is None or "acts_on" in given.assumed
        acts_on = settings.payload.frame if guessed else given.acts_on
        assumed = tuple(fact for fact in given.assumed if fact != "weight")
        return replace(given, acts_on=acts_on, weight="removed", assumed=assumed)
    return replace(given, weight="tared") if tared and given.weight == "included" else given


def _remover(poses: PoseSource, given: Convention, frame: str, load: Callable[[Any], Six]) -> Route:
    to_input = route(poses, Convention(frame, frame), given.axes, given.about, given)
    return lambda time, wrench: flat.subtract(wrench, to_input(time, load(time)))


class LowPass:
    """First order. It goes by the samples' times, so that its corner holds at any rate."""

    def __init__(self, hertz: float) -> None:
        self._rate, self._time = tau * hertz / 1e9, 0
        self._state: Six = ()

    def reset(self) -> None:
        self._state = ()

    def __call__(self, time: int, wrench: Six) -> Six:
        if self._state and time >= self._time:
            kept = exp(self._rate * (self._time - time))
            wrench = [
                new + kept * (old - new) for old, new in zip(self._state, wrench, strict=True)
            ]
        elif self._state and self._time - time < 500_000_000:
            return self._state  # out of order; any further back, and time itself went back
        self._state, self._time = wrench, time
        return wrench
