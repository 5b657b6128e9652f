"""An output of the transformer: whether the tool touches something, and whether that is known."""

from collections import deque
from math import inf
from time import monotonic

import numpy as np

from wrench_tools.frames.rules import REORDERING
from wrench_tools.frames.source import PoseSource
from wrench_tools.stages.base.results import TouchResult
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.spatial.flat import Number

RELEASE = 0.7  # a touch ends below this share of the thresholds…
_QUIET = 100_000_000  # …once the wrench has stayed there for so long
_SHORTEST_PATIENCE, _LONGEST_PATIENCE = 0.2, 1.0  # seconds without a verdict
_MOST_SATURATED = 50_000


class Touch(Stage[TouchResult]):
    """A single sample gives a result only if it changes `is_on`. A batch gives one for each row."""

    name = "touch"

    def __init__(self, thresholds: tuple[float, float], poses: PoseSource) -> None:
        self._poses, self.is_on = poses, False
        self.set_thresholds(thresholds)
        self._is_loaded, self._loaded_at = False, 0  # as of the last sample that was judged
        self._saturated: deque[int] = deque(maxlen=_MOST_SATURATED)  # ahead of the waiting samples
        self._judged_at, self._time, self._period, self._period_before = -inf, 0, 0, 0

    def set_thresholds(self, thresholds: tuple[float, float]) -> None:
        self.has_thresholds = any(thresholds)
        self._force_squared, self._torque_squared = (each**2 or inf for each in thresholds)

    def seconds_ready(self) -> float:
        """Return for how much longer the verdict counts, if no new sample comes."""
        periods = 3 * min(self._period, self._period_before) / 1e9
        patience = min(max(periods, _SHORTEST_PATIENCE), _LONGEST_PATIENCE)
        return self._judged_at + patience - monotonic() if self.has_thresholds else -inf

    def prepare(self, context: Context) -> None:
        given, sensor = context.convention, context.tool.frame
        place = given.axes, given.about
        if self._torque_squared < inf and sensor != given.about:
            is_on_the_tool = self._poses.chain(sensor, given.about).fixed
            place = place if is_on_the_tool else (sensor, sensor)
        self._to_tool = Route(self._poses, given, place)

    def run(self, sample: Sample) -> list[TouchResult]:
        fx, fy, fz, tx, ty, tz = self._to_tool.follow(sample.wrench, sample)
        force = (fx * fx + fy * fy + fz * fz) / self._force_squared
        torque = (tx * tx + ty * ty + tz * tz) / self._torque_squared
        self._judged_at = monotonic()
        if isinstance(sample.time, int):
            is_loaded = self._judge(sample.time or int(sample.arrived), max(force, torque))
            return self._if_changed(sample, is_loaded or bool(self._saturated))
        rows = map(self._judge, sample.time.tolist(), np.maximum(force, torque).tolist())
        return [TouchResult(self.name, sample.stamp, sample.row, np.array(list(rows)))]

    def saturate(self, sample: Sample) -> list[TouchResult]:
        """Take a sample past the sensor's range. It needs no pose, so it passes those that wait."""
        self._judged_at = monotonic()
        if isinstance(sample.time, int):
            self._saturated.append(sample.time or int(sample.arrived))
            return self._if_changed(sample, True)
        self._saturated = deque(sorted([*self._saturated, *sample.time.tolist()]), _MOST_SATURATED)
        return [TouchResult(self.name, sample.stamp, sample.row, np.ones(sample.size, bool))]

    def rewind(self) -> None:
        self._is_loaded |= bool(self._saturated)
        self._saturated.clear()

    def _judge(self, time: int, load_squared: Number) -> bool:
        """`load_squared` is 1 at a threshold."""
        self._period_before, self._period, self._time = self._period, time - self._time, time
        while self._saturated and self._saturated[0] <= time:
            self._is_loaded, self._loaded_at = True, self._saturated.popleft()
        if load_squared > (RELEASE**2 if self._is_loaded else 1):
            self._is_loaded, self._loaded_at = True, time
        elif time < self._loaded_at - REORDERING:  # time went back
            self._loaded_at = time
        elif time - self._loaded_at >= _QUIET:
            self._is_loaded = False
        return self._is_loaded

    def _if_changed(self, sample: Sample, is_on: bool) -> list[TouchResult]:
        was_on, self.is_on = self.is_on, is_on
        return [TouchResult(self.name, sample.stamp, sample.row, is_on)] if is_on != was_on else []
