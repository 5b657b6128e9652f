"""The rules for matching a sample with a pose. Times are nanoseconds."""

from dataclasses import dataclass

from wrench_tools.errors import Cause
from wrench_tools.problems import Notices

REORDERING = 50_000_000  # if a stamp falls by more than this, time itself went back
IN_FLIGHT = 250_000_000  # for this long after that, messages from before the step may still come


@dataclass(frozen=True)
class PoseRules:
    """`pose_time`, `tf_timeout` and `max_pose_gap`, and the sizes of a history and of a queue."""

    latest: bool = False
    timeout: int = 100_000_000
    max_gap: int = 250_000_000
    history_length: int = 2048
    predict: bool = False
    most_waiting: int = 10_000

    def longest_hold(self, period: int) -> int:
        """Return how long the last value of a joint counts, if it does not move the sensor."""
        return max(self.max_gap, 2 * min(period, 1_100_000_000))


def note_disorder(notices: Notices, what: str, fall: int) -> None:
    """Note a stamp that is older by `fall` than the one before it."""
    if not fall:
        notices[Cause.REPEATED_STAMP] = f"{what} came twice with one stamp"
    elif fall <= REORDERING:
        notices[Cause.OUT_OF_ORDER] = f"{what} came {fall / 1e9:.3f} s out of order"
    else:
        notices[Cause.CLOCK_WENT_BACK] = (
            f"the stamps of {what} fell by {fall / 1e9:.3f} s: time went back, or one stamp "
            "was wrong"
        )
