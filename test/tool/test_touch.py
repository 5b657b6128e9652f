"""The touch, the dead band and parameters that change, in a loop of one's own and in `process`."""

import csv

import numpy as np
import pytest

from support import DATA, close, require
from support.simulated import save
from support.wrist import BOX, BOX_IN_TCP, GRIPPER, MS, Wrist, push
from wrench_tools import Pipeline, Pose, WrenchToolsError, calibrate, process, read_recording
from wrench_tools.stages.base import pulse

STORY = [
    (push(4.9), 5, False),
    (push(3, 4.1), 1, True),
    (push(3.6), 50, True),
    (push(0), 19, True),
    (push(0), 2, False),
    (push(0, 0, 0, 1.1), 1, True),
    (push(0), 20, False),
    (push(0, 0, 250), 1, True),
    (push(0), 19, True),
    (push(0), 1, False),
]
TOUCH = {"touch": {"force": 5, "torque": 1}, "input": {"force_range": 200}}


def test_the_touch_has_hysteresis_and_counts_saturation_live_and_in_process(tmp_path):
    wrist, rows = Wrist(tmp_path, **TOUCH), []
    for wrist.contact, count, is_touching in STORY:
        for _ in range(count):
            before, _ = wrist.pipeline.touch, wrist.step()
            changes = [each.touch for each in wrist.results if each.name == "touch"]
            assert changes == ([] if wrist.pipeline.touch == before else [not before])
            rows.append([wrist.time / 1e9, 0, *wrist.reading, wrist.pipeline.touch])
        assert wrist.pipeline.touch == is_touching

    file = save(tmp_path / "in.csv", "t tilt fx fy fz tx ty tz live", np.array(rows))
    recording = read_recording(file, frame="tool", urdf=tmp_path / "arm.urdf")
    process(recording, wrist.config, output=tmp_path / "out.csv")
    written = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["touch"] for row in written] == [str(int(row[-1])) for row in rows]
    assert [row["touch"] for row in written if not row["fx"]] == ["1"]


def test_ready_needs_a_threshold_and_a_recent_verdict(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(pulse, "monotonic", lambda: now[0])
    wrist = Wrist(tmp_path)
    wrist.step()
    assert not wrist.pipeline.ready
    wrist.pipeline.set_parameters({"touch.force": 5})
    assert not wrist.pipeline.ready
    for wrist.period, pause, patience in (
        (5 * MS, 0.005, 0.2),
        (200 * MS, 0.2, 0.6),
        (5 * MS, 0.3, 0.9),  # a slow simulation
    ):
        for _ in range(3):
            now[0] += pause
            wrist.step()
        now[0] += patience - 0.01
        assert wrist.pipeline.ready
        now[0] += 0.02
        assert not wrist.pipeline.ready


def test_the_touch_does_not_chatter_on_a_real_contact_run(tmp_path):
    require("data")
    folder = DATA / "skrede"
    calibrate(read_recording(folder / "0-calibration_fts-accel.csv"), output=tmp_path / "t.yaml")
    run = read_recording(*sorted(folder.glob("3-*.csv")), time_unit="us")
    config = {"payload_file": tmp_path / "t.yaml", "target_frames": ["sensor"]}
    for threshold in (5, 8, 10, 15):
        done = process(run, config | {"touch.force": threshold})
        force, result = np.linalg.norm(done["sensor"].wrench.force, axis=1), done["touch"]
        assert np.diff(force > threshold).sum() > 20, "a bare threshold would chatter"
        assert np.diff(result.touch).sum() == 2
        assert result.touch.argmax() == (force > threshold).argmax()


def test_a_real_sensor_at_rest_can_be_tared():
    require("data")
    run = read_recording(*sorted((DATA / "skrede").glob("3-*.csv")), time_unit="us")
    pipeline = Pipeline({"target_frames": ["sensor"]})
    pipeline.add_transform(0, "base", "sensor", Pose(), static=True)
    answer = pipeline.tare()
    for seconds, wrench in zip(run.times[:300], run.wrenches[:300], strict=True):
        pipeline.add_wrench(round(seconds * 1e9), "sensor", wrench)
    assert answer.success, answer.message


def test_the_dead_band_shortens_and_keeps_the_direction(tmp_path):
    wrist = Wrist(tmp_path, outputs={"tool": {"dead_band": [1, 0.5]}})
    wrist.contact = push(3, 0, -4, 0, 0.4)
    close(wrist.step(), push(2.4, 0, -3.2))
    wrist.contact = push(0.5, 0.5, 0.5, 0, 0, -2)
    close(wrist.step(), push(0, 0, 0, 0, 0, -1.5))
    assert wrist.results[0].label.notes["dead_band"] == [1, 0.5]


def test_outputs_and_the_filter_change_between_two_samples(tmp_path):
    wrist = Wrist(tmp_path)
    wrist.contact = push(0, 0, 2)
    wrist.pipeline.set_parameters({"target_frames": [], "outputs": {"far": {"about": "base"}}})
    close(wrist.step(), push(0, 0, 2, 0, -1))
    wrist.pipeline.set_parameters({"outputs.far.about": None, "target_frames": ["tool"]})
    wrist.pipeline.set_parameters({"low_pass_hz": 5})
    close(wrist.step(), push(0, 0, 2))
    assert [each.name for each in wrist.results] == ["tool"]
    wrist.pipeline.set_parameters({"low_pass_hz": 10})
    wrist.contact = push(0)
    close(wrist.step()[2], 2 * np.exp(-2 * np.pi * 10 * 0.005))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"target_frames": ["tool", "tpc"]}, "Did you mean 'tcp'"),
        ({"target_frames": []}, "no output"),
        ({"touch.force": -1}, "touch.force is -1"),
        ({"outputs.tool.dead_band": [1]}, "two numbers"),
        ({"touch.forse": 1}, "Did you mean 'touch.force'"),
        ({"tf_timeout": 1}, "cannot change while"),
    ],
)
def test_a_change_is_whole_or_refused(tmp_path, changes, words):
    wrist = Wrist(tmp_path)
    wrist.step()
    with pytest.raises(WrenchToolsError, match=words):
        wrist.pipeline.set_parameters({"low_pass_hz": 1} | changes)
    wrist.step()
    wrist.contact = push(1)
    close(wrist.step(), push(1))


