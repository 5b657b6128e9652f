"""Gathering the rows of a recording and their results into batches, for files and curves."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple, TypeVar, cast

import numpy as np

from wrench_tools.frames.clock import Times
from wrench_tools.messages import Reading
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.base.events import Withheld
from wrench_tools.stages.base.results import Result, TorqueResult, WrenchResult

Kind = TypeVar("Kind", bound=Result)
ByOutput = dict[tuple[type, str], list[Result]]

_row_of = attrgetter("row")


class Event(NamedTuple):
    """What happened at a row: a node withheld its sample, or something that `kind` names."""

    row: int
    kind: str
    words: str = ""
    node: str = ""
    withheld: Withheld | None = None


@dataclass
class Batch:
    """Wrenches as they were recorded, and their results. `first_row` counts those before them.

    Within a batch, the input has one frame and each output has one meaning. A `Window` gives the
    `places`.
    """

    first_row: int
    stamps: Times
    logged: Times
    frame: str
    wrenches: Array
    results: ByOutput
    events: list[Event]
    places: Array = field(default_factory=lambda: np.zeros(0))

    def part(self, start: int, stop: int) -> "Batch":
        kept, rows = slice(start, stop), range(self.first_row + start, self.first_row + stop)
        results = {key: [r for r in each if r.row in rows] for key, each in self.results.items()}
        events = [each for each in self.events if each.row in rows]
        columns = self.stamps[kept], self.logged[kept], self.frame, self.wrenches[kept]
        return Batch(rows[0], *columns, results, events, self.places[kept])

    def results_of(self, kind: type[Kind], name: str) -> list[Kind]:
        return cast("list[Kind]", self.results.get((kind, name), []))


class Batches:
    """`count` rows have been added so far."""

    def __init__(self) -> None:
        self.count = self._first_row = 0
        self.results: list[Result] = []
        self.events: list[Event] = []
        self._readings: list[Reading] = []
        self._logged: list[int] = []
        self._by_output: ByOutput = defaultdict(list)

    def add_row(self, logged: int, reading: Reading) -> int:
        self._readings.append(reading)
        self._logged.append(logged)
        self.count += 1
        return self.count - 1

    def withdraw(self, stamps: range) -> None:
        """An output that has lost some of these samples to two publishers loses the others too.

        A node has published them before it knows. A recording need not.
        """
        self._sort_results()
        if rows := sum(each.stamp in stamps for each in self._readings):
            for results in self._by_output.values():
                others = [r for r in results if r.stamp not in stamps or _is_withheld(r)]
                if len(results) - len(others) < rows:
                    results[:] = others

    def take(self, stop: int) -> list[Batch]:
        """Return the rows before the row `stop`."""
        self._sort_results()
        first, stop = self._first_row, max(stop, self._first_row)
        frames = enumerate(pairwise(self._readings[: stop - first]), first + 1)
        ends = {row for row, (one, other) in frames if one.frame != other.frame}
        for results in self._by_output.values():
            ends.update(_changes_of_meaning(results[: bisect_left(results, stop, key=_row_of)]))
        return [self._batch_until(end) for end in sorted({*ends, stop}) if end > first]

    def _sort_results(self) -> None:
        for result in self.results:
            self._by_output[type(result), result.name].append(result)
        self.results = []

    def _batch_until(self, stop: int) -> Batch:
        first, size = self._first_row, stop - self._first_row
        stamps, frames, values = zip(*self._readings[:size], strict=True)
        wrenches = np.fromiter(chain.from_iterable(values), float).reshape(size, -1)
        events = [each for each in self.events if first <= each.row < stop]
        self.events[:] = [each for each in self.events if each.row >= stop]
        logged = np.array(self._logged[:size])
        batch = Batch(first, np.array(stamps), logged, frames[0], wrenches, {}, events)
        for key, results in self._by_output.items():
            end = bisect_left(results, stop, key=_row_of)
            batch.results[key] = results[:end]
            del results[:end]
        del self._readings[:size], self._logged[:size]
        self._first_row = stop
        return batch


def _is_withheld(result: Result) -> bool:
    return isinstance(result, WrenchResult) and result.is_withheld


def _changes_of_meaning(results: list[Result]) -> list[int]:
    if not results or not isinstance(results[0], WrenchResult | TorqueResult):
        return []
    meanings = map(
        attrgetter("label" if isinstance(results[0], WrenchResult) else "joints"), results
    )
    pairs = zip(results[1:], pairwise(meanings), strict=True)
    return [result.row for result, (old, new) in pairs if new is not old and new != old]
