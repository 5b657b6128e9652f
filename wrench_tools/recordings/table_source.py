"""A table's streams, merged into messages in the order of their times."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from heapq import merge
from operator import itemgetter
from pathlib import Path

from wrench_tools.errors import WrenchToolsError, listed, suggestion
from wrench_tools.files import naming
from wrench_tools.messages import ConventionText, JointState, Reading, Transforms
from wrench_tools.recordings.header import is_renamed
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.recordings.tables import Table, paired, read_table
from wrench_tools.recordings.tracks import JointStream, PoseStream, Stream
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.convention import FACTS, Convention


class TableFiles:
    """Opens the tables of a recording. Each is read once, also if only the frames' names change."""

    def __init__(self) -> None:
        self._read: dict[tuple[Path, Options, bool], Table] = {}
        self._notes: list[str] = []

    def sources(self, files: Sequence[Path], options: Options, notes: list[str]) -> list[Source]:
        """What the user should know about the files goes to `notes`."""
        reading = replace(options, frame="", base="", default_frame="", joints_suffice=False)
        keys = [(file, reading, options.is_at_flange) for file in files]
        for key in keys:
            if key not in self._read:
                self._read[key] = read_table(key[0], options)
        tables = [self._read[key] for key in keys]
        _check_renames(tables, options.columns)
        found = [f"{table.path}: {note}" for table in tables for note in table.notes]
        sources: list[Source] = [TableSource(t, options, found) for t in paired(tables, options)]
        # Notes from before may no longer hold under these options.
        notes[:] = dict.fromkeys([*(note for note in notes if note not in self._notes), *found])
        self._notes = found
        return sources


class TableSource(Source):
    def __init__(self, table: Table, options: Options, notes: list[str]) -> None:
        self._table, self._options, base = table, options, ""
        if table.pose:
            parent = table.pose.parent
            base = parent if parent == LEVEL else options.base or parent
        self._edges = self._edges_by_child(notes)
        poses = [*table.edges.values(), *filter(None, [table.pose])]
        self._wrench = table.wrench or max((each.stream for each in table.joints), key=len)
        super().__init__(
            size=len(self._wrench),
            path=table.path,
            stated_units=table.stated_units,
            description=options.description,
            has_wrenches=bool(table.wrench),
            has_moving_tf=not all(each.static for each in poses),
            has_joints=bool(table.joints),
            has_positions=all(each.has_position for each in poses),
            has_times=table.timed,
            is_from_controller=table.in_base_axes,
            unit_factors=table.unit_factors,
            base=base,
            gravity=table.gravity,
        )

    def messages(self) -> Iterator[Logged]:
        table, frame, edges = self._table, self._sensor_frame(), dict(self._edges)
        if table.pose:
            if frame == self.base:
                raise WrenchToolsError(
                    f"{frame!r} is the base: name the sensor's frame with --frame"
                )
            edges[frame] = replace(table.pose, parent=self.base)
        static = [
            (0, edge.parent, child, edge.stream[-1:].values[0].tolist())
            for child, edge in edges.items()
            if edge.static
        ]
        yield 0, Transforms(static, static=True)
        if table.in_base_axes and frame:
            yield 0, self._convention(frame, {"axes": self.base or "base"})

        runs = self._wrench.runs()
        poses = [(c, e, self._runs(e.stream, len(runs))) for c, e in edges.items() if not e.static]
        joints = [(each, self._runs(each.stream, len(runs))) for each in table.joints]
        for k, run in enumerate(runs):
            streams = [_transforms(child, edge, own[k]) for child, edge, own in poses]
            streams += [_joint_states(each, own[k]) for each, own in joints]
            yield from merge(*streams, self._readings(frame, run), key=itemgetter(0))

    def _readings(self, frame: str, run: range) -> Iterator[Logged]:
        blocks = self._wrench.blocks(run) if self.has_wrenches else self._wrench.in_order(run)
        rows = (row for block in blocks for row in block.rows())
        for k, (stamp, row) in enumerate(rows, run.start):
            if k in self._table.facts and frame:
                yield stamp, self._convention(frame, self._table.facts[k])
            yield stamp, Reading(stamp, frame, row if self.has_wrenches else ())

    def _convention(self, frame: str, stated: dict[str, str]) -> ConventionText:
        """`process` writes SI units. Only poses say which link the wrench acts on."""
        known = [*stated, "force_unit", "torque_unit"] if "about" in stated else list(stated)
        acts_on = frame if self._table.has_poses or "about" not in stated else None
        facts = {"axes": frame, "about": frame, **stated}
        assumed = tuple(fact for fact in FACTS if fact not in known)
        with naming(self.path):
            return ConventionText(Convention(**facts, acts_on=acts_on, assumed=assumed).to_json())

    def _runs(self, stream: Stream, count: int) -> list[range]:
        runs = stream.runs()
        if len(runs) != count:
            raise WrenchToolsError(
                f"{self._table.path}: time goes back {count - 1} times in the wrenches, but "
                f"{len(runs) - 1} times in the poses, so they cannot be matched. Give each run "
                "as files of its own"
            )
        return runs

    def _edges_by_child(self, notes: list[str]) -> dict[str, PoseStream]:
        table, options = self._table, self._options
        known = [table.frame, options.frame, options.base, options.default_frame]
        known += options.description.links if options.description else ()
        edges: dict[str, PoseStream] = {}
        for path, (parent, child) in parents_and_children(table.edges, known, notes).items():
            if child in edges:
                notes.append(
                    f"{table.path}: {child!r} has the parents {edges[child].parent!r} and "
                    f"{parent!r}. Only its poses in {parent!r} are used"
                )
            edges[child] = replace(table.edges[path], parent=parent)
        return edges

    def _sensor_frame(self) -> str:
        table, options = self._table, self._options
        frame = options.frame or table.frame or options.default_frame
        if frame or table.pose or "sensor" in self._edges or not (table.has_poses and table.wrench):
            return frame or "sensor"
        if options.joints_suffice:  # as for `Recording.times`, which needs no frame
            return ""
        children = list(self._edges)
        if table.joints and options.description:
            children = list(options.description.joint_above)
        raise WrenchToolsError(
            f"{table.path} does not say where the sensor is: name its frame with --frame, "
            f"as one of {listed(reversed(children))}"
        )


