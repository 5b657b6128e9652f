"""What a reading means: from its header, the parameters, a preset and its convention topic."""

import json
from dataclasses import replace
from math import hypot

from wrench_tools.config.parameters import Number
from wrench_tools.config.settings import Input, nanoseconds
from wrench_tools.errors import Cause, NotYet, SampleError, WrenchToolsError
from wrench_tools.frames.source import UnknownFrame
from wrench_tools.messages import ConventionText
from wrench_tools.spatial.convention import FACTS, Convention, is_withheld
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import WaitForConvention
from wrench_tools.stages.base.route import NAME_THE_FRAME
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.keeper import awaited
from wrench_tools.tool.state import ToolState

_LONGEST_WAIT = 1.0  # seconds for a convention that may come
_DELAY = Number("", 0, -(2**31), 2**31)  # a clock that starts at 0 is decades behind


class ReadInput(Stage):
    """Gives a sample its context and its time, and withholds one that is not finite."""

    name = "input"
    _frame: str | None  # the header for which the cell's `input` holds

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._settings, self._clock = self._input_settings(), cell.poses.clock
        self._convention_may_come = False
        self._declare(None)

    @property
    def has_convention_topic(self) -> bool:
        return bool(self._announced or self._refusal)

    def run(self, sample: Sample) -> None:
        cell = self.cell
        if self._has_fault_zeros and not any(sample.reading) and is_withheld(sample.reading):
            raise SampleError(Cause.NO_INPUT, "the input sends the zeros of its on_fault")
        if sample.frame != self._frame or cell.tool.is_awaited:
            cell.delay = self._delay
            cell.input, self._frame = self._context(sample.frame), sample.frame
            cell.has_wrenches = True
            cell.parts.sensor = ToolState().sensor_frame(cell.input.convention)
        sample.context = cell.input
        if sample.stamp or not self._clock.is_live:
            sample.time = sample.stamp - self._delay
        else:
            sample.time, sample.is_unstamped = self._clock.stamp_now(), True
        if not hypot(*sample.reading) < LARGEST:
            raise SampleError(Cause.NOT_FINITE, "the sensor sent NaN or infinity")

    def on_event(self, event: object) -> None:
        if isinstance(event, ConventionText):
            self._declare(event.text)
            self.cell.delay = self._delay
        elif isinstance(event, WaitForConvention):
            self._convention_may_come, self._frame = event.may_come, None

    def details(self) -> dict[str, str]:
        cell = self.cell
        return {"input: convention": cell.input.convention.to_json()} if cell.has_wrenches else {}

    def convention(self, frame: str) -> Convention:
        """Return the convention of a reading with this `header.frame_id`."""
        if self._refusal:
            raise SampleError(Cause.BAD_CONVENTION, self._refusal)
        declared, preset = self._settings.declared, self._settings.preset
        if self._announced:
            facts = {fact: getattr(self._announced, fact) for fact in FACTS} | declared
            unsure = {*self._announced.assumed, *(fact for fact in FACTS if not facts[fact])}
        else:
            facts = dict.fromkeys(("axes", "about"), frame.lstrip("/")) | declared
            unsure = set(FACTS)
            if not preset or preset.about_is_on_the_tool:
                facts.setdefault("acts_on", facts["about"])
        if not (facts["axes"] and facts["about"]):
            where = "the robot: the wrench's header.frame_id is empty"
            error = UnknownFrame("", where, self.poses, NAME_THE_FRAME)
            error.may_arrive = False
            raise error
        assumed = tuple(fact for fact in FACTS if fact in unsure and fact not in declared)
        return Convention(**facts, assumed=assumed)

    def _input_settings(self) -> Input:
        return self.cell.settings.input

    def _declare(self, text: str | None) -> None:
        """Take the text of `<topic>/convention`, or forget it."""
        self._announced: Convention | None = None
        self._frame = None
        self._notes: dict[str, object] = {}
        self._delay, self._refusal = self._settings.delay, ""
        self._has_fault_zeros = False
        if text is None or self._settings.convention_topic == "ignore":
            return
        try:
            announced, notes = Convention.from_json(text), json.loads(text)
            delay = _DELAY.read("its delay", notes.get("delay", 0))
        except WrenchToolsError as error:
            self._refusal = f"the input's convention topic cannot be read: {error}"
            return
        self._has_fault_zeros = notes.get("on_fault") == "zero"
        if notes.get("provisional") is True:
            return
        self._announced, self._notes = announced, notes
        self._delay = self._settings.delay or nanoseconds(delay)
        for fact, value in self._settings.declared.items():
            theirs = getattr(announced, fact)
            if fact not in announced.assumed and theirs not in (None, value):
                origin = f"input.{fact}" if fact in self._settings.facts else "input.preset"
                self._refusal = (
                    f"{origin} says that {fact} is {value!r}, but the input's convention topic "
                    f"says {theirs!r}. Remove the parameter, or set input.convention to ignore"
                )

    def _context(self, frame: str) -> Context:
        self._wait_for_latched_topics()
        convention, theirs = self.convention(frame), self._notes
        # Outputs keep the input's stamp, so their readers must know of its delay.
        notes: dict[str, object] = {"delay": self._delay / 1e9} if self._delay else {}
        if self.cell.poses.settings.rules.predict:
            notes["pose_predicted"] = True
        notes |= {key: True for key in ("estimated", "inertia_removed") if theirs.get(key) is True}
        # Only a transformer removes a bias. It removes each part too, but not always the inertia.
        has_part = not any(map(theirs.get, ("bias_removed", "part_removed", "estimated")))
        keeps_inertia = not any(map(theirs.get, ("inertia_removed", "estimated")))
        is_inertia_left = bool(theirs.get("bias_removed")) and keeps_inertia
        has_inertia = theirs.get("has_inertia", convention.weight != "removed" or is_inertia_left)
        return Context(convention, ToolState(), notes, bool(has_inertia), has_part)

    def _wait_for_latched_topics(self) -> None:
        if self.cell.tool.is_awaited:
            raise awaited()
        if self.has_convention_topic:
            return
        if self._convention_may_come:
            raise NotYet(
                Cause.NO_CONVENTION,
                "nothing has arrived on the input's convention topic. Its publisher must be "
                "reliable and transient local; or set input.convention to ignore",
                _LONGEST_WAIT,
            )
        if self._settings.convention_topic == "required":
            raise SampleError(Cause.NO_CONVENTION, "input.convention is required, but none came")


class ReadContact(ReadInput):
    """Reads the contact that a transformer shares. That node has applied `input.*` already."""

    def _input_settings(self) -> Input:
        return Input({})

    def run(self, sample: Sample) -> None:
        if sample.frame != self._frame:
            self._declare(sample.frame)
        super().run(sample)

    def on_event(self, event: object) -> None:
        """The sensor's convention topic is the transformer's business."""

    def convention(self, frame: str) -> Convention:
        """Two facts change no number of the contact, so statics alone may have been told them."""
        theirs, ours = super().convention(frame), self.cell.settings.input.declared
        known = {f: ours[f] for f in ("acts_on", "weight") if f in ours and f in theirs.assumed}
        assumed = tuple(fact for fact in theirs.assumed if fact not in known)
        weight = theirs.weight if known.get("weight", "included") == "included" else known["weight"]
        acts_on = known.get("acts_on", theirs.acts_on)
        return replace(theirs, acts_on=acts_on, weight=weight, assumed=assumed)
