"""The time in a recording, and the part of it between `--start` and `--end`."""

from collections.abc import Iterable, Iterator
from math import inf
from numbers import Real
from typing import NoReturn

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.clock import Times
from wrench_tools.frames.rules import REORDERING
from wrench_tools.messages import Reading
from wrench_tools.offline.batches import Batch
from wrench_tools.recordings.recording import Recording
from wrench_tools.spatial.arrays import Array

_JUMP = 60 * 10**9  # a stamp that gains this much on the log is wrong, or of a new clock


class Window:
    """A row's place is its time in seconds after the first row. Without times, it is its number.

    `rows` have gone by so far, in the window or not, and `now` is the place of the last one.
    """

    def __init__(
        self, recording: Recording, start: float | None = None, end: float | None = None
    ) -> None:
        self._recording, self.is_whole = recording, start is None and end is None
        self.has_times = all(source.has_times for source in recording.sources)
        self.start, self.end = 0 if start is None else start, inf if end is None else end
        self.rows, self.now, self._elapsed = 0, 0.0, 0
        if not (self.is_whole or self.has_times):
            raise WrenchToolsError("--start and --end need the time of each row: give --rate HZ")
        is_number = isinstance(self.start, Real) and isinstance(self.end, Real)
        if not (is_number and 0 <= self.start < self.end):
            self.refuse("the start must be a number from 0 on, and the end a larger one")

    @property
    def is_over(self) -> bool:
        return self.now > self.end + REORDERING / 1e9

    def cut(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Yield the rows in the window, with their places. Take no more batches than needed."""
        for batch in batches:
            batch.places = places = self._advance(batch.stamps, batch.logged)
            self._recording.show_progress(len(places))
            inside = np.flatnonzero((self.start <= places) & (places <= self.end))
            if self.is_whole or len(inside) == len(places):
                yield batch
            elif len(inside):
                yield batch.part(int(inside[0]), int(inside[-1]) + 1)
            if self.is_over:
                return

    def refuse(self, why: str) -> NoReturn:
        whole = Window(self._recording)
        messages = (each for source in self._recording.sources for each in source.messages())
        times = (t for at, m in messages if isinstance(m, Reading) for t in (m.stamp, at))
        if len(rows := np.fromiter(times, np.int64)):
            whole._advance(rows[::2], rows[1::2])
        raise WrenchToolsError(
            f"cannot take the time from {self.start!r} s to "
            f"{'the end' if self.end == inf else f'{self.end!r} s'}: {why}. The recording spans 0 "
            f"to {whole.now:.3f} s, counted from its first wrench"
        )

    def _advance(self, stamps: Times, logged: Times) -> Array:
        """Where the clock was reset or has jumped, the time goes on as that of the log does."""
        both = np.array([stamps, logged])
        steps, log_steps = np.diff(both, prepend=self._last if self.rows else both[:, :1])
        is_jump = (steps < -REORDERING) | (steps > log_steps.clip(0) + _JUMP)
        elapsed = self._elapsed + np.cumsum(np.where(is_jump, log_steps.clip(0, _JUMP), steps))
        places = elapsed / 1e9 if self.has_times else self.rows + 1.0 + np.arange(len(stamps))
        self._last: Times = both[:, -1:]
        self._elapsed, self.now = int(elapsed[-1]), float(places[-1])
        self.rows += len(stamps)
        return np.asarray(places, float)
