"""A table's streams, merged into messages in the order of their times."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import merge
from operator import itemgetter
from pathlib import Path

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.messages import JointState, Reading, Transforms
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.recordings.tables import Table, paired, read_table
from wrench_tools.recordings.tracks import Track
from wrench_tools.sensor.readings import LEVEL


class TableFiles:
    """Opens the tables of a recording. Each is read once, also if only the frames' names change."""

    def __init__(self) -> None:
        self._read: dict[tuple[Path, Options], Table] = {}

    def sources(self, files: Sequence[Path], options: Options, notes: list[str]) -> list[Source]:
        """What the user should know about the files goes to `notes`."""
        reading = replace(options, frame="", base="", default_frame="", joints_suffice=False)
        for file in files:
            if (file, reading) not in self._read:
                self._read[file, reading] = read_table(file, options)
        tables = paired([self._read[file, reading] for file in files], options)
        return [TableSource(table, options) for table in tables]


class TableSource(Source):
    def __init__(self, table: Table, options: Options) -> None:
        self._table, self._options, base = table, options, ""
        if table.pose:
            parent = table.pose.parent
            base = parent if parent == LEVEL else options.base or parent
        poses = [*table.edges.values(), *filter(None, [table.pose])]
        self._wrench = table.wrench or max(table.joints.values(), key=lambda t: len(t.stamps))
        super().__init__(
            size=len(self._wrench.stamps),
            description=options.description,
            has_wrenches=bool(table.wrench),
            has_moving_tf=not all(each.static for each in poses),
            has_joints=bool(table.joints),
            has_positions=all(each.has_position for each in poses),
            has_times=table.timed,
            has_units=table.has_units,
            base=base,
            gravity=table.gravity,
        )

    def messages(self) -> Iterator[Logged]:
        table, frame, edges = self._table, self._sensor_frame(), dict(self._table.edges)
        if table.pose:
            if frame == self.base:
                raise WrenchToolsError(
                    f"{frame!r} is the base: name the sensor's frame with --frame"
                )
            edges[frame] = replace(table.pose, parent=self.base)
        static = [
            (0, e.parent, c, e.track.values[-1].tolist()) for c, e in edges.items() if e.static
        ]
        yield 0, Transforms(static, static=True)

        wrenches = self._wrench.runs()
        poses = {c: self._runs(e.track, len(wrenches)) for c, e in edges.items() if not e.static}
        joints = {name: self._runs(track, len(wrenches)) for name, track in table.joints.items()}
        for run, wrench in enumerate(wrenches):
            streams = [_transforms(edges[c].parent, c, runs[run]) for c, runs in poses.items()]
            streams += _joint_states({name: runs[run] for name, runs in joints.items()})
            wrench = wrench if table.wrench else wrench.in_order()
            readings = (
                (t, Reading(t, frame, row if table.wrench else ())) for t, row in wrench.rows()
            )
            yield from merge(*streams, readings, key=itemgetter(0))

    def _runs(self, track: Track, count: int) -> list[Track]:
        runs = track.runs()
        if len(runs) != count:
            raise WrenchToolsError(
                f"{self._table.path}: time goes back {count - 1} times in the wrenches, but "
                f"{len(runs) - 1} times in the poses, so they cannot be matched. Give each run "
                "as files of its own"
            )
        return [run.in_order().without_holds() for run in runs]

    def _sensor_frame(self) -> str:
        table, options = self._table, self._options
        frame = options.frame or table.frame or options.default_frame
        if frame or table.pose or not (table.has_poses and table.wrench):
            return frame or "sensor"
        children = list(table.edges)
        if table.joints and options.description:
            children = list(options.description.joint_above)
        raise WrenchToolsError(
            f"{table.path} does not say where the sensor is: name its frame with --frame, "
            f"as one of {listed(reversed(children))}"
        )


def _transforms(parent: str, child: str, track: Track) -> Iterator[Logged]:
    return ((stamp, Transforms([(stamp, parent, child, pose)])) for stamp, pose in track.rows())


def _joint_states(tracks: dict[str, Track]) -> Iterator[Iterator[Logged]]:
    """Joints with the same stamps share their messages."""

    def states(names: tuple[str, ...]) -> Iterator[Logged]:
        values = np.stack([tracks[name].values for name in names], axis=2)
        has_velocity, has_effort = (np.isfinite(values[:, k]).any() for k in (1, 2))
        for stamp, (q, v, effort) in zip(tracks[names[0]].stamps.tolist(), values, strict=True):
            rates = v.tolist() if has_velocity else (), effort.tolist() if has_effort else ()
            yield stamp, JointState(stamp, names, q.tolist(), *rates)

    groups = defaultdict(list)
    for name, track in tracks.items():
        groups[track.stamps.tobytes()].append(name)
    return (states(tuple(names)) for names in groups.values())
