"""The first stage: check a reading, and bring it to N and N·m, on the robot."""

from dataclasses import replace
from operator import mul

import numpy as np

from wrench_tools.config.settings import Input
from wrench_tools.errors import Cause, SampleError
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.spatial.flat import LARGEST, Six

_COMPONENTS = ("fx", "fy", "fz", "tx", "ty", "tz")


class CheckAndConvert(Stage[Sample]):
    name = "input"

    def __init__(self, settings: Input) -> None:
        self._limits, self._scale = settings.limits, settings.scale
        self.saturated: list[Sample] = []  # dropped, and kept until the touch stage has seen them

    def prepare(self, context: Context) -> None:
        force, torque = context.convention.scales
        factors = tuple(map(mul, self._scale, (force, force, force, torque, torque, torque)))
        self._factors = factors if set(factors) != {1.0} else ()
        in_si = replace(context.convention, sign="on_robot", force_unit="N", torque_unit="N*m")
        self._context = context._replace(convention=in_si)

    def run(self, sample: Sample) -> list[Sample]:
        wrench = fx, fy, fz, tx, ty, tz = sample.wrench
        is_finite = fx * fx + fy * fy + fz * fz + tx * tx + ty * ty + tz * tz < LARGEST**2
        if is_finite is not True and not np.all(is_finite):
            error = SampleError(Cause.NOT_FINITE, "the sensor sent NaN or infinity")
            raise error.in_rows(np.logical_not(is_finite))
        if self._factors:
            wrench = tuple(map(mul, wrench, self._factors))
        if self._limits:
            self._check_range(sample, wrench)
        sample.context, sample.wrench = self._context, wrench
        return [sample]

    def _check_range(self, sample: Sample, wrench: Six) -> None:
        for name, value, limit in zip(_COMPONENTS, wrench, self._limits, strict=True):
            is_over = (value >= limit) | (value <= -limit)
            if is_over is not False and np.any(is_over):
                self.saturated.append(
                    sample if is_over is True else sample.only(np.asarray(is_over))
                )
                raise SampleError(
                    Cause.SATURATED,
                    f"{name} reads {np.abs(value).max():.4g}, at its range of {limit:g}, so the "
                    "true load is unknown",
                ).in_rows(np.asarray(is_over))
