"""Completing the centre of a part that was weighed in one pose, while the tool tilts."""

from math import hypot

from wrench_tools.errors import Cause
from wrench_tools.spatial import flat
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Tared, ToolChanged
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.centre import CentreSearch
from wrench_tools.tool.load import BodyLoad
from wrench_tools.tool.state import Body, ToolState


class CompletePart(Stage):
    """It is idle unless the part has a guess.

    Each better centre is a new tool state, which holds from the sample that showed it. So no sample
    leaves with the old one, and a reader of `~/tool` gets the same numbers without a search.
    """

    name, is_counted = "part's centre", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._part: Body | None = None
        self._time = 0

    def on_event(self, event: object) -> None:
        if isinstance(event, Tared | ToolChanged):
            self.is_idle = False

    def prepare(self, context: Context) -> None:
        part, self._frame, given = context.tool.part, context.tool.frame, context.convention
        self._has_guess = bool(part and part.guess)
        self._can_search = self._has_guess and shows_the_centre(context)
        if not (part and self._can_search):
            self._part = None
            return
        sensor = self._frame, self._frame
        self._to_sensor = Route(self.poses, given, sensor)
        self._to_input = Route(self.poses, given, (given.axes, given.about), sensor)
        self._load, self._whole = self._load_of(part), context.tool.body or part
        if part != self._part:
            weight = part.mass * hypot(*self.cell.settings.poses.gravity)
            self._part, self._search = part, CentreSearch(weight)

    def run(self, sample: Sample) -> None:
        self.is_idle = not self._has_guess
        if not (part := self._part) or self.cell.tool.is_following:
            return
        # The part's tensor is not known, so the search must see a jolt, and leave it out.
        wrench = flat.add(sample.wrench, sample.inertial) if sample.inertial else sample.wrench
        left, load = self._to_sensor.follow(wrench, sample), self._load.at(sample)
        seconds, self._time = (sample.time - self._time) / 1e9, sample.time
        if seconds <= 0:
            return
        search, force, lever = self._search, left[:3], flat.cross(part.guess, load[:3])
        # An acceleration, or a wrong mass, leaves a force through the centre of all that is held.
        torques = zip(left[3:], flat.cross(self._whole.com, force), lever, strict=True)
        shift = search.shift
        search.add(seconds, force, [a - b + shift * c for a, b, c in torques], load[:3], lever)
        if search.shift != shift or search.is_complete:
            new = self._move_centre(part, search.shift - shift, sample.time)
            change = flat.subtract(self._load_of(new).at(sample), load)
            sample.wrench = flat.subtract(sample.wrench, self._to_input.follow(change, sample))

    def _load_of(self, part: Body) -> BodyLoad:
        return BodyLoad(part, self._frame, self.poses, self.cell.settings)

    def _move_centre(self, part: Body, step: float, time: int) -> Body:
        com = tuple(a + step * b for a, b in zip(part.com, part.guess, strict=True))
        new = part._replace(com=com, guess=() if self._search.is_complete else part.guess)

        def change(state: ToolState) -> ToolState:
            return state._replace(part=new) if state.part == part else state

        self.cell.tool.timeline.change(time, change)
        self._part = new if new.guess else None
        if not new.guess:
            self.cell.poses.notices[Cause.PART_COMPLETED] = (
                f"the tilt has shown the part's centre: ({', '.join(f'{x:.4f}' for x in com)}) m "
                f"in {self._frame!r}"
            )
        return new


def shows_the_centre(context: Context) -> bool:
    """Under a tilt, a tared tool's weight or an estimate's errors would hide the centre."""
    is_measured = "estimated" not in context.notes
    return is_measured and context.has_part and context.convention.weight == "removed"
