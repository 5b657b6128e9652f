"""The serialized form of the three messages that come a thousand times a second.

Building a message object costs more than all the arithmetic on it, so these are read and written
as bytes: plain CDR, in which a four-byte header gives the byte order and every number is aligned
to its own size, counted from the end of that header. Stamps are nanoseconds.

The names in a stream repeat. So a reader parses each layout once, and then only checks it.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from struct import Struct, pack, unpack_from
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import Cause, SampleError
from wrench_tools.messages import HeldPart, JointState, Transform
from wrench_tools.spatial.flat import Six

SECOND = 1_000_000_000
LAST_STAMP = 2**31 * SECOND
_LITTLE_ENDIAN = b"\x00\x01\x00\x00"
_BYTE_ORDERS = {b"\x00\x00": ">", b"\x00\x01": "<"}
_START, _DOUBLE = Struct("<4siI"), np.dtype("<f8")
_MOST_LAYOUTS = 64  # of one type of message
_Fields = TypeVar("_Fields")
_Unpack = Callable[[bytes], tuple[Any, ...]]


class _Parser:
    """Walks through one message, and builds two `struct` formats. Bad bytes raise `ValueError`.

    `numbers` reads the stamps and the floats. `layout` reads the byte order, the texts and the
    counts: messages that agree in those have their numbers in the same places.
    """

    def __init__(self, data: bytes) -> None:
        if data[:2] not in _BYTE_ORDERS:
            raise ValueError("no byte order")
        self._data, self._order = data, _BYTE_ORDERS[data[:2]]
        self.numbers, self.layout = f"{self._order}4x", "2s2x"
        self.end = 4
        self._number_count = 0

    def stamp(self) -> int:
        """Return the index of the seconds among the numbers. The nanoseconds follow them."""
        self._take(8, 4, "iI")
        self._number_count += 2
        return self._number_count - 2

    def floats(self, count: int) -> slice:
        """Return the place of these floats among the numbers."""
        if count:  # an empty array is not aligned
            self._take(8 * count, 8, f"{count}d")
        self._number_count += count
        return slice(self._number_count - count, self._number_count)

    def count(self) -> int:
        return unpack_from(f"{self._order}I", self._take(4, 4))[0]

    def text(self) -> str:
        text = self._take(self.count(), 1)
        if text and text[-1]:
            raise ValueError("no zero ends the text")
        return text[:-1].decode()

    def _take(self, size: int, alignment: int, number_format: str = "") -> bytes:
        padding = (4 - self.end) % alignment
        self.end += padding + size
        if self.end > len(self._data):
            raise ValueError("too short")
        self.numbers += f"{padding}x{number_format}" if number_format else f"{padding + size}x"
        self.layout += f"{padding + size}x" if number_format else f"{padding}x{size}s"
        return self._data[self.end - size : self.end]


class _Reader(Generic[_Fields]):
    """Reads one type of message. `parse` returns its texts, and the places of its numbers.

    A sender may add fewer than `spare` bytes of padding at the end.
    """

    def __init__(self, kind: str, parse: Callable[[_Parser], _Fields], spare: int = 4) -> None:
        self._kind, self._parse, self._spare = kind, parse, spare
        self._by_length: dict[int, list[tuple[_Unpack, object, _Unpack, _Fields]]] = {}

    def read(self, data: bytes) -> tuple[tuple[Any, ...], _Fields]:
        """Return all the numbers of a message, and what `parse` returns for it."""
        for read_layout, layout, read_numbers, fields in self._by_length.get(len(data), ()):
            if read_layout(data) == layout:
                return read_numbers(data), fields
        try:
            parser = _Parser(data)
            fields = self._parse(parser)
        except ValueError as error:
            raise _unreadable(self._kind, data) from error
        if len(data) - parser.end >= self._spare:
            raise _unreadable(self._kind, data)
        if sum(map(len, self._by_length.values())) >= _MOST_LAYOUTS:
            self._by_length.clear()
        read_layout, read_numbers = (Struct(x).unpack_from for x in (parser.layout, parser.numbers))
        known = read_layout, read_layout(data), read_numbers, fields
        self._by_length.setdefault(len(data), []).append(known)
        return read_numbers(data), fields


_WRENCH = _Reader("geometry_msgs/WrenchStamped", lambda p: (p.stamp(), p.text(), p.floats(6)))
_INERTIA = _Reader("geometry_msgs/InertiaStamped", lambda p: (p.stamp(), p.text(), p.floats(10)))
_TRANSFORMS = _Reader(
    "tf2_msgs/TFMessage",
    lambda p: [(p.stamp(), p.text(), p.text(), p.floats(7)) for _ in range(p.count())],
)


def _parse_joint_state(parser: _Parser) -> tuple[tuple[str, ...], list[slice]]:
    parser.stamp()
    parser.text()  # the frame, which means nothing here
    names = tuple(parser.text() for _ in range(parser.count()))
    return names, [parser.floats(parser.count()) for _ in range(3)]


# rmw reserves alignment for empty arrays too.
_JOINT_STATE = _Reader("sensor_msgs/JointState", _parse_joint_state, spare=16)


def read_wrench(data: bytes) -> tuple[int, str, Sequence[float]]:
    """Return a `WrenchStamped` as its stamp, its frame, and force then torque."""
    numbers, (stamp, frame, six) = _WRENCH.read(data)
    return _stamp(numbers, stamp), frame, numbers[six]


def read_inertia(data: bytes) -> HeldPart:
    """Return an `InertiaStamped`."""
    numbers, (stamp, frame, ten) = _INERTIA.read(data)
    return HeldPart(_stamp(numbers, stamp), frame, numbers[ten])


def read_transforms(data: bytes) -> list[Transform]:
    """Return the transforms of a `TFMessage`."""
    numbers, edges = _TRANSFORMS.read(data)
    return [(_stamp(numbers, k), parent, child, numbers[pose]) for k, parent, child, pose in edges]


def read_joint_state(data: bytes) -> JointState:
    """Return a `JointState`. Its arrays may differ in length, as the sender left them."""
    numbers, (names, (q, v, effort)) = _JOINT_STATE.read(data)
    return JointState(_stamp(numbers, 0), names, numbers[q], numbers[v], numbers[effort])


def read_text(data: bytes) -> str:
    """Return the content of a `String`."""
    try:
        return _Parser(data).text()
    except ValueError as error:
        raise _unreadable("std_msgs/String", data) from error


def _stamp(numbers: tuple[int, ...], index: int) -> int:
    stamp = numbers[index] * SECOND + numbers[index + 1]
    if stamp >= LAST_STAMP:
        raise SampleError(Cause.UNREADABLE_MESSAGE, "a message's stamp is no ROS time")
    return stamp


class WrenchWriter:
    """Writes `WrenchStamped` messages that all have one frame."""

    def __init__(self, frame: str) -> None:
        self._frame = _padded(_texts(frame), 8)
        self._pack = Struct(f"<4siI{len(self._frame)}s6d").pack

    def write(self, stamp: int, wrench: Six) -> bytes:
        return self._pack(_LITTLE_ENDIAN, stamp // SECOND, stamp % SECOND, self._frame, *wrench)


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


def _unreadable(kind: str, data: bytes) -> SampleError:
    return SampleError(Cause.UNREADABLE_MESSAGE, f"a message of {len(data)} bytes is not a {kind}")
