"""The contact for statics, so that only the transformer has to remove the tool."""

from wrench_tools.stages.base.results import Label, WrenchResult
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch

CONTACT = "_contact"  # no output can have this name, and ROS hides a topic that has it


class ShareContact(Branch):
    """It is idle until the driver finds a reader.

    ROS does not order two topics. So that no sample meets the convention of another, each one has
    its convention's text in the place of a frame.
    """

    name, is_counted, is_idle = CONTACT, False, True

    def prepare(self, context: Context) -> None:
        notes = {**context.notes, "has_inertia": context.has_inertia}
        self._label = Label(context.convention.to_json(**notes), context.convention, notes)

    def run(self, sample: Sample) -> None:
        result = WrenchResult(CONTACT, sample.stamp, sample.row, self._label, sample.wrench)
        self.cell.results.append(result)
