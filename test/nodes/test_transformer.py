"""The running transformer, on each source of poses."""

from math import nan, pi

import pytest

from support import close, require

require("rclpy")
from geometry_msgs.msg import WrenchStamped
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock

from support.cell import TRANSFORMER, in_base
from support.rig import MS, SECOND, six, stamp_of


def test_cases_1_2_3_axes_point_and_sign_are_separate(cell):
    outputs = {
        "turned": {"axes": "base"},
        "exerted": {"axes": "base", "about": "tcp", "sign": "by_robot"},
    }
    cell.start(target_frames=["base", "tcp"], outputs=outputs)
    known = {
        "base": ("base", (0, 10, 0, -3, 0, 0)),
        "tcp": ("tcp", (0, -10, 0, -2, 0, 0)),
        "turned": ("wrench_transformer/turned", (0, 10, 0, 0, 0, 0)),
        "exerted": ("wrench_transformer/exerted", (0, -10, 0, -2, 0, 0)),
    }
    for name, (frame, wrench) in known.items():
        message = cell.answer(cell.output(name), angle=pi / 2)
        assert message.header.frame_id == frame
        close(six(message), wrench)
    assert cell.rig.convention(f"{TRANSFORMER}/turned/wrench") == {
        "schema": 1, "axes": "base", "about": "flange", "acts_on": "flange", "sign": "on_robot",
        "force_unit": "N", "torque_unit": "N*m", "weight": "included",
        "assumed": ["acts_on", "sign", "weight"],
    }  # fmt: skip


def test_case_4_base_axes_about_the_tool(cell):
    cell.start(target_frames=["base"], input={"axes": "base", "about": "flange"})
    close(six(cell.answer(cell.output("base"), (0, 0, 10))), (0, 0, 10, 0, -5, 0))


def test_case_5_the_other_sign_and_other_units_give_the_same_output(cell):
    facts = {"sign": "by_robot", "force_unit": "kN", "torque_unit": "N*mm"}
    cell.start(target_frames=["base"], input=facts)
    close(six(cell.answer(cell.output("base"), (-0.01, 0, 0, 0, 0, -2000))), (10, 0, 0, 0, 3, 2))


def test_the_unit_n_needs_no_quotes_in_a_parameter_file(cell):
    cell.start("-p", "input.force_unit:=N", target_frames=["base"])
    close(six(cell.answer(cell.output("base"))), (10, 0, 0, 0, 3, 0))


@pytest.mark.parametrize("label", ["", "ur/ft_joint/flange"])
def test_case_6_a_label_that_is_no_frame(cell, label):
    first = cell.start(target_frames=["base"])
    messages = cell.output("base")
    cell.rig.complaint(TRANSFORMER, "'flange'", lambda: cell.step(frame=label))
    assert "input.axes and input.about" in first.log
    assert first.stop() == 0
    assert not messages
    cell.start(target_frames=["base"], input={"axes": "flange", "about": "flange"})
    close(six(cell.answer(messages, frame=label)), in_base(0))


def test_case_7_a_leading_slash(cell):
    cell.start(target_frames=["/base"])
    close(six(cell.answer(cell.output("base"), frame="/flange")), in_base(0))


def turn(cell, angle_at, milliseconds, poses=True):
    """Send a wrench each millisecond and a pose each fiftieth, and return the wrenches' stamps."""
    stamps = []

    def burst():
        for _ in range(50):
            cell.time += MS
            stamps.append(cell.time)
            cell.push()
        if poses:
            cell.pose(angle_at(cell.time))

    cell.rig.until(lambda: len(stamps) >= milliseconds, burst, period=0.05)
    return stamps


def test_cases_9_10_slow_poses_lose_nothing_and_a_gap_invents_nothing(cell):
    cell.start(target_frames=["base"], tf_timeout=1)
    messages = cell.output("base")
    cell.answer(messages)
    start = cell.time

    def angle_at(stamp):
        seconds = (stamp - start) / SECOND
        return max(0, min(seconds, 2 - seconds, 1)) + max(0, seconds - 2)

    before = turn(cell, angle_at, 1000)
    cell.rig.until(lambda: stamp_of(messages[-1]) == before[-1])
    in_the_gap = turn(cell, angle_at, 1000, poses=False)
    cell.rig.complaint(TRANSFORMER, "stale pose")
    after = turn(cell, angle_at, 300)
    cell.rig.until(lambda: stamp_of(messages[-1]) == after[-1])

    assert [stamp_of(each) for each in messages if stamp_of(each) > start] == before + after[49:]
    close(
        [six(each) for each in messages], [in_base(angle_at(stamp_of(m))) for m in messages], 1e-6
    )
    cell.rig.until(lambda: cell.rig.counts(TRANSFORMER)["base: dropped"] >= len(in_the_gap))


def test_case_11_a_best_effort_driver_and_a_reliable_listener(cell):
    cell.rig.publisher(WrenchStamped, "wrench", qos_profile_sensor_data)
    cell.start(target_frames=["base"])
    close(six(cell.answer(cell.output("base"))), in_base(0))


