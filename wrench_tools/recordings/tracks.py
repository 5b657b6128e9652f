"""The columns of one stream in a table, and the runs into which its times fall."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wrench_tools.frames.clock import Times
from wrench_tools.frames.rules import REORDERING
from wrench_tools.spatial.arrays import Array, Mask
from wrench_tools.spatial.flat import LARGEST

_LONGEST_HOLD, _LARGEST_STEP = 110_000_000, 0.2
_CHUNK = 4096


@dataclass(frozen=True)
class Track:
    """Stamps in nanoseconds, and a row of values for each."""

    stamps: Times
    values: Array

    def __getitem__(self, rows: slice | Mask | Times) -> Track:
        return Track(self.stamps[rows], self.values[rows])

    def rows(self) -> Iterator[tuple[int, list[float]]]:
        for start in range(0, len(self.stamps), _CHUNK):
            part = self[start : start + _CHUNK]
            yield from zip(part.stamps.tolist(), part.values.tolist(), strict=True)

    def runs(self) -> list[Track]:
        """Split where time goes back. One wrong stamp, or rows in any order, start no new run."""
        stamps = self.stamps
        starts = np.flatnonzero(np.diff(stamps) < -REORDERING) + 1
        if len(starts) > len(stamps) / 10 and len(np.unique(stamps)) == len(stamps):
            return [self[np.argsort(stamps)]]
        two_before, next_ = np.maximum(starts - 2, 0), np.minimum(starts + 1, len(stamps) - 1)
        is_step = (stamps[starts] <= stamps[two_before]) & (stamps[next_] <= stamps[starts - 1])
        edges = [0, *starts[is_step].tolist(), len(stamps)]
        return [self[start:stop] for start, stop in pairwise(edges)]

    def in_order(self) -> Track:
        """Sort, keep the first of equal stamps, and leave out rows that are not finite."""
        finite = self[abs(self.values[:, 0]) < LARGEST]
        return finite[np.unique(finite.stamps, return_index=True)[1]]

    def without_holds(self) -> Track:
        """Leave out the repeats of a logger that writes the latest pose on every row."""
        steps = abs(np.diff(np.nan_to_num(self.values), axis=0)).max(axis=1, initial=0)
        fresh = np.flatnonzero(np.concatenate([[True], steps > 0]))
        if len(fresh) < 20 or np.mean(np.diff(fresh) > 1) < 0.25:
            return self
        period = np.median(np.diff(self.stamps[fresh]))
        if period > _LONGEST_HOLD or np.median(steps[steps > 0]) > _LARGEST_STEP:
            return self  # these are rests in separate poses
        run = np.searchsorted(fresh, np.arange(len(self.stamps)), "right") - 1
        held = self.stamps - self.stamps[fresh][run]
        left = np.append(self.stamps[fresh][1:], self.stamps[-1] + period)[run] - self.stamps
        in_a_rest = (np.diff(held // period, prepend=0) > 0) & (left > 0.75 * period)
        return self[(held == 0) | in_a_rest]


@dataclass(frozen=True)
class PoseTrack:
    """A frame's poses in its parent: x y z qx qy qz qw. Without a position, x y z are zero."""

    parent: str
    track: Track
    static: bool = False
    has_position: bool = True
