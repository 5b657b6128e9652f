"""Gazebo's physics as the judge. The tour until it holds the part, a reset, and a whole lap."""

import json
import sys
from bisect import bisect
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

from support import ROOT, close, require

require("rclpy", "trajectory_msgs")
from support.gazebo import CONTACT, HOLDING, MORE_SENSORS, PUSH, STEP, TOOL, TOUCH, simulation
from wrench_tools import cdr, demo
from wrench_tools.demo import program
from wrench_tools.demo.drive import ARM
from wrench_tools.demo.story import Step

AXES = "zyyzyz"  # of the joints
PART = ElementTree.parse(demo.WORLD).find(".//model[@name='part']")
TOUCH_FORCE = 5.0  # of gazebo.yaml


@pytest.fixture(scope="module")
def heard(gazebo_prefix, tmp_path_factory):
    """What came before and after the reset, by topic."""
    with simulation(gazebo_prefix, tmp_path_factory.mktemp("gazebo")) as running:
        running.start_gazebo(MORE_SENSORS)
        settings = "use_sim_time:=true", f"payload_file:={demo.PAYLOAD}"
        running.start_nodes(ROOT / "config" / "gazebo.yaml", *settings)
        running.run([sys.executable, "-m", "wrench_tools.demo.tour"])
        running.until(lambda: running.heard[HOLDING] and running.heard[CONTACT])
        running.until_step(Step.CARRY)
        lap = {topic: list(messages) for topic, messages in running.heard.items()}
        running.reset()
        for step in (Step.PUSH, Step.LEAVE, Step.PUSH):
            running.until_step(step)
        again = {topic: since_reset(messages) for topic, messages in running.heard.items()}
    return SimpleNamespace(lap=lap, again=again)


@pytest.fixture(params=["lap", "again"])
def stretch(request, heard):
    return getattr(heard, request.param)


def stamp_in(data):
    if isinstance(data, tuple):  # a message without a stamp of its own
        return data[0]
    return int.from_bytes(data[4:8], "little") * 10**9 + int.from_bytes(data[8:12], "little")


def since_reset(messages):
    (falls,) = np.nonzero(np.diff([stamp_in(each) for each in messages]) < -(10**9))
    return messages[falls[0] + 1 :]


def during(stretch, topic, *steps):
    """Return the messages of a topic from these steps of the tour."""
    starts, names = zip((0, Step.START), *stretch[STEP], strict=True)
    return [each for each in stretch[topic] if names[bisect(starts, stamp_in(each)) - 1] in steps]


def contacts_at_rest(stretch, *steps):
    at_rest, samples = resting(stretch), map(cdr.read_wrench, during(stretch, CONTACT, *steps))
    return np.array([wrench for stamp, _, wrench in samples if at_rest(stamp)])


def resting(stretch):
    """Return the test of whether Gazebo's joints stood still around a stamp."""
    states = [cdr.read_joint_state(each) for each in stretch["/joint_states"]]
    stamps, speeds = [s.stamp for s in states], [np.abs(s.velocity).max() for s in states]

    def at_rest(stamp):
        near = speeds[bisect(stamps, stamp - 50_000_000) : bisect(stamps, stamp + 50_000_000)]
        return len(near) > 40 and max(near) < 1e-4

    return at_rest


def test_the_other_measure_direction_reverses_the_sign(heard):
    usual, reverse = (
        {stamp: wrench for stamp, _, wrench in map(cdr.read_wrench, heard.lap[topic])}
        for topic in ("/wrench", "/reversed")
    )
    pairs = np.array([(usual[stamp], reverse[stamp]) for stamp in usual.keys() & reverse.keys()])
    assert len(pairs) > 30
    close(pairs[:, 0], -pairs[:, 1])


def test_the_contact_is_the_push_or_nothing(stretch):
    contacts = contacts_at_rest(stretch, Step.PUSH, Step.LEAVE)
    pushed = np.linalg.norm(contacts[:, :3], axis=1) > 10
    errors = contacts - np.outer(pushed, PUSH)
    print("largest errors", abs(errors).max(axis=0))
    assert min(pushed.sum(), (~pushed).sum()) > 100
    assert np.linalg.norm(errors[:, :3], axis=1).max() < 0.05
    assert np.linalg.norm(errors[:, 3:], axis=1).max() < 0.01


