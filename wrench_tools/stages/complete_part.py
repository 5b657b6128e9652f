from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Branch


class CompletePart(Branch):
    name, is_counted, is_idle = "complete_part", False, True

    def run(self, sample: Sample) -> None:
        pass
