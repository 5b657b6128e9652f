"""Gathering messages, in the order they were recorded, into scenes of bounded size."""

import json
from array import array
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import numpy as np

from wrench_tools import cdr
from wrench_tools.frames.recorded import Edge, Track
from wrench_tools.robot.scene import Scene
from wrench_tools.robot.urdf import Description

_ROWS = 100_000  # of wrenches and poses together, between two cuts
_REORDERING = 500_000_000
_NO_WRENCH = cdr.wrench_writer("sensor")


class _Rows:
    def __init__(self, width: int) -> None:
        self.stamps, self.values, self.width = array("q"), array("d"), width

    def track(self) -> Track:
        return Track.of(np.array(self.stamps), np.array(self.values).reshape(-1, self.width))

    def forget(self, count: int) -> None:
        del self.stamps[:count], self.values[: count * self.width]

    def forget_before(self, stamp: int) -> None:
        """Keep one row from before the stamp, to interpolate from."""
        later = np.flatnonzero(np.array(self.stamps) >= stamp)
        self.forget(max(0, (later[0] if len(later) else len(self.stamps)) - 1))


class Collector:
    """Finished scenes pile up in `scenes`. A wrench waits `lead` nanoseconds for later poses.

    A message with the stamp 0 is placed at the time it was `logged`.
    """

    def __init__(self, lead: int = 2_500_000_000) -> None:
        self.scenes: list[Scene] = []
        self.description: Description | None = None
        self.has_wrenches = True
        self._lead, self._count = lead, 0
        self._sibling: str | None = None
        self._wrenches, self._logged = _Rows(6), array("q")
        self._labels: list[tuple[str, str | None]] = []
        self._moving: dict[tuple[str, str], _Rows] = defaultdict(lambda: _Rows(7))
        self._joints: dict[tuple[str, ...], _Rows] = {}
        self._static: dict[str, Edge] = {}

    def add_wrench(self, logged: int, data: bytes) -> None:
        stamp, frame, six = cdr.read_wrench(data)
        self._add(self._wrenches, stamp or logged, six)
        self._logged.append(logged)
        self._labels.append((frame, self._sibling))
        self._cut_if_full()

    def add_tf(self, logged: int, data: bytes) -> None:
        for stamp, parent, child, pose in cdr.read_transforms(data):
            self._add(self._moving[parent, child], stamp or logged, pose)
        self._cut_if_full()

    def add_static_tf(self, _: int, data: bytes) -> None:
        for _, parent, child, pose in cdr.read_transforms(data):
            track = _poses(Track.of(np.zeros(1, int), np.array([pose])))
            new, old = Edge(parent.lstrip("/"), track, True), self._static.get(child.lstrip("/"))
            if not len(track.stamps):
                continue
            if old and (old.parent != new.parent or (old.track.values != track.values).any()):
                self.cut(everything=True)
            self._static[child.lstrip("/")] = new

    def add_joint_state(self, logged: int, data: bytes) -> None:
        stamp, names, position, _, _ = cdr.read_joint_state(data)
        if names and len(position) == len(names):
            if names not in self._joints:
                self._joints[names] = _Rows(len(names))
            self._add(self._joints[names], stamp or logged, position)
            if not self.has_wrenches:
                self.add_wrench(logged, _NO_WRENCH(stamp, (0.0,) * 6))
            self._cut_if_full()

    def declare(self, text: str) -> None:
        """Take a convention. The first also holds for the wrenches that came before it."""
        with suppress(ValueError, AttributeError):
            if json.loads(text).get("provisional") is True:
                return
        if self._sibling is None:
            self._labels = [(frame, text) for frame, _ in self._labels]
        self._sibling = text

    def cut(self, *, everything: bool = False) -> None:
        """Make scenes of the wrenches whose poses must have come by now."""
        stamps, logged = np.array(self._wrenches.stamps), np.array(self._logged)
        streams = [self._wrenches, *self._moving.values(), *self._joints.values()]
        newest = max((rows.stamps[-1] for rows in streams if rows.stamps), default=0)
        done = len(stamps)
        if done and not everything:
            done = int(np.count_nonzero(logged <= logged[-1] - self._lead))
        wrenches, start = np.array(self._wrenches.values).reshape(-1, 6), 0
        edges, joints = (self._edges(), self._joint_tracks()) if done else ({}, {})
        for label, run in groupby(self._labels[:done]):
            part = slice(start, start := start + len(list(run)))
            self.scenes.append(
                Scene(
                    stamps[part],
                    logged[part],
                    wrenches[part],
                    *label,
                    edges,
                    joints,
                    self.description,
                    has_wrenches=self.has_wrenches,
                )
            )
        self._wrenches.forget(done)
        del self._logged[:done], self._labels[:done]
        oldest = int(stamps[max(done - 1, 0) :].min()) if len(stamps) else newest
        for rows in streams[1:]:
            rows.forget_before(oldest - self._lead)
        self._count = 0

    def _add(self, rows: _Rows, stamp: int, values: Sequence[float]) -> None:
        if rows.stamps and stamp < rows.stamps[-1] - _REORDERING:  # time went back: start afresh
            self.cut(everything=True)
            for each in (*self._moving.values(), *self._joints.values()):
                each.forget(len(each.stamps))
        rows.stamps.append(stamp)
        rows.values.extend(values)
        self._count += 1

    def _cut_if_full(self) -> None:
        if self._count >= _ROWS:
            self.cut(everything=not self._labels or len(self._labels) > 5 * _ROWS)

    def _edges(self) -> dict[str, Edge]:
        edges = dict(self._static)
        for (parent, child), rows in sorted(self._moving.items(), key=lambda e: len(e[1].stamps)):
            edges[child.lstrip("/")] = Edge(parent.lstrip("/"), _poses(rows.track()))
        return edges

    def _joint_tracks(self) -> dict[str, Track]:
        parts = defaultdict(list)
        for names, rows in self._joints.items():
            stamps, values = np.array(rows.stamps), np.array(rows.values).reshape(-1, len(names))
            for column, name in enumerate(names):
                parts[name].append((stamps, values[:, column : column + 1]))
        return {
            name: Track.of(*(np.concatenate(each) for each in zip(*pieces, strict=True)))
            for name, pieces in parts.items()
        }


def _poses(track: Track) -> Track:
    sound = abs(np.sum(track.values[:, 3:] ** 2, axis=1) - 1) < 0.01
    return Track(track.stamps[sound], track.values[sound])
