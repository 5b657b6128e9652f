"""The serialized path against rclpy's own serializer."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import require
from wrench_tools import cdr
from wrench_tools.errors import SampleError

require("rclpy")
from geometry_msgs.msg import PointStamped, PoseStamped, WrenchStamped
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState

from support.rig import set_header, wrench_message

STAMP, SIX = 1_700_000_000_123_456_789, (1.5, -2.0, 3.25, 0.1, -0.2, 1e-300)
FRAMES = ["f" * length for length in range(65)] + ["größe/力", "f" * 1000]
names = st.text(st.characters(min_codepoint=1, max_codepoint=0x2000), max_size=11)
arrays = st.lists(st.floats(allow_nan=False), max_size=4)
READERS = {"wrench": cdr._WRENCH, "transforms": cdr._TRANSFORMS, "joint_state": cdr._JOINT_STATE}


class BigEndian:
    """rclpy reads both byte orders but writes only one, so these bytes are shown to it first."""

    order = ">"

    def __init__(self, *fields):
        self.body = b""
        for field in fields:
            self.add(field)

    def add(self, field):
        if isinstance(field, str):
            self.add(len(field.encode()) + 1)
            self.body += field.encode() + b"\0"
        elif isinstance(field, list):
            for each in (len(field), *field):
                self.add(each)
        else:
            packed = struct.pack(self.order + ("d" if isinstance(field, float) else "i"), field)
            self.body += bytes(-len(self.body) % len(packed)) + packed

    def of(self, message):
        data = bytes(4) + self.body
        assert deserialize_message(data, type(message)) == message
        return data


class LittleEndian(BigEndian):
    order = "<"


def test_wrenches_for_every_length_of_frame_name():
    for frame in FRAMES:
        message = wrench_message(STAMP, frame, SIX)
        big = BigEndian(*divmod(STAMP, 10**9), frame, *SIX).of(message)
        assert cdr.read_wrench(serialize_message(message)) == (STAMP, frame, SIX)
        assert cdr.read_wrench(big) == (STAMP, frame, SIX)
        assert (
            deserialize_message(cdr.WrenchWriter(frame).write(STAMP, SIX), WrenchStamped) == message
        )


@given(names, st.lists(names, max_size=4), arrays, arrays, arrays)
def test_reading_joint_states(frame, joints, position, velocity, effort):
    message = JointState(name=joints, position=position, velocity=velocity, effort=effort)
    set_header(message, STAMP, frame)
    big = BigEndian(*divmod(STAMP, 10**9), frame, joints, position, velocity, effort).of(message)
    for data in (serialize_message(message), big):
        assert cdr.read_joint_state(data) == (
            STAMP,
            *map(tuple, (joints, position, velocity, effort)),
        )


@given(names, st.lists(names, min_size=1, max_size=6))
def test_writing_efforts(frame, joints):
    position, effort = SIX[: len(joints)], SIX[::-1][: len(joints)]
    data = cdr.write_efforts(STAMP, frame, tuple(joints), position, effort)
    message = JointState(name=joints, position=position, effort=effort)
    assert deserialize_message(data, JointState) == set_header(message, STAMP, frame)


def test_transforms_for_every_length_of_frame_name():
    require("tf2")
    from tf2_msgs.msg import TFMessage

    from support.cell import yawed

    pose = (1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 1.0)
    for parent in FRAMES[:9]:
        for child in FRAMES:
            one = yawed(STAMP, parent, child, pose[:3], 0)
            message, fields = (
                TFMessage(transforms=[one, one]),
                (*divmod(STAMP, 10**9), parent, child, *pose),
            )
            for data in (serialize_message(message), BigEndian(2, *fields, *fields).of(message)):
                assert cdr.read_transforms(data) == [(STAMP, parent, child, pose)] * 2
            written = cdr.write_transform(STAMP, parent, child, pose)
            assert deserialize_message(written, TFMessage).transforms == [one]


@pytest.mark.parametrize("read", [cdr.read_wrench, cdr.read_joint_state, cdr.read_transforms])
def test_short_and_foreign_payloads_are_refused(read):
    wrench = serialize_message(wrench_message(STAMP, "sensor", SIX))
    state = cdr.write_efforts(STAMP, "", ("a",), [1.0], [2.0])
    own = {cdr.read_wrench: wrench, cdr.read_joint_state: state}.get(
        read, cdr.write_transform(STAMP, "a", "b", (0, 0, 0, 0, 0, 0, 1))
    )
    payloads = [own[:length] for length in range(len(own))] + [own + bytes(16), b"\0\7" + own[2:]]
    payloads += [each for each in (wrench, state) if each is not own]
    point = PointStamped()
    point.point.x = 0.1  # with zeros alone, its bytes are those of an empty JointState
    payloads += [serialize_message(set_header(each, STAMP)) for each in (PoseStamped(), point)]
    for payload in payloads:
        with pytest.raises(SampleError, match="bytes is not a"):
            read(payload)


def outcome(kind, data, after=None):
    """Read a message with a reader that knows no layout, or only that of the message `after`."""
    read = getattr(cdr, f"read_{kind}")
    READERS[kind]._by_length.clear()
    if after:
        read(after)
    try:
        return repr(read(data))  # NaN equals itself in text
    except SampleError as error:
        return str(error)


def messages(kind, name, other, k):
    """Return one message in each byte order."""
    stamp, numbers = (k + 1, k), [k + 0.5 + n for n in range(7)]
    fields = {
        "wrench": (*stamp, name, *numbers[:6]),
        "transforms": (2, *stamp, name, other, *numbers, *stamp, other, name, *numbers),
        "joint_state": (*stamp, name, [other, name], numbers[:2], numbers[: k % 3], []),
    }[kind]
    return [b"\0\0\0\0" + BigEndian(*fields).body, b"\0\1\0\0" + LittleEndian(*fields).body]


@pytest.mark.parametrize("kind", READERS)
def test_a_stream_of_many_layouts_reads_as_each_message_alone(kind):
    stream = [
        messages(kind, name, other, k)[order]
        for name in FRAMES
        for other in FRAMES[:9]
        for order in (0, 1)
        for k in (0, 3, 1)
    ]
    alone = [outcome(kind, data) for data in stream]
    assert [repr(getattr(cdr, f"read_{kind}")(data)) for data in stream] == alone
    assert sum(map(len, READERS[kind]._by_length.values())) <= 64


@pytest.mark.parametrize("kind", READERS)
@settings(max_examples=10)
@given(names, names, st.integers(0, 1))
def test_a_stream_is_not_misled_by_any_changed_byte(kind, name, other, order):
    sound = messages(kind, name, other, 2)[order]
    expected = outcome(kind, sound)
    for at in range(len(sound)):
        changed = [sound[:at] + bytes([byte]) + sound[at + 1 :] for byte in (0, 1, 0x7F, 0xFF)]
        for data in (*changed, sound[:at]):
            assert outcome(kind, data) == outcome(kind, data, after=sound)
            assert repr(getattr(cdr, f"read_{kind}")(sound)) == expected


def test_an_empty_name_without_its_terminator():
    data = b"\0\1\0\0" + LittleEndian(1, 5, 0, 0, "ab", *[0.0] * 7).body
    assert cdr.read_transforms(data) == [(5 * 10**9, "", "ab", (0.0,) * 7)]


def test_a_stamp_past_the_last_ros_time_is_refused():
    data = b"\0\1\0\0" + LittleEndian(2**31 - 1, 10**9, "a", *SIX).body
    with pytest.raises(SampleError, match="no ROS time"):
        cdr.read_wrench(data)
