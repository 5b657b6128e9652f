"""Readers that take one stream, such as a wrench or a pose, out of each block of a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.errors import Cause, WrenchToolsError, listed
from wrench_tools.recordings import columns
from wrench_tools.recordings.columns import A_B_C, JOINT_FIELDS, POSITION, RX_RY_RZ, Joints
from wrench_tools.recordings.options import ANGLES
from wrench_tools.recordings.row_times import RowTimes
from wrench_tools.recordings.sheet import Block, Sheet
from wrench_tools.recordings.tracks import JointStream, PoseStream, Stream, Track
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.arrays import Array, Indices, Mask
from wrench_tools.spatial.flat import LARGEST
from wrench_tools.spatial.si import LARGEST_ANGLE, NotSI

_GRAVITY_ROWS = 100_000  # enough to know the strength and the direction of gravity


class StreamReader:
    """Reads some roles of one group, in SI units. `frame` is the group's frame_id."""

    def __init__(self, sheet: Sheet, group: str, roles: Sequence[str], width: int = 0) -> None:
        self._sheet, self.group, self.roles = sheet, group, roles
        self._indices = [sheet.groups[group][role] for role in roles]
        sheet.use(self._indices)
        self.factors = [sheet.factor(index) for index in self._indices]
        self.stream = Stream(width or len(roles))
        self._labels: dict[str, str] = {}

    @property
    def frame(self) -> str:
        return self._labels.get("frame_id", "").lstrip("/")

    def read(self, block: Block, times: RowTimes) -> None:
        """Take the rows that this stream fills. PlotJuggler fills one stream in each row."""
        values = np.column_stack([self._sheet.numbers(block, index) for index in self._indices])
        rows = np.ones(len(values), bool)
        if np.isnan(values).any():
            filled = np.column_stack([block.filled(index) for index in self._indices])
            rows = np.asarray(filled.all(axis=1))
            if (partly := filled.any(axis=1) & ~rows).any():
                empty = self.roles[int(np.argmin(filled[partly][0]))]
                raise WrenchToolsError(f"line {block.lines[partly][0]}: {empty} is empty")
        self._read_labels(block)
        values = values[rows] * [factor or 1.0 for factor in self.factors]
        self._add(Track(times.stamps(self.group, rows), values), block.lines[rows])

    def _add(self, track: Track, lines: Indices) -> None:
        self.stream.append(track)

    def _read_labels(self, block: Block) -> None:
        for role in {"frame_id", "child_frame_id"} & self._sheet.groups[self.group].keys():
            cells = block.cells(self._sheet.groups[self.group][role])
            for line, cell in zip(block.lines.tolist(), cells, strict=True):
                if cell and self._labels.setdefault(role, cell) != cell:
                    raise WrenchToolsError(f"line {line}: the frame changes to {cell!r}")


