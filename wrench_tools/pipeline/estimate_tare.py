"""Taring the estimated torques: their mean over a short window, while the arm stands still."""

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array

_MOST_MOTION = 0.002  # rad or m within the window
_MOST_ROWS = 100_000


class EstimateTare:
    def __init__(self, window: int) -> None:
        self._window, self._times = window, list[int]()
        self._positions: list[Array] = []
        self._torques: list[Array] = []

    @property
    def is_complete(self) -> bool:
        times = self._times
        return len(times) >= _MOST_ROWS or (len(times) > 1 and times[-1] - times[0] >= self._window)

    def add(self, time: int, positions: Array, torques: Array) -> None:
        if not self.is_complete:
            self._times.append(time)
            self._positions.append(positions)
            self._torques.append(torques)

    def mean(self) -> Array:
        if len(self._times) < 2:
            raise WrenchToolsError(f"{len(self._times)} estimates came. See /diagnostics")
        if (motion := np.ptp(self._positions, axis=0).max()) > _MOST_MOTION:
            raise WrenchToolsError(
                f"the arm is moving: a joint moved by {motion:.3f}. Stop it, and ask again"
            )
        return np.asarray(np.mean(self._torques, axis=0))
