"""The serialized form of the three messages that come a thousand times a second.

Building a message object costs more than all the arithmetic on it, so these are read and written
as bytes: plain CDR, in which a four-byte header gives the byte order and every number is aligned
to its own size, counted from the end of that header. Stamps are nanoseconds.
"""

from collections.abc import Sequence
from functools import lru_cache
from struct import Struct, pack, unpack_from
from struct import error as StructError
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wrench_tools.errors import Cause, SampleError, WrenchToolsError
from wrench_tools.messages import HeldPart, JointState, Transform
from wrench_tools.spatial.flat import Six

SECOND = 1_000_000_000
LAST_STAMP = 2**31 * SECOND
_LITTLE_ENDIAN = b"\x00\x01\x00\x00"
_START, _DOUBLE = Struct("<4siI"), np.dtype("<f8")
_MALFORMED = (StructError, KeyError, IndexError, ValueError)


class _Layouts(NamedTuple):
    order: str
    size: Struct
    header: Struct
    six: Struct
    seven: Struct


_LAYOUTS = {
    mark: _Layouts(order, *(Struct(order + fields) for fields in ("I", "iII", "6d", "7d")))
    for mark, order in ((b"\x00\x00", ">"), (b"\x00\x01", "<"))
}


def read_wrench(data: bytes) -> tuple[int, str, Sequence[float]]:
    """Return a `WrenchStamped` as its stamp, its frame, and force then torque."""
    try:
        layouts = _LAYOUTS[data[:2]]
        stamp, frame, at = _header(data, 4, layouts)
        at += (4 - at) % 8
        _check_end(data, at + 48)
        return stamp, frame, layouts.six.unpack_from(data, at)
    except _MALFORMED as error:
        raise _unreadable("geometry_msgs/WrenchStamped", data) from error


def read_inertia(data: bytes) -> HeldPart:
    """Return an `InertiaStamped`."""
    try:
        layouts = _LAYOUTS[data[:2]]
        stamp, frame, at = _header(data, 4, layouts)
        at += (4 - at) % 8
        _check_end(data, at + 80)
        return HeldPart(stamp, frame, unpack_from(f"{layouts.order}10d", data, at))
    except _MALFORMED as error:
        raise _unreadable("geometry_msgs/InertiaStamped", data) from error


def read_transforms(data: bytes) -> list[Transform]:
    """Return the transforms of a `TFMessage`."""
    try:
        layouts = _LAYOUTS[data[:2]]
        transforms: list[Transform] = []
        at = 8
        for _ in range(layouts.size.unpack_from(data, 4)[0]):
            stamp, parent, at = _header(data, at, layouts)
            child, at = _text(data, at, layouts)
            at += (4 - at) % 8
            transforms.append((stamp, parent, child, layouts.seven.unpack_from(data, at)))
            at += 56
        _check_end(data, at)
        return transforms
    except _MALFORMED as error:
        raise _unreadable("tf2_msgs/TFMessage", data) from error


def read_joint_names(data: bytes) -> tuple[tuple[str, ...], int]:
    """Return the names in a valid `JointState`, and where they end."""
    layouts = _LAYOUTS[data[:2]]
    at = _header(data, 4, layouts)[2]
    at += -at % 4 + 4
    names = []
    for _ in range(layouts.size.unpack_from(data, at - 4)[0]):
        name, at = _text(data, at, layouts)
        names.append(name)
    return tuple(names), at


def read_joint_state(data: bytes) -> JointState:
    """Return a `JointState`. Its arrays may differ in length, as the sender left them."""
    try:
        layouts = _LAYOUTS[data[:2]]
        stamp, (names, at) = _header(data, 4, layouts)[0], read_joint_names(data)
        arrays = []
        for _ in range(3):
            at += -at % 4
            (count,) = layouts.size.unpack_from(data, at)
            at += 4
            if count:  # an empty array is not aligned
                at += (4 - at) % 8
            arrays.append(unpack_from(f"{layouts.order}{count}d", data, at))
            at += 8 * count
        _check_end(data, at, spare=16)  # rmw reserves alignment for empty arrays too
        return JointState(stamp, names, *arrays)
    except _MALFORMED as error:
        raise _unreadable("sensor_msgs/JointState", data) from error


