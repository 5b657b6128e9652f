import subprocess
import sys
from math import nan
from types import SimpleNamespace

import numpy as np
import pytest

from support import require
from wrench_tools import Wrench, WrenchToolsError

WRENCH = Wrench((1, 2, 3), (4, 5, 6))
STAMP = 1_700_000_000_123_456_789


def plain(x):
    """Return an object with a message's attributes, and this force.x."""
    return SimpleNamespace(
        force=SimpleNamespace(x=x, y=2, z=3), torque=SimpleNamespace(x=4, y=5, z=6)
    )


def header_of(message):
    return message.header.frame_id, message.header.stamp.sec, message.header.stamp.nanosec


def test_a_wrench_goes_into_a_message_and_back():
    require("geometry_msgs", "rclpy")
    from geometry_msgs import msg
    from rclpy.serialization import deserialize_message, serialize_message

    bare, stamped = WRENCH.to_message(), WRENCH.to_message(frame_id="tcp")
    assert bare == msg.Wrench(
        force=msg.Vector3(x=1.0, y=2.0, z=3.0), torque=msg.Vector3(x=4.0, y=5.0, z=6.0)
    )
    sent = deserialize_message(serialize_message(stamped), msg.WrenchStamped)
    assert (sent.wrench, header_of(sent)) == (bare, ("tcp", 0, 0))
    assert Wrench.from_message(bare) == Wrench.from_message(sent) == WRENCH


def test_each_kind_of_stamp_keeps_every_nanosecond():
    require("geometry_msgs", "rclpy")
    from rclpy.time import Time

    time = Time(nanoseconds=STAMP)
    for stamp in (STAMP, np.int64(STAMP), time, time.to_msg()):
        assert header_of(WRENCH.to_message(stamp=stamp)) == ("", 1_700_000_000, 123_456_789)
    for nothing in ({"stamp": 0}, {"frame_id": ""}):
        assert header_of(WRENCH.to_message(**nothing)) == ("", 0, 0)


def test_a_message_of_rosbags_is_read():
    require("rosbags")
    from rosbags.typesys import Stores, get_typestore

    types = get_typestore(Stores.ROS2_HUMBLE).types
    vector = types["geometry_msgs/msg/Vector3"]
    bare = types["geometry_msgs/msg/Wrench"](vector(1, 2, 3), vector(4, 5, 6))
    stamped = types["geometry_msgs/msg/WrenchStamped"](None, bare)
    assert Wrench.from_message(bare) == Wrench.from_message(stamped) == WRENCH


def test_reading_a_message_imports_no_ros():
    code = (
        "import sys; from types import SimpleNamespace as S; from wrench_tools import Wrench\n"
        "v = S(x=1, y=2, z=3); Wrench.from_message(S(force=v, torque=v))\n"
        "assert not {'rclpy', 'geometry_msgs'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


@pytest.mark.parametrize("message", [None, b"\0", [1] * 6, WRENCH, plain(None), plain([1, 2])])
def test_what_is_no_message_is_refused(message):
    with pytest.raises(WrenchToolsError, match="must be a geometry_msgs Wrench or WrenchStamped"):
        Wrench.from_message(message)


def test_a_message_with_nan_is_refused():
    with pytest.raises(WrenchToolsError, match="the message holds NaN"):
        Wrench.from_message(plain(nan))


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ({"stamp": 1.5}, "integer nanoseconds"),
        ({"stamp": True}, "integer nanoseconds"),
        ({"stamp": "now"}, "integer nanoseconds"),
        ({"stamp": -1}, "a ROS time is from 0"),
        ({"stamp": 2**31 * 10**9}, "a ROS time is from 0"),
        ({"frame_id": 3}, "frame_id is 3"),
    ],
)
def test_a_bad_header_is_refused(header, words):
    require("geometry_msgs")
    with pytest.raises(WrenchToolsError, match=words):
        WRENCH.to_message(**header)


def test_a_batch_is_refused():
    with pytest.raises(WrenchToolsError, match=r"one wrench.*shape \(1,\)"):
        WRENCH[None].to_message()


def test_missing_ros_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "geometry_msgs.msg", None)
    with pytest.raises(WrenchToolsError, match=r"geometry_msgs.*source ROS 2, or pip install"):
        WRENCH.to_message()
