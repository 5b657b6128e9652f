"""Making one part of a bag readable. The work is done on a copy: the user's files never change."""

import os
import shutil
import sqlite3
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from struct import pack, unpack
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import BinaryIO

from wrench_tools.errors import WrenchToolsError, import_optional

_MAGIC, _SQLITE, _ROS1 = b"\x89MCAP0\r\n", b"SQLite format 3\0", b"#ROSBAG V2.0\n"
_FOOTER, _CHUNK, _DATA_END = 0x02, 0x06, 0x0F


class UnreadablePart(WrenchToolsError):
    """The file's content is at fault, so other parts may still be read."""


def zstd() -> ModuleType:
    name = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    return import_optional(name, "pip install --upgrade rosbags")


def readable(part: Path, stack: ExitStack) -> tuple[Path, bool]:
    """Return a file that rosbags can read, and whether the part is cut off.

    The file may be a copy, which lasts until `stack` closes.
    """
    try:
        return _salvaged(part, stack)
    except (PermissionError, FileNotFoundError) as error:
        raise WrenchToolsError(f"{error.filename}: {error.strerror}") from error
    except (OSError, sqlite3.OperationalError) as error:
        reason = getattr(error, "strerror", None) or error
        raise WrenchToolsError(
            f"{part} cannot be read: {reason}. If it is compressed or was not closed, it "
            "needs room for a temporary copy: set TMPDIR to a folder that has room"
        ) from error
    except sqlite3.DatabaseError as error:
        raise UnreadablePart(f"{part} cannot be read as a bag ({error})") from error


def _salvaged(part: Path, stack: ExitStack) -> tuple[Path, bool]:
    def new_folder() -> Path:
        return Path(stack.enter_context(TemporaryDirectory(prefix="wrench-tools-")))

    file, packed = part, Path(f"{part}.zstd")
    logs = [log for log in (Path(f"{part}-wal"), Path(f"{part}-journal")) if _size(log)]
    # With both files, either may be the unfinished one: a killed recorder was still compressing,
    # or a player was still decompressing.
    if packed.exists() and (not part.exists() or is_cut_off(part)):
        try:
            _unpack(packed, copy := new_folder() / part.name)
            file = copy if _size(copy) >= _size(part) else part
        except zstd().ZstdError as error:
            if not part.exists():
                raise UnreadablePart(f"{packed} cannot be decompressed ({error})") from error

    def own_copy() -> Path:
        return Path(shutil.copyfile(part, new_folder() / part.name)) if file == part else file

    if logs:
        _apply_logs(file := own_copy(), logs)
    is_cut = is_cut_off(file)
    if is_cut and part.suffix == ".mcap":
        _end_mcap(file := own_copy())
    if part.suffix == ".db3" and set("?#%") & set(str(file)):  # rosbags reads the name as a URI
        (link := new_folder() / "part.db3").symlink_to(file.resolve())
        file = link
    return file, is_cut


def is_cut_off(path: Path) -> bool:
    """Tell whether a file starts as a bag, and ends too early."""
    with path.open("rb") as file:
        start, size = file.read(128), file.seek(0, os.SEEK_END)
        if any(magic.startswith(start) for magic in (_MAGIC, _SQLITE, _ROS1)):
            return True
        if start.startswith(_MAGIC):
            file.seek(-len(_MAGIC), os.SEEK_END)
            return file.read() != _MAGIC
    if start.startswith(_SQLITE):
        page_size, pages = unpack(">H10xI", start[16:32].ljust(16, b"\xff"))
        return bool(size < (65536 if page_size == 1 else page_size) * pages)
    if start.startswith(_ROS1):  # the index is written last
        index = int.from_bytes(start.partition(b"index_pos=")[2][:8], "little")
        return not 0 < index <= size
    return False


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _unpack(packed: Path, copy: Path) -> None:
    """Keep all that comes before a cut."""
    with zstd().open(packed) as source, copy.open("wb") as target, suppress(EOFError):
        while block := source.read1(2**16):
            target.write(block)


def _apply_logs(copy: Path, logs: list[Path]) -> None:
    """SQLite keeps the newest rows in a `-wal` file beside the database, which rosbags ignores."""
    for log in logs:
        shutil.copyfile(log, copy.with_name(log.name))
    with closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA journal_mode=DELETE")  # moves the rows into the database


def _end_mcap(copy: Path) -> None:
    """Keep the records that are whole, and end them with a footer without an index."""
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
