"""Writing the pipeline's results into a bag or a table."""

from __future__ import annotations

import csv
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np

from wrench_tools import cdr
from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import replacing
from wrench_tools.frames.clock import Times
from wrench_tools.recordings.bag_parts import rosbags
from wrench_tools.recordings.bags import BOOL, JOINTS, TEXT, TF, WRENCH, message_types
from wrench_tools.recordings.columns import CONVENTION
from wrench_tools.recordings.columns import WRENCH as SIX_NAMES
from wrench_tools.recordings.series import AnySeries, Efforts, Touches, Wrenches

if TYPE_CHECKING:
    from rosbags.interfaces import Connection, Qos
    from rosbags.rosbag2 import Writer

    _Message = tuple[int, Connection, bytes]  # its row, its topic and its content


@contextmanager
def open_writer(path: str) -> Iterator[TableWriter | BagWriter]:
    """The name decides: a table, one storage file, or else a bag's folder."""
    suffix = Path(path).suffix.lower()
    if suffix[1:].isalpha() and suffix not in (".csv", ".tsv", ".txt", ".mcap"):
        raise WrenchToolsError(f"{suffix} is not written: name a .csv, a .mcap, a .db3 or a folder")
    with replacing(path) as new:
        if suffix in (".csv", ".tsv", ".txt"):
            with new.open("w", encoding="utf-8", newline="") as file:
                yield TableWriter(file, "\t" if suffix == ".tsv" else ",")
            return
        is_file, rosbag2 = suffix in (".mcap", ".db3"), rosbags("rosbag2")
        folder = new.with_name("bag") if is_file else new
        storage = rosbag2.StoragePlugin["SQLITE3" if suffix == ".db3" else "MCAP"]
        if suffix == ".db3" and set("?#%") & set(str(folder)):  # rosbags reads the name as a URI
            raise WrenchToolsError(f"cannot write {path}: no folder of a .db3 may have ?, # or %")
        try:
            with rosbag2.Writer(folder, version=8, storage_plugin=storage) as writer:
                yield BagWriter(writer)
        except sqlite3.Error as error:
            raise WrenchToolsError(f"cannot write {path}: {error}. Is the disk full?") from error
        if is_file:
            next(folder.glob(f"*{suffix}")).rename(new)


class TableWriter:
    """A row for each sample that reached an output. The columns are those of the first rows."""

    def __init__(self, file: TextIO, separator: str) -> None:
        self._csv = csv.writer(file, delimiter=separator, lineterminator="\n")
        self._layout: dict[str, Sequence[str]] = {}

    def write(self, stamps: Times, logged: Times, results: Sequence[AnySeries]) -> None:
        if not self._layout:
            self._start(results)
        by_name = {each.name: each for each in results}
        if any(tuple(_names(each)) != self._layout.get(each.name) for each in results):
            raise WrenchToolsError("the outputs change within the recording: write a bag instead")
        rows = np.flatnonzero(np.any([each.measured for each in results], axis=0))
        columns: list[list[object]] = [[_seconds(stamp) for stamp in stamps[rows].tolist()]]
        for name, names in self._layout.items():
            if (result := by_name.get(name)) is None:
                columns += [[""] * len(rows)] * len(names)
                continue
            cells = result.values[rows].astype(object)
            if isinstance(result, Touches):
                cells = (cells == 1).astype(int).astype(object)
            cells[~result.measured[rows]] = ""
            columns += cells.T.tolist()
            if isinstance(result, Wrenches):
                facts = (getattr(result.convention, fact) for fact in CONVENTION)
                columns += [[_as_text(fact)] * len(rows) for fact in facts]
        self._csv.writerows(zip(*columns, strict=True))

    def _start(self, results: Sequence[AnySeries]) -> None:
        self._layout = {each.name: tuple(_names(each)) for each in results}
        outputs = [x.name for x in results if isinstance(x, Wrenches) and x.node == TRANSFORMER]
        header: list[str] = []
        for each in results:
            is_only_output = isinstance(each, Wrenches) and outputs == [each.name]
            prefix = "" if is_only_output or isinstance(each, Touches) else f"{_prefix(each)}/"
            header += [prefix + name for name in _names(each)]
        self._csv.writerow(["t", *header])


