"""What a reading means: from its header, the parameters, a preset and its convention topic."""

import json

from wrench_tools.config.parameters import LONGEST_DELAY, Number
from wrench_tools.config.settings import Input, nanoseconds
from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.frames.source import PoseSource, UnknownFrame
from wrench_tools.stages.base.route import NAME_THE_FRAME
from wrench_tools.stages.base.sample import Context
from wrench_tools.tool.state import ToolState
from wrench_tools.spatial.convention import FACTS, Convention


class Intake:
    def __init__(self, settings: Input, poses: PoseSource, *, is_predicted: bool = False) -> None:
        self._settings, self._poses, self._is_predicted = settings, poses, is_predicted
        self.declare(None)

    @property
    def has_convention_topic(self) -> bool:
        return bool(self._announced or self._refusal)

    def declare(self, text: str | None) -> None:
        """Take the text of `<topic>/convention`, or forget it."""
        self._announced: Convention | None = None
        self.delay, self._refusal = self._settings.delay, ""
        self._inertia_is_left = self._part_is_removed = self._is_estimated = False
        if text is None or self._settings.convention_topic == "ignore":
            return
        try:
            announced, more = Convention.from_json(text), json.loads(text)
            delay = Number("", 0, -LONGEST_DELAY, LONGEST_DELAY).read(
                "its delay", more.get("delay", 0)
            )
        except WrenchToolsError as error:
            self._refusal = f"the input's convention topic cannot be read: {error}"
            return
        if more.get("provisional") is True:
            return
        self._announced, self.delay = announced, self.delay or nanoseconds(delay)
        self._inertia_is_left = bool(more.get("bias_removed") and not more.get("inertia_removed"))
        # Only a transformer removes a bias, and it removes each part too.
        self._part_is_removed = any(map(more.get, ("bias_removed", "part_removed", "estimated")))
        self._is_estimated = more.get("estimated") is True
        self._inertia_is_left &= not self._is_estimated
        for fact, value in self._settings.declared.items():
            theirs = getattr(announced, fact)
            if fact not in announced.assumed and theirs not in (None, value):
                origin = f"input.{fact}" if fact in self._settings.facts else "input.preset"
                self._refusal = (
                    f"{origin} says that {fact} is {value!r}, but the input's convention topic "
                    f"says {theirs!r}. Remove the parameter, or set input.convention to ignore"
                )

    def context(self, frame: str) -> Context:
        """Return the context of a reading with this `header.frame_id`."""
        if self._settings.convention_topic == "required" and not self.has_convention_topic:
            raise SampleError(Cause.NO_CONVENTION, "input.convention is required, but none came")
        convention = self.convention(frame)
        # Outputs keep the input's stamp, so their readers must know of its delay.
        notes: dict[str, object] = {"delay": self.delay / 1e9} if self.delay else {}
        if self._is_predicted:
            notes["pose_predicted"] = True
        if self._is_estimated:
            notes["estimated"] = True
        has_inertia = convention.weight != "removed" or self._inertia_is_left
        return Context(convention, ToolState(), notes, has_inertia, not self._part_is_removed)

    def convention(self, frame: str) -> Convention:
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
            raise UnknownFrame("", where, self._poses, NAME_THE_FRAME)
        assumed = tuple(fact for fact in FACTS if fact in unsure and fact not in declared)
        return Convention(**facts, assumed=assumed)
