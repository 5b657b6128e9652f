"""A ROS 2 or ROS 1 bag as a source: which of its topics matter, and their messages."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.errors import SampleError, WrenchToolsError, listed
from wrench_tools.messages import JointState, Reading, ToolText, Transforms
from wrench_tools.recordings.bag_parts import Part, rosbags
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.source import (
    EarlyConvention,
    Kind,
    Logged,
    Message,
    Source,
    add_notes,
    read_message,
)
from wrench_tools.robot.urdf import Description

if TYPE_CHECKING:
    from rosbags.interfaces import Connection
    from rosbags.typesys.store import Typestore

WRENCH = "geometry_msgs/msg/WrenchStamped"
JOINTS = "sensor_msgs/msg/JointState"
TEXT = "std_msgs/msg/String"
TF = "tf2_msgs/msg/TFMessage"
INERTIA = "geometry_msgs/msg/InertiaStamped"
BOOL = "std_msgs/msg/Bool"
_TYPES = (WRENCH, JOINTS, TEXT, TF, INERTIA)
_TOOL_KINDS = (Kind.HELD_PART, Kind.TOOL)
_FIRST_MESSAGES = 1000


def message_types() -> Typestore:
    typesys = rosbags("typesys")
    return typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)


class Bag(Source):
    """The parts of one recording, as one stream. What is wrong with it goes to `notes`."""

    def __init__(self, parts: Sequence[Part], options: Options, notes: list[str]) -> None:
        self._parts, self._options, self.notes = parts, options, notes
        self._path = parts[0].path if len(parts) == 1 else parts[0].path.parent
        self._types = message_types()
        self._tools = dict(self._first_tools())
        self._topic = self._choose_topic()
        self._kinds = self._kinds_of_topics()
        self._start = self._latched_messages()
        descriptions = (message for message in self._start if isinstance(message, Description))
        super().__init__(
            size=self._count(Kind.WRENCH if self._topic else Kind.JOINTS),
            description=options.description or next(descriptions, None),
            path=self._path,
            stated_units=(units := options.stated_units),
            unit_factors=(units.get("force"), units.get("torque")),
            topic=self._topic,
            namespace_topic=self._namespace_topic(),
            notes=notes,
            is_bag=True,
            has_wrenches=bool(self._topic),
            has_moving_tf=bool(self._count(Kind.TF)),
            has_joints=bool(self._count(Kind.JOINTS)),
        )

    def messages(self) -> Iterator[Logged]:
        yield from ((0, message) for message in self._start)
        for logged, message in self._messages(*(k for k in Kind if k not in _TOOL_KINDS)):
            if not isinstance(message, EarlyConvention):
                yield logged, message
            if not self._topic and isinstance(message, JointState):
                yield logged, Reading(message.stamp, "", ())

    def tool_changes(self) -> Iterator[Logged]:
        return self._messages(*_TOOL_KINDS)

    def _first_tools(self) -> Iterator[tuple[str, str]]:
        """Yield each topic `~/tool` with its first text."""
        found = {c.topic for c in self._connections(TEXT) if c.topic.endswith("/tool")}
        for topic in sorted(found):
            self._kinds = {topic: Kind.TOOL}
            for _, message in islice(self._messages(Kind.TOOL), 1):
                yield topic, message.text if isinstance(message, ToolText) else ""

    def _tool_topic(self, node: str) -> list[str]:
        """Return the `~/tool` of the transformer, or of statics, that has our wrench topic."""
        ours = []
        for topic, text in self._tools.items():
            is_of_statics = f'"kind": "{STATICS}"' in text
            has_topic = json.dumps(self._topic) in text or (is_of_statics and not self._topic)
            if has_topic and is_of_statics == (node == STATICS):
                ours.append(topic)
        if len(ours) > 1:
            usual = [topic for topic in ours if topic.endswith(f"/{node}/tool")][:1]
            self._note(
                f"{listed(ours)} all hold a tool for this sensor; {listed(usual) or 'none'} is used"
            )
            return usual
        return ours

    def _namespace_topic(self) -> str:
        """Prefer a node's own name, since its input may be remapped."""
        topics = {kind: topic for topic, kind in self._kinds.items()}
        node = topics.get(Kind.TOOL, "").removesuffix("/tool")
        return node or self._topic or topics.get(Kind.JOINTS, "")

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
        return sorted(firsts.values(), key=lambda each: not isinstance(each, EarlyConvention))

    def _kinds_of_topics(self) -> dict[str, Kind]:
        kinds = {f"{self._topic}/convention": Kind.CONVENTION}
        if not self._options.description:
            kinds |= dict.fromkeys(self._nearest(TEXT, "robot_description")[:1], Kind.DESCRIPTION)
        kinds |= dict.fromkeys(self._nearest(TF, "tf_static"), Kind.STATIC_TF)
        kinds |= dict.fromkeys(self._nearest(TF, "tf"), Kind.TF)
        kinds |= dict.fromkeys(self._nearest(JOINTS, "joint_states"), Kind.JOINTS)
        kinds |= dict.fromkeys(self._nearest(INERTIA, "held_part")[:1], Kind.HELD_PART)
        for node in (TRANSFORMER, STATICS):
            kinds |= dict.fromkeys(self._tool_topic(node), Kind.TOOL)
        return kinds | {self._topic: Kind.WRENCH}

    def _count(self, kind: Kind) -> int:
        every = chain.from_iterable(part.connections for part in self._parts)
        return sum(each.msgcount for each in every if self._kinds.get(each.topic) is kind)

    def _note(self, words: str) -> None:
        add_notes(self.notes, words)

    def _nearest(self, kind: str, name: str) -> list[str]:
        """Return the topics of this name in the wrench's namespaces, or else in any."""
        found = {each.topic for each in self._connections(kind)}
        named = [topic for topic in found if f"/{topic}".endswith(f"/{name}")]
        ours = [topic for topic in named if self._topic.startswith(topic.removesuffix(name))]
        if not ours and len(named) > 1 and kind != TF:
            self._note(f"{listed(sorted(named))} are passed over: which is this sensor's?")
            return []
        return sorted(ours or named, key=len, reverse=True)

    def _connections(self, kind: str) -> list[Connection]:
        return [each for part in self._parts for each in part.connections if _type(each) == kind]

    def _choose_topic(self) -> str:
        topics = sorted({each.topic for each in self._connections(WRENCH) if each.msgcount})
        if not topics and self._options.joints_suffice and self._connections(JOINTS):
            return ""
        if topics and self._options.ignores_wrenches and not self._options.topic:
            return "/"  # this is no topic's name, so no wrench is read
        if not topics:
            is_cut_off = any(part.is_cut_off for part in self._parts)
            damage = "it is cut off after 0 wrenches" if is_cut_off else "it has no WrenchStamped"
            raise WrenchToolsError(f"{self._path}: {damage}")
        if not (self._options.topic or self._options.default_topic):
            tools = "".join(self._tools.values())
            topics = [each for each in topics if f'"input": {json.dumps(each)}' in tools] or topics
        return self._options.choose_topic(topics, self._path)

    def _messages(self, *kinds: Kind) -> Iterator[Logged]:
        failures = Counter[Kind]()
        for part in self._parts:
            ours = [each for each in part.connections if _type(each) in _TYPES]
            wanted = [each for each in ours if self._kinds.get(each.topic) in kinds]
            for connection, logged, data in part.messages(wanted):
                kind = self._kinds[connection.topic]
                try:
                    cdr = self._from_ros1(connection, data) if part.is_ros1 else data
                    yield logged, read_message(kind, logged, cdr, self._options.frame)
                except SampleError:
                    failures[kind] += 1
        if Kind.WRENCH in kinds:
            self.unreadable = failures.pop(Kind.WRENCH, 0)
        for kind, count in failures.items():
            topics = " or ".join(topic for topic, each in self._kinds.items() if each is kind)
            self._note(f"{self._path}: {count} messages of {topics} are unreadable, and left out")

    def _from_ros1(self, connection: Connection, data: bytes) -> bytes:
        """A message that cannot be converted comes out empty, and so counts as unreadable."""
        try:
            return bytes(self._types.ros1_to_cdr(data, _type(connection)))
        except Exception:  # the converter is generated code, with no error class of its own
            return b""


def _type(connection: Connection) -> str:
    return TF if connection.msgtype == "tf/msg/tfMessage" else connection.msgtype
