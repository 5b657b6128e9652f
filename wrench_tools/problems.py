"""The record of what went wrong, for a driver to report."""

from collections import Counter
from collections.abc import Sized

from wrench_tools.errors import Cause, SampleError

Notices = dict[Cause, str]  # the latest words about each thing that was odd, but cost no sample


class Tally:
    """Every sample received is published, dropped under a cause, or still waiting."""

    def __init__(self, name: str) -> None:
        self.name, self.published = name, 0
        self.waiting: Sized = ()
        self.dropped: Counter[Cause] = Counter()
        self.errors: dict[Cause, SampleError] = {}  # the last of each cause, until it is reported

    @property
    def received(self) -> int:
        return self.published + self.dropped.total() + len(self.waiting)

    def drop(self, error: SampleError, count: int = 1) -> None:
        self.dropped[error.cause] += count
        self.errors[error.cause] = error
