"""The wrenches, poses and joints in one or more tables. Formats: docs/tables.md."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.files import naming
from wrench_tools.frames.lineage import lineage
from wrench_tools.recordings import columns
from wrench_tools.recordings.cells import open_lines
from wrench_tools.recordings.columns import GRAVITY, MATRIX, QUATERNION, WRENCH, Joints
from wrench_tools.recordings.layouts import TCP_OFFSET
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.row_times import NO_TIME, RowTimes
from wrench_tools.recordings.sheet import Sheet
from wrench_tools.recordings.stream_readers import (
    JointReader,
    PoseReader,
    StreamReader,
    gravity_in_base,
    level_poses,
)
from wrench_tools.recordings.tracks import JointStream, PoseStream, Stream, Track
from wrench_tools.recordings.wrench_reader import WrenchReader
from wrench_tools.robot.urdf import Joint

_TF = re.compile(r"/?(tf|tf_static)/(.+/.+)")


class NoStreams(WrenchToolsError):
    """The table has no wrenches and no poses."""


@dataclass
class Table:
    """The streams of one file. Their rows are in the file's order."""

    path: Path
    names: Sequence[str] = ()  # of the columns, as written
    wrench: Stream | None = None
    frame: str = ""
    unit_factors: tuple[float | None, float | None] = None, None  # of force and torque, if stated
    stated_units: dict[str, float] = field(default_factory=dict)
    facts: dict[int, dict[str, str]] = field(default_factory=dict)  # from each wrench's row on
    in_base_axes: bool = False
    pose: PoseStream | None = None  # of the sensor, in the base
    edges: dict[str, PoseStream] = field(default_factory=dict)  # of tf, by <parent>/<child>
    joints: list[JointStream] = field(default_factory=list)
    efforts: list[JointStream] = field(default_factory=list)  # or velocities, without positions
    gravity: tuple[float, ...] | None = None
    timed: bool = True
    unsorted_line: int = 0  # the first pose whose time does not rise
    notes: list[str] = field(default_factory=list)

    @property
    def has_poses(self) -> bool:
        return bool(self.pose or self.edges or self.joints)

    def moving(self) -> Iterator[PoseStream | JointStream]:
        yield from filter(None, [self.pose])
        yield from (edge for edge in self.edges.values() if not edge.static)
        yield from self.joints


def read_table(path: Path, options: Options) -> Table:
    above = options.description.joint_above if options.description else {}
    joints = {joint.name: joint.kind for joint in above.values() if joint.kind != "fixed"}
    with naming(path), open_lines(path) as lines:
        table = _Reader(Sheet(lines, options, joints, _arm(above)), options, joints).table(path)
        _separate_shared_times(table)
        for each in table.moving():
            each.stream = each.stream.sorted_if_shuffled()
        if table.wrench is not None and len(table.facts) < 2:
            table.wrench = table.wrench.sorted_if_shuffled()
    if not table.timed:
        table.notes.append(
            "no column is known as the time, so each row is a pose at rest. If the rows have a "
            "time, give --columns NAME=t (or 1=t for the first column), or --rate HZ"
        )
    return table


def _arm(above: dict[str, Joint]) -> list[str]:
    """Return the joints from the root up to the first fork, such as that of a gripper's fingers."""
    parents = {link: joint.parent for link, joint in above.items()}
    lines = {k: lineage(parents, k) for k, joint in above.items() if joint.kind != "fixed"}
    trunk = [a for a in lines if all(a in lines[b] or b in lines[a] for b in lines)]
    return [
        above[k].name for k in sorted(trunk, key=lambda k: len(lines[k])) if not above[k].leader
    ]


def _with_efforts(tables: list[Table]) -> list[Table]:
    """Give each table of efforts or velocities to the first table of positions that lacks them."""
    whole = [replace(each) for each in tables if each.wrench is not None or each.has_poses]
    for part in (each for each in tables if each.wrench is None and not each.has_poses):
        first = part.efforts[0]
        if not (tables_that_lack := [table for table in whole if _lacks(table, first)]):
            raise WrenchToolsError(f"{part.path} needs a table with the positions of its joints")
        table = max(tables_that_lack, key=lambda t: t.joints[0].stream.has_stamps_of(first.stream))
        for other in part.efforts:
            is_matched = part.timed and table.timed and len(other.stream.runs()) == 1
            if not (is_matched or table.joints[0].stream.has_stamps_of(other.stream)):
                raise WrenchToolsError(
                    f"{part.path} needs the same rows as {table.path}, or a time that only rises"
                )
            table.joints = [each.completed(other) for each in table.joints]
    return whole


