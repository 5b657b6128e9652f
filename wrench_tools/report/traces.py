"""Curves of a whole recording, in a fixed amount of memory."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.frames.clock import Times
from wrench_tools.frames.rules import REORDERING
from wrench_tools.recordings.recording import Recording
from wrench_tools.spatial.arrays import Array, Indices

_MOST_GROUPS = 4000
_LARGEST = 1e30  # Matplotlib cannot scale an axis to much more


class Traces:
    """Keeps the least and the most of each group of rows, so that no peak is lost.

    A row's place is its time in seconds after the first row. Without times, it is its number.
    """

    def __init__(self, recording: Recording) -> None:
        self.has_times = all(source.has_times for source in recording.sources)
        self._rows_in_a_group = 1 + len(recording) // _MOST_GROUPS
        self._places = np.full(_MOST_GROUPS, np.nan)
        self._extremes: dict[str, Array] = {}
        self.names: dict[str, Sequence[str]] = {}  # of each curve's columns
        self.rows, self.end, self.first_stamp, self._last_stamp = 0, 0.0, 0, 0

    def advance(self, stamps: Times) -> tuple[Indices, Array]:
        """Return the numbers and the places of the next rows."""
        rows = np.arange(self.rows, self.rows + len(stamps))
        if not self.rows:
            self.first_stamp = self._last_stamp = int(stamps[0])
        steps = np.diff(stamps, prepend=self._last_stamp)
        steps[steps < -REORDERING] = 0  # the curves go on where the clock was reset
        places = self.end + np.cumsum(steps / 1e9) if self.has_times else rows + 1.0
        np.fmin.at(self._places, self._groups(rows), places)
        self.rows += len(stamps)
        self.end = float(places[-1])
        self._last_stamp = int(stamps[-1])
        return rows, np.asarray(places, float)

    def add(self, curve: str, names: Sequence[str], rows: Indices, values: Array) -> None:
        """The first known values fix a curve's columns. Values with other columns are left out."""
        values = np.where(abs(values) < _LARGEST, values, np.nan)
        if np.isnan(values).all() or self.names.setdefault(curve, names) != names:
            return
        if curve not in self._extremes:
            self._extremes[curve] = np.full((2, _MOST_GROUPS, len(names)), np.nan)
        groups, (least, most) = self._groups(rows), self._extremes[curve]
        np.fmin.at(least, groups, values)
        np.fmax.at(most, groups, values)

    def __contains__(self, curve: str) -> bool:
        return curve in self._extremes

    def __getitem__(self, curve: str) -> Array:
        """Return a row for each of `places`."""
        least, most = self._extremes[curve][:, np.isfinite(self._places)]
        if self._rows_in_a_group == 1:
            return most
        return np.stack([least, most], axis=1).reshape(-1, most.shape[1])

    @property
    def places(self) -> Array:
        places = self._places[np.isfinite(self._places)]
        return places if self._rows_in_a_group == 1 else np.repeat(places, 2)

    def words(self, place: float) -> str:
        return f"{place:.2f} s" if self.has_times else f"row {place:.0f}"

    def _groups(self, rows: Indices) -> Indices:
        return np.minimum(rows // self._rows_in_a_group, _MOST_GROUPS - 1)
