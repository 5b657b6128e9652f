"""A reader of `~/tool` gets the transformer's numbers, also if it misses messages or is late."""

import json

import numpy as np
import pytest

from support import close, require
from support.wrist import BOX_IN_TCP, DRILL, MS, push, save_tool, tool_text
from wrench_tools import Payload, Pipeline, Wrench, process, read_recording
from wrench_tools.frames.history import Step
from wrench_tools.offline.tool_changes import heaviest_part
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.tool.text import ToolMessage

require("rosbags")
from support.bags import START, Recorder
from support.recorded_wrist import RecordedWrist

NO_PART = Payload("tcp", 0, (0, 0, 0))


def test_a_tare_keeps_its_time_when_a_step_of_the_drift_follows_it_at_once(tmp_path):
    wrist = RecordedWrist(tmp_path)
    wrist.zero = wrist.zero + push(3, 4)
    wrist.run(0.2)
    assert wrist.ask(wrist.pipeline.tare).success
    tared_at = wrist.pipeline.tool["stamp_ns"]
    while wrist.pipeline.tool["stamp_ns"] == tared_at:
        wrist.step()
    wrist.check_the_bag()


def change_at_random(wrist, rng):
    pipeline, files = wrist.pipeline, [wrist.file, save_tool(wrist.folder / "drill.yaml", DRILL)]
    changes = [
        pipeline.tare,
        pipeline.clear_tare,
        pipeline.release,
        lambda: pipeline.hold(BOX_IN_TCP, wrist.time + int(rng.integers(-50, 150)) * MS),
        lambda: pipeline.set_parameters({"payload_file": files[rng.integers(2)]}),
    ]
    for _ in range(4):
        wrist.run(rng.integers(1, 16) * 0.005)
        if rng.random() < 0.5:
            changes[rng.integers(len(changes))]()


@pytest.mark.parametrize("seed", range(8))
def test_no_change_is_lost_with_its_message(tmp_path, seed):
    wrist, rng = RecordedWrist(tmp_path), np.random.default_rng(seed)
    wrist.zero = wrist.zero + push(0.2)
    for _ in range(20):
        change_at_random(wrist, rng)
        wrist.send()
    wrist.check_the_bag()


@pytest.mark.parametrize("seconds", [0.3, 1.9, 3.0])
@pytest.mark.parametrize("drift_rate", [0, 0.5])
def test_a_change_after_time_went_back_does_not_reach_the_first_pass(tmp_path, seconds, drift_rate):
    wrist = RecordedWrist(tmp_path, drift_rate)
    wrist.zero = wrist.zero + push(1.9)
    wrist.run_and_send(3.1)
    wrist.time -= round(seconds * 1000) * MS
    wrist.run_and_send(0.1)
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.run_and_send(1)
    wrist.check_the_bag()


@pytest.mark.parametrize("drift_rate", [0, 0.5])
@pytest.mark.parametrize("seconds", [0.5, 3])
def test_a_reset_of_the_clock_does_not_reach_the_samples_before_it(tmp_path, seconds, drift_rate):
    wrist = RecordedWrist(tmp_path, drift_rate)
    wrist.zero = wrist.zero + push(1.9)
    wrist.run_and_send(seconds)
    for part in (BOX_IN_TCP, NO_PART, BOX_IN_TCP):
        wrist.pipeline.hold(part)
        wrist.run_and_send(0.3)
    wrist.pipeline._cell.poses.note_step(Step.CLOCK)  # a node hears of it first
    wrist.pipeline._core.add(TimeWentBack())
    wrist.send()
    wrist.time -= 5000 * MS
    wrist.run_and_send(5)  # the first 0.25 s have no output
    wrist.check_the_bag()


@pytest.mark.parametrize("drift_rate", [0, 0.5])
@pytest.mark.parametrize("loses_the_first_message", [False, True])
def test_a_restart_does_not_reach_the_samples_before_it(
    tmp_path, drift_rate, loses_the_first_message
):
    wrist = RecordedWrist(tmp_path, drift_rate)
    wrist.zero = wrist.zero + push(1.9)
    wrist.run_and_send(3)
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.run_and_send(0.8)
    wrist.pipeline = Pipeline(wrist.config, urdf=tmp_path / "arm.urdf")
    if loses_the_first_message:
        wrist.pipeline.hold(BOX_IN_TCP, wrist.time + MS)
    wrist.send()
    wrist.run_and_send(1)
    wrist.check_the_bag()