class PoseReader(StreamReader):
    """Reads a rotation in any spelling, and any position, as x y z qx qy qz qw."""

    def __init__(self, sheet: Sheet, group: str, rotation: tuple[str, ...], angles: str) -> None:
        # Another group's x and y, such as a cursor's, are no position with a column missing.
        is_unrelated = not sheet.groups[group].keys() & set(POSITION)
        self.has_position = group in sheet.having(POSITION, is_optional=is_unrelated)
        super().__init__(sheet, group, rotation + POSITION * self.has_position, 7)
        self.rotation, self.unsorted_line = rotation, 0
        self._last = np.iinfo(np.int64).min
        self.label = f"{rotation[0]}…{rotation[-1]}"
        self._angles = angles or ("fixed-xyz" if rotation == columns.ROLL_PITCH_YAW else "rotvec")
        if not angles and rotation in (A_B_C, RX_RY_RZ):
            doubt = f"{' '.join(rotation)} can be a rotation vector or three angles"
            if rotation == A_B_C or self.factors[0] not in (None, 1):
                raise WrenchToolsError(f"{doubt}. Give {ANGLES}")
            sheet.note(f"{doubt}, and are read as the first. To say which, give {ANGLES}")

    def _add(self, track: Track, lines: Indices) -> None:
        late = lines[track.stamps <= np.append(self._last, track.stamps[:-1])[: len(lines)]]
        self.unsorted_line = self.unsorted_line or int(min(late, default=0))
        self._last = track.stamps[-1] if len(track) else self._last
        is_finite = np.all(abs(track.values) < LARGEST, axis=1)
        track, lines = track[is_finite], lines[is_finite]
        if len(track):
            xyz = track.values[:, -3:] if self.has_position else np.zeros((len(track), 3))
            xyzw = self._quaternions(track.values[:, : len(self.rotation)], lines)
            self.stream.append(Track(track.stamps, np.hstack([xyz, xyzw])))

    def _quaternions(self, values: Array, lines: Indices) -> Array:
        if self.rotation == columns.QUATERNION:
            lengths = np.linalg.norm(values, axis=1)
            self._check(abs(lengths - 1), lines)
            return values / lengths[:, None]
        if self.rotation == columns.MATRIX:
            matrices = values.reshape(-1, 3, 3)
            error = abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
            self._check(error + (np.linalg.det(matrices) < 0), lines)
            return Rotation.from_matrix(matrices).as_quat()
        is_large = abs(values).max(axis=1) > LARGEST_ANGLE
        if is_large.any() and not self.factors[0]:
            raise NotSI(
                f"line {lines[is_large][0]}: {self.label} are more than a turn, so they seem to "
                "be degrees. Give --units deg, or --units deg mm if the position is in mm, or "
                f"write {self.rotation[0]} [deg] in the header"
            )
        kind, _, axes = self._angles.partition("-")
        if not axes or self.rotation == columns.ROTATION_VECTOR:
            return Rotation.from_rotvec(np.ascontiguousarray(values)).as_quat()
        if self.rotation != A_B_C and len(set(axes)) == 3:  # the columns' names say their axes
            values = values[:, ["xyz".index(axis) for axis in axes]]
        return Rotation.from_euler(axes.upper() if kind == "moving" else axes, values).as_quat()

    def _check(self, error: Array, lines: Indices) -> None:
        if (bad := error > 0.02).any():
            raise WrenchToolsError(f"line {lines[bad][0]}: {self.label} are no rotation")


