"""`cdr`'s readers for a stream, whose names repeat: a layout is parsed once, then only checked.

A message takes the short way if its length and every byte of its names are those of one that `cdr`
has read. All others go to `cdr`, which also raises the errors.
"""

from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

from wrench_tools import cdr
from wrench_tools.cdr import LAST_STAMP, SECOND
from wrench_tools.messages import JointState, Transform

_MOST_LAYOUTS = 64


def _order(data: bytes) -> str:
    return "<" if data[1] else ">"


class WrenchReader:
    def __init__(self) -> None:
        self._length, self._layout, self._frame = -1, Struct(""), ""
        self._mark = self._name = b""

    def read(self, data: bytes) -> tuple[int, str, Sequence[float]]:
        if len(data) == self._length:
            values = self._layout.unpack_from(data)
            stamp = values[1] * SECOND + values[2]
            if values[3] == self._name and values[0] == self._mark and stamp < LAST_STAMP:
                return stamp, self._frame, values[4:]
        sample = cdr.read_wrench(data)
        size = 5 + len(sample[1].encode())
        self._layout = Struct(f"{_order(data)}4siI{size}s{-size % 8}x6d")
        self._length, self._frame = len(data), sample[1]
        self._mark, self._name = data[:4], data[12 : 12 + size]
        return sample


class TransformsReader:
    def __init__(self) -> None:
        self._known: dict[object, tuple[Struct, tuple[bytes, ...], list[tuple[int, str, str]]]] = {}

    def read(self, data: bytes) -> list[Transform]:
        key = len(data), data[:8], data[16:32]  # tells most publishers apart
        if known := self._known.get(key):
            layout, names, edges = known
            each = layout.unpack_from(data, 8)
            if each[2::10] == names and max(each[::10]) < LAST_STAMP // SECOND - 5:
                return [
                    (each[k] * SECOND + each[k + 1], parent, child, each[k + 3 : k + 10])
                    for k, parent, child in edges
                ]
        transforms = cdr.read_transforms(data)
        if len(self._known) >= _MOST_LAYOUTS:
            self._known.clear()
        fields, at = _order(data), 4
        for _, parent, child, _ in transforms:
            size = 5 + len(parent.encode())
            size += -size % 4 + 5 + len(child.encode())
            padding = -(at + size) % 8
            fields, at = fields + f"iI{size}s{padding}x7d", 0
        if transforms and all(each[1] and each[2] for each in transforms):  # "" has two forms
            edges = [(10 * k, parent, child) for k, (_, parent, child, _) in enumerate(transforms)]
            layout = Struct(fields)
            self._known[key] = layout, layout.unpack_from(data, 8)[2::10], edges
        return transforms


class _JointLayout(NamedTuple):
    numbers: Struct
    mark: bytes
    block: bytes  # the frame and the names
    names: tuple[str, ...]
    counts: tuple[int, int, int]


class JointStateReader:
    def __init__(self) -> None:
        self._known: dict[int, _JointLayout] = {}

    def read(self, data: bytes) -> JointState:
        if known := self._known.get(len(data)):
            numbers, mark, block, names, counts = known
            if data.startswith(mark) and data.startswith(block, 12):
                each = numbers.unpack_from(data)
                stamp, second = each[0] * SECOND + each[1], 3 + counts[0]
                third = second + 1 + counts[1]
                if (each[2], each[second], each[third]) == counts and stamp < LAST_STAMP:
                    arrays = each[3:second], each[second + 1 : third], each[third + 1 :]
                    return JointState(stamp, names, *arrays)
        state = cdr.read_joint_state(data)
        if len(self._known) >= _MOST_LAYOUTS:
            self._known.clear()
        end = at = cdr.read_joint_names(data)[1]
        fields = f"{_order(data)}4xiI{end - 12}x"
        counts = len(state.position), len(state.velocity), len(state.effort)
        for count in counts:
            before = -at % 4
            after = -(at + before) % 8 if count else 0  # an empty array is not aligned
            fields, at = f"{fields}{before}xI{after}x{count}d", at + before + 4 + after + 8 * count
        self._known[len(data)] = _JointLayout(
            Struct(fields), data[:4], data[12:end], state.names, counts
        )
        return state
