"""An output of the transformer: the wrench with the axes, point and sign that were asked for."""

from contextlib import suppress

import numpy as np

from wrench_tools.config.settings import Output
from wrench_tools.errors import SampleError
from wrench_tools.messages import Transform
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Label, WrenchResult
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.spatial import flat
from wrench_tools.spatial.convention import Convention

_TF_PERIOD = 20_000_000


class WrenchOutput(Stage[WrenchResult]):
    """Where axes and point differ, no frame is a true `frame_id`, so the output gets its own."""

    def __init__(self, output: Output, poses: Poses, node_name: str) -> None:
        self.name, self.output, self._poses = output.name, output, poses
        self._own_frame = f"{node_name.strip('/')}/{output.name}"
        self._last_period = -1

    def prepare(self, context: Context) -> None:
        convention = output_convention(self.output, context.convention)
        place = convention.axes, convention.about
        self._route = Route(self._poses.source, context.convention, place)
        self._has_own_frame = convention.axes != convention.about
        frame = self._own_frame if self._has_own_frame else convention.axes
        notes = dict(context.notes)
        if self.output.dead_band:
            notes["dead_band"] = list(self.output.dead_band)
        self._label = Label(frame, convention, notes)

    def run(self, sample: Sample) -> list[WrenchResult]:
        wrench = self._route.follow(sample.wrench, sample)
        if self.output.dead_band:
            wrench = flat.shorten(wrench, *self.output.dead_band)
        if self.output.sign == "by_robot":
            wrench = flat.scale(wrench, -1, -1)
        result = WrenchResult(self.name, sample.stamp, sample.row, self._label, wrench)
        if self._has_own_frame:
            with suppress(SampleError):  # the wrench did without this pose; try at the next one
                result.transforms = self._transforms(sample)
        return [result]

    def _transforms(self, sample: Sample) -> list[Transform]:
        """Return the own frame's pose for the first sample in each `_TF_PERIOD`."""
        stamp, convention = sample.stamp, self._label.convention
        if isinstance(stamp, int):
            stamp = stamp or self._poses.clock.stamp_now()
            if stamp // _TF_PERIOD == self._last_period:
                return []
        elif (is_due := np.diff(stamp // _TF_PERIOD, prepend=self._last_period) != 0).any():
            sample, stamp = sample.only(is_due), stamp[is_due]
        else:
            return []
        try:
            pose = self._poses.source.chain(convention.about, convention.axes).at(sample)
        except SampleError as error:
            if error.rows is None or error.rows.all():
                raise
            return self._transforms(sample.only(~error.rows))
        stamps = np.atleast_1d(stamp).tolist()
        poses = np.broadcast_to(flat.as_array(pose), (len(stamps), 12)).tolist()
        self._last_period = stamps[-1] // _TF_PERIOD
        return [
            (stamp, convention.about, self._own_frame, (0, 0, 0, *flat.quaternion_of(pose)))
            for stamp, pose in zip(stamps, poses, strict=True)
        ]


def output_convention(output: Output, given: Convention) -> Convention:
    # A reader can still correct these three; the others are already in the numbers.
    assumed = tuple(fact for fact in given.assumed if fact in ("acts_on", "sign", "weight"))
    axes, about = output.axes or given.axes, output.about or given.about
    return Convention(axes, about, given.acts_on, output.sign, weight=given.weight, assumed=assumed)
