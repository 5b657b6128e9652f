"""Each input that lies, on running nodes: named soon, and cleared afterwards."""

import re
import signal
import time

import pytest

from support import close, require
from support.wrist import DRILL, GRIPPER, push

require("rclpy", "rosbags")
from geometry_msgs.msg import Wrench

from support.cell import STATICS, TRANSFORMER
from support.rig import MS, SECOND, six, stamp_of
from support.shift import Shift

NODES = (TRANSFORMER, STATICS)


@pytest.fixture(params=["model", "tf2"])
def shift(request, rig):
    require(*["tf2"] * (request.param == "tf2"))
    return Shift(rig, request.param, wrenches_a_pose=2)


def start(shift, **parameters):
    nodes = [shift.start(entry, **parameters) for entry in ("transformer", "statics")]
    shift.speed = 1.0
    shift.flow(shift.wrenches, shift.external)
    return nodes


def named(shift, words, *, within=2):
    """Return the transformer's message, once both nodes say these words."""
    begin = shift.time
    shift.until(lambda: all(words in last(shift, node) for node in NODES))
    assert shift.time - begin < within * SECOND
    return last(shift, TRANSFORMER)


def cleared(shift, words):
    shift.until(lambda: not any(words in last(shift, node) for node in NODES))
    shift.flow(shift.wrenches, shift.external)
    close([*six(shift.wrenches[-1]), *shift.external[-1].effort], 0, 1e-6)


def last(shift, node):
    return shift.rig.statuses[node][-1].message if shift.rig.statuses[node] else ""


def test_a_normal_start_logs_no_warning(shift):
    nodes = start(shift, tf_timeout=1)
    shift.flow(shift.wrenches, shift.external, seconds=1)
    assert [line for each in nodes for line in each.log.splitlines() if "WARN" in line] == []


def test_a_clock_that_counts_whole_seconds_for_a_while(shift):
    start(shift)
    shift.lie = lambda stamp, reading: (stamp - stamp % SECOND, reading)
    named(shift, "whole seconds", within=3)
    shift.lie = None
    cleared(shift, "clock offset")


def test_stamps_on_arrival_replace_the_drivers_clock(shift):
    shift.start("transformer", input={"stamp": "arrival"})
    shift.contact, shift.lie = push(3), lambda stamp, reading: (5 * SECOND, reading)

    def step():
        shift.time = time.time_ns()
        shift.step()

    begin = time.time_ns()
    shift.rig.until(lambda: len(shift.wrenches) > 20, step)
    assert all(begin < stamp_of(each) < time.time_ns() for each in shift.wrenches)
    close(six(shift.wrenches[-1]), push(3))


def test_stamps_on_arrival_hold_for_a_node_that_was_held_up(shift):
    """Beside a stopped reader, Fast DDS can block the sender for seconds, and then discard all."""
    node = shift.start("transformer", input={"stamp": "arrival"}, max_pose_gap=60)
    sending = []

    def step():
        shift.contact, shift.time = push(len(sending) / 100), time.time_ns()
        begin = shift.time
        shift.step()
        sending.append((begin, time.time_ns()))

    def hold_up():
        """Return the steps that were sent meanwhile, unless DDS has blocked."""
        heard = len(shift.wrenches)
        shift.rig.until(lambda: len(shift.wrenches) > heard + 100, step, period=0.01)
        node.popen.send_signal(signal.SIGSTOP)
        first = len(sending)
        try:
            shift.rig.until(lambda: len(sending) > first + 30, step, period=0.01)
        finally:
            node.popen.send_signal(signal.SIGCONT)
        thawed = time.time_ns()
        shift.rig.until(lambda: stamp_of(shift.wrenches[-1]) > thawed, step, period=0.01)
        has_blocked = any(end - begin > SECOND / 2 for begin, end in sending[first:])
        return not has_blocked and range(first, first + 30)

    for index in shift.rig.until(hold_up):
        begin, end = sending[index]
        is_its = [abs(six(each) - push(index / 100)).max() < 1e-6 for each in shift.wrenches]
        assert begin < stamp_of(shift.wrenches[is_its.index(True)]) < end + 50 * MS


def test_a_second_publisher(shift):
    start(shift)
    shift.stray_angle = 0.0
    assert "is published by '/rig'" in named(shift, "two publishers")
    named_at = shift.time
    shift.until(lambda: shift.time > named_at + 200 * MS)
    seen, begin = (len(shift.wrenches), len(shift.external)), shift.time
    shift.until(lambda: shift.time > begin + SECOND // 2)
    assert all(
        stamp_of(each) < begin for each in shift.wrenches[seen[0] :] + shift.external[seen[1] :]
    )
    shift.stray_angle = None
    cleared(shift, "two publishers")


def test_a_frozen_sensor(shift):
    start(shift)
    stuck = shift.sent[shift.time][1]
    shift.lie = lambda stamp, reading: (stamp, stuck)
    named(shift, "repeats one reading")
    assert max(abs(x) for each in shift.wrenches for x in six(each)) <= 2
    shift.lie = lambda stamp, reading: (stamp, push(0))
    named(shift, "only zeros")
    shift.lie = None
    cleared(shift, "frozen sensor")


def test_a_wrong_payload(shift):
    start(shift)
    shift.bodies = [DRILL]
    words = named(shift, "wrong payload", within=2.5)
    assert float(re.search(r"of (\S+) kg would", words)[1]) == pytest.approx(2.5, abs=0.05)
    assert not any(n for key, n in shift.rig.counts(TRANSFORMER).items() if "frozen" in key)
    shift.bodies = [GRIPPER]
    cleared(shift, "wrong payload")


def test_a_topic_of_another_type(shift):
    shift.start("transformer")
    shift.rig.publisher(Wrench, "wrench")
    shift.rig.complaint(TRANSFORMER, "/rig publishes geometry_msgs/msg/Wrench there")


def test_a_negated_axis_in_counts(shift):
    shift.lie = lambda stamp, reading: (stamp, reading * [-1e6, 1e6, 1e6, 1e3, 1e3, 1e3])
    start(shift, input={"scale": [-1e-6, 1e-6, 1e-6, 1e-3, 1e-3, 1e-3]})
    cleared(shift, "wrong payload")
