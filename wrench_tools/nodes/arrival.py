"""When a message arrived, also if it then waited because the node was held up."""

from collections import deque
from time import monotonic

_PERIOD = 0.25  # seconds
_PERIODS = 3  # a stall ends only one of them, so the lag from before the stall is still known
_UNKNOWN = 2**63


class Arrivals:
    """A message arrived at its time of sending, plus the least lag of the recent messages.

    DDS's own time of reception is only an upper bound: Cyclone DDS gives the time at which the node
    took the message. The lag includes the offset between the two computers' clocks.
    """

    def __init__(self) -> None:
        self._lags = deque([_UNKNOWN], maxlen=_PERIODS)  # the least of each period
        self._period_ends = 0.0
        self._last_sent = 0

    def stamp(self, sent: int, received: int) -> int:
        if sent <= self._last_sent:  # the sender's clock went back, or DDS does not give it
            self._lags.extend([_UNKNOWN] * _PERIODS)
        self._last_sent = sent
        self._lags[-1] = min(self._lags[-1], received - sent)
        return sent + min(self._lags)

    def tick(self) -> None:
        """Forget old lags, because the clocks drift and the sender may change."""
        now = monotonic()
        if now > self._period_ends:
            self._period_ends = now + _PERIOD
            self._lags.append(_UNKNOWN)
