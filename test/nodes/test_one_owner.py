"""Beside a transformer, statics takes the contact from it and passes a tare on to it."""

import json
from itertools import count

import numpy as np
import pytest

from support import close, require
from support.wrist import BIAS, BOX, GRIPPER, URDF, holding_torque, push

require("rclpy", "rosbags")
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from support.cell import STATICS, TRANSFORMER
from support.rig import LATCHED, MS, SECOND, joint_message, six, stamp_of
from support.shift import Shift, part_message


@pytest.fixture
def shift(rig):
    shift = Shift(rig, "model")
    shift.zero, shift.transformer = BIAS + push(0, 0, 4), shift.start("transformer")
    return shift


def start_statics(shift, **parameters):
    shift.start("statics", **parameters)
    shift.until_statics_follows()
    shift.flow(shift.wrenches, shift.external)


def readers_of_the_sensor(shift):
    return {each.node_name for each in shift.rig.node.get_subscriptions_info_by_topic("/wrench")}


def newest_torque(shift):
    shift.flow(shift.external, seconds=0.2)
    return shift.external[-1].effort[0]


def test_only_the_transformer_reads_the_sensor(shift):
    start_statics(shift)
    shift.until(lambda: readers_of_the_sensor(shift) == {"wrench_transformer"})
    close(newest_torque(shift), -2)


def test_statics_that_knows_more_about_the_sensor_reads_it_by_itself(shift):
    start_statics(shift, input={"scale": [1, 1, 2, 1, 1, 1]})
    assert readers_of_the_sensor(shift) == {"wrench_transformer", "wrench_statics"}
    fz = shift.sent[shift.time][1][2]
    close(newest_torque(shift), -2 - 0.5 * fz)


def test_a_tare_and_its_clearing_on_statics_hold_for_both_nodes(shift):
    start_statics(shift)
    assert "4.00 N" in shift.tare(shift.external, node=STATICS).message
    close([newest_torque(shift), *six(shift.wrenches[-1])], 0)
    assert "cleared" in shift.call("clear_tare", node=STATICS).message
    close([newest_torque(shift), six(shift.wrenches[-1])[2]], [-2, 4])
    shift.until(lambda: json.loads(shift.tools[-1].data)["tare"] is None)
    shift.speed = 1.0
    refusal = shift.tare(shift.external, node=STATICS)
    assert (refusal.success, refusal.message.count("not tared")) == (False, 1)


def test_a_tare_of_both_nodes_at_once_counts_once(shift):
    start_statics(shift)
    clients = [shift.rig.node.create_client(Trigger, f"{n}/tare") for n in (TRANSFORMER, STATICS)]
    shift.until(lambda: all(each.service_is_ready() for each in clients))
    futures = [each.call_async(Trigger.Request()) for each in clients]
    shift.until(lambda: all(each.done() for each in futures))
    assert all(each.result().success for each in futures)
    close([newest_torque(shift), *six(shift.wrenches[-1])], 0)


def test_without_the_transformer_statics_withholds_the_contact_until_it_is_back(shift):
    gravity = shift.rig.collect_fast(JointState, f"{STATICS}/gravity")
    start_statics(shift)
    shift.transformer.stop()
    stopped = shift.time
    assert shift.rig.complaint(STATICS, "no transformer", shift.step).level == b"\2"
    refusal = shift.call("tare", node=STATICS)
    assert (refusal.success, "has stopped" in refusal.message) == (False, True)
    shift.bodies = [GRIPPER, BOX]
    shift.rig.publisher(InertiaStamped, "held_part", LATCHED).publish(part_message(0))
    with_box = holding_torque(shift.angle, GRIPPER, BOX)
    shift.until(lambda: gravity and np.isclose(gravity[-1].effort[0], with_box))
    assert stamp_of(shift.external[-1]) <= stopped
    shift.start("transformer")
    shift.flow(shift.external)
    shift.until(lambda: np.isclose(shift.external[-1].effort[0], -2))
    shift.until(lambda: "no transformer" not in shift.rig.statuses[STATICS][-1].message)


@pytest.mark.parametrize("topic", ["wrench", f"{STATICS}/estimated/wrench"])
def test_without_a_sensor_only_the_estimate_is_tared(rig, topic):
    rig.latch("robot_description", URDF)
    remap, estimate = ("-r", f"wrench:={topic}"), {"link": "tool", "effort": "external"}
    rig.start("transformer", *remap, pose_source="model", target_frames=["tool"])
    rig.start("statics", *remap, pose_source="model", estimate=estimate | {"force_only": True})
    output = f"{STATICS}/estimated" if topic == "wrench" else f"{TRANSFORMER}/tool"
    heard, stamps = rig.collect(WrenchStamped, f"{output}/wrench"), count(SECOND, 5 * MS)

    def step():
        message = joint_message(next(stamps), {"tilt": 0}, [0])
        message.effort = [2.0]
        rig.send("joint_states", message)

    def follows():
        values = [value for status in rig.statuses[STATICS] for value in status.values]
        return any(each.key == "tool: follows" and each.value for each in values)

    rig.until(lambda: len(heard) > 100 and follows(), step)
    close(abs(six(heard[-1])[2]), 4, 1e-3)
    assert rig.call(Trigger, f"{STATICS}/tare", Trigger.Request(), step).success
    tared = next(stamps)
    rig.until(lambda: stamp_of(heard[-1]) > tared + 100 * MS, step)
    close(six(heard[-1]), 0, 1e-3)
