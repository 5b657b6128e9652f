"""The rows of one stream in a table. Long streams lie on disk, and are read in blocks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from weakref import finalize

import numpy as np

from wrench_tools.frames.clock import Times
from wrench_tools.frames.rules import REORDERING
from wrench_tools.spatial.arrays import Array, Mask

_LONGEST_HOLD, _LARGEST_STEP = 110_000_000, 0.2
_IN_MEMORY = 2**20  # bytes of a stream, beyond which it moves to a temporary file
BLOCK = 16_384  # rows
_OVERLAP = 1024  # rows at a block's end, among which the next block's rows may belong


@dataclass(frozen=True)
class Track:
    """Stamps in nanoseconds, and a row of values for each."""

    stamps: Times
    values: Array

    def __len__(self) -> int:
        return len(self.stamps)

    def __getitem__(self, rows: slice | Mask | Times) -> Track:
        return Track(self.stamps[rows], self.values[rows])

    def __add__(self, other: Track) -> Track:
        return Track(np.append(self.stamps, other.stamps), np.vstack([self.values, other.values]))

    def rows(self) -> Iterator[tuple[int, list[float]]]:
        for start in range(0, len(self), _OVERLAP):
            part = self[start : start + _OVERLAP]
            yield from zip(part.stamps.tolist(), part.values.tolist(), strict=True)

    def in_order(self) -> Track:
        """Sort, and keep the first of equal stamps."""
        return self[np.unique(self.stamps, return_index=True)[1]]

    def at(self, stamps: Times) -> Array:
        """Interpolate. A time outside the track, or in a gap of it, gets NaN."""
        track = self.in_order()
        rows = np.column_stack([np.interp(stamps, track.stamps, each) for each in track.values.T])
        steps = np.diff(track.stamps, prepend=-np.inf, append=np.inf)
        is_gap = steps[np.searchsorted(track.stamps, stamps)] > 5 * np.median(steps)
        return np.where((is_gap & ~np.isin(stamps, track.stamps))[:, None], np.nan, rows)

    def without_holds(self, width: int) -> Track:
        """Leave out the repeats of a logger that writes the latest pose on every row.

        The first `width` values are the pose. A row is no repeat if another value is new.
        """
        changes = abs(np.diff(np.nan_to_num(self.values), axis=0))
        steps = changes.max(axis=1, initial=0)
        fresh = np.flatnonzero(np.concatenate([[True], steps > 0]))
        if len(fresh) < 20 or np.mean(np.diff(fresh) > 1) < 0.25:
            return self
        period = np.median(np.diff(self.stamps[fresh]))
        usual_step = np.median(changes[steps > 0, :width].max(axis=1))
        if period > _LONGEST_HOLD or usual_step > _LARGEST_STEP:
            return self  # these are rests in separate poses
        run = np.searchsorted(fresh, np.arange(len(self.stamps)), "right") - 1
        held = self.stamps - self.stamps[fresh][run]
        left = np.append(self.stamps[fresh][1:], self.stamps[-1] + period)[run] - self.stamps
        in_a_rest = (np.diff(held // period, prepend=0) > 0) & (left > 0.75 * period)
        return self[(held == 0) | in_a_rest]


class Stream:
    """A `Track` of any length, with `width` values a row."""

    def __init__(self, width: int, tracks: Iterable[Track] = ()) -> None:
        self.width, self._size = width, 0
        self._row = np.dtype([("stamp", np.int64), ("values", float, (width,))])
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        finalize(self, self._file.close)
        for track in tracks:
            self.append(track)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, rows: slice) -> Track:
        start, stop, _ = rows.indices(self._size)
        self._file.seek(start * self._row.itemsize)
        read = np.frombuffer(self._file.read(max(stop - start, 0) * self._row.itemsize), self._row)
        return Track(read["stamp"], read["values"])

    def append(self, track: Track) -> None:
        rows = np.empty(len(track), self._row)
        rows["stamp"], rows["values"] = track.stamps, track.values
        self._file.seek(self._size * self._row.itemsize)
        self._file.write(rows.tobytes())
        self._size += len(track)

    def blocks(self, rows: range | None = None) -> Iterator[Track]:
        rows = range(self._size) if rows is None else rows
        return (self[start : min(start + BLOCK, rows.stop)] for start in rows[::BLOCK])

    def sorted_if_shuffled(self) -> Stream:
        """Sort rows that are in no order, or newest first. Only this needs them all in memory."""
        far = near = 0
        for block in self.blocks():
            steps = np.diff(block.stamps)
            far, near = far + int(np.sum(steps < -REORDERING)), near + int(np.sum(steps < 0))
        if far <= len(self) / 10 and near <= 0.9 * max(len(self) - 1, 0):
            return self
        ordered = self[:].in_order()
        return Stream(self.width, [ordered]) if len(ordered) == len(self) else self

    def runs(self) -> list[range]:
        """Split where time goes back. One wrong stamp starts no new run."""
        edges = [0]
        for start in range(0, len(self), BLOCK):
            first = max(start - 2, 0)
            stamps = self[first : start + BLOCK + 1].stamps
            at = np.flatnonzero(np.diff(stamps) < -REORDERING) + 1
            two_before, next_ = np.maximum(at - 2, 0), np.minimum(at + 1, len(stamps) - 1)
            is_step = (stamps[at] <= stamps[two_before]) & (stamps[next_] <= stamps[at - 1])
            edges += [row for row in (first + at[is_step]).tolist() if 0 <= row - start < BLOCK]
        return [range(*pair) for pair in pairwise([*edges, len(self)])]

    def in_order(self, run: range) -> Iterator[Track]:
        """Yield a run with rising stamps. Where it can, a block ends at a change of the values."""
        waiting, last = self[:0], np.iinfo(np.int64).min
        for block in self.blocks(run):
            waiting = (waiting + block[block.stamps > last]).in_order()
            if len(waiting) > BLOCK / 2:
                end = len(waiting) - _OVERLAP
                steps = np.diff(np.nan_to_num(waiting.values[end - _OVERLAP : end + 1]), axis=0)
                end -= int(np.argmax(np.flip(steps.any(axis=1))))
                yield waiting[:end]
                waiting, last = waiting[end:], waiting.stamps[end - 1]
        yield waiting

    def with_spread_stamps(self) -> Stream:
        """Space the rows that share a stamp evenly over one tick of their clock."""
        spread, start, tick = Stream(self.width), 0, 0.0
        while start < len(self):
            size = BLOCK
            while not np.ptp((block := self[start : start + size]).stamps):
                if start + size >= len(self):
                    break
                size *= 2
            firsts = np.flatnonzero(np.diff(block.stamps, prepend=block.stamps[0] - 1))
            counts, gaps = np.diff(firsts, append=len(block)), np.diff(block.stamps[firsts])
            tick = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else tick
            spans = np.append(np.where(gaps > 0, np.minimum(gaps, tick), tick), tick)
            places = np.arange(len(block)) - np.repeat(firsts, counts)
            shifts = (places * np.repeat(spans / counts, counts)).astype(np.int64)
            end = int(firsts[-1]) if start + size < len(self) else len(block)  # its tick may go on
            spread.append(Track(block.stamps + shifts, block.values)[:end])
            start += end
        return spread

    def shared_stamps(self, width: int) -> int:
        """Count the rows with the stamp of the row before, and a change in their first values."""
        count = 0
        for start in range(0, len(self), BLOCK):
            block = self[start : start + BLOCK + 1]
            has_moved = np.diff(block.values[:, :width], axis=0).any(axis=1)
            count += int(np.sum(has_moved & (np.diff(block.stamps) == 0)))
        return count

    def has_stamps_of(self, other: Stream) -> bool:
        pairs = zip(self.blocks(), other.blocks(), strict=True)
        return len(self) == len(other) and all(np.array_equal(a.stamps, b.stamps) for a, b in pairs)


@dataclass
class PoseStream:
    """A frame's poses in its parent: x y z qx qy qz qw. Without a position, x y z are zero."""

    parent: str
    stream: Stream
    static: bool = False
    has_position: bool = True


@dataclass
class JointStream:
    """Joints that share their stamps. A row has the positions, the velocities, then the efforts."""

    names: tuple[str, ...]
    stream: Stream
    has_position: bool
    has_velocity: bool
    has_effort: bool

    def completed(self, other: JointStream) -> JointStream:
        """Add the velocities and efforts of another table, at our own times."""
        own, theirs = self.stream[:], other.stream[:]
        rows = theirs.values if self.stream.has_stamps_of(other.stream) else theirs.at(own.stamps)
        values, more = own.values.reshape(len(own), 3, -1).copy(), rows.reshape(len(own), 3, -1)
        for name in set(self.names) & set(other.names):
            fields = values[:, :, self.names.index(name)]
            np.copyto(fields, more[:, :, other.names.index(name)], where=np.isnan(fields))
        stream = Stream(self.stream.width, [Track(own.stamps, values.reshape(len(own), -1))])
        has_fields = (bool(np.isfinite(values[:, k]).any()) for k in range(3))
        return JointStream(self.names, stream, *has_fields)
