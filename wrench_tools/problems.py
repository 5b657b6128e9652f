"""The record of what went wrong, for a driver to report."""

from collections import Counter

from wrench_tools.errors import Cause, SampleError

Notices = dict[Cause, str]  # the latest words about each thing that was odd, but cost no sample


class Tally:
    """Every sample received is published, dropped under a cause, or still waiting."""

    def __init__(self, name: str) -> None:
        self.name, self.received, self.published = name, 0, 0
        self.dropped: Counter[Cause] = Counter()
        self.errors: dict[Cause, SampleError] = {}  # the last of each cause, until it is reported

    def accept(self) -> None:
        """Count a sample as received and published at once."""
        self.received += 1
        self.published += 1

    def drop(self, error: SampleError, count: int = 1) -> None:
        self.dropped[error.cause] += count
        self.errors[error.cause] = error

    def refuse(self, error: SampleError, count: int = 1) -> None:
        """Count samples as received and dropped at once."""
        self.received += count
        self.drop(error, count)
