"""What the user can say about a recording that it does not say itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wrench_tools.errors import WrenchToolsError, listed, suggestion
from wrench_tools.robot.urdf import Description


@dataclass(frozen=True)
class Options:
    topic: str = ""
    frame: str = ""
    base: str = ""
    description: Description | None = None
    columns: tuple[str, ...] = ()
    time_unit: str = ""
    gravity_is_given: bool = False
    default_frame: str = ""  # of a table that names none
    joints_suffice: bool = False
    lead: int = 2_500_000_000  # nanoseconds for which a wrench's poses may follow it

    def choose_topic(self, topics: Sequence[str], path: Path) -> str:
        for topic in topics:
            if self.topic and topic.strip("/") == self.topic.strip("/"):
                return topic
        if self.topic:
            hint = suggestion(self.topic, topics)
            raise WrenchToolsError(f"{path} has no wrench topic {self.topic!r}. {hint}")
        if len(topics) > 1:
            raise WrenchToolsError(
                f"{path} has several wrench topics: {listed(topics, 50)}. Choose one with --topic"
            )
        return topics[0]
