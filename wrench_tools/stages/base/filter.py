"""The base class of users' own filters."""

from abc import ABC, abstractmethod

from wrench_tools.spatial.vectors import Wrench


class Filter(ABC):
    """Sees the contact in SI, on the robot, in the input's axes, before `low_pass_hz`."""

    @abstractmethod
    def update(self, stamp_ns: int, wrench: Wrench) -> Wrench:
        """Take one sample, and return what becomes of it."""

    def reset(self) -> None:  # noqa: B027
        """Forget the earlier samples. This is called for a gap, a step in time or a tare."""
