"""A sensor that freezes, clips, is zeroed in its driver, or is slow."""

import numpy as np
import pytest
from scipy.signal import butter, lfilter

from support import DATA, close, require
from support.script import LEVER, Script, through_pipeline, through_process
from support.wrist import BIAS, BOX, BOX_IN_TCP, GRIPPER, Wrist, push, weight
from wrench_tools import Payload, calibrate, process, read_recording

TOUCH = {"force": 500.0}


def during(script, start, end=np.inf):
    return (start <= script.times) & (script.times < end)


def hold(script, every):
    script.readings = script.readings[np.arange(len(script.times)) // every * every]


def freeze(script, start, end):
    rows = during(script, start, end)
    script.readings[rows] = script.readings[rows][0]


def zero_the_driver(script, start, end=np.inf):
    rows = during(script, start, end)
    script.readings[rows] -= (script.readings - script.noise)[rows][0]


def is_right_but_for(played, script, start, end):
    """All samples outside this time have come, and are right."""
    outside = np.r_[played.between(0, start), played.between(end)]
    return len(outside) == (~during(script, start, end)).sum() and outside.max() < 1


def test_a_sensor_that_freezes_in_a_straight_move(play):
    script = Script(2, contact=lambda t: push(0, 0, 100 * (0.7 < t < 1.6)))
    freeze(script, 0.6, 1.4)
    played = play(script, touch=TOUCH)
    assert is_right_but_for(played, script, 0.6, 1.4)
    assert not played.between(0.85, 1.4).size
    assert "frozen sensor" in played.words
    assert played.ready[:4] in ((), (False, True, False, True))


@pytest.mark.parametrize("rate", [30, 100, 1000])
@pytest.mark.parametrize("step", [1e-9, 0.02])
@pytest.mark.parametrize("payload", [{}, {"payload_file": ""}])
def test_a_freeze_needs_no_payload_and_no_turn(tmp_path, rate, step, payload):
    script = Script(2, rate=rate)
    script.readings = np.round(script.readings / step) * step
    freeze(script, 1.2, 1.8)
    played = through_pipeline(script, tmp_path, **payload)
    assert not played.between(1.45, 1.8).size
    assert len(played.between(1.8)) == during(script, 1.8).sum()


def test_a_sensor_that_clips(play):
    crash = [0.5, 0.7, 1, 1.2], [0, 300, 300, 0]
    script = Script(1.6, contact=lambda t: push(0, 0, np.interp(t, *crash)))
    script.readings = script.readings.clip(-105, 105)
    played = play(script, touch=TOUCH)
    assert (played.errors > 1).sum() <= 5
    assert is_right_but_for(played, script, 0.57, 1.13)
    assert "saturated" in played.words
    assert played.ready[:4] in ((), (False, True, False, True))


@pytest.mark.parametrize(("k", "size"), [(0, -300), (2, 300), (4, 30)])
@pytest.mark.parametrize("every", [1, 5])
def test_a_range_is_known_from_the_first_clipping_on(tmp_path, k, size, every):
    script = Script(3, contact=lambda t: np.eye(6)[k] * size * (t % 1.5 > 1), rate=500)
    script.readings[:, k] = script.readings[:, k].clip(-abs(size) / 3, abs(size) / 3)
    hold(script, every)
    played = through_pipeline(script, tmp_path)
    assert not played.between(1.07, 1.5).size
    assert not played.between(2.51).size
    assert played.between(1.52, 2.49).size == during(script, 1.52, 2.49).sum()


def test_a_driver_that_zeroes_itself_and_is_zeroed_again(play):
    script = Script(2, lambda t: np.clip(t, 0.3, 1), lambda t: push(7 * (t > 1.6)))
    zero_the_driver(script, 0)
    zero_the_driver(script, 1.3)
    played = play(script)
    assert is_right_but_for(played, script, 0, 0)
    assert "new zero" in played.words


@pytest.mark.parametrize("noise", [0.002, 0.02, 0.15])
@pytest.mark.parametrize("speed", [0, 0.5])
@pytest.mark.parametrize("rate", [20, 500])
def test_a_zero_in_the_driver_and_its_undoing(tmp_path, noise, speed, rate):
    script = Script(3, lambda t: 0.3 + speed * t, noise=noise, rate=rate)
    zero_the_driver(script, 1, 2)
    assert is_right_but_for(through_pipeline(script, tmp_path), script, 0, 0)


def test_exact_zeros_are_withheld_until_they_show_a_new_zero(tmp_path):
    script = Script(3, lambda t: 0.3 + max(t - 2, 0), noise=0)
    zero_the_driver(script, 1)
    played = through_pipeline(script, tmp_path)
    assert is_right_but_for(played, script, 1, 2)
    assert not played.between(1.25, 2).size


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_dead_sensor_leaves_no_zero_behind(tmp_path, noise):
    script = Script(3, lambda t: t, lambda t: push(5 * (t > 1.5)), noise=noise)
    script.readings[during(script, 1, 2)] = 0
    played = through_pipeline(script, tmp_path)
    assert is_right_but_for(played, script, 1, 2)
    assert not played.between(1.5, 2).size


def test_a_sensor_that_never_sent_anything_but_zeros(tmp_path):
    script = Script(1)
    script.readings[during(script, 0, 0.8)] = 0
    played = through_pipeline(script, tmp_path)
    assert is_right_but_for(played, script, 0, 0.8)
    assert not played.between(0, 0.8).size


def test_an_impact_that_passes_through_zero_is_a_contact(tmp_path):
    script = Script(1, lambda t: 0, lambda t: push(0, 0, np.clip((t - 0.5007) * 1962, 0, 60)))
    script.tool, script.bias = (1.0, (0, 0, 0.05)), push(0)
    script.readings = weight(0, script.tool) + script.contacts + script.noise
    assert abs(script.readings).max(axis=1).min() < 0.2
    assert is_right_but_for(through_pipeline(script, tmp_path), script, 0, 0)


def test_a_part_that_leaves_before_it_is_released_is_no_new_zero(tmp_path):
    wrist = Wrist(tmp_path, noise=0.05)
    wrist.zero = -weight(0, GRIPPER)
    wrist.ask(wrist.pipeline.tare)
    wrist.pipeline.hold(BOX_IN_TCP)
    for wrist.bodies in ([GRIPPER, BOX], [GRIPPER]):
        for _ in range(50):
            wrist.step()
    wrist.pipeline.release()
    close(wrist.run(0.2), 0, 0.3)


def test_a_sensor_that_changes_at_5_hz(play):
    script = Script(2, lambda t: 1.5 * t)
    hold(script, 40)
    assert is_right_but_for(play(script), script, 0, 0)


@pytest.mark.parametrize("every", [8, 25, 40])
@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_slow_reading_turns_with_the_pose_of_its_own_time(tmp_path, every, noise):
    script = Script(2, lambda t: t, noise=noise)
    script.readings += script.loads - BIAS
    hold(script, every)
    in_base = {"outputs": {"tool": {"axes": "base"}}, "target_frames": [""]}
    played = through_pipeline(script, tmp_path, payload_file="", **in_base)
    assert len(played.times) == len(script.times)
    close(played.values[2 * every :, :3] - (0, 0, -2 * 9.81), 0, 0.3)


def test_the_verbs_on_a_table_of_a_slow_sensor():
    require("data")
    folder = DATA.parent / "inputs/defaults"
    recording = read_recording(folder / "held_5hz.csv")
    done = process(recording, {"payload_file": folder / "tool.yaml", "target_frames": ["sensor"]})
    assert done.dropped == 0
    close(done["sensor"].wrench.force, 0, 0.3)
    close(calibrate(recording).com, (0.01, -0.02, 0.06), 5e-4)


def filtered(script):
    noise = lfilter(*butter(2, 50, fs=1000), script.noise, axis=0)
    script.readings += noise - script.noise


def coarse(script):
    step = 0.07 * LEVER
    script.readings = np.round(script.readings / step) * step


@pytest.mark.parametrize("spoil", [filtered, coarse])
@pytest.mark.parametrize("fault", ["freeze", "clip"])
def test_little_noise_is_enough(tmp_path, spoil, fault):
    script = Script(1.6, contact=lambda t: push(0, 0, 300 * (t > 1)), rate=1000)
    spoil(script)
    if fault == "freeze":
        freeze(script, 0.99, 2)
    played = through_pipeline(script, tmp_path) if fault == "freeze" else clipped(script, tmp_path)
    assert is_right_but_for(played, script, 0.99, 2)
    assert not played.between(1.24).size


def clipped(script, folder):
    script.readings = script.readings.clip(-100, 100)
    return through_pipeline(script, folder)


def test_a_sensor_that_clips_from_the_start(tmp_path):
    script = Script(1, contact=lambda t: push(0, 0, 300 * (t < 0.7)))
    played = clipped(script, tmp_path)
    assert is_right_but_for(played, script, 0, 0.7)
    assert not played.between(0.25, 0.7).size


@pytest.mark.parametrize("columns", [[2], [0, 1, 2], [4]])
def test_components_that_freeze_alone(tmp_path, columns):
    script = Script(2)
    rows = during(script, 1, 1.6)
    script.readings[np.ix_(rows, columns)] = script.readings[rows].mean(axis=0)[columns]
    played = through_pipeline(script, tmp_path)
    assert is_right_but_for(played, script, 1, 1.6)
    assert not played.between(1.25, 1.6).size


def test_a_driver_that_repeats_its_stamp_too(tmp_path):
    script = Script(1.25)
    freeze(script, 1, 2)
    script.stamps[during(script, 1)] = script.stamps[during(script, 1)][0]
    assert "frozen sensor" in through_pipeline(script, tmp_path).words


def test_a_zero_that_comes_through_the_drivers_filter(tmp_path):
    script = Script(2, rate=1000)
    share = 1 - np.exp(-np.maximum(script.times - 1, 0) / 0.002)
    script.readings -= share[:, None] * (script.loads + BIAS)
    assert is_right_but_for(through_pipeline(script, tmp_path), script, 1, 1.02)


def test_a_tool_that_lay_on_a_support_at_the_start_gets_its_zero_back(tmp_path):
    script = Script(2, contact=lambda t: -weight(0.3, GRIPPER) * np.clip(6 - 5 * t, 0, 1))
    script.readings, script.bias = script.readings - BIAS, push(0)
    assert is_right_but_for(through_pipeline(script, tmp_path), script, 0, 1.3)


@pytest.mark.parametrize(
    ("noise", "step", "every"), [(0.1, 0.5, 1), (0.02, 0.125, 4), (1.5, 0.5, 25)]
)
def test_a_zero_in_the_driver_of_a_slow_or_coarse_sensor(tmp_path, noise, step, every):
    script = Script(3, noise=noise, seed=2)
    script.readings += push(40)
    script.bias = BIAS + push(40)
    zero_the_driver(script, 1.55)
    script.readings = np.round(script.readings / (step * LEVER)) * step * LEVER
    hold(script, every)
    played = through_process(script, tmp_path)
    assert played.errors.max() < 1 + 5 * noise
    assert "new zero" in played.words


def test_a_steep_load_does_not_hide_the_clipping(tmp_path):
    def crash(t):
        return push(20, -10, 400, 2, 3) * np.sin(np.clip(t - 0.5, 0, 0.3) / 0.6 * np.pi) ** 2

    script = Script(1.3, contact=crash, noise=0.002, rate=500)
    played = clipped(script, tmp_path)
    assert "saturated" in played.words
    assert not played.between(1.1).size


@pytest.mark.parametrize("step", [1e-9, 0.125])
def test_a_vibration_without_noise_is_no_clipping_of_the_steady_components(tmp_path, step):
    def shaken(t):
        force = np.array([np.sin(140 * t), np.cos(110 * t), 0])
        return np.r_[force, np.cross((0, 0, 0.1), force)]

    script = Script(2, contact=shaken, noise=0, rate=60)
    script.readings = np.round(script.readings / (step * LEVER)) * step * LEVER
    assert is_right_but_for(through_pipeline(script, tmp_path), script, 0, 0)


@pytest.mark.parametrize("seconds_late", [0.02, 0.5])
def test_a_dead_bands_zeros_pass_once_the_release_is_declared(tmp_path, seconds_late):
    wrist = Wrist(tmp_path, noise=0.02, payload_file="", input={"weight": "removed"})
    wrist.bodies, wrist.zero = [(2.0, (0, 0, 0))], push(0)
    wrist.pipeline.hold(Payload("tool", 2.0, (0, 0, 0)))
    close(wrist.run(0.3)[-1], 0, 0.1)
    wrist.bodies, wrist.noise = [], 0
    assert wrist.run(seconds_late)[-1] is None
    wrist.pipeline.release()
    close(wrist.run(0.5), 0)
