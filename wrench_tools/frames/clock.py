"""The present time, and the times of a sample. All are nanoseconds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from wrench_tools.errors import SampleError

Times: TypeAlias = NDArray[np.int64]
Time: TypeAlias = int | Times  # of one sample, or the column of a batch
Answer = TypeVar("Answer")


class Clock:
    """The driver sets `now` before each message. Waits and ages are measured in it."""

    now = 0

    def stamp_now(self) -> int:
        """Return the stamp that a message would get now."""
        return self.now


@dataclass(slots=True)
class Moment:
    """When a sample was measured, and `Clock.now` when it arrived.

    For one sample, the `time` 0 asks for the latest pose.
    """

    time: Time
    arrived: Time


def for_each_row(ask: Callable[[int, int], Answer], time: Times, arrived: Time) -> list[Answer]:
    """Ask about each sample of a batch. Raise the first error, for all rows that fail like it."""
    answers, failed, first = [], np.zeros(len(time), bool), None
    for row, each in enumerate(np.column_stack(np.broadcast_arrays(time, arrived)).tolist()):
        try:
            answers.append(ask(*each))
        except SampleError as error:
            first = first or error
            failed[row] = (error.cause, error.may_arrive) == (first.cause, first.may_arrive)
    if not first:
        return answers
    try:
        raise first.in_rows(failed)
    finally:
        del first  # its traceback holds this frame, and that cycle would keep the batch in memory