def _check_renames(tables: Sequence[Table], given: Sequence[str]) -> None:
    columns = [column for table in tables for column in enumerate(table.names, 1)]
    for rename in (word for word in given if "=" in word and tables):
        if not any(is_renamed(rename, *column) for column in columns):
            old = rename.rpartition("=")[0]
            hint = suggestion(old, [name for _, name in columns])
            raise WrenchToolsError(f"--columns: there is no column {old!r}. {hint}")


def _transforms(child: str, edge: PoseStream, run: range) -> Iterator[Logged]:
    for block in edge.stream.in_order(run):
        for stamp, pose in block.without_holds(edge.stream.width).rows():
            yield stamp, Transforms([(stamp, edge.parent, child, pose)])


def _joint_states(joints: JointStream, run: range) -> Iterator[Logged]:
    count = len(joints.names)
    for block in joints.stream.in_order(run):
        for stamp, row in block.without_holds(count).rows():
            velocity = row[count : 2 * count] if joints.has_velocity else ()
            effort = row[2 * count :] if joints.has_effort else ()
            yield stamp, JointState(stamp, joints.names, row[:count], velocity, effort)


def parents_and_children(
    paths: Collection[str], known: Collection[str], notes: list[str]
) -> dict[str, tuple[str, str]]:
    """Split each <parent>/<child> of PlotJuggler's /tf series. A frame's name may hold slashes too.

    So the other series tell where the parent ends, and the `known` frames of the user or the URDF.
    """
    frames = {*known, *(name for path in paths if path.count("/") == 1 for name in path.split("/"))}
    found = {}
    for path in sorted(paths, key=lambda each: each.count("/")):
        others = [f"/{other}/" for other in paths if other != path]
        splits = [(path[:k], path[k + 1 :]) for k, letter in enumerate(path) if letter == "/"]
        scores = [_evidence(*split, frames, others) for split in splits]
        parent, child = found[path] = splits[scores.index(max(scores))]
        frames |= {parent, child}
        if scores.count(max(scores)) > 1:
            notes.append(
                f"/tf/{path} is read as the pose of {child!r} in {parent!r}. If that is wrong, "
                "name its frames with --frame or --base"
            )
    return found


def _evidence(parent: str, child: str, frames: Collection[str], others: list[str]) -> float:
    has_one_prefix = "/" in parent and parent.split("/")[0] == child.split("/")[0]
    is_a_child_too = any(other.endswith(f"/{parent}/") for other in others)
    is_a_parent_too = any(other.startswith(f"/{child}/") for other in others)
    is_known = (parent in frames) + (child in frames)
    return 2 * is_known + 1.5 * has_one_prefix + is_a_child_too + is_a_parent_too
