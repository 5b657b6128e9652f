"""Peaks, touches and holes, found in every sample and not in the thinned curves."""

from dataclasses import dataclass, field

import numpy as np

from wrench_tools.spatial.arrays import Array, Mask

_MOST_TOUCHES = 50


@dataclass
class Peak:
    """The largest size so far, and its place in the recording."""

    size: float = -np.inf
    place: float = 0.0

    def add(self, places: Array, sizes: Array) -> None:
        if (sizes > self.size).any():
            row = np.nanargmax(sizes)
            self.size, self.place = float(sizes[row]), float(places[row])


class Holes:
    """Finds dropped samples that lie between two samples with a result."""

    def __init__(self) -> None:
        self._stretches, self._was_known = 0, False

    def add(self, is_known: Mask) -> None:
        follows_a_result = np.append(self._was_known, is_known[:-1])
        self._stretches += int(np.sum(is_known & ~follows_a_result))
        self._was_known = bool(is_known[-1])

    @property
    def found(self) -> bool:
        return self._stretches > 1


@dataclass
class Touch:
    start: float
    end: float
    force: Peak = field(default_factory=Peak)


class TouchList:
    """Counts all touches, and keeps the `first` ones."""

    def __init__(self) -> None:
        self.count, self.first, self._is_on = 0, list[Touch](), False
        self.is_on_from_the_start: bool | None = None

    def add(self, places: Array, flags: Array, forces: Array) -> None:
        """A flag is 1, 0, or NaN for a dropped sample, which does not end a touch."""
        known = np.flatnonzero(np.isfinite(flags))
        if not len(known):
            return
        if self.is_on_from_the_start is None:
            self.is_on_from_the_start = bool(flags[known[0]])
        for rows in np.split(known, np.flatnonzero(np.diff(flags[known])) + 1):
            was_on, self._is_on = self._is_on, bool(flags[rows[0]])
            if not self._is_on:
                continue
            if not was_on:
                self.count += 1
            if self.count <= _MOST_TOUCHES:
                if not was_on:
                    self.first.append(Touch(float(places[rows[0]]), 0.0))
                self.first[-1].end = float(places[rows[-1]])
                self.first[-1].force.add(places[rows], forces[rows])
