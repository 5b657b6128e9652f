"""One file of a bag, read by rosbags, and what to say if it cannot be read to its end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from wrench_tools.errors import WrenchToolsError, import_optional
from wrench_tools.recordings import bag_files
from wrench_tools.recordings.salvage import UnreadablePart, readable, zstd
from wrench_tools.recordings.source import add_notes

if TYPE_CHECKING:
    from rosbags.interfaces import Connection

_ZSTD = b"\x28\xb5\x2f\xfd"  # no CDR message starts with these bytes
_LONGEST_PAUSE, _LONGEST_OVERLAP = 10**9, 10**8  # between two parts of one recording


def rosbags(part: str) -> ModuleType:
    install = "pip install rosbags. Outside a venv, put PIP_BREAK_SYSTEM_PACKAGES=1 in front"
    return import_optional(f"rosbags.{part}", install)


class Part:
    """The file stays open until `stack` closes. `notes` gets a line for each loss."""

    def __init__(self, path: Path, notes: list[str], stack: ExitStack) -> None:
        self.path, self._notes, self._lost = path, notes, 0
        self.name = bag_files.name_of(path)
        self.is_ros1 = path.suffix in (".bag", ".active")
        reader = rosbags("rosbag1" if self.is_ros1 else "rosbag2").Reader
        file, self.is_cut_off = readable(path, stack)
        try:
            self._reader = stack.enter_context(reader(file))
        except MemoryError:
            raise
        except Exception as error:  # damage surfaces as any error of rosbags or of its libraries
            raise self._unreadable(str(error).replace(str(file), path.name)) from error
        self.connections: Sequence[Connection] = self._reader.connections
        if self.is_cut_off:
            count, seconds = self._reader.message_count, self._reader.duration / 1e9
            extent = f"{count} messages, to {seconds:.3f} s from its start"
            add_notes(notes, f"{path} is cut off: it could be read for {extent}")

    def continues(self, before: Part) -> bool:
        """Tell whether the two are parts of one recording. If not, each has its own frames."""
        name, earlier = self.name, before.name
        is_same_series = name.series == earlier.series and name.number > earlier.number
        is_empty = not (self._reader.message_count and before._reader.message_count)
        if is_same_series and (is_empty or name.is_from_a_recorder):
            return True
        pause = self._reader.start_time - before._reader.end_time
        if is_empty or pause < -_LONGEST_OVERLAP:
            return False
        return self.starts_at_end_of(before) or (is_same_series and not self.has_static_tf)

    def starts_at_end_of(self, before: Part) -> bool:
        pause = self._reader.start_time - before._reader.end_time
        return bool(-_LONGEST_OVERLAP <= pause < _LONGEST_PAUSE)

    @property
    def has_static_tf(self) -> bool:
        return any(each.msgcount and each.topic.endswith("tf_static") for each in self.connections)

    def messages(self, wanted: list[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        """Yield the messages up to any damage. One that cannot be decompressed comes out empty."""
        count = logged = 0
        try:
            for connection, logged, data in self._stored(wanted) if wanted else ():
                count += 1
                yield connection, logged, _decompressed(data) if data[:4] == _ZSTD else bytes(data)
        except (MemoryError, WrenchToolsError):
            raise
        except Exception as error:
            self._note_damage(error, sum(each.msgcount for each in wanted) - count, logged)

    def _note_damage(self, error: Exception, lost: int, logged: int) -> None:
        """A part is read several times, for different topics. The largest loss is the one noted."""
        if lost <= self._lost:
            return
        start = f"{self.path} cannot be read beyond "
        seconds, self._lost = max(logged - self._reader.start_time, 0) / 1e9, lost
        self._notes[:] = [note for note in self._notes if not note.startswith(start)]
        self._notes.append(
            f"{start}{seconds:.3f} s from its start, so {lost} messages are left out ({error})"
        )

    def _stored(self, wanted: list[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        # Without an index of its messages, rosbags finds none in an MCAP file, or stops at the
        # first that is out of order. Its plain scan reads them all.
        if self.path.suffix == ".mcap":
            storage = self._reader.storage
            if not any(chunk.channel_count for chunk in storage.chunks):
                return iter(storage.messages_scan(wanted))
        return iter(self._reader.messages(wanted))

    def _unreadable(self, reason: str) -> UnreadablePart:
        if not self.is_cut_off:
            return UnreadablePart(f"{self.path} cannot be read as a bag ({reason})")
        cure = "rosbag reindex" if self.is_ros1 else "sqlite3's .recover"
        hint = "" if self.path.suffix == ".mcap" else f". {cure} may recover some"
        return UnreadablePart(f"{self.path} is cut off: 0 messages of it could be read{hint}")


def open_bags(paths: Sequence[Path], notes: list[str], stack: ExitStack) -> list[list[Part]]:
    """Return the parts of each recording among these files and folders."""
    bags: list[list[Part]] = []
    last_file: Part | None = None
    for named in bag_files.folders_and_series(paths):
        if named[0].is_dir():
            files, left_out = bag_files.parts_in(named[0])
            add_notes(notes, *left_out)
            bags.append(_open_parts(files, notes, stack))
            if not left_out and _is_split(bags[-1]):
                add_notes(notes, *bag_files.missing_parts(files))
            last_file = None
            continue
        for part in (parts := _open_parts(named, notes, stack)):
            if last_file and part.continues(last_file):
                bags[-1].append(part)
            else:
                bags.append([part])
            last_file = part
        if _is_split(parts):
            add_notes(notes, *bag_files.missing_parts(named))
    return bags


def _is_split(parts: Sequence[Part]) -> bool:
    """Tell whether the numbers are a recorder's, so that a gap is a loss, and not a user's."""
    pairs = [(a, b) for a, b in pairwise(parts) if a.name.series == b.name.series]
    if any(b.starts_at_end_of(a) for a, b in pairs):
        return True
    if any(a.name.number == 0 and a.has_static_tf and not b.has_static_tf for a, b in pairs):
        return True
    first = parts[0]
    if first.name.date or first.path in bag_files.listed_parts(first.path.parent):
        return True
    has_neighbours = any(b.name.number == a.name.number + 1 for a, b in pairs)
    return first.name.is_from_a_recorder and not has_neighbours


def _open_parts(files: Sequence[Path], notes: list[str], stack: ExitStack) -> list[Part]:
    """A part that cannot be read is left out with a note, unless no part can."""
    parts, errors = [], []
    for file in files:
        try:
            parts.append(Part(file, notes, stack))
        except UnreadablePart as error:
            errors.append(error)
    if not parts:
        raise errors[0]
    add_notes(notes, *(f"{error}. That part is left out" for error in errors))
    return parts


def _decompressed(data: bytes) -> bytes:
    try:
        return bytes(zstd().decompress(data))
    except zstd().ZstdError:
        return b""
