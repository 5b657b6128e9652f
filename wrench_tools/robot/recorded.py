"""Poses from a robot's model and recorded joint positions, for a column of times at once."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wrench_tools.errors import SampleError, listed
from wrench_tools.frames.recorded import Track
from wrench_tools.frames.source import Chain, Timing
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import FlatPose

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


class RecordedModel(ModelPoses):
    def __init__(
        self, timing: Timing, tree: Tree, tracks: Mapping[str, Track], prefix: str = ""
    ) -> None:
        super().__init__(timing, prefix)
        self.set_tree(tree)
        self.tracks = tracks

    def chain(self, target: str, source: str) -> Chain:
        chain, tree = super().chain(target, source), self.tree
        if chain.fixed:
            return chain
        links = self.require_link(target), self.require_link(source)
        (there, here), moving = map(tree.frame, links), tree.joints_between(*links)

        def at(times: Any) -> FlatPose:
            q = self._columns(times, moving, moving)
            known, matrices = np.isfinite(q).all(axis=1), np.full((len(q), 4, 4), np.nan)
            for row in np.flatnonzero(known).tolist():
                matrices[row] = tree.placement(q[row], there, here).homogeneous
            return (*matrices[:, :3, :3].reshape(-1, 9).T, *matrices[:, :3, 3].T)

        return Chain(at)

    def positions(self, time: Any, exact: Sequence[int] = ()) -> Array:
        return self._columns(time, range(len(self.tree.joints)), exact)

    def _columns(self, times: Any, wanted: Collection[int], exact: Collection[int]) -> Array:
        names = self.tree.joints
        if missing := [names[k] for k in wanted if names[k] not in self.tracks]:
            raise SampleError(
                "missing joint", f"the recording has no position of {listed(missing)}"
            )
        q = np.zeros((len(times), len(names)))
        for k in wanted:
            before, after, fraction = self.tracks[names[k]].around(
                times, self.timing, k not in exact
            )
            step = (after - before)[:, 0]
            if self.tree.moving[names[k]].kind != "prismatic":
                step -= 2 * np.pi * np.round(step / (2 * np.pi))
            q[:, k] = before[:, 0] + fraction * step
        return q
