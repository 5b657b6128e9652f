"""Peaks and stretches of time, found in every sample and not in the thinned curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.saturation import SMALLEST_RANGES

MOST_STRETCHES, _NEAR = 50, 2000  # of one kind; rows on each side of the peak


@dataclass
class Peak:
    """The largest size so far, and its place in the recording."""

    size: float = -np.inf
    place: float = 0.0

    def add(self, places: Array, sizes: Array) -> None:
        if (sizes > self.size).any():
            row = np.nanargmax(sizes)
            self.size, self.place = float(sizes[row]), float(places[row])


class CloseUp:
    """Keeps every row near the largest force: its place, that force, and further columns."""

    def __init__(self) -> None:
        self._recent: Array | None = None
        self._size, self._rows_after = -np.inf, _NEAR

    def add(self, rows: Array) -> None:
        recent = rows if self._recent is None else np.vstack([self._recent, rows])
        is_open = self._rows_after < _NEAR
        self._rows_after += len(rows)
        if (rows[:, 1] > self._size).any():
            peak = int(np.nanargmax(rows[:, 1]))
            self._size, self._rows_after, is_open = rows[peak, 1], len(rows) - 1 - peak, True
        if is_open:
            peak = len(recent) - 1 - self._rows_after
            self._near = recent[max(peak - _NEAR, 0) : peak + _NEAR]
        self._recent = recent[-2 * _NEAR :]

    def rows(self) -> Array:
        """Return the rows above a fifth of the peak, and as many again on each side."""
        forces = self._near[:, 1]
        peak, low = np.nanargmax(forces), np.flatnonzero(forces < self._size / 5)
        start, stop = low[low < peak].max(initial=0), low[low > peak].min(initial=len(forces))
        margin = max(stop - start, 15)
        return self._near[max(start - margin, 0) : stop + margin]


def is_one_reading(close_up: Array) -> bool:
    """Tell whether one reading alone caught the peak. The driver of a slow sensor repeats it."""
    readings = close_up[:, 9:]
    high = readings[close_up[:, 1] > 0.8 * np.nanmax(close_up[:, 1])]
    is_a_step = len(np.unique(readings, axis=0)) <= 2  # as in a simulation without noise
    return len(high if is_a_step else np.unique(high, axis=0)) == 1


def flat_tops(readings: Array) -> list[str]:
    """Name the components that jump to their extreme, and repeat it while the others go on.

    The pipeline needs more readings to be sure of a clipping, so a short hit passes it.
    """
    readings = readings[np.isfinite(readings).all(axis=1)]
    steps = abs(np.diff(readings, axis=0))
    is_new, names = steps.any(axis=1), []
    for k, (size, step) in enumerate(zip(abs(readings[1:]).T, steps.T, strict=True)):
        top = size.max(initial=0)
        if top >= SMALLEST_RANGES[k] and (is_new & (size == top) & (step == 0)).any():
            resolution = step[step > 0].min(initial=top)
            if step[size == top].max() > max(4 * resolution, 0.02 * top):
                names.append(COMPONENTS[k])
    return names


@dataclass
class Stretch:
    """`words` are keys of a dict, so that each stands once and in its order."""

    start: float
    end: float
    force: Peak = field(default_factory=Peak)
    words: dict[str, None] = field(default_factory=dict)


class Stretches:
    """Counts all stretches of one kind, and keeps the `first` ones."""

    def __init__(self) -> None:
        self.count, self.first, self._is_on = 0, list[Stretch](), False
        self.is_on_from_the_start: bool | None = None

    def add(self, places: Array, flags: Array, forces: Array, words: Mapping[int, str]) -> None:
        """A flag is 1, 0, or NaN for a dropped sample, which does not end a stretch."""
        known = np.flatnonzero(np.isfinite(flags))
        if not len(known):
            return
        if self.is_on_from_the_start is None:
            self.is_on_from_the_start = bool(flags[known[0]])
        for rows in np.split(known, np.flatnonzero(np.diff(flags[known])) + 1):
            was_on, self._is_on = self._is_on, bool(flags[rows[0]])
            if self._is_on and not was_on:
                self.count += 1
                if self.count <= MOST_STRETCHES:
                    self.first.append(Stretch(float(places[rows[0]]), 0.0))
            if self._is_on and self.count <= MOST_STRETCHES:
                last = self.first[-1]
                last.end = float(places[rows[-1]])
                last.force.add(places[rows], forces[rows])
                last.words |= dict.fromkeys(w for k in rows for w in words.get(k, "").splitlines())
