"""The present time, and the times of a sample. All are nanoseconds."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Times: TypeAlias = NDArray[np.int64]


class Clock:
    """The driver sets `now` before each message. Waits and ages are measured in it."""

    now = 0
    is_live = False  # if so, the stamp 0 means "not stamped". A table may start at the time 0

    def stamp_now(self) -> int:
        """Return the stamp that a message would get now."""
        return self.now


@dataclass(slots=True)
class Moment:
    """When a sample was measured, and `Clock.now` when it arrived.

    A sample that `is_unstamped` gets the latest pose.
    """

    time: int
    arrived: int
    is_unstamped: bool = False
