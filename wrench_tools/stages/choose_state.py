from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage


class ChooseState(Stage):
    name, is_counted, is_idle = "choose_state", False, True

    def run(self, sample: Sample) -> None:
        pass