def _lacks(table: Table, other: JointStream) -> bool:
    streams = (each for each in table.joints if set(each.names) & set(other.names))
    return any(not (each.has_effort if other.has_effort else each.has_velocity) for each in streams)


def paired(tables: list[Table], options: Options) -> list[Table]:
    """Give the tables that have only wrenches the poses of those that have only poses."""
    tables = _with_efforts(tables)
    pose_tables = [table for table in tables if table.wrench is None]
    has_only_joints = all(each.wrench is None and each.joints for each in tables)
    if not pose_tables or options.ignores_wrenches or (options.joints_suffice and has_only_joints):
        return tables
    wrench_tables = [table for table in tables if table.wrench is not None and not table.has_poses]
    if not wrench_tables:
        raise WrenchToolsError(
            f"{pose_tables[0].path} has no columns {' '.join(WRENCH)}, and no table needs its poses"
        )
    if untimed := [table.path for table in wrench_tables + pose_tables if not table.timed]:
        raise WrenchToolsError(f"{untimed[0]} needs a column t, to be matched with the other table")
    if len(wrench_tables) != len(pose_tables):
        raise WrenchToolsError("give one table of poses for each table of wrenches, in that order")
    of_poses = "pose", "edges", "joints", "gravity", "stated_units"
    joined = [
        replace(each, **{name: getattr(poses, name) for name in of_poses})
        for each, poses in zip(wrench_tables, pose_tables, strict=True)
    ]
    return [table for table in tables if table.wrench is not None and table.has_poses] + joined


