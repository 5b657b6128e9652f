"""The first stage: find out what a reading means, and bring it to N and N·m, on the robot."""

import json
from collections.abc import Callable
from dataclasses import replace
from operator import ge
from typing import Any

from wrench_tools.config.parameters import Number
from wrench_tools.config.settings import Input, nanoseconds
from wrench_tools.errors import SampleError, WrenchToolsError, listed
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.lane import Tally
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import FACTS, Convention
from wrench_tools.spatial.flat import LARGEST, Six

Sink = Callable[[int, int, Six, Convention], None]  # stamp, time of measurement, wrench, meaning


class Intake:
    def __init__(self, settings: Input, poses: PoseSource, sink: Sink) -> None:
        self.settings, self.tally = settings, Tally("input")
        self.convention: Convention | None = None  # of the last reading, as it came
        self.delay, self.leaves_inertia = settings.delay, False
        self._poses, self._sink = poses, sink
        self._declared = settings.declared
        self._sibling: Convention | None = None
        self._refusal = ""
        self._frame: str | None = None
        self._passed_on: Convention
        self._scales: tuple[float, float]

    @property
    def has_sibling(self) -> bool:
        return bool(self._sibling or self._refusal)

    @property
    def notes(self) -> dict[str, object]:
        """Outputs keep the input's stamp, so their readers must know of its delay."""
        return {"delay": self.delay / 1e9} if self.delay else {}

    def declare(self, text: str | None) -> None:
        """Take the text of `<topic>/convention`, or forget it."""
        self._sibling, self._refusal, self._frame = None, "", None
        self.delay = self.settings.delay
        if text is None:
            return
        try:
            sibling, more = Convention.from_json(text), json.loads(text)
            delay = Number("", 0, -1, 1).read("its delay", more.get("delay", 0))
        except WrenchToolsError as error:
            self._refusal = f"the input's convention topic cannot be read: {error}"
            return
        if more.get("provisional") is True:
            return
        self._sibling, self.delay = sibling, self.delay or nanoseconds(delay)
        self.leaves_inertia = bool(more.get("bias_removed") and not more.get("inertia_removed"))
        for fact, value in self._declared.items():
            theirs = getattr(sibling, fact)
            if fact not in sibling.assumed and theirs not in (None, value):
                origin = f"input.{fact}" if fact in self.settings.facts else "input.preset"
                self._refusal = (
                    f"{origin} says that {fact} is {value!r}, but the input's convention topic "
                    f"says {theirs!r}. Remove the parameter, or set input.convention to ignore"
                )

    def push(self, stamp: int, frame: str, reading: Six) -> None:
        """Pass a reading on, or count it as dropped. The caller has counted it as received."""
        try:
            if frame != self._frame:
                self._learn(frame)
            if not sum(map(abs, reading)) < LARGEST:
                raise SampleError("not finite", f"the sensor sent {tuple(reading)}")
            if self._scales != (1.0, 1.0):
                reading = flat.scale(reading, *self._scales)
            if self.settings.limits and any(map(ge, map(abs, reading), self.settings.limits)):
                raise saturated(reading, self.settings.limits)
        except SampleError as error:
            self.tally.drop(error)
            return
        self.tally.published += 1
        self._sink(stamp, stamp and stamp - self.delay, reading, self._passed_on)

    def _learn(self, frame: str) -> None:
        convention = self.resolve(frame)
        if convention != self.convention or self._frame is None:  # lanes replan for a new object
            self._passed_on = in_si_on_robot(convention)
            self.convention, self._scales = convention, convention.scales
        self._frame = frame

    def resolve(self, frame: str) -> Convention:
        """Return the convention of a reading with this `header.frame_id`."""
        if self._refusal:
            raise SampleError("bad convention", self._refusal)
        facts: dict[str, Any]
        if self._sibling:
            facts = {fact: getattr(self._sibling, fact) for fact in FACTS} | self._declared
            unsure = {*self._sibling.assumed, *(fact for fact in FACTS if not facts[fact])}
        else:
            frame = frame.lstrip("/")
            facts, unsure = {"axes": frame, "about": frame} | self._declared, set(FACTS)
            if not self.settings.preset or self.settings.preset.about_is_on_the_tool:
                facts.setdefault("acts_on", facts["about"])
        if not (facts["axes"] and facts["about"]):
            raise SampleError(
                "unknown frame",
                lambda: (
                    "the wrench's header.frame_id is empty: set input.axes and input.about. "
                    f"Known frames: {listed(sorted(self._poses.frames())) or 'none yet'}"
                ),
            )
        assumed = tuple(fact for fact in FACTS if fact in unsure and fact not in self._declared)
        return Convention(**facts, assumed=assumed)


def saturated(reading: Six, limits: Six) -> SampleError:
    names = ("fx", "fy", "fz", "tx", "ty", "tz")
    name, value, limit = next(
        each for each in zip(names, reading, limits, strict=True) if abs(each[1]) >= each[2]
    )
    words = f"{name} reads {abs(value):.4g}, at its range of {limit:g}, so the true load is unknown"
    return SampleError("saturated", words)


def in_si_on_robot(convention: Convention) -> Convention:
    return replace(convention, sign="on_robot", force_unit="N", torque_unit="N*m")
