"""The contact for statics, so that only the transformer has to remove the tool."""

from wrench_tools.stages.base.results import Label, WrenchResult
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.clock_check import CheckClock

CONTACT = "_contact"  # no output can have this name, and ROS hides a topic that has it


class ShareContact(CheckClock, Branch):
    """It is idle until the driver finds a reader.

    ROS does not order two topics. So that no sample meets the convention of another, each one has
    its convention's text in the place of a frame.
    """

    name, is_counted, is_idle = CONTACT, False, True
    is_output = True

    def prepare(self, context: Context) -> None:
        super().prepare(self.cell.input)
        self._shared = context
        self._make_label(context.notes.get("delay", 0))

    def run(self, sample: Sample) -> None:
        delay = self._shared.notes.get("delay", 0)
        if sample.doubt and self.find_chains() and self.turns:
            delay = self._choose(sample, sample.doubt) / 1e9
        if delay != self._delay:
            self._make_label(delay)
        result = WrenchResult(CONTACT, sample.stamp, sample.row, self._label, sample.wrench)
        self.cell.results.append(result)

    def _make_label(self, delay: object) -> None:
        convention, _, notes, has_inertia, *_ = self._shared
        notes = {**notes, "delay": delay, "has_inertia": has_inertia}
        self._label, self._delay = Label(convention.to_json(**notes), convention, notes), delay
