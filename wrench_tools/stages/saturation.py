"""Withholding a sample at the end of the sensor's range, whether that range is stated or not."""

from collections import deque
from dataclasses import dataclass
from itertools import islice
from operator import eq

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.sensor.noise import HISTORY, chances_of_a_repeat
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.stages.repeats import FROZEN_AFTER

_NO_ACCIDENT = 1e-9  # the chance that noise repeats itself so often
_FEWEST_REPEATS = 3
_IN_STEP = 30  # condition number: a vibration moves forces and torques together, and noise does not
SMALLEST_RANGES = (10.0,) * 3 + (0.1,) * 3


class Saturated(SampleError):
    """`components` are the indices of all that are at an end of their range."""

    def __init__(self, words: str, components: list[int]) -> None:
        super().__init__(Cause.SATURATED, f"{words}, so the true load is unknown")
        self.components = components


class CheckRange(Stage):
    name = "range"

    def run(self, sample: Sample) -> None:
        limits = self.cell.settings.input.limits
        for name, value, limit in zip(COMPONENTS, sample.wrench, limits, strict=True):
            if abs(value) >= limit:
                words = f"{name} reads {abs(value):.4g}, at its range of {limit:g}"
                raise Saturated(words, [k for k in range(6) if abs(sample.wrench[k]) >= limits[k]])


@dataclass
class _Run:
    """One component has kept its value since this time. `chance` is that of each repeat."""

    since: int
    repeats: int = 0
    is_extreme: bool = False
    chance: float = 1.0
    next_look: int = 0  # a steep load hides the noise for a while


class CheckComponents(Stage):
    """A noisy component that sticks while others go on is saturated at its extreme, else frozen."""

    name = "component check"

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._last: Six = ()
        self._recent: deque[tuple[int, Six]] = deque(maxlen=HISTORY)
        self._runs: dict[int, _Run] = {}
        self._frozen = ""  # a component's name
        self._ends: set[tuple[int, float]] = set()  # a component, and a value at which it has stuck

    def run(self, sample: Sample) -> None:
        wrench = sample.wrench
        if wrench != self._last:
            if self._runs or any(map(eq, wrench, self._last)):
                self._follow_runs(sample.time, wrench)
            self._last = wrench
            self._recent.append((sample.time, wrench))
        for k, end in self._ends:
            if wrench[k] == end:
                words = f"{COMPONENTS[k]} sticks at {end:.4g}, the end of its range"
                raise Saturated(words, [j for j, each in self._ends if wrench[j] == each])
            if wrench[k] / end > 1:  # the sensor has another zero, so its ends have moved
                self._ends = set()
        if self._frozen:
            words = f"{self._frozen} was noisy, and now repeats itself. Check the sensor"
            raise SampleError(Cause.FROZEN_SENSOR, words)

    def on_event(self, event: object) -> None:
        if isinstance(event, TimeWentBack):  # a simulator's reset would look like noise
            self._recent.clear()
            self._last, self._runs, self._frozen = (), {}, ""

    def _follow_runs(self, time: int, wrench: Six) -> None:
        before, self._runs, self._frozen = self._runs, {}, ""
        for k, value in enumerate(wrench):
            if not value or value != self._last[k]:  # a zero may be a dead band's
                continue
            run = self._runs[k] = before.get(k) or _Run(time)
            run.repeats += 1
            if run.repeats == _FEWEST_REPEATS and abs(value) >= SMALLEST_RANGES[k]:
                latest = islice(reversed(self._recent), 64)
                run.is_extreme = all(each[k] / value <= 1 for _, each in latest)
            is_long = run.repeats > _FEWEST_REPEATS and time - run.since > FROZEN_AFTER
            if run.chance == 1 and run.repeats >= run.next_look and (run.is_extreme or is_long):
                run.chance = self._chance_of_a_repeat(k, value, run)
                run.next_look = 2 * run.repeats
            if run.chance**run.repeats < _NO_ACCIDENT:
                if run.is_extreme:
                    self._ends.add((k, value))
                else:
                    self._frozen = COMPONENTS[k]

    def _chance_of_a_repeat(self, k: int, value: float, run: _Run) -> float:
        """If a component's past has shown no noise, the others in this run stand for it."""
        if not run.next_look and (past := [each for each in self._recent if each[1][k] != value]):
            return float(chances_of_a_repeat(*zip(*past, strict=True))[k])
        times, wrenches = zip(*list(self._recent)[-run.repeats :], strict=True)
        chances = chances_of_a_repeat(times, wrenches)
        beside = max(chances[j] for j in range(6) if j // 3 == k // 3 and j != k)
        if beside >= 0.1:
            return 1.0
        bends = np.diff(np.array(wrenches)[:, chances < 1], 2, axis=0)
        return float(beside) if np.linalg.cond(np.corrcoef(bends.T)) < _IN_STEP else 1.0
