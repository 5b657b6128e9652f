"""What is written of an output: a row for each recorded wrench, NaN where there is no result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.messages import Transform
from wrench_tools.spatial.arrays import Array, Mask
from wrench_tools.spatial.convention import Convention, is_withheld


@dataclass(frozen=True)
class Series:
    name: str
    frame: str
    values: Array

    @cached_property
    def known(self) -> Mask:
        return np.isfinite(self.values[:, 0])

    @property
    def measured(self) -> Mask:
        """The known rows, without the zeros of `on_fault`."""
        return self.known


@dataclass(frozen=True)
class Wrenches(Series):
    """If `frame` is the output's own, `transforms` place it."""

    convention: Convention
    notes: Mapping[str, object]  # further keys of the convention topic
    transforms: Sequence[Transform] = ()
    node: str = TRANSFORMER

    @property
    def measured(self) -> Mask:
        return self.known & ~is_withheld(self.values) if "on_fault" in self.notes else self.known


@dataclass(frozen=True)
class Efforts(Series):
    joints: tuple[str, ...]
    positions: Array


@dataclass(frozen=True)
class Touches(Series):
    """One column: 1 while the tool touches something, else 0."""


AnySeries = Wrenches | Efforts | Touches