class _Reader:
    """Chooses a reader for each stream that the header holds, and runs them over the rows."""

    def __init__(self, sheet: Sheet, options: Options, joints: Joints) -> None:
        self._sheet, self._options = sheet, options
        self._wrench = self._wrench_reader()
        in_groups = (JointReader(sheet, group, joints) for group in sheet.groups if joints)
        self._joints = [reader for reader in in_groups if reader.places]
        if self._wrench or any(reader.has_positions for reader in self._joints):
            self._joints = [reader for reader in self._joints if reader.has_positions]
        self._poses = self._pose_readers()
        is_plain = any(not _TF.fullmatch(reader.group) for reader in self._poses)
        down = sheet.having(GRAVITY)
        is_wanted = not options.gravity if is_plain else not (self._poses or self._joints)
        self._gravity = StreamReader(sheet, down[0], GRAVITY) if down and is_wanted else None

    def table(self, path: Path) -> Table:
        sheet, layout = self._sheet, self._sheet.header.layout
        readers: list[StreamReader | JointReader] = [*self._poses, *self._joints]
        readers += filter(None, [self._wrench, self._gravity])
        times = RowTimes(sheet, self._options, [reader.group for reader in readers])
        for block in sheet.blocks() if readers else ():
            times.enter(block)
            for reader in readers:
                reader.read(block, times)
        table = Table(path, sheet.header.written, timed=times.has_time, notes=sheet.notes)
        table.stated_units = sheet.stated_units
        if layout.name:
            table.notes.insert(0, f"read as {layout.name}: {layout.convention}")
        self._add_poses(table)
        if self._wrench:
            self._add_wrench(table, self._wrench)
        for each in (stream for reader in self._joints for stream in reader.streams()):
            (table.joints if each.has_position else table.efforts).append(each)
        if table.wrench is None and not (table.has_poses or table.efforts):
            raise NoStreams(
                f"it has neither the columns {' '.join(WRENCH)}, nor a pose. Joints need --urdf, "
                "and numbered ones such as q0 must be as many as the arm has. If the columns have "
                "other names, give --columns NAME=fx, NAME=<joint>/position and so on"
            )
        return table

    def _wrench_reader(self) -> WrenchReader | None:
        if not (groups := self._sheet.having(WRENCH)):
            return None
        has_topics = any(group.startswith("/") for group in self._sheet.groups)
        if len(groups) > 1 or (has_topics and self._options.topic):
            groups = [self._options.choose_topic(groups, Path("it"))]
        return WrenchReader(self._sheet, groups[0], self._options.units)

    def _pose_readers(self) -> list[PoseReader]:
        """Take the first kind of rotation that the table has. Plain angles are the least sure."""
        sheet = self._sheet
        spellings: list[tuple[str, ...]] = [QUATERNION, MATRIX, columns.ROTATION_VECTOR]
        angles = self._options.angles
        if angles or not (self._joints or sheet.having(GRAVITY, is_optional=True)):
            spellings += [columns.ROLL_PITCH_YAW, columns.RX_RY_RZ]
            if angles or "" in sheet.having(columns.POSITION, is_optional=True):
                spellings.append(columns.A_B_C)
        for roles in spellings:
            found = sheet.having(roles, is_optional=len(roles) == 3)
            groups = [group for group in found if group != TCP_OFFSET]
            if len(plain := [group for group in groups if not _TF.fullmatch(group)]) > 1:
                raise WrenchToolsError(
                    f"it has several poses, {listed(plain)}. Keep the sensor's, and skip each "
                    f"other one, as in --columns '{self._pattern(plain[-1], roles)}=-'"
                )
            if groups:
                return [PoseReader(sheet, group, roles, angles) for group in groups]
        return []

    def _pattern(self, group: str, roles: Sequence[str]) -> str:
        name = self._sheet.header.written[self._sheet.groups[group][roles[0]]]
        return name[: len(group) + 1] + "*" if group else name

    def _add_wrench(self, table: Table, reader: WrenchReader) -> None:
        if not len(reader.stream):
            raise WrenchToolsError(f"no row has a wrench in {' '.join(WRENCH)}")
        table.wrench, table.frame, table.facts = reader.in_si(), reader.frame, reader.facts
        table.unit_factors = reader.factors[0], reader.factors[3]
        table.in_base_axes = self._sheet.header.layout.in_base_axes
        if table.in_base_axes:
            if self._joints and self._options.is_at_flange and reader.has_tcp_offset:
                table.pose = None  # it is the TCP's. The joints give the flange's
            else:
                table.wrench = reader.about_tcp(table.wrench)

    def _add_poses(self, table: Table) -> None:
        for reader in self._poses:
            if not len(reader.stream):
                raise WrenchToolsError(f"no row has a pose in {reader.label}")
            pose = PoseStream("", reader.stream, has_position=reader.has_position)
            if tf := _TF.fullmatch(reader.group):
                table.edges[tf[2]] = replace(pose, static=tf[1] == "tf_static")
            else:
                is_of_the_wrench = self._wrench and self._wrench.group == reader.group
                parent = "" if is_of_the_wrench else reader.frame
                table.pose = replace(pose, parent=parent or "base")
                table.unsorted_line = reader.unsorted_line
        if self._gravity and table.pose:
            table.gravity = gravity_in_base(table.pose.stream, self._gravity.stream)
        elif self._gravity:
            table.pose, table.gravity = level_poses(self._gravity.stream)


def _separate_shared_times(table: Table) -> None:
    """Under a coarse clock, rows share a time but not a pose. Give each a time of its own."""
    widths = [len(e.names) if isinstance(e, JointStream) else 7 for e in table.moving()]
    counts = [each.stream.shared_stamps(n) for each, n in zip(table.moving(), widths, strict=True)]
    if not any(counts):
        return
    words = f"{max(counts)} rows have the time of the row before, but another pose"
    wrench = table.wrench
    if wrench is None or not all(each.stream.has_stamps_of(wrench) for each in table.moving()):
        table.notes.append(
            f"{words}. Only the first pose of each time is used. If the rows are evenly spaced, "
            "give --rate HZ"
        )
        return
    if not any(np.any(block.stamps != wrench[:1].stamps) for block in wrench.blocks()):
        table.timed = False
    separated = Stream.with_spread_stamps if table.timed else _counted
    table.wrench = separated(wrench)
    for each in table.moving():
        each.stream = separated(each.stream)
    if table.timed:
        table.notes.append(f"{words}. They are spaced evenly up to the next time")


def _counted(stream: Stream) -> Stream:
    counted = Stream(stream.width)
    for block in stream.blocks():
        counted.append(Track((len(counted) + np.arange(len(block))) * NO_TIME, block.values))
    return counted
