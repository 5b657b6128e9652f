"""Poses in a recording, for a whole column of times at once. A time without a pose gets NaN.

The rules are those of `History`, and the interpolation is tf2's.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from wrench_tools.errors import SampleError
from wrench_tools.frames.source import Chain, Timing, TransformTree
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import FlatPose

_LONGEST_HOLD, _LARGEST_STEP = 110_000_000, 0.2


@dataclass(frozen=True)
class Track:
    """Rising stamps in nanoseconds, and a row of values for each."""

    stamps: Any
    values: Array

    @classmethod
    def of(cls, stamps: Any, values: Array) -> "Track":
        """Sort, keep the last of equal stamps, and leave out rows that are not finite."""
        sound = (abs(values) < flat.LARGEST).all(axis=1)
        stamps, last = np.unique(stamps[sound][::-1], return_index=True)
        return cls(stamps, values[sound][::-1][last])

    def without_holds(self) -> "Track":
        """Undo a logger that writes the latest pose on every row: its steps pass for jolts."""
        steps = abs(np.diff(self.values, axis=0)).max(axis=1, initial=0)
        fresh = np.flatnonzero(np.concatenate([[True], steps > 0]))
        if len(fresh) < 20 or np.mean(np.diff(fresh) > 1) < 0.25:
            return self
        period = np.median(np.diff(self.stamps[fresh]))
        if period > _LONGEST_HOLD or np.median(steps[steps > 0]) > _LARGEST_STEP:
            return self  # these are rests in separate poses
        run = np.searchsorted(fresh, np.arange(len(self.stamps)), "right") - 1
        held = self.stamps - self.stamps[fresh][run]
        left = np.append(self.stamps[fresh][1:], self.stamps[-1] + period)[run] - self.stamps
        in_a_rest = (np.diff(held // period, prepend=0) > 0) & (left > 0.75 * period)
        kept = (held == 0) | in_a_rest
        return Track(self.stamps[kept], self.values[kept])

    @property
    def period(self) -> float:
        """The usual seconds between two values."""
        return float(np.median(np.diff(self.stamps))) / 1e9 if len(self.stamps) > 1 else 0.0

    def near(self, times: Any) -> "Track":
        """Return the part that answers for these times."""
        after = np.searchsorted(self.stamps, times)
        rows = np.intersect1d(np.concatenate([after - 1, after]), np.arange(len(self.stamps)))
        return Track(self.stamps[rows], self.values[rows])

    def around(self, times: Any, timing: Timing, hold: bool = False) -> tuple[Array, Array, Array]:
        """Return the rows before and after each time, and how far it lies between them.

        With `hold`, a time just outside the track gets the value at its end.
        """
        stamps, last = self.stamps, len(self.stamps) - 1
        if last < 0:
            nothing = np.full((len(times), self.values.shape[1]), np.nan)
            return nothing, nothing, nothing[:, 0]
        before = np.clip(np.searchsorted(stamps, times, "right") - 1, 0, last)
        after, age = np.minimum(before + 1, last), times - stamps[before]
        gap = stamps[after] - stamps[before]
        inside = (age > 0) & (age < gap) & (gap <= timing.max_gap)
        known = inside | (age == 0)
        if timing.latest:
            inside, known = np.zeros_like(inside), (age >= 0) & (age <= timing.timeout)
        if hold:
            known = known | (abs(age) <= timing.longest_hold(round(self.period * 1e9)))
        fraction = np.where(inside, age / np.maximum(gap, 1), np.where(known, 0.0, np.nan))
        return self.values[before], self.values[after], fraction


@dataclass(frozen=True)
class Edge:
    """A frame's poses in its parent: x y z qx qy qz qw. Tables can leave the position out."""

    parent: str
    track: Track
    static: bool = False
    has_position: bool = True

    def at(self, times: Any, timing: Timing) -> FlatPose:
        if self.static:
            return (*flat.rotation_of(*self.track.values[-1, 3:]), *self.track.values[-1, :3])
        before, after, fraction = self.track.around(times, timing)
        position = before.T[:3] + fraction * (after.T[:3] - before.T[:3])
        first, second = (
            rows.T[3:] / np.linalg.norm(rows[:, 3:], axis=1) for rows in (before, after)
        )
        cosine = np.sum(first * second, axis=0)
        angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-9)
        onward = np.copysign(np.sin(fraction * angle), cosine)
        turned = np.sin((1 - fraction) * angle) * first + onward * second
        return (*flat.rotation_of(*turned), *(position if self.has_position else position * np.nan))


class RecordedTree(TransformTree):
    """A `PoseSource` on recorded transforms."""

    def __init__(self, timing: Timing, edges: Mapping[str, Edge], root: str = "") -> None:
        super().__init__(timing)
        self.edges, self.parents = edges, {child: edge.parent for child, edge in edges.items()}
        self.set_root(root)

    def chain(self, target: str, source: str) -> Chain:
        above_target, above_source = self.branches(target, source, "the recording")

        def in_ancestor(children: list[str], times: Any) -> FlatPose:
            poses = [self.edges[child].at(times, self.timing) for child in reversed(children)]
            return reduce(flat.compose, poses) if poses else flat.IDENTITY

        def at(times: Any) -> FlatPose:
            pose = in_ancestor(above_source, times)
            if above_target:
                return flat.compose(flat.inverse(in_ancestor(above_target, times)), pose)
            return pose

        if all(self.edges[child].static for child in above_target + above_source):
            return Chain.rigid(at(None))
        return Chain(at)


NO_POSE = SampleError(
    "no pose", "they lie outside the recorded poses, or in a gap longer than max_pose_gap"
)
