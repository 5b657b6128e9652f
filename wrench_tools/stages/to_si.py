"""Bringing a reading to N and N·m, on the robot."""

from dataclasses import replace
from operator import mul

from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage


class ToSI(Stage):
    name, is_counted = "units", False

    def prepare(self, context: Context) -> None:
        force, torque = context.convention.scales
        factors = tuple(map(mul, self.cell.settings.input.scale, (force,) * 3 + (torque,) * 3))
        self._factors = factors if set(factors) != {1.0} else ()
        in_si = replace(context.convention, sign="on_robot", force_unit="N", torque_unit="N*m")
        self._context = context._replace(convention=in_si)

    def run(self, sample: Sample) -> None:
        if self._factors:
            sample.wrench = tuple(map(mul, sample.wrench, self._factors))
        sample.measured, sample.context = sample.wrench, self._context
