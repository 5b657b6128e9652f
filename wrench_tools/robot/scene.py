"""A stretch of recorded wrenches, with all that was known of the robot's poses around them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from wrench_tools.errors import SampleError
from wrench_tools.frames.recorded import Edge, RecordedTree, Track
from wrench_tools.frames.source import Timing
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.robot.recorded import RecordedModel
from wrench_tools.robot.urdf import Description
from wrench_tools.spatial.arrays import Array

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


@dataclass(frozen=True)
class Scene:
    """Wrenches of one `frame` and one `sibling` convention. `logged` is when each was recorded.

    A table can say more than a bag: its `gravity` in `base`, its units, or that it has no time.
    """

    stamps: Any
    logged: Any
    wrenches: Array
    frame: str
    sibling: str | None = None
    edges: Mapping[str, Edge] = field(default_factory=dict)
    joints: Mapping[str, Track] = field(default_factory=dict)
    description: Description | None = None
    base: str = ""
    gravity: tuple[float, ...] | None = None
    timed: bool = True
    has_units: bool = False
    has_wrenches: bool = True  # if not, there is a row of zeros for each joint state

    def poses(self, timing: Timing, source: str, prefix: str = "") -> RecordedTree | ExtendedPoses:
        """Return the `pose_source` asked for or, if nothing in tf moves, the model."""
        has_model = self.description and self.joints
        if has_model and (source == "model" or all(edge.static for edge in self.edges.values())):
            return self.model(timing, prefix)
        return self._tree(timing, prefix)

    def model(self, timing: Timing, prefix: str = "") -> ExtendedPoses:
        if self.description is None:
            raise SampleError(
                "no robot model", "the recording has no robot_description: give --urdf"
            )
        model = RecordedModel(timing, _tree_of(self.description), self.joints, prefix)
        return ExtendedPoses(model, (lambda: self._tree(timing, prefix)) if self.edges else None)

    def thinned(self, every: int) -> Scene:
        """Return every n-th wrench, with only the poses around those, in arrays of their own."""
        stamps = self.stamps[::every].copy()
        return replace(
            self,
            stamps=stamps,
            logged=self.logged[::every].copy(),
            wrenches=self.wrenches[::every].copy(),
            edges={name: replace(e, track=e.track.near(stamps)) for name, e in self.edges.items()},
            joints={name: track.near(stamps) for name, track in self.joints.items()},
        )

    @property
    def pose_period(self) -> float:
        tracks = [edge.track for edge in self.edges.values()] + list(self.joints.values())
        return min([track.period for track in tracks if track.period], default=0.0)

    def _tree(self, timing: Timing, prefix: str) -> RecordedTree:
        root = prefix + self.description.root if self.description else self.base
        return RecordedTree(timing, self.edges, root)


@lru_cache(maxsize=1)
def _tree_of(description: Description) -> Tree:
    return import_module("wrench_tools.robot.tree").Tree(description)