def test_case_12_nan_is_dropped_and_counted(cell):
    cell.start(target_frames=["base"])
    messages = cell.output("base")
    cell.answer(messages)
    cell.step((nan, nan, -12))
    cell.answer(messages)
    cell.rig.until(lambda: cell.rig.counts(TRANSFORMER)["input: dropped, not finite"] == 1)
    close([six(each) for each in messages], [in_base(0)] * len(messages))


def test_case_13_the_clock_falls_back(cell):
    cell.start(target_frames=["base"], use_sim_time=True)
    messages = cell.output("base")

    def step(angle):
        clock = Clock()
        clock.clock.sec, clock.clock.nanosec = divmod(cell.time, SECOND)
        cell.rig.send("/clock", clock)
        cell.step(angle=angle)

    cell.rig.until(lambda: messages, lambda: step(1.0))
    cell.push(stamp=cell.time + SECOND)
    cell.rig.until(lambda: cell.rig.counts(TRANSFORMER)["base: waiting"])
    last_before, cell.time = cell.time, 0

    # Outputs from before the step can still be on their way, so the stamp tells them apart.
    def is_after(message):
        return stamp_of(message) <= cell.time

    cell.rig.until(lambda: sum(map(is_after, messages)) > 5, lambda: step(2.0))
    expected = [in_base(2.0 if is_after(each) else 1.0) for each in messages]
    close([six(each) for each in messages], expected)
    assert max(map(stamp_of, messages)) <= last_before, "the waiting sample never got its pose"
    cell.rig.until(lambda: cell.rig.counts(TRANSFORMER)["base: dropped, clock went back"])


@pytest.mark.parametrize("stamp_zero", [True, False], ids=["case 14, stamp 0", "pose_time latest"])
def test_the_latest_pose_is_used_until_it_is_stale(cell, stamp_zero):
    cell.start(target_frames=["base", "tcp"], pose_time="stamp" if stamp_zero else "latest")
    moving, fixed = cell.output("base"), cell.output("tcp")

    def step(pose):
        cell.time += 5 * MS
        if pose:
            cell.pose(1.0)
        cell.push(stamp=0 if stamp_zero else cell.time + 50 * MS)

    cell.rig.until(lambda: moving, lambda: step(True))
    close(six(moving[-1]), in_base(1.0))
    assert (stamp_of(moving[-1]) == 0) == stamp_zero
    cell.rig.complaint(TRANSFORMER, "stale pose", lambda: step(False))
    fixed.clear()
    cell.rig.until(lambda: fixed, lambda: step(False))  # a fixed chain never ages


def test_case_17_an_angle_that_wraps_between_two_poses(cell):
    cell.start(target_frames=["base"], tf_timeout=5)
    messages = cell.output("base")
    cell.answer(messages, angle=pi - 0.1)
    cell.push(stamp=cell.time + 25 * MS)
    cell.pose(-pi + 0.1, cell.time + 100 * MS)
    cell.rig.until(lambda: stamp_of(messages[-1]) == cell.time + 25 * MS)
    close(six(messages[-1]), in_base(pi - 0.05))


def test_a_delay_takes_an_earlier_pose_and_keeps_the_stamp(cell):
    cell.start(target_frames=["base"], input={"delay": 0.012})
    messages = cell.output("base")
    cell.rig.until(lambda: messages, lambda: cell.step(angle=(cell.time + 5 * MS) / SECOND))
    close(six(messages[-1]), in_base(stamp_of(messages[-1]) / SECOND - 0.012))


def test_a_mixed_output_has_a_frame_that_plain_tf2_understands(cell):
    require("tf2")
    from tf2_msgs.msg import TFMessage

    cell.start(outputs={"contact": {"axes": "base", "about": "tcp"}})
    heard = cell.rig.collect(TFMessage, "/tf")

    def ours():
        return [t for each in heard for t in each.transforms if t.header.frame_id == "tcp"]

    found = cell.rig.until(ours, lambda: cell.step(angle=pi / 2))[0]
    assert found.child_frame_id == "wrench_transformer/contact"
    p, q = found.transform.translation, found.transform.rotation
    close((p.x, p.y, p.z, q.x, q.y, abs(q.z), q.w), (0, 0, 0, 0, 0, 1, 0))


def test_a_remap_wins_over_input_topic_and_a_bad_name_is_refused(cell):
    bad = {"pose_source": "model", "target_frames": ["base"], "input": {"topic": "no such!"}}
    refused = cell.rig.start("transformer", **bad)
    assert refused.wait() == 2
    assert "input.topic is 'no such!'" in refused.log
    cell.start("-r", "wrench:=/remapped", target_frames=["base"], input={"topic": "/stated"})
    cell.rig.until(lambda: cell.rig.node.count_subscribers("/remapped"))
    assert not cell.rig.node.count_subscribers("/stated")