class JointReader:
    """Reads one group's joints, whether the header names them or the cells do."""

    def __init__(self, sheet: Sheet, group: str, joints: Joints) -> None:
        self._sheet, self.group, self._joints = sheet, group, joints
        # Each place is a joint or a slot, with the index of each of its columns.
        places: dict[str, dict[str, int]] = defaultdict(dict)
        for index in sheet.groups[group].values():
            column = sheet.columns[index]
            places[column.joint or column.slot][column.role] = index
        self.places = {
            place: found
            for place, found in places.items()
            if found.keys() & JOINT_FIELDS.keys() and (place in joints or "name" in found)
        }
        self.has_positions = any("position" in found for found in self.places.values())
        for found in self.places.values():
            sheet.use([k for role, k in found.items() if role == "position" or k in sheet.twice])
        self._unknown: set[str] = set()
        self._factor = cache(sheet.factor)
        self._streams: dict[str, Stream] = defaultdict(lambda: Stream(len(JOINT_FIELDS)))

    def read(self, block: Block, times: RowTimes) -> None:
        by_joint: dict[str, Array] = defaultdict(lambda: np.full((len(block.lines), 3), np.nan))
        for place, indices in self.places.items():
            is_slot = "name" in indices
            cells = block.cells(indices["name"]) if is_slot else [place] * len(block.lines)
            names = np.array(cells)
            joints = [joint for joint in self._joints if joint in names] if is_slot else [place]
            self._unknown |= set(names.tolist()) - {"", *joints}
            for k, field in enumerate(JOINT_FIELDS):
                if joints and field in indices:
                    numbers = self._sheet.numbers(block, indices[field])
                    for joint in joints:
                        rows = names == joint
                        factor = self._factor(indices[field], joint)
                        if not factor and field == "velocity" and "position" in indices:
                            factor = self._factor(indices["position"], joint)  # per second
                        by_joint[joint][rows, k] = numbers[rows] * (factor or 1)
        is_sound = ~self._garbled_rows(block, by_joint)
        for joint, values in by_joint.items():
            needed = values[:, :1] if self.has_positions else values
            if (rows := (abs(needed) < LARGEST).any(axis=1) & is_sound).any():
                self._streams[joint].append(Track(times.stamps(self.group, rows), values[rows]))

    def _garbled_rows(self, block: Block, by_joint: dict[str, Array]) -> Mask:
        """If a joint that is mostly fine has a huge position, the whole row may be garbage."""
        rows = np.zeros(len(block.lines), bool)
        for joint, values in by_joint.items():
            is_huge = abs(values[:, 0]) >= LARGEST
            if 0 < is_huge.mean() < 0.5:
                rows |= is_huge
                self._sheet.note(
                    f"{Cause.BAD_JOINT_STATE}: the position of {joint!r} is not finite in some "
                    "rows, so the joints of those rows are left out"
                )
        return rows

    def streams(self) -> Iterator[JointStream]:
        """Joints with the same stamps share their messages."""
        left = dict(self._streams)
        if self._unknown:
            words = f"the URDF has no moving joint {listed(sorted(self._unknown))}"
            if not left:
                raise WrenchToolsError(f"{words}. It has {listed(self._joints)}")
            self._sheet.note(f"{words}, so those values are left out")
        while left:
            first = next(iter(left.values()))
            names = tuple(name for name, stream in left.items() if stream.has_stamps_of(first))
            stream, has_field = Stream(3 * len(names)), np.zeros(3, bool)
            for blocks in zip(*[left.pop(name).blocks() for name in names], strict=True):
                values = np.stack([block.values for block in blocks], axis=2)
                has_field |= np.isfinite(values).any(axis=(0, 2))
                stream.append(Track(blocks[0].stamps, values.reshape(len(values), -1)))
            yield JointStream(names, stream, *has_field.tolist())


def gravity_in_base(poses: Stream, gravity: Stream) -> tuple[float, ...] | None:
    """The columns gx gy gz are gravity in the sensor's axes. Return it in the base's axes."""
    pose = poses[:_GRAVITY_ROWS].in_order().without_holds(7)
    down = _finite(gravity[:_GRAVITY_ROWS]).in_order()
    if not np.array_equal(pose.stamps, down.stamps):
        return None
    in_base = Rotation.from_quat(pose.values[:, 3:]).apply(down.values)
    if in_base.std(axis=0).max() > 0.05 * _strength(down):
        raise WrenchToolsError("gx gy gz disagree with the rotation. Drop one, or give --gravity")
    return tuple(in_base.mean(axis=0) * _strength(down) / np.linalg.norm(in_base.mean(axis=0)))


def level_poses(gravity: Stream) -> tuple[PoseStream, tuple[float, ...]]:
    """Return poses in a frame whose z points up, and gravity in it. Its heading is made up."""
    strength, poses = _strength(_finite(gravity[:_GRAVITY_ROWS])), Stream(7)
    for down in filter(len, map(_finite, gravity.blocks())):
        _strength(down)
        x, y, z = down.values.T
        tilt = np.stack([np.arctan2(-y, -z), np.arctan2(x, np.hypot(y, z))], axis=1)
        xyzw = Rotation.from_euler("xy", tilt).as_quat()
        poses.append(Track(down.stamps, np.hstack([np.zeros((len(x), 3)), xyzw])))
    return PoseStream(LEVEL, poses, has_position=False), (0, 0, -strength)


def _finite(down: Track) -> Track:
    return down[np.all(np.isfinite(down.values), axis=1)]


def _strength(down: Track) -> float:
    lengths = np.linalg.norm(down.values, axis=1)
    if not len(lengths) or not 1.2 < np.median(lengths) < 30 or not lengths.all():
        raise WrenchToolsError("gx gy gz must be gravity in m/s², about 9.81 long")
    return float(np.median(lengths))
