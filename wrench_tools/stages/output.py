"""An output of the transformer: the wrench with the axes, point and sign that were asked for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from wrench_tools.config.settings import Output, Settings
from wrench_tools.errors import SampleError
from wrench_tools.messages import Transform
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import WITHHELD, Convention
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.results import Label, WrenchResult
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.clock_check import CheckClock
from wrench_tools.stages.remove_tool import compensated
from wrench_tools.tool.state import ZERO

UNKNOWN = NO_CONTEXT.convention.axes
_TF_PERIOD = 20_000_000


class WrenchOutput(CheckClock, Branch):
    """Where axes and point differ, no frame is a true `frame_id`, so the output gets its own."""

    def __init__(self, cell: Cell, name: str) -> None:
        self.name, self.is_output = name, True
        super().__init__(cell)
        self._last_period = -1
        self._label = Label("", cell.input.convention, {})

    def prepare(self, context: Context) -> None:
        output = self._settings()
        self._label = _label(output, self.cell.settings, context.convention, context.notes)
        convention = self._label.convention
        self._route = Route(self.poses, context.convention, (convention.axes, convention.about))
        super().prepare(self.cell.input)
        self._dead_band, self._is_negated = output.dead_band, output.sign == "by_robot"
        self._has_own_frame = convention.axes != convention.about
        self._sends_zeros = output.sends_zeros

    def run(self, sample: Sample) -> None:
        if sample.doubt and self.find_chains() and self.turns:
            sample = replace(sample, time=sample.stamp - self._choose(sample, sample.doubt))
        wrench = self._route.follow(sample.wrench, sample)
        if self._dead_band:
            wrench = flat.shorten(wrench, *self._dead_band)
        if self._is_negated:
            wrench = flat.scale(wrench, -1, -1)
        if self._sends_zeros and not any(wrench):
            wrench = ZERO  # without a sign, unlike WITHHELD
        result = WrenchResult(self.name, sample.stamp, sample.row, self._label, wrench)
        if self._has_own_frame:
            with suppress(SampleError):  # the wrench did not need this pose; try at the next one
                result.transforms = self._transforms(sample)
        self.cell.results.append(result)

    def skip(self, sample: Sample) -> None:
        """A controller may still hold a wrench from before the start. A recording has none."""
        output, label = self._settings(), self._label
        if output.sends_zeros and not label.sends_zeros and self.cell.poses.clock.is_live:
            label = early_label(output, self.cell, self.cell.input.convention)
        if label.sends_zeros and output.sends_zeros:  # the label may be old
            zeros = WrenchResult(self.name, sample.stamp, sample.row, label, WITHHELD)
            self.cell.results.append(zeros)

    def _settings(self) -> Output:
        return next(each for each in self.cell.settings.outputs if each.name == self.name)

    def _transforms(self, sample: Sample) -> list[Transform]:
        """Return the own frame's pose for the first sample in each `_TF_PERIOD`."""
        stamp = sample.time if sample.is_unstamped else sample.stamp
        convention = self._label.convention
        if stamp // _TF_PERIOD == self._last_period:
            return []
        pose = self.poses.chain(convention.about, convention.axes).at(sample)
        self._last_period = stamp // _TF_PERIOD
        return [(stamp, convention.about, self._label.frame, (0, 0, 0, *flat.quaternion_of(pose)))]


def early_label(output: Output, cell: Cell, given: Convention) -> Label:
    """Return what is known before a sample has passed. A controller takes an empty frame."""
    guess = compensated(given, cell.tool.state)
    notes = {"acts_on": None if guess.acts_on == UNKNOWN else guess.acts_on, "provisional": True}
    label = _label(output, cell.settings, guess, notes)
    is_known = UNKNOWN not in (label.convention.axes, label.convention.about)
    return label if is_known else label._replace(frame="")


def _label(
    output: Output, settings: Settings, given: Convention, notes: Mapping[str, object]
) -> Label:
    # A reader can still correct these three; the others are already in the numbers.
    assumed = tuple(fact for fact in given.assumed if fact in ("acts_on", "sign", "weight"))
    axes, about = output.axes or given.axes, output.about or given.about
    frame = axes if axes == about else f"{settings.full_name.strip('/')}/{output.name}"
    own = {"dead_band": list(output.dead_band), "on_fault": output.sends_zeros and "zero"}
    return Label(
        frame,
        Convention(axes, about, given.acts_on, output.sign, weight=given.weight, assumed=assumed),
        {**notes, **{key: value for key, value in own.items() if value}},
    )
