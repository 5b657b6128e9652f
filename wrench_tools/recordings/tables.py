"""The wrenches and poses in one or more tables. Formats: docs/recordings.md."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.files import naming
from wrench_tools.frames.clock import Times
from wrench_tools.recordings.columns import (
    GRAVITY,
    MATRIX,
    POSITION,
    QUATERNION,
    TIME_UNITS,
    WRENCH,
)
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.sheet import Sheet, read_sheet
from wrench_tools.recordings.tracks import PoseTrack, Track
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.arrays import Array, Mask

_FARTHEST = 50.0  # m, for an arm on a fixed base
_ROW = 10**9  # rows without a time lie this far apart, so nothing is interpolated between them


class NoStreams(WrenchToolsError):
    """The table has no wrenches and no poses."""


@dataclass
class Table:
    """The streams of one file. Their rows are in the file's order."""

    path: Path
    wrench: Track | None = None
    frame: str = ""
    pose: PoseTrack | None = None  # of the sensor, in the base
    edges: dict[str, PoseTrack] = field(default_factory=dict)
    joints: dict[str, Track] = field(default_factory=dict)
    gravity: tuple[float, ...] | None = None
    timed: bool = True
    has_units: bool = False
    unsorted_line: int = 0  # the first pose whose time does not rise

    @property
    def has_poses(self) -> bool:
        return bool(self.pose or self.edges or self.joints)


def read_table(path: Path, options: Options) -> Table:
    moving = options.description.joint_above.values() if options.description else ()
    joints = [joint.name for joint in moving if joint.kind != "fixed"]
    with naming(path):
        return _Reader(read_sheet(path, options.columns, joints), options).table(path)


def paired(tables: list[Table], options: Options) -> list[Table]:
    """Give the tables that have only wrenches the poses of those that have only poses."""
    posed = [table for table in tables if table.wrench is None]
    if options.joints_suffice and all(each.wrench is None and each.joints for each in tables):
        return tables
    if not posed:
        return tables
    bare = [table for table in tables if table.wrench is not None and not table.has_poses]
    if not bare:
        raise WrenchToolsError(
            f"{posed[0].path} has no columns {' '.join(WRENCH)}, and no table needs its poses"
        )
    if untimed := [table.path for table in bare + posed if not table.timed]:
        raise WrenchToolsError(f"{untimed[0]} needs a column t, to be matched with the other table")
    if len(bare) != len(posed):
        raise WrenchToolsError("give one table of poses for each table of wrenches, in that order")
    joined = [
        replace(
            poses, path=each.path, wrench=each.wrench, frame=each.frame, has_units=each.has_units
        )
        for each, poses in zip(bare, posed, strict=True)
    ]
    return [table for table in tables if table.wrench is not None and table.has_poses] + joined


