"""Withholding a sample at the end of the sensor's range, whether that range is stated or not."""

from collections import deque
from operator import eq

from wrench_tools.errors import Cause, SampleError
from wrench_tools.sensor.noise import chance_of_a_repeat
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage

_NO_ACCIDENT = 1e-9  # the chance that noise repeats itself so often
_SMALLEST_RANGES = (10.0,) * 3 + (0.1,) * 3


class CheckRange(Stage):
    name = "range"

    def run(self, sample: Sample) -> None:
        limits = self.cell.settings.input.limits
        for name, value, limit in zip(COMPONENTS, sample.wrench, limits, strict=True):
            if abs(value) >= limit:
                raise _saturated(f"{name} reads {abs(value):.4g}, at its range of {limit:g}")


class CheckClipping(Stage):
    """A noisy component that sticks at its extreme, while others go on, has reached its range."""

    name = "clipping check"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._last: Six = ()
        self._recent: deque[tuple[int, Six]] = deque(maxlen=64)
        self._stuck: dict[int, tuple[float, float]] = {}  # the chance of one repeat, and of all
        self._ends: set[tuple[int, float]] = set()  # a component, and a value at which it has stuck

    def run(self, sample: Sample) -> None:
        wrench = sample.wrench
        if wrench != self._last:
            if self._stuck or any(map(eq, wrench, self._last)):
                self._follow_repeats(wrench)
            self._last = wrench
            self._recent.append((sample.time, wrench))
        for k, end in self._ends:
            if wrench[k] == end:
                raise _saturated(f"{COMPONENTS[k]} sticks at {end:.4g}, the end of its range")
            if wrench[k] / end > 1:  # the sensor has another zero, so its ends have moved
                self._ends = set()

    def _follow_repeats(self, wrench: Six) -> None:
        before, self._stuck = self._stuck, {}
        for k, value in enumerate(wrench):
            if value == self._last[k] and abs(value) >= _SMALLEST_RANGES[k]:
                once, so_far = before.get(k) or (self._chance_of_a_repeat(k, value), 1.0)
                self._stuck[k] = once, once * so_far
                if once * so_far < _NO_ACCIDENT:
                    self._ends.add((k, value))

    def _chance_of_a_repeat(self, k: int, value: float) -> float:
        """Only an extreme value counts."""
        if any(wrench[k] / value > 1 for _, wrench in reversed(self._recent)):
            return 1.0
        others = [(time, wrench[k]) for time, wrench in self._recent if wrench[k] != value]
        return chance_of_a_repeat(*zip(*others, strict=True)) if others else 1.0


def _saturated(words: str) -> SampleError:
    return SampleError(Cause.SATURATED, f"{words}, so the true load is unknown")