@pytest.mark.parametrize("drift_rate", [0, 0.5])
@pytest.mark.parametrize("stamp_ahead_ms", [-100, 0, 200], ids=["late", "on time", "announced"])
@pytest.mark.parametrize("part_is_latched", [False, True])
def test_the_stamp_of_a_part_does_not_bring_a_restart_forward(
    tmp_path, drift_rate, stamp_ahead_ms, part_is_latched
):
    wrist = RecordedWrist(tmp_path, drift_rate)
    wrist.zero = wrist.zero + push(3, 4)
    assert wrist.ask(wrist.pipeline.tare).success
    wrist.run_and_send(1)
    stamp = wrist.time + stamp_ahead_ms * MS
    wrist.pipeline.hold(BOX_IN_TCP, stamp)
    wrist.send()
    wrist.run(0.3)  # the node ends before its next tick
    wrist.pipeline = Pipeline(wrist.config, urdf=tmp_path / "arm.urdf")
    wrist.send()
    if part_is_latched:
        wrist.pipeline.hold(BOX_IN_TCP, stamp)
        wrist.send()
    wrist.run_and_send(1)
    wrist.check_the_bag()


def test_one_stamp_in_the_future_brings_no_later_change(tmp_path):
    wrist = RecordedWrist(tmp_path, 0.5)
    wrist.zero = wrist.zero + push(1.9)
    wrist.run_and_send(1.6)
    reading, far = Wrench.from_vector(wrist.reading, "force_torque"), 10**6
    wrist.pipeline.add_wrench(START + far * 10**9, "tool", reading)
    wrist.bag.wrenches([far], [wrist.reading], "tool", late=wrist.logged + 0.002 - far)
    wrist.rows.append((0, None, None))
    wrist.run_and_send(3)
    wrist.check_the_bag()


@pytest.mark.parametrize("ignore_tool", [False, True])
def test_an_announced_part_can_be_cancelled(tmp_path, ignore_tool):
    wrist = RecordedWrist(tmp_path, 0)
    stamp = wrist.time + 500 * MS
    for part in (BOX_IN_TCP, NO_PART):
        wrist.run_and_send(0.1)
        wrist.pipeline.hold(part, stamp)
    wrist.run_and_send(1)
    wrist.check_the_bag(ignore_tool=ignore_tool)


@pytest.mark.parametrize("drift_rate", [0, 0.5])
def test_a_late_follower_is_right_for_samples_before_the_present_state(tmp_path, drift_rate):
    wrist = RecordedWrist(tmp_path, drift_rate)
    wrist.zero = wrist.zero + push(0, 0, 4)
    assert wrist.ask(wrist.pipeline.tare).success
    wrist.zero = wrist.zero + push(0.2)
    wrist.run(6)
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.run(0.1)
    follower = Pipeline(wrist.config, urdf=tmp_path / "arm.urdf")
    follow(follower, wrist)
    two_seconds = wrist.rows[-400:]
    close(feed(follower, two_seconds), [output for *_, output in two_seconds])


def follow(follower, wrist):
    follower._cell.tool.follow(ToolMessage.from_json(wrist.text()), "/wrench")


def feed(follower, rows):
    outputs = []
    for stamp, reading, _ in rows:
        follower.add_joint_state(stamp, {"tilt": 0})
        (result,) = follower.add_wrench(stamp, "tool", Wrench.from_vector(reading, "force_torque"))
        outputs.append(result.wrench.as_vector("force_torque"))
    return outputs