class _Reader:
    def __init__(self, sheet: Sheet, options: Options) -> None:
        self._sheet, self._options = sheet, options
        self._groups: dict[str, dict[str, int]] = defaultdict(dict)
        for index, column in enumerate(sheet.columns):
            self._groups[column.group][f"{column.joint}/{column.role}".lstrip("/")] = index
        self._unsorted_line = 0
        self._topics = any(group.startswith("/") for group in self._groups)

    def table(self, path: Path) -> Table:
        table = Table(path, timed=any(map(self._has_time, self._groups.values())))
        if wrenches := self._having(WRENCH):
            group = wrenches[0]
            if len(wrenches) > 1 or (self._topics and self._options.topic):
                group = self._options.choose_topic(wrenches, Path("it"))
            track = self._track(group, WRENCH)
            table.wrench = Track(track.stamps, track.values * (-1 if self._sheet.negated else 1))
            table.frame = self._sheet.frames.get(group, "").lstrip("/")
            table.has_units = any(self._sheet.columns[self._groups[group][r]].scale for r in WRENCH)
        for column in self._sheet.columns:
            if column.role == "joint":
                table.joints[column.joint] = self._joint(column.group, column.joint)
        self._add_poses(table)
        table.unsorted_line = self._unsorted_line
        if table.wrench is None and not table.has_poses:
            raise NoStreams(
                f"it has neither the columns {' '.join(WRENCH)}, nor a pose. Joints need --urdf"
            )
        return table

    def _joint(self, group: str, name: str) -> Track:
        """Return the position, the velocity and the effort. What the table lacks is NaN."""
        track, rows = self._track(group, [f"{name}/joint"]), self._rows(group, [f"{name}/joint"])
        values = np.pad(track.values, ((0, 0), (0, 2)), constant_values=np.nan)
        for k, role in enumerate(("velocity", "effort"), 1):
            if (index := self._groups[group].get(f"{name}/{role}")) is not None:
                scale = self._sheet.columns[index].scale or 1.0
                values[:, k] = self._sheet.values[rows, index] * scale
        return Track(track.stamps, values)

    def _add_poses(self, table: Table) -> None:
        plain = []
        for group in self._having(QUATERNION) or self._having(MATRIX):
            topic, *frames = group.strip("/").split("/")
            if topic in ("tf", "tf_static") and len(frames) == 2:
                table.edges[frames[1]] = self._edge(group, frames[0], topic == "tf_static")
            else:
                plain.append(group)
        if len(plain) > 1:
            raise WrenchToolsError(f"it has several poses, {listed(plain)}: keep the sensor's")
        down = self._having(GRAVITY)
        if plain:
            has_own_frame = table.wrench is None or plain[0] not in self._having(WRENCH)
            base = self._sheet.frames.get(plain[0], "") if has_own_frame else ""
            table.pose = self._edge(plain[0], base.lstrip("/") or "base", False)
            if down and not self._options.gravity:
                table.gravity = self._gravity_in_base(
                    table.pose.track, self._track(down[0], GRAVITY)
                )
        elif down and not table.has_poses:
            table.pose, table.gravity = self._level(self._track(down[0], GRAVITY))

    def _edge(self, group: str, parent: str, static: bool) -> PoseTrack:
        turn = QUATERNION if "qw" in self._groups[group] else MATRIX
        has_position = group in self._having(POSITION)
        track = self._track(group, turn + POSITION * has_position)
        values, is_finite = track.values, np.isfinite(track.values).all(axis=1)
        if turn == MATRIX:
            matrices = values[:, :9].reshape(-1, 3, 3)
            error = abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
            error += np.linalg.det(np.nan_to_num(matrices)) < 0
        else:
            error = abs(np.linalg.norm(values[:, :4], axis=1) - 1)
        lines = self._sheet.lines[self._rows(group, turn + POSITION * has_position)]
        self._unsorted_line = int(min(lines[1:][np.diff(track.stamps) <= 0], default=0))
        if (bad := is_finite & (error > 0.02)).any():
            raise WrenchToolsError(f"line {lines[bad][0]}: {turn[0]}…{turn[-1]} are no rotation")
        if not is_finite.any():
            raise WrenchToolsError(f"no row has a pose in {turn[0]}…{turn[-1]}")
        xyzw = (
            Rotation.from_matrix(matrices[is_finite]).as_quat()
            if turn == MATRIX
            else values[is_finite, :4]
        )
        xyz = values[is_finite, -3:] if has_position else np.zeros((len(xyzw), 3))
        if (travel := np.ptp(xyz, axis=0).max()) > _FARTHEST:
            raise WrenchToolsError(
                f"the position changes by {travel:.0f} m. If that is mm, write x [mm] in the header"
            )
        xyzw = xyzw / np.linalg.norm(xyzw, axis=1, keepdims=True)
        return PoseTrack(
            parent, Track(track.stamps[is_finite], np.hstack([xyz, xyzw])), static, has_position
        )

    def _gravity_in_base(self, pose: Track, down: Track) -> tuple[float, ...] | None:
        pose, down = pose.in_order().without_holds(), down.in_order()
        if not np.array_equal(pose.stamps, down.stamps):
            return None
        in_base = Rotation.from_quat(pose.values[:, 3:]).apply(down.values)
        if in_base.std(axis=0).max() > 0.05 * _strength(down):
            raise WrenchToolsError(
                "gx gy gz disagree with the rotation. Drop one, or give --gravity"
            )
        return tuple(in_base.mean(axis=0) * _strength(down) / np.linalg.norm(in_base.mean(axis=0)))

    def _level(self, down: Track) -> tuple[PoseTrack, tuple[float, ...]]:
        """Return poses in a frame whose z points up. Its heading is made up."""
        down = down[np.all(np.isfinite(down.values), axis=1)]
        strength, (x, y, z) = _strength(down), down.values.T
        tilt = np.stack([np.arctan2(-y, -z), np.arctan2(x, np.hypot(y, z))], axis=1)
        poses = np.hstack([np.zeros((len(x), 3)), Rotation.from_euler("xy", tilt).as_quat()])
        return PoseTrack(LEVEL, Track(down.stamps, poses), has_position=False), (0, 0, -strength)

    def _having(self, roles: Sequence[str]) -> list[str]:
        """Return the groups with all these columns. One with only some has a column missing."""
        whole = [group for group, found in self._groups.items() if all(r in found for r in roles)]
        for group, found in self._groups.items():
            if not whole and sum(role in found for role in roles) > len(roles) / 2:
                lacking = [role for role in roles if role not in found]
                raise WrenchToolsError(
                    f"{group or 'the header'} lacks the column {listed(lacking)}"
                )
        return whole

    def _rows(self, group: str, roles: Sequence[str]) -> Mask:
        """Return the rows that this stream fills. In PlotJuggler's export, streams take turns."""
        filled = self._sheet.filled[:, [self._groups[group][role] for role in roles]]
        if (partly := filled.any(axis=1) & ~filled.all(axis=1)).any():
            empty = roles[int(np.argmin(filled[partly][0]))]
            raise WrenchToolsError(f"line {self._sheet.lines[partly][0]}: {empty} is empty")
        return np.asarray(filled.all(axis=1))

    def _track(self, group: str, roles: Sequence[str]) -> Track:
        rows, indices = self._rows(group, roles), [self._groups[group][role] for role in roles]
        scales = [self._sheet.columns[index].scale or 1.0 for index in indices]
        return Track(self._stamps(group, rows), self._sheet.values[:, indices][rows] * scales)

    @staticmethod
    def _has_time(found: dict[str, int]) -> bool:
        return bool({"t", "stamp", "sec"} & found.keys())

    def _stamps(self, group: str, rows: Mask) -> Times:
        """A stream's own stamps are the better, but only if every stream has them."""
        streams = [found for found in self._groups.values() if len(found) > 2 and "t" not in found]
        own = self._has_time(self._groups[group]) and all(map(self._has_time, streams))
        shared = (found for _, found in sorted(self._groups.items()) if self._has_time(found))
        found = self._groups[group] if own else next(shared, None)
        if found is None:
            return np.flatnonzero(rows) * _ROW
        index = found.get("sec", found.get("stamp", found.get("t", 0)))
        times: Array = self._sheet.values[rows, index]
        if (bad := ~np.isfinite(times)).any():
            raise WrenchToolsError(f"line {self._sheet.lines[rows][bad][0]} has no time")
        unit = TIME_UNITS.get(self._options.time_unit) or self._sheet.columns[index].scale or 1.0
        if (largest := abs(times).max(initial=0)) * unit > 2**31:
            fitting = next((name for name, s in TIME_UNITS.items() if largest * s < 2**31), "UNIT")
            raise WrenchToolsError(
                f"the time {largest:.0f} cannot be in {self._options.time_unit or 'seconds'}: "
                f"give --time-unit {fitting}"
            )
        whole, each = np.floor(times), round(unit * 1e9)
        stamps = whole.astype(np.int64) * each + np.round((times - whole) * each).astype(np.int64)
        if "sec" in found and "nanosec" in found:
            stamps += np.nan_to_num(self._sheet.values[rows, found["nanosec"]]).astype(np.int64)
        return stamps


def _strength(down: Track) -> float:
    lengths = np.linalg.norm(down.values, axis=1)
    if not len(lengths) or not 1.2 < np.median(lengths) < 30 or not lengths.all():
        raise WrenchToolsError("gx gy gz must be gravity in m/s², about 9.81 long")
    return float(np.median(lengths))
