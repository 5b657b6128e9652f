"""What the doctor finds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Option(NamedTuple):
    """Facts that are right `when` a condition holds. The keys are names of `Diagnosis`."""

    when: str
    facts: dict[str, object]


class Choice(NamedTuple):
    """One question with its possible answers. If it `is_settled`, the first answer is pasted."""

    options: list[Option]
    is_settled: bool


@dataclass
class Diagnosis:
    """A fact that the data cannot tell is None; `doubts` says why, and what to record.

    One option from each of the `choices` makes a whole convention. A `fault` is one that no
    parameter undoes, in words.
    """

    sign: str | None = None
    axes: str | None = None
    about: str | None = None
    swapped: bool | None = None
    delay: float | None = None
    delay_margin: float | None = None
    mount_rpy: list[float] | None = None
    gravity: list[float] | None = None
    force_unit: str | None = None
    torque_unit: str | None = None
    mass: float | None = None
    com: list[float] | None = None
    scale: list[float] | None = None
    joints_in_degrees: bool = False
    fault: str | None = None
    doubts: list[str] = field(default_factory=list)
    rivals: list[dict[str, Any]] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list, repr=False)


def numbers(values: list[float]) -> str:
    return " ".join(f"{round(value, 4) + 0.0:g}" for value in values)