def test_holding_is_what_gazebo_measures_in_the_joints(stretch):
    at_rest, states = resting(stretch), map(cdr.read_joint_state, stretch[HOLDING])
    holding = {s.stamp: dict(zip(s.names, s.effort, strict=True)) for s in states}
    steps = Step.PUSH, Step.CARRY, Step.LEAVE  # in the others, the nodes cannot know the load
    for joint, axis in zip(ARM.joints, AXES, strict=True):
        pairs = [
            (holding[stamp][joint], wrench[3 + "xyz".index(axis)])
            for stamp, _, wrench in map(cdr.read_wrench, during(stretch, f"/in/{joint}", *steps))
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


def test_two_poses_weigh_the_part(stretch):
    *_, (_, text) = during(stretch, TOOL, Step.WEIGH_TILTED)
    found = json.loads(text)["part"]
    world_T_sensor = ARM.pose(program.AT_PART, "sensor")
    centre = np.array(PART.findtext("pose").split()[:3], float)
    com = (centre - world_T_sensor.position) @ world_T_sensor.rotation
    mass = float(PART.findtext(".//mass"))
    print("errors of the part", found["mass"] - mass, np.linalg.norm(found["com"] - com))
    assert found["mass"] == pytest.approx(mass, rel=0.01)
    assert np.linalg.norm(found["com"] - com) < 0.002


def test_the_weighed_part_leaves_no_force_in_other_poses(heard):
    contacts = contacts_at_rest(heard.again, Step.CARRY)
    print("largest rest", abs(contacts).max(axis=0))
    assert np.linalg.norm(contacts[:, :3], axis=1).max() < 0.1
    assert np.linalg.norm(contacts[:, 3:], axis=1).max() < 0.01
    at_rest, raw = resting(heard.again), during(heard.again, "/wrench", Step.CARRY)
    forces = [wrench[:3] for stamp, _, wrench in map(cdr.read_wrench, raw) if at_rest(stamp)]
    assert np.ptp(forces, axis=0).min() > 5, "the part must be seen in very different poses"


def test_the_guarded_move_stops_on_the_tray(heard):
    samples = map(cdr.read_wrench, during(heard.again, CONTACT, Step.TOUCH_DOWN))
    forces = np.array([wrench[:3] for _, _, wrench in samples])
    states = map(cdr.read_joint_state, during(heard.again, "/joint_states", Step.TOUCH_DOWN))
    lifts = [state.position[state.names.index("shoulder_lift")] for state in states]
    pressing = np.median(forces[-30:], axis=0)
    print("pressing", pressing, "past the pick by", max(lifts) - program.AT_PART[1])
    assert during(heard.again, TOUCH, Step.TOUCH_DOWN)[-1][1]
    assert 0.7 * TOUCH_FORCE < pressing[2] < 3 * TOUCH_FORCE
    assert program.AT_PART[1] - 0.01 < max(lifts) < program.BELOW_TRAY[1] - 0.02


def test_the_abrupt_start_of_the_guarded_move_is_no_touch(heard):
    def forces(topic):
        samples = map(cdr.read_wrench, during(heard.again, topic, Step.TOUCH_DOWN)[:100])
        return np.array([wrench[:3] for _, _, wrench in samples])

    left, raw = np.linalg.norm(forces(CONTACT), axis=1).max(), np.ptp(forces("/wrench"), axis=0)
    print("at the start", left, "of", raw)
    assert left < TOUCH_FORCE / 2
    assert sum(is_on for _, is_on in during(heard.again, TOUCH, Step.TOUCH_DOWN)) == 1


def test_the_tool_is_empty_after_letting_go(heard):
    assert json.loads(heard.again[TOOL][-1][1])["part"] is None
    contacts = contacts_at_rest(heard.again, Step.LEAVE)
    assert len(contacts) > 30
    close(contacts, np.zeros_like(contacts), 0.01)
