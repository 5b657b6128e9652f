"""Withholding a sample at the end of the sensor's range."""

from wrench_tools.errors import Cause, SampleError
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage


class CheckRange(Stage):
    name = "range"

    def run(self, sample: Sample) -> None:
        limits = self.cell.settings.input.limits
        for name, value, limit in zip(COMPONENTS, sample.wrench, limits, strict=True):
            if abs(value) >= limit:
                raise SampleError(
                    Cause.SATURATED,
                    f"{name} reads {abs(value):.4g}, at its range of {limit:g}, so the true load "
                    "is unknown",
                )
