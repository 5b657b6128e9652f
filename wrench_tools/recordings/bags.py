"""Reading ROS 2 and ROS 1 bags, through rosbags."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from wrench_tools.errors import SampleError, WrenchToolsError, import_optional, listed
from wrench_tools.messages import JointState, Reading, Transforms
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.salvage import is_cut_off, salvage
from wrench_tools.recordings.source import Kind, Logged, Message, MessageReader, Source, ToolText
from wrench_tools.robot.urdf import Description

if TYPE_CHECKING:
    from rosbags import rosbag1, rosbag2
    from rosbags.interfaces import Connection
    from rosbags.typesys.store import Typestore

WRENCH, JOINTS, TEXT, TF, INERTIA, BOOL = (
    "geometry_msgs/msg/WrenchStamped",
    "sensor_msgs/msg/JointState",
    "std_msgs/msg/String",
    "tf2_msgs/msg/TFMessage",
    "geometry_msgs/msg/InertiaStamped",
    "std_msgs/msg/Bool",
)
_FIRST_MESSAGES = 1000


def rosbags(part: str) -> ModuleType:
    return import_optional(f"rosbags.{part}", "pip install rosbags")


def message_types() -> Typestore:
    typesys = rosbags("typesys")
    return typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in (".mcap", ".db3", ".bag") or path.name == "metadata.yaml"


class Bag(Source):
    """One bag, open for as long as `stack` is. What is wrong with it goes to `notes`."""

    def __init__(self, path: Path, options: Options, notes: list[str], stack: ExitStack) -> None:
        self._path, self._options, self._notes, self._stack = path, options, notes, stack
        self._types, self._cut_off = message_types(), False
        self._readers = self._open(path.parent if path.name == "metadata.yaml" else path)
        self._topic = self._choose_topic()
        self._kinds = self._kinds_of_topics()
        self._start = self._latched_messages()
        descriptions = (message for message in self._start if isinstance(message, Description))
        super().__init__(
            size=self._count(Kind.WRENCH if self._topic else Kind.JOINTS),
            description=options.description or next(descriptions, None),
            topic=self._topic,
            has_wrenches=bool(self._topic),
            has_moving_tf=bool(self._count(Kind.TF)),
            has_joints=bool(self._count(Kind.JOINTS)),
        )

    def messages(self) -> Iterator[Logged]:
        yield from ((0, message) for message in self._start)
        self.unreadable = count = first = logged = 0
        for logged, message in self._messages(*(k for k in Kind if k not in _TOOL_KINDS)):
            count, first = count + 1, first or logged
            yield logged, message
            if not self._topic and isinstance(message, JointState):
                yield logged, Reading(message.stamp, "", ())
        if self._cut_off:
            extent = f"{count} messages, to {(logged - first) / 1e9:.3f} s from its start"
            self._note(f"{self._path} is cut off: it could be read for {extent}")

    def tool_changes(self) -> list[Logged]:
        return list(self._messages(*_TOOL_KINDS))

    def _tool_topic(self) -> list[str]:
        """Return the `~/tool` of the transformer that read or wrote our wrench topic."""
        found = sorted({c.topic for c in self._connections(TEXT) if c.topic.endswith("/tool")})
        ours = []
        for topic in found:
            self._kinds = {topic: Kind.TOOL}
            for _, message in islice(self._messages(Kind.TOOL), 1):
                if isinstance(message, ToolText) and json.dumps(self._topic) in message.text:
                    ours.append(topic)
        if len(ours) > 1:
            usual = [topic for topic in ours if topic.endswith("/wrench_transformer/tool")][:1]
            self._note(
                f"{listed(ours)} all hold a tool for this sensor; {listed(usual) or 'none'} is used"
            )
            return usual
        return ours

    def _latched_messages(self) -> list[Message]:
        """A latched message can be logged long after the wrenches that it explains.

        So the first of each holds from the start, unless its frame starts as a moving one.
        """
        firsts: dict[object, Message] = {}
        for _, message in self._messages(Kind.STATIC_TF, Kind.CONVENTION, Kind.DESCRIPTION):
            if not isinstance(message, Transforms):
                firsts.setdefault(type(message), message)
                continue
            for transform in message.transforms:
                firsts.setdefault(transform[2], Transforms([transform], static=True))
        for _, message in islice(self._messages(Kind.TF), _FIRST_MESSAGES):
            for transform in message.transforms if isinstance(message, Transforms) else ():
                firsts.pop(transform[2], None)
        return list(firsts.values())

    def _kinds_of_topics(self) -> dict[str, Kind]:
        kinds = {f"{self._topic}/convention": Kind.CONVENTION}
        if not self._options.description:
            kinds |= dict.fromkeys(self._nearest(TEXT, "robot_description")[:1], Kind.DESCRIPTION)
        kinds |= dict.fromkeys(self._nearest(TF, "tf_static"), Kind.STATIC_TF)
        kinds |= dict.fromkeys(self._nearest(TF, "tf"), Kind.TF)
        kinds |= dict.fromkeys(self._nearest(JOINTS, "joint_states"), Kind.JOINTS)
        kinds |= dict.fromkeys(self._nearest(INERTIA, "held_part")[:1], Kind.HELD_PART)
        kinds |= dict.fromkeys(self._tool_topic(), Kind.TOOL)
        return kinds | {self._topic: Kind.WRENCH}

    def _count(self, kind: Kind) -> int:
        every = chain.from_iterable(reader.connections for reader in self._readers)
        return sum(each.msgcount for each in every if self._kinds.get(each.topic) is kind)

    def _note(self, words: str) -> None:
        if words not in self._notes:
            self._notes.append(words)

    def _nearest(self, kind: str, name: str) -> list[str]:
        """Return the topics of this name in the wrench's namespaces, or else in any."""
        found = {each.topic for each in self._connections(kind)}
        named = [topic for topic in found if f"/{topic}".endswith(f"/{name}")]
        ours = [topic for topic in named if self._topic.startswith(topic.removesuffix(name))]
        if not ours and len(named) > 1 and kind != TF:
            self._note(f"{listed(sorted(named))} are passed over: which is this sensor's?")
            return []
        return sorted(ours or named, key=len, reverse=True)

    def _connections(self, kind: str, topic: str | None = None) -> list[Connection]:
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

    def _messages(self, *kinds: Kind) -> Iterator[Logged]:
        read = MessageReader(self._options.frame).read
        for kind, logged, data in self._serialized(kinds):
            try:
                if message := read(kind, logged, data):
                    yield logged, message
            except SampleError:
                self.unreadable += kind is Kind.WRENCH

    def _serialized(self, kinds: Sequence[Kind]) -> Iterator[tuple[Kind, int, bytes]]:
        is_ros1 = self._path.suffix == ".bag"
        for reader in self._readers:
            ours = [each for each in reader.connections if _kind(each) in _KINDS]
            wanted = [each for each in ours if self._kinds.get(each.topic) in kinds]
            try:
                for connection, logged, data in reader.messages(wanted) if wanted else ():
                    if is_ros1:
                        data = bytes(self._types.ros1_to_cdr(data, _kind(connection)))
                    yield self._kinds[connection.topic], logged, bytes(data)
            except Exception:  # damage surfaces as any error of rosbags, SQLite or a decompressor
                self._cut_off = True

    def _open(self, path: Path) -> list[rosbag1.Reader | rosbag2.Reader]:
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


_KINDS = (WRENCH, JOINTS, TEXT, TF, INERTIA)
_TOOL_KINDS = (Kind.HELD_PART, Kind.TOOL)


def _kind(connection: Connection) -> str:
    return TF if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype


def _compresses_messages(folder: Path) -> bool:
    metadata = folder / "metadata.yaml"
    return metadata.exists() and bool(
        re.search(rb"(?i)compression_mode:\W*message", metadata.read_bytes())
    )
