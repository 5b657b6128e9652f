"""Bags for the tests, serialized by rosbags itself."""

from copy import copy
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from support import require

require("rosbags")
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

START = 1_700_000_000 * 10**9


@cache  # a store compiles the code for each type once
def _store(is_ros1):
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    if is_ros1:
        text = "geometry_msgs/TransformStamped[] transforms"
        store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))
    return store


class Recorder:
    """Collects messages by their time in seconds, and writes them in that order."""

    def __init__(self, kind="mcap"):
        self.kind, self.messages = kind, []
        self.store = _store(kind == "ros1")

    def make(self, name, *fields):
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, time, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(START + round(time * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * (self.kind == "ros1"), stamp, frame)

    def add(self, time, topic, message):
        self.messages.append((START + round(time * 1e9), topic, message))

    def text(self, topic, text, logged=0):
        self.add(logged, topic, self.make("std_msgs/String", text))

    def wrenches(self, times, values, frame="sensor", topic="/wrench", late=0):
        for time, six in zip(times, values, strict=True):
            parts = (self.make("geometry_msgs/Vector3", *part) for part in (six[:3], six[3:]))
            wrench = self.make("geometry_msgs/Wrench", *parts)
            message = self.make("geometry_msgs/WrenchStamped", self.header(time, frame), wrench)
            self.add(time + late, topic, message)

    def transforms(self, times, R, p, parent="base", child="sensor", topic="/tf", late=0):
        for time, xyzw, xyz in zip(times, Rotation.from_matrix(R).as_quat(), p, strict=True):
            parts = (
                self.make("geometry_msgs/Vector3", *xyz),
                self.make("geometry_msgs/Quaternion", *xyzw),
            )
            pose = self.make("geometry_msgs/Transform", *parts)
            stamped = self.make(
                "geometry_msgs/TransformStamped", self.header(time, parent), child, pose
            )
            self.add(time + late, topic, self.make("tf2_msgs/TFMessage", [stamped]))

    def joint_states(self, times, names, positions, late=0):
        for time, q in zip(times, positions, strict=True):
            fields = (
                self.header(time, ""),
                list(names),
                np.array(q, float),
                np.zeros(0),
                np.zeros(0),
            )
            self.add(time + late, "/joint_states", self.make("sensor_msgs/JointState", *fields))

    def save_in_parts(self, folder, seconds, compress_messages=False):
        """Start a new part at each of these times, and name the parts as `ros2 bag record` does."""
        bag, names = folder / "recording", []
        bag.mkdir()
        ends = [0, *(START + round(each * 1e9) for each in seconds), 2**63]
        for number, (start, end) in enumerate(pairwise(ends)):
            piece = copy(self)
            piece.messages = [each for each in self.messages if start <= each[0] < end]
            with TemporaryDirectory() as name:
                saved = piece.save(Path(name), compress_messages)
                file = saved if saved.is_file() else next(saved.glob("recording.*"))
                names.append(f"recording_{number}{file.suffix}")
                (bag / names[-1]).write_bytes(file.read_bytes())
        content = {"rosbag2_bagfile_information": {"relative_file_paths": names}}
        (bag / "metadata.yaml").write_text(yaml.safe_dump(content))
        return [bag / name for name in names]

    def save(self, folder, compress_messages=False):
        if self.kind == "ros1":
            path = folder / "recording.bag"
            writer, serialize = rosbag1.Writer(path), self.store.serialize_ros1
        else:
            path, storage = folder / "recording", rosbag2.StoragePlugin[self.kind.upper()]
            writer = rosbag2.Writer(path, version=8, storage_plugin=storage)
            serialize = self.store.serialize_cdr
            if compress_messages:
                writer.set_compression(
                    rosbag2.CompressionMode.MESSAGE, rosbag2.CompressionFormat.ZSTD
                )
        with writer:
            connections = {}
            for time, topic, message in sorted(self.messages, key=lambda each: each[0]):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=self.store)
                writer.write(connections[topic], time, serialize(message, kind))
        return path


def read_bag(path):
    """Return each topic's messages."""
    topics = {}
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            topics.setdefault(connection.topic, []).append(
                reader.deserialize(data, connection.msgtype)
            )
    return topics
