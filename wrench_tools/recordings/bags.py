"""Reading ROS 2 and ROS 1 bags, through rosbags."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from wrench_tools.errors import SampleError, WrenchToolsError, import_optional, listed
from wrench_tools.recordings.collector import Collector
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.salvage import is_cut_off, salvage
from wrench_tools.robot import urdf
from wrench_tools.robot.scene import Scene

WRENCH, JOINTS, TEXT, TF = (
    "geometry_msgs/msg/WrenchStamped",
    "sensor_msgs/msg/JointState",
    "std_msgs/msg/String",
    "tf2_msgs/msg/TFMessage",
)


def rosbags(part: str) -> Any:
    return import_optional(f"rosbags.{part}", "pip install rosbags")


def message_types() -> Any:
    typesys = rosbags("typesys")
    return typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mcap", ".db3", ".bag") or path.name == "metadata.yaml"


class Bag:
    """One bag, open for as long as `stack` is. What is amiss with it goes to `notes`."""

    def __init__(self, path: Path, options: Options, notes: list[str], stack: ExitStack) -> None:
        self._path, self._options, self._notes, self._stack = path, options, notes, stack
        self._types, self._cut_off, self.unreadable = message_types(), False, 0
        self._readers = self._open(path.parent if path.name == "metadata.yaml" else path)
        self.topic = self._choose_topic()
        counted = self._connections(WRENCH, self.topic) or self._connections(JOINTS)
        self.size = sum(each.msgcount for each in counted)

    def scenes(self) -> Iterator[Scene]:
        collector = Collector(self._options.lead)
        collector.description, collector.has_wrenches = self._options.description, bool(self.topic)
        latched, streaming = self._handlers(collector)
        # A latched message can be logged long after the wrenches that it explains.
        for connection, logged, data in self._messages(latched, first_only=True):
            self._deliver(latched, connection, logged, data)
        handlers, count, first, logged = latched | streaming, 0, 0, 0
        for connection, logged, data in self._messages(handlers):
            self._deliver(handlers, connection, logged, data)
            count, first = count + 1, first or logged
            while collector.scenes:
                yield collector.scenes.pop(0)
        collector.cut(everything=True)
        if self._cut_off:
            extent = f"{count} messages, to {(logged - first) / 1e9:.3f} s from its start"
            self._notes.append(f"{self._path} is cut off: it could be read for {extent}")
        yield from collector.scenes

    def _deliver(self, handlers: dict[str, Any], connection: Any, logged: int, data: bytes) -> None:
        try:
            handlers[connection.topic](logged, data)
        except SampleError:
            self.unreadable += connection.topic == self.topic

    def _handlers(self, collector: Collector) -> tuple[dict[str, Any], dict[str, Any]]:
        def text(data: bytes) -> str:
            return self._types.deserialize_cdr(data, TEXT).data

        def describe(_: int, data: bytes) -> None:
            description = urdf.parse(text(data))
            if collector.description and collector.description.xml != description.xml:
                collector.cut(everything=True)
            collector.description = description

        latched: dict[str, Callable[[int, bytes], None]] = {
            each.topic: lambda _, data: collector.declare(text(data))
            for each in self._connections(TEXT, f"{self.topic}/convention")
        }
        if not collector.description:
            latched |= dict.fromkeys(self._nearest(TEXT, "robot_description")[:1], describe)
        latched |= dict.fromkeys(self._nearest(TF, "tf_static"), collector.add_static_tf)
        streaming = dict.fromkeys(self._nearest(TF, "tf"), collector.add_tf)
        streaming |= dict.fromkeys(self._nearest(JOINTS, "joint_states"), collector.add_joint_state)
        return latched, streaming | {self.topic: collector.add_wrench}

    def _nearest(self, kind: str, name: str) -> list[str]:
        """Return the topics of this name in the wrench's namespaces, or else in any."""
        found = {each.topic for each in self._connections(kind)}
        named = [topic for topic in found if f"/{topic}".endswith(f"/{name}")]
        ours = [topic for topic in named if self.topic.startswith(topic.removesuffix(name))]
        if not ours and len(named) > 1 and kind != TF:
            self._notes.append(f"{listed(sorted(named))} are passed over: which is this sensor's?")
            return []
        return sorted(ours or named, key=len, reverse=True)

    def _connections(self, kind: str, topic: str | None = None) -> list[Any]:
        every = chain.from_iterable(reader.connections for reader in self._readers)
        return [each for each in every if _kind(each) == kind and topic in (None, each.topic)]

    def _choose_topic(self) -> str:
        topics = sorted({each.topic for each in self._connections(WRENCH) if each.msgcount})
        if not topics and self._options.joints_suffice and self._connections(JOINTS):
            return ""
        if not topics:
            damage = (
                "it is cut off after 0 wrenches" if self._cut_off else "it has no WrenchStamped"
            )
            raise WrenchToolsError(f"{self._path}: {damage}")
        return self._options.choose_topic(topics, self._path)

    def _messages(self, topics: dict[str, Any], first_only: bool = False) -> Iterator[Any]:
        seen = set()
        for reader in self._readers:
            wanted = [c for c in reader.connections if c.topic in topics and _kind(c) in _KINDS]
            try:
                for connection, logged, data in reader.messages(wanted) if wanted else ():
                    if first_only and connection.topic in seen:
                        continue
                    if first_only and b'"provisional": true' not in data:
                        seen.add(connection.topic)
                    if self._path.suffix == ".bag":
                        data = self._types.ros1_to_cdr(data, _kind(connection))
                    yield connection, logged, bytes(data)
            except Exception:  # damage surfaces as any error of rosbags, SQLite or a decompressor
                self._cut_off = True

    def _open(self, path: Path) -> list[Any]:
        if path.is_dir():
            parts = [each for each in path.iterdir() if each.suffix in (".mcap", ".db3")]
            if parts:  # without metadata.yaml, which a recorder that was killed never writes
                parts.sort(key=lambda each: [int(n) for n in re.findall(r"\d+", each.stem)])
                if not _compresses_messages(path):
                    return [reader for part in parts for reader in self._open(part)]
            elif not (path / "metadata.yaml").exists():
                raise WrenchToolsError(f"{path} is a folder, but no bag")
        elif path.suffix == ".mcap" and is_cut_off(path):
            copy = Path(self._stack.enter_context(tempfile.TemporaryDirectory()), path.name)
            salvage(path, copy)
            path, self._cut_off = copy, True
        reader = rosbags("rosbag1" if path.suffix == ".bag" else "rosbag2").Reader
        try:
            return [self._stack.enter_context(reader(path))]
        except Exception as error:
            cure = {".bag": "rosbag reindex", ".db3": "sqlite3's .recover"}.get(path.suffix)
            raise WrenchToolsError(
                f"{self._path} is cut off or no bag: 0 messages of {path.name} could be read "
                f"({error})" + (f". {cure} may recover some" if cure else "")
            ) from error


_KINDS = (WRENCH, JOINTS, TEXT, TF)


def _kind(connection: Any) -> str:
    return TF if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype


def _compresses_messages(folder: Path) -> bool:
    metadata = folder / "metadata.yaml"
    return metadata.exists() and bool(
        re.search(rb"(?i)compression_mode:\W*message", metadata.read_bytes())
    )
