"""Readers that take one stream, such as a wrench or a pose, out of each block of a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.errors import Cause, WrenchToolsError, listed
from wrench_tools.recordings.columns import (
    JOINT_FIELDS,
    MATRIX,
    POSITION,
    QUATERNION,
    ROLL_PITCH_YAW,
    RX_RY_RZ,
    Joints,
)
from wrench_tools.recordings.row_times import RowTimes
from wrench_tools.recordings.sheet import Block, Sheet
from wrench_tools.recordings.tracks import JointStream, PoseStream, Stream, Track
from wrench_tools.robot.urdf import Description
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.arrays import Array, Indices, Mask
from wrench_tools.spatial.flat import LARGEST

_GRAVITY_ROWS = 100_000  # enough to know the strength and the direction of gravity
_LONGEST_REACH, _LONGEST_TRAVEL = 20.0, 50.0  # m, for an arm on a fixed base
_FAR_PAST = 1.0  # rad or m beyond a joint's limit
MORE_THAN_A_TURN = 6.6  # rad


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

    def __init__(self, sheet: Sheet, group: str, rotation: tuple[str, ...]) -> None:
        self.has_position = group in sheet.having(POSITION, is_optional=_is_unrelated(sheet, group))
        super().__init__(sheet, group, rotation + POSITION * self.has_position, 7)
        self.rotation, self.unsorted_line = rotation, 0
        self._last = np.iinfo(np.int64).min
        self.label = f"{rotation[0]}…{rotation[-1]}"
        if rotation == RX_RY_RZ and (self.factors[0] or 1) != 1:
            raise WrenchToolsError(
                "rx ry rz in degrees can be a rotation vector or three angles. Give --columns "
                "rx=roll ry=pitch rz=yaw, or --columns rx=rotvec_x ry=rotvec_y rz=rotvec_z"
            )
        if rotation == RX_RY_RZ:
            sheet.note(
                "rx ry rz are read as a rotation vector. If they are three angles, give "
                "--columns rx=roll ry=pitch rz=yaw"
            )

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
        if self.rotation == QUATERNION:
            lengths = np.linalg.norm(values, axis=1)
            self._check(abs(lengths - 1), lines)
            return values / lengths[:, None]
        if self.rotation == MATRIX:
            matrices = values.reshape(-1, 3, 3)
            error = abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
            self._check(error + (np.linalg.det(matrices) < 0), lines)
            return Rotation.from_matrix(matrices).as_quat()
        is_large = abs(values).max(axis=1) > MORE_THAN_A_TURN
        if is_large.any() and not self.factors[0]:
            raise WrenchToolsError(
                f"line {lines[is_large][0]}: {self.label} are more than a turn, so they seem to "
                "be degrees. Give --units deg, or --units deg mm if the position is in mm, or "
                f"write {self.rotation[0]} [deg] in the header"
            )
        if self.rotation == ROLL_PITCH_YAW:
            return Rotation.from_euler("xyz", values).as_quat()
        return Rotation.from_rotvec(np.ascontiguousarray(values)).as_quat()

    def _check(self, error: Array, lines: Indices) -> None:
        if (bad := error > 0.02).any():
            raise WrenchToolsError(f"line {lines[bad][0]}: {self.label} are no rotation")


def _is_unrelated(sheet: Sheet, group: str) -> bool:
    """Another group's x and y, such as a cursor's, are no position with a column missing."""
    return not sheet.groups[group].keys() & set(POSITION)


class JointReader:
    """Reads one group's joints, whether the header names them or the cells do."""

    def __init__(self, sheet: Sheet, group: str, joints: Joints) -> None:
        self._sheet, self.group, self._joints = sheet, group, joints
        found = sheet.groups[group]
        places = [key.removesuffix("/position") for key in found if key.endswith("/position")]
        # Each place is a joint or a slot, with the index of each of its columns.
        self.places = {
            place: {r: found[k] for r in ("name", *JOINT_FIELDS) if (k := f"{place}/{r}") in found}
            for place in places
            if sheet.columns[found[f"{place}/position"]].joint or f"{place}/name" in found
        }
        sheet.use([indices["position"] for indices in self.places.values()])
        self._unknown: set[str] = set()
        self._factors: dict[tuple[int, str], float] = {}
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
                        by_joint[joint][rows, k] = numbers[rows] * factor
        is_sound = ~self._garbled_rows(block, by_joint)
        for joint, values in by_joint.items():
            if (rows := (abs(values[:, 0]) < LARGEST) & is_sound).any():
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
            yield JointStream(names, stream, bool(has_field[1]), bool(has_field[2]))

    def _factor(self, index: int, joint: str) -> float:
        if (index, joint) not in self._factors:
            self._factors[index, joint] = self._sheet.factor(index, joint) or 1.0
        return self._factors[index, joint]


def position_doubts(pose: PoseStream) -> Iterator[str]:
    """Yield a note if the positions cannot be in metres."""
    low, high = _extremes(pose.stream, 3)
    fix = "If that is mm, give --units mm, or write x [mm] in the header"
    if (travel := (high - low).max()) > _LONGEST_TRAVEL:
        raise WrenchToolsError(f"the position changes by {travel:.0f} m. {fix}")
    if (reach := np.maximum(-low, high).max()) > _LONGEST_REACH:
        yield f"a position of {reach:.0f} m is beyond any arm's reach. {fix}"


def joint_doubts(joints: JointStream, description: Description) -> Iterator[str]:
    """Yield a note if the joints cannot be in SI units, with the unit that is likely."""
    by_name, found = {joint.name: joint for joint in description.joint_above.values()}, {}
    lows, highs = _extremes(joints.stream, len(joints.names))
    for name, low, high in zip(joints.names, lows, highs, strict=True):
        lower, upper = by_name[name].limits
        value = low if lower - low > high - upper else high
        is_prismatic = by_name[name].kind == "prismatic"
        is_far_past = max(lower - low, high - upper) > _FAR_PAST
        if is_far_past and (is_prismatic or abs(value) > MORE_THAN_A_TURN):
            found[("m", "mm", "mm") if is_prismatic else ("rad", "degrees", "deg")] = name, value
    for (read, likely, flag), (name, value) in found.items():
        yield (
            f"{name!r} reaches {value:.4g} {read}, far past its limits: the joints seem to be in "
            f"{likely}. If so, give --units {flag}"
        )


def _extremes(stream: Stream, width: int) -> tuple[Array, Array]:
    blocks = (block.values[:, :width] for block in stream.blocks())
    both = np.array([(values.min(axis=0), values.max(axis=0)) for values in blocks])
    return both[:, 0].min(axis=0), both[:, 1].max(axis=0)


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
