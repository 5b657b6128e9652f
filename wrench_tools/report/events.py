"""Peaks and stretches of time, found in every sample and not in the thinned curves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.saturation import SMALLEST_RANGES

MOST_STRETCHES, _NEAR = 50, 2000  # of one kind; rows on each side of the peak
_FEW_STEPS = 8  # as in a simulation without noise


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

    def add(self, rows: Array) -> Array:
        """Return the rows with some earlier ones, so that no hit is cut between two calls."""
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
        return recent

    def rows(self) -> Array:
        """Return the rows above a fifth of the peak, and as many again on each side."""
        forces = self._near[:, 1]
        peak, low = np.nanargmax(forces), np.flatnonzero(forces < self._size / 5)
        start, stop = low[low < peak].max(initial=0), low[low > peak].min(initial=len(forces))
        margin = max(stop - start, 15)
        return self._near[max(start - margin, 0) : stop + margin]


def spikes(contacts: Array, readings: Array) -> Array:
    """Return by how much each row's force and torque exceed both neighbours, and the noise."""
    is_new = np.diff(readings, axis=0, prepend=np.nan).any(axis=1)
    is_new |= is_new.sum() <= _FEW_STEPS  # else a repeat is that of a slow sensor's driver
    rows = np.flatnonzero(is_new & np.isfinite(contacts).all(axis=1))
    vectors, sizes = contacts[rows].reshape(-1, 2, 3), np.zeros((len(contacts), 2))
    if len(rows) > 2:
        steps, inner = np.diff(vectors, axis=0), vectors[1:-1]
        along = np.minimum((steps[:-1] * inner).sum(axis=2), -(steps[1:] * inner).sum(axis=2))
        found = along / np.linalg.norm(inner, axis=2).clip(1e-9)
        sizes[rows[1:-1]] = found * (found > 5 * np.median(np.linalg.norm(steps, axis=2), axis=0))
    return sizes


class Top:
    """The most that one component has read in one direction, and the `places` where it got there.

    The pipeline needs many readings to be sure of a clipping, so a short hit passes it.
    """

    def __init__(self, component: int, sign: int) -> None:
        self.name, self._k, self._sign = COMPONENTS[component], component, sign
        self._size, self._resolution = SMALLEST_RANGES[component], np.inf
        self.places, self._jumps, self._repeats = set[float](), list[float](), 0

    @property
    def is_flat(self) -> bool:
        """Tell whether the component jumped to its top, and kept it while the others went on."""
        jump = np.median(self._jumps or 0)  # a smooth top repeats by chance: resolution / jump
        return bool(jump > 0.02 * self._size and (self._resolution / jump) ** self._repeats < 0.01)

    def add(self, places: Array, readings: Array, contacts: Array) -> None:
        values = self._sign * readings[:, self._k]
        steps = abs(np.diff(values))
        self._resolution = steps[steps > 0].min(initial=self._resolution)
        if (size := np.fmax.reduce(values)) > self._size:
            self._size, self.places, self._jumps, self._repeats = size, set(), [], 0
        is_top = (values == self._size) & ~(contacts[:, self._k // 3] < SMALLEST_RANGES[self._k])
        is_repeat = is_top[1:] & is_top[:-1] & np.diff(readings, axis=0).any(axis=1)
        self._repeats = max(self._repeats, int(is_repeat.sum()))
        if len(self.places) <= MOST_STRETCHES:
            self.places.update(places[1:][is_top[1:] > is_top[:-1]].tolist())
            self._jumps += np.nan_to_num(steps[np.diff(is_top)]).tolist()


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

    def overlaps(self, start: float, end: float) -> bool:
        """Any time after the kept stretches may lie in one of the others."""
        is_beyond = self.count > MOST_STRETCHES and end > self.first[-1].end
        return is_beyond or any(each.start <= end and start <= each.end for each in self.first)

    def add_one(self, start: float, end: float, words: str = "") -> None:
        self.add(np.array([start, end, end]), np.array([1, 1, 0]), np.zeros(3), {0: words})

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
