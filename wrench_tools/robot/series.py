"""What the pipeline makes of a scene: a row for each of its wrenches, NaN where there is none."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention


@dataclass(frozen=True)
class Series:
    name: str
    frame: str
    values: Array

    @cached_property
    def known(self) -> Any:
        return np.isfinite(self.values).all(axis=1)


@dataclass(frozen=True)
class Wrenches(Series):
    """If `frame` is the output's own, `own_axes` has the nine numbers of its rotation."""

    convention: Convention
    notes: dict[str, object]
    own_axes: Array | None = None


@dataclass(frozen=True)
class Efforts(Series):
    joints: tuple[str, ...]
    positions: Array
