"""Repairing an MCAP file that was cut off, by keeping the part that can be read."""

import shutil
from pathlib import Path
from struct import pack, unpack
from typing import BinaryIO

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _CHUNK, _DATA_END = 0x02, 0x06, 0x0F


def is_cut_off(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(8) != _MAGIC:
            return False
        file.seek(-8, 2)
        return file.read() != _MAGIC or file.tell() == 8


def salvage(path: Path, copy: Path) -> None:
    """Copy the records that are whole, and end them with a footer without an index."""
    shutil.copyfile(path, copy)
    with copy.open("r+b") as file:
        size = file.seek(0, 2)
        end, kind = _skip_records(file, len(_MAGIC), size)
        file.seek(end + 9 + 28)
        loose = b""
        if kind == _CHUNK and file.read(4) == bytes(4):  # not compressed: keep its records
            start = file.tell() + 8
            last, _ = _skip_records(file, start, size)
            file.seek(start)
            loose = file.read(last - start)
        file.seek(end)
        file.write(loose + pack("<BQQQI", _FOOTER, 20, 0, 0, 0) + _MAGIC)
        file.truncate()


def _skip_records(file: BinaryIO, at: int, size: int) -> tuple[int, int]:
    """Return where the whole records of data end, and the kind of the record there."""
    while at + 9 <= size:
        file.seek(at)
        kind, length = unpack("<BQ", file.read(9))
        if kind in (0, _FOOTER, _DATA_END) or at + 9 + length > size:
            return at, kind
        at += 9 + length
    return at, 0