class WrenchWriter:
    """Writes `WrenchStamped` messages that all have one frame."""

    def __init__(self, frame: str) -> None:
        self._frame = _padded(_texts(frame), 8)
        self._pack = Struct(f"<4siI{len(self._frame)}s6d").pack

    def write(self, stamp: int, wrench: Six) -> bytes:
        return self._pack(_LITTLE_ENDIAN, stamp // SECOND, stamp % SECOND, self._frame, *wrench)

    def write_each(self, stamps: NDArray[np.int64], wrenches: NDArray[np.float64]) -> list[bytes]:
        """Do `write` for each row of a batch."""
        fields = f"V4,<i4,<u4,V{len(self._frame)},(6,)<f8"
        rows = np.empty(len(stamps), fields)
        rows["f0"], rows["f3"], rows["f4"] = _LITTLE_ENDIAN, self._frame, wrenches
        rows["f1"], rows["f2"] = divmod(stamps, SECOND)
        if (rows["f1"] != stamps // SECOND).any():
            raise WrenchToolsError("a bag cannot hold times after 2038, or before 1902")
        return list(rows.view(f"V{rows.itemsize}").tolist())


def read_text(data: bytes) -> str:
    """Return the content of a `String`."""
    try:
        return _text(data, 4, _LAYOUTS[data[:2]])[0]
    except _MALFORMED as error:
        raise _unreadable("std_msgs/String", data) from error


def write_transform(stamp: int, parent: str, child: str, xyz_xyzw: Sequence[float]) -> bytes:
    """Return a `TFMessage` that holds one transform."""
    start = pack("<IiI", 1, *divmod(stamp, SECOND)) + _texts(parent, child)
    return _LITTLE_ENDIAN + _padded(start, 8) + pack("<7d", *xyz_xyzw)


def write_efforts(
    stamp: int, frame: str, names: tuple[str, ...], position: ArrayLike, effort: ArrayLike
) -> bytes:
    """Return a `JointState` with positions and efforts for at least one joint."""
    before, between = _efforts_layout(frame, names)
    start = _START.pack(_LITTLE_ENDIAN, stamp // SECOND, stamp % SECOND)
    positions, efforts = np.asarray(position, _DOUBLE), np.asarray(effort, _DOUBLE)
    return b"".join((start, before, positions.tobytes(), between, efforts.tobytes()))


@lru_cache(maxsize=8)
def _efforts_layout(frame: str, names: tuple[str, ...]) -> tuple[bytes, bytes]:
    count = pack("<I", len(names))
    return _padded(_texts(frame) + count + _texts(*names) + count, 8), bytes(4) + count


def _texts(*texts: str) -> bytes:
    encoded = (text.encode() + b"\0" for text in texts)
    return b"".join(_padded(pack("<I", len(text)) + text, 4) for text in encoded)


def _padded(data: bytes, size: int) -> bytes:
    return data + bytes(-len(data) % size)


def _header(data: bytes, at: int, layouts: _Layouts) -> tuple[int, str, int]:
    seconds, rest, size = layouts.header.unpack_from(data, at)
    stamp, end = seconds * SECOND + rest, at + 12 + size
    if data[end - 1] or stamp >= LAST_STAMP:
        raise ValueError("no header")
    return stamp, data[at + 12 : end - 1].decode(), end


def _text(data: bytes, at: int, layouts: _Layouts) -> tuple[str, int]:
    at += -at % 4 + 4
    end = at + layouts.size.unpack_from(data, at - 4)[0]
    if data[end - 1]:
        raise ValueError("no string")
    return data[at : end - 1].decode(), end


def _check_end(data: bytes, end: int, spare: int = 4) -> None:
    if not 0 <= len(data) - end < spare:  # a sender may pad to four bytes
        raise ValueError("wrong length")


def _unreadable(kind: str, data: bytes) -> SampleError:
    return SampleError(Cause.UNREADABLE_MESSAGE, f"a message of {len(data)} bytes is not a {kind}")
