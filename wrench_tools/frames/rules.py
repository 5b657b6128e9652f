"""The rules for matching a sample with a pose. Times are nanoseconds."""

from dataclasses import dataclass

from wrench_tools.errors import Cause
from wrench_tools.problems import Notices

REORDERING = 65_000_000  # if steady stamps fall by more than this, time itself went back
IN_FLIGHT = 250_000_000  # for this long after that, messages from before the step may still come
SLOW_PERIOD = 200_000_000  # the default limits grow with the period of the poses, up to this one
_MEMORY = 10_000_000_000  # of how much a stream's stamps jitter


@dataclass(frozen=True)
class PoseRules:
    """`pose_time`, `tf_timeout` and `max_pose_gap`, and the sizes of a history and of a queue.

    A limit that the user has not stated adapts to slow poses.
    """

    latest: bool = False
    timeout: int = 100_000_000
    max_gap: int = 250_000_000
    history_length: int = 2048
    predict: bool = False
    most_waiting: int = 10_000
    timeout_adapts: bool = False
    max_gap_adapts: bool = False

    def longest_hold(self, period: int) -> int:
        """Return how long the last value of a joint counts, if it does not move the sensor."""
        return max(self.max_gap, 2 * min(period, 1_100_000_000))


class Disorder:
    """Tells the jitter of one stream's stamps from a step in time."""

    def __init__(self, what: str, notices: Notices) -> None:
        self._what, self._notices = what, notices
        self._jitter = self._seen_at = 0

    def is_step(self, before: int, stamp: int) -> bool:
        """Note a stamp that is not newer than an earlier one. Stamps that fell may fall further."""
        fall, what, notices = before - stamp, self._what, self._notices
        if abs(stamp - self._seen_at) > _MEMORY:
            self._jitter = 0
        if fall > min(REORDERING + 3 * self._jitter, IN_FLIGHT):
            notices[Cause.CLOCK_WENT_BACK] = (
                f"the stamps of {what} fell by {fall / 1e9:.3f} s: time went back, or one stamp "
                "was wrong"
            )
            return True
        if fall:
            notices[Cause.OUT_OF_ORDER] = f"{what} came {fall / 1e9:.3f} s out of order"
        else:
            notices[Cause.REPEATED_STAMP] = f"{what} came twice with one stamp"
        if 2 * fall > self._jitter:
            self._jitter, self._seen_at = max(fall, self._jitter), stamp
        return False
