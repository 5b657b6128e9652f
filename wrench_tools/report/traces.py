"""Curves of a whole recording, in a fixed amount of memory."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.offline.batches import Batch
from wrench_tools.spatial.arrays import Array, Indices

_MOST_GROUPS = 4000
_LARGEST = 1e30  # Matplotlib cannot scale an axis to much more


class Traces:
    """Keeps the least and the most of each group of rows, so that no peak is lost."""

    def __init__(self) -> None:
        self._extremes: dict[str, Array] = {}
        self.names: dict[str, Sequence[str]] = {}  # of each curve's columns
        self.rows, self._rows_in_a_group = 0, 1
        self._last_rows: Indices = np.zeros(0, int)

    def advance(self, batch: Batch) -> None:
        """Go on to the next rows. When the groups are full, each two become one."""
        if not self.rows:
            self.start, self.first_stamp = float(batch.places[0]), int(batch.stamps[0])
        self._last_rows = self.rows + np.arange(len(batch.places))
        self.rows, self.end = self.rows + len(batch.places), float(batch.places[-1])
        while self.rows > _MOST_GROUPS * self._rows_in_a_group:
            self._rows_in_a_group *= 2
            for each in self._extremes.values():
                halves = np.fmin(each[0, ::2], each[0, 1::2]), np.fmax(each[1, ::2], each[1, 1::2])
                each[:] = np.nan
                each[:, : _MOST_GROUPS // 2] = halves
        self.add("places", "t", batch.places[:, None])

    def add(self, curve: str, names: Sequence[str], values: Array) -> None:
        """The first known values fix a curve's columns. Values with other columns are left out."""
        values = np.where(abs(values) < _LARGEST, values, np.nan)
        if np.isnan(values).all() or self.names.setdefault(curve, names) != names:
            return
        if curve not in self._extremes:
            self._extremes[curve] = np.full((2, _MOST_GROUPS, len(names)), np.nan)
        groups, (least, most) = self._last_rows // self._rows_in_a_group, self._extremes[curve]
        np.fmin.at(least, groups, values)
        np.fmax.at(most, groups, values)

    def __getitem__(self, curve: str) -> Array:
        """Return a row for each row of the curve "places"."""
        least, most = self._extremes[curve][:, : 1 + (self.rows - 1) // self._rows_in_a_group]
        if self._rows_in_a_group == 1:
            return most
        return np.stack([least, most], axis=1).reshape(-1, most.shape[1])
