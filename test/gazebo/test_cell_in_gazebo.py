"""Gazebo's physics as the judge. One lap of the tour, a reset, and the start of another lap."""

from bisect import bisect
from types import SimpleNamespace

import numpy as np
import pytest

from support import close, require
from support.verbs import json_of

require("rclpy", "rosbags")
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from support.gazebo import CONTACT, HOLDING, simulation
from wrench_tools import cdr, demo
from wrench_tools.demo import tour

PUSH = (12, -8, -15, 0, 0, 0.5)  # of world.sdf
AXES = "zyyzyz"  # of the joints
GRAVITY = "--gravity 0 0 -9.8"


@pytest.fixture(scope="module")
def heard(gazebo_prefix, tmp_path_factory):
    """What came before and after the reset, by topic."""
    with simulation(gazebo_prefix, tmp_path_factory.mktemp("gazebo")) as running:
        running.until(lambda: running.heard[HOLDING] and running.heard[CONTACT])
        end = running.seconds(CONTACT) + (len(tour.POSES) + 1) * tour.STAY
        running.until(lambda: running.seconds(CONTACT) > end)
        lap = {topic: list(messages) for topic, messages in running.heard.items()}
        running.reset()
        running.until(lambda: running.seconds(CONTACT) < end)
        running.until(lambda: running.seconds(CONTACT) > (tour.PUSHED_POSES[0] + 1) * tour.STAY)
        again = {topic: since_reset(messages) for topic, messages in running.heard.items()}
    return SimpleNamespace(lap=lap, again=again)


@pytest.fixture(params=["lap", "again"])
def stretch(request, heard):
    return getattr(heard, request.param)


@pytest.fixture(scope="module")
def bag(heard, tmp_path_factory):
    path, store = tmp_path_factory.mktemp("bag") / "tour", get_typestore(Stores.ROS2_JAZZY)
    kinds = dict.fromkeys(("/wrench", "/reversed"), "geometry_msgs/msg/WrenchStamped")
    kinds["/joint_states"] = "sensor_msgs/msg/JointState"
    with Writer(path, version=8) as writer:
        for topic, kind in kinds.items():
            connection = writer.add_connection(topic, kind, typestore=store)
            for data in heard.lap[topic]:
                writer.write(connection, stamp_in(data), data)
    return path


def stamp_in(data):
    return int.from_bytes(data[4:8], "little") * 10**9 + int.from_bytes(data[8:12], "little")


def since_reset(messages):
    (falls,) = np.nonzero(np.diff([stamp_in(each) for each in messages]) < -(10**9))
    return messages[falls[0] + 1 :]


def resting(stretch):
    """Return the test of whether Gazebo's joints stood still around a stamp."""
    states = [cdr.read_joint_state(each) for each in stretch["/joint_states"]]
    stamps, speeds = [s.stamp for s in states], [np.abs(s.velocity).max() for s in states]

    def at_rest(stamp):
        near = speeds[bisect(stamps, stamp - 50_000_000) : bisect(stamps, stamp + 50_000_000)]
        return len(near) > 40 and max(near) < 1e-3

    return at_rest


@pytest.mark.parametrize(("topic", "sign"), [("/wrench", "on_robot"), ("/reversed", "by_robot")])
def test_the_doctor_names_each_measure_direction(bag, topic, sign):
    found = json_of("doctor", bag, "--urdf", demo.URDF, f"--topic {topic} --frame sensor", GRAVITY)
    assert (found["sign"], found["axes"], found["about"]) == (sign, "sensor", "sensor")


def test_calibrate_finds_the_tool_although_it_was_pushed(bag):
    found = json_of("calibrate", bag, "--urdf", demo.URDF, "--topic /wrench", GRAVITY)
    print(found)
    assert found["mass"] == pytest.approx(1.2, rel=0.005)
    assert np.linalg.norm(np.subtract(found["com"], (0.02, -0.01, 0.06))) < 0.001


def test_the_contact_is_the_push_or_nothing(stretch):
    at_rest = resting(stretch)
    samples = [cdr.read_wrench(each) for each in stretch[CONTACT]]
    contacts = np.array([wrench for stamp, _, wrench in samples if at_rest(stamp)])
    pushed = np.linalg.norm(contacts[:, :3], axis=1) > 10
    errors = contacts - np.outer(pushed, PUSH)
    print("largest errors", abs(errors).max(axis=0))
    assert min(pushed.sum(), (~pushed).sum()) > 100
    assert np.linalg.norm(errors[:, :3], axis=1).max() < 0.05
    assert np.linalg.norm(errors[:, 3:], axis=1).max() < 0.01


def test_holding_is_what_gazebo_measures_in_the_joints(stretch):
    at_rest, states = resting(stretch), map(cdr.read_joint_state, stretch[HOLDING])
    holding = {s.stamp: dict(zip(s.names, s.effort, strict=True)) for s in states}
    for joint, axis in zip(tour.JOINTS, AXES, strict=True):
        pairs = [
            (holding[stamp][joint], wrench[3 + "xyz".index(axis)])
            for stamp, _, wrench in map(cdr.read_wrench, stretch[f"/in/{joint}"])
            if stamp in holding and at_rest(stamp)
        ]
        ours, gazebos = np.transpose(pairs)
        print(joint, "largest error", abs(ours - gazebos).max())
        assert len(pairs) > 30
        assert np.ptp(gazebos) > 0.1
        close(ours, gazebos, 0.01)


def test_the_nodes_go_on_within_a_second_of_a_reset(heard):
    for topic in (CONTACT, HOLDING):
        assert stamp_in(heard.again[topic][0]) < 10**9
