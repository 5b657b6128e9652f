"""When a stream of samples counts as silent, for `~/ready` and for `on_fault`."""

from collections import deque
from statistics import median
from time import monotonic

_LONGEST = 1.0  # seconds without a sample
_BURST = 0.05  # seconds: samples within this time count as one


class Pulse:
    """Stamps do not tell the usual pause: a simulation may be slow, or a driver send bursts."""

    def __init__(self, shortest_silence: float) -> None:
        self._shortest, self._pauses = shortest_silence, deque([0.0] * 3, maxlen=3)
        self._last = self._burst_at = monotonic()

    def beat(self) -> None:
        now = monotonic()
        if now - self._burst_at > _BURST:
            self._pauses.append(now - self._last)
            self._burst_at = now
        self._last = now

    def seconds_left(self, pose_period: float) -> float:
        """Return the time until the stream is silent. Samples may wait for their poses."""
        usual = max(3 * median(self._pauses), 2 * pose_period, self._shortest)
        return self._last + min(usual, _LONGEST) - monotonic()