def test_a_pick_or_a_tare_lets_no_raw_noise_past_the_filter(tmp_path):
    wrist = Wrist(tmp_path, MS, noise=3, low_pass_hz=5, touch={"force": 4})
    wrist.run(0.5)
    for _ in range(10):
        wrist.pipeline.hold(BOX_IN_TCP)
        wrist.bodies = [GRIPPER, BOX]
        assert np.linalg.norm(wrist.run(0.02), axis=1).max() < 2
        wrist.pipeline.release()
        wrist.bodies = [GRIPPER]
        assert wrist.ask(wrist.pipeline.tare).success
        assert np.linalg.norm(wrist.run(0.02), axis=1).max() < 2


def test_a_dead_band_does_not_outlive_its_target_frame(tmp_path):
    wrist = Wrist(tmp_path, outputs={"tool": {"dead_band": [1, 0]}})
    with pytest.raises(WrenchToolsError, match="Unset its parameters"):
        wrist.pipeline.set_parameters({"target_frames": ["tcp"]})


@pytest.mark.parametrize(("left", "has_hint"), [(4, True), (6, True), (3, False), (30, False)])
def test_a_touch_that_outlasts_its_push_gives_a_hint_to_tare(tmp_path, left, has_hint):
    wrist, rows = Wrist(tmp_path, period=20 * MS, noise=0.03, touch={"force": 5}), []
    for wrist.contact, count in ((push(0), 20), (push(40), 20), (push(left), 120)):
        for _ in range(count):
            wrist.step()
            rows.append([wrist.time / 1e9, 0, *wrist.reading])
    file = save(tmp_path / "in.csv", "t tilt fx fy fz tx ty tz", np.array(rows))
    done = process(read_recording(file, frame="tool", urdf=tmp_path / "arm.urdf"), wrist.config)
    for problems in (wrist.pipeline.take_problems(), done.notes):
        assert any("If the tool is free, tare" in each for each in problems) == has_hint

    assert wrist.ask(wrist.pipeline.tare).success
    wrist.pipeline.take_problems()
    wrist.run(3)
    assert (wrist.pipeline.touch, wrist.pipeline.take_problems()) == (False, [])
