"""Undoing a mounting rotation that the URDF lacks. The range is checked before, axis by axis."""

from wrench_tools.spatial import flat
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage


class Turn(Stage):
    name, is_counted = "turn", False

    def run(self, sample: Sample) -> None:
        if turn := self.cell.settings.input.turn:
            sample.wrench = sample.measured = flat.rotate(turn, sample.wrench)