def _prefix(result: AnySeries) -> str:
    return result.name.removesuffix("/torques") if isinstance(result, Efforts) else result.name


def _names(result: AnySeries) -> Sequence[str]:
    if isinstance(result, Touches):
        return (result.name,)
    return SIX_NAMES + CONVENTION if isinstance(result, Wrenches) else result.joints


def _seconds(stamp: int) -> str:
    return f"{'-' * (stamp < 0)}{abs(stamp) // cdr.SECOND}.{abs(stamp) % cdr.SECOND:09d}"


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


class BagWriter:
    """Writes the topics that the nodes would publish, each message at the time of its wrench."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._types = writer, message_types()
        self._connections: dict[str, Connection] = {}
        self._last_values: dict[str, str | bool] = {}  # of the latched topics

    def write(self, stamps: Times, logged: Times, results: Sequence[AnySeries]) -> None:
        log_times, times = np.maximum(logged, 0).tolist(), stamps.tolist()
        messages: list[_Message] = []
        for result in results:
            if (abs(stamps[result.known]) >= cdr.LAST_STAMP).any():
                raise WrenchToolsError("a bag cannot hold times after 2038, or before 1902")
            rows = np.flatnonzero(result.known).tolist()
            if isinstance(result, Efforts):
                topic = self._connection(f"/wrench_statics/{result.name}", JOINTS)
                for k in rows:
                    q, efforts = result.positions[k].tolist(), result.values[k].tolist()
                    data = cdr.write_efforts(times[k], result.frame, result.joints, q, efforts)
                    messages.append((k, topic, data))
            elif isinstance(result, Touches):
                for k, touches in zip(rows, (result.values[rows, 0] == 1).tolist(), strict=True):
                    messages += self._if_changed(k, "/wrench_transformer/touch", BOOL, touches)
            elif rows:
                messages += self._wrench_messages(result, rows, times)
        messages.sort(key=itemgetter(0))
        for row, connection, data in messages:
            self._writer.write(connection, log_times[row], data)

    def _if_changed(self, row: int, topic: str, kind: str, value: str | bool) -> list[_Message]:
        if self._last_values.get(topic) == value:
            return []
        self._last_values[topic] = value
        data = self._types.serialize_cdr(self._types.types[kind](data=value), kind)
        return [(row, self._connection(topic, kind), bytes(data))]

    def _wrench_messages(
        self, result: Wrenches, rows: list[int], stamps: list[int]
    ) -> list[_Message]:
        name = f"/{result.node}/{result.name}/wrench"
        text = result.convention.to_json(**result.notes)
        messages = self._if_changed(rows[0], f"{name}/convention", TEXT, text)
        row_of = {stamps[k]: k for k in rows} if result.transforms else {}
        for transform in result.transforms:
            tf = self._connection("/tf", TF)
            messages.append((row_of[transform[0]], tf, cdr.write_transform(*transform)))
        topic, write = self._connection(name, WRENCH), cdr.WrenchWriter(result.frame).write
        for row, wrench in zip(rows, result.values[rows].tolist(), strict=True):
            messages.append((row, topic, write(stamps[row], wrench)))
        return messages

    def _connection(self, topic: str, kind: str) -> Connection:
        if topic not in self._connections:
            qos = [_latched()] if kind in (TEXT, BOOL) else []
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=self._types, offered_qos_profiles=qos
            )
        return self._connections[topic]


def _latched() -> Qos:
    """So that `ros2 bag play` latches the convention again."""
    names = rosbags("interfaces")
    unset = names.QosTime(0, 0)
    return names.Qos(
        names.QosHistory.KEEP_LAST, 1, names.QosReliability.RELIABLE,
        names.QosDurability.TRANSIENT_LOCAL, unset, unset,
        names.QosLiveliness.AUTOMATIC, unset, False,
    )  # fmt: skip