def test_a_follower_that_is_behind_keeps_its_own_payload_until_the_transformer_has_one(tmp_path):
    wrist = RecordedWrist(tmp_path, 0, payload_file="")
    follower = Pipeline({**wrist.config, "payload_file": wrist.file}, urdf=tmp_path / "arm.urdf")
    follow(follower, wrist)
    wrist.run(0.1)
    wrist.pipeline.set_parameters({"payload_file": wrist.file})
    follow(follower, wrist)
    wrist.run(0.02)
    wrist.pipeline.hold(BOX_IN_TCP)
    follow(follower, wrist)
    close(feed(follower, wrist.rows), 0)


@pytest.mark.parametrize("held_seconds", [0, 0.5])
def test_a_part_counts_only_if_it_is_held_during_the_recording(tmp_path, held_seconds):
    wrist = RecordedWrist(tmp_path)
    wrist.run(0.1)
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.run(0.1)
    wrist.bag = Recorder()
    wrist.run(held_seconds)
    wrist.pipeline.release()
    assert json.loads(wrist.text())["earlier"][-1]["part"]["mass"] == 0.5
    wrist.run_and_send(1)
    recording = read_recording(wrist.bag.save(tmp_path))
    assert heaviest_part(recording.sources) == (0.5 if held_seconds else 0)


@pytest.mark.parametrize("stamp_offset", [0, 500 - START / 1e9], ids=["one clock", "uptime"])
def test_a_part_from_before_the_recording_does_not_count_on_any_clock(tmp_path, stamp_offset):
    wrist = RecordedWrist(tmp_path, 0)
    for part in (BOX_IN_TCP, NO_PART):
        wrist.run(0.1)
        wrist.pipeline.hold(part)
    bag, times = Recorder(), 700 + np.arange(20) * 0.005
    bag.text("/wrench_transformer/tool", wrist.text(), 700)
    bag.wrenches(times + stamp_offset, [wrist.reading] * 20, "tool", late=-stamp_offset)
    assert heaviest_part(read_recording(bag.save(tmp_path)).sources) == 0


def test_a_part_from_before_the_recording_does_not_wait_for_its_frame(tmp_path):
    wrist = RecordedWrist(tmp_path, 0)
    for part in (BOX_IN_TCP, NO_PART):
        wrist.run(0.1)
        wrist.pipeline.hold(part)
    bag, times = Recorder(), 101 + np.arange(200) * 0.005
    bag.text("/wrench_transformer/tool", wrist.text(), 101)
    bag.wrenches(times, [wrist.reading] * 200, "tool")
    bag.transforms(
        times, np.array([np.eye(3)] * 200), np.zeros((200, 3)), "base", "tool", late=0.002
    )
    config = {**wrist.config, "gravity_frame": "base"}
    result = process(read_recording(bag.save(tmp_path)), config, ignore_tool=True)
    assert len(result["tool"].stamp) == 200
    assert not result.notes


def test_a_tare_that_is_left_out_is_named_also_without_a_payload(tmp_path):
    wrist = RecordedWrist(tmp_path, 0, payload_file="")
    wrist.run(0.2)
    assert wrist.ask(wrist.pipeline.tare).success
    wrist.run_and_send(0.2)
    result = process(read_recording(wrist.bag.save(tmp_path)), wrist.config, ignore_tool=True)
    assert f"up to {np.linalg.norm(wrist.reading[:3]):.1f} N are not applied" in result.notes[0]


@pytest.mark.parametrize("topic", ["/wrench_transformer/tool/wrench", "/another_sensor"])
def test_no_tare_is_missed_in_another_topic_than_the_transformers_input(tmp_path, topic):
    wrist = RecordedWrist(tmp_path, 0)
    wrist.zero = wrist.zero + push(3, 4)
    assert wrist.ask(wrist.pipeline.tare).success
    state = tool_text(wrist.pipeline, ["/wrench_transformer/tool/wrench"])
    bag, times = Recorder(), 101 + np.arange(20) * 0.005
    bag.text("/wrench_transformer/tool", state, 101)
    bag.wrenches(times, np.zeros((20, 6)), "tool", topic)
    recording = read_recording(bag.save(tmp_path))
    result = process(recording, {"target_frames": ["tool"]}, ignore_tool=True)
    assert len(result["tool"].stamp) == 20
    assert not result.notes
