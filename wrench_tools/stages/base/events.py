"""What the stages are told between two samples: what has happened, and what is asked of them."""

from collections.abc import Collection
from dataclasses import dataclass

from wrench_tools.config.settings import Settings
from wrench_tools.errors import SampleError
from wrench_tools.stages.base.answer import Answer
from wrench_tools.stages.base.sample import Sample
from wrench_tools.tool.text import ToolMessage


class TimeWentBack:
    """The samples that wait are dropped, because their poses will never come."""


class Tared:
    """The next sample is the first with a new tare."""


class ToolChanged:
    """The next sample is the first with another payload, part or zero."""


@dataclass
class Withheld:
    """A sample was dropped, for one output or for all."""

    sample: Sample
    error: SampleError
    stage: str = ""


@dataclass
class NewSettings:
    """`changes` are the names of the parameters that were set."""

    settings: Settings
    changes: Collection[str]


@dataclass
class Tare:
    answer: Answer


@dataclass
class TareEstimate:
    """This follows a tare of the sensor, whose words are in the answer already."""

    answer: Answer


@dataclass
class Weigh:
    answer: Answer


class ClearTare:
    pass


class Release:
    pass


@dataclass
class Follow:
    """A transformer has told its tool state. `topic` is the one that our own sensor is on."""

    message: ToolMessage
    topic: str


@dataclass
class WaitForConvention:
    """While this holds, samples wait for the input's convention topic."""

    may_come: bool
