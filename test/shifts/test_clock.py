"""Clocks that differ, and late or coarse sensors that look like them."""

import re
from itertools import count
from math import cos, sin

import numpy as np
import pytest
from test_healthy import healthy_shift

from support import close
from support.script import START, Script, nanoseconds, record, through_pipeline, through_process
from support.simulated import save
from support.wrist import GRIPPER, Wrist, push, weight
from wrench_tools import Pipeline, Wrench, process, read_recording

DECADES = -START / 1e9 + 5  # a clock that starts near 0


@pytest.fixture(autouse=True)
def fast_caller(monkeypatch):
    """A `Pipeline` measures `tf_timeout` by the wall clock, which a busy machine would stretch."""
    monkeypatch.setattr("wrench_tools.pipeline.pipeline.monotonic_ns", count(1, 1000).__next__)


def swing(t):
    return sin(2.5 * t) + 0.3 * sin(4.1 * t)


def rest_then_swing(t):
    return swing(max(t - 1.5, 0))


def shifted(offset, seconds=4, angle=swing, since=0, until=np.inf, **more):
    script = Script(seconds, angle, **more)
    script.stamps[(since <= script.times) & (script.times < until)] += offset
    return script


def piped(script, folder, **changes):
    """Feed a `Pipeline` in the order of arrival, far faster than real time."""
    (folder / "arm.urdf").write_text(script.urdf)
    parameters = script.parameters(folder, **changes)
    pipeline, results = Pipeline(parameters, urdf=folder / "arm.urdf"), []
    poses = [(at, False, k) for k, at in enumerate(script.pose_arrivals)]
    for _, is_wrench, k in sorted(poses + [(at, True, k) for k, at in enumerate(script.arrivals)]):
        if is_wrench:
            wrench = Wrench.from_vector(script.readings[k], "force_torque")
            results += pipeline.add_wrench(nanoseconds(script.stamps[k]), "tool", wrench)
        else:
            joints = {"tilt": script.joints["tilt"][k]}
            results += pipeline.add_joint_state(nanoseconds(script.pose_stamps[k]), joints)
    results = [each for each in results if each.name == "tool"]
    stamps, values = [each.stamp for each in results], [each.values for each in results]
    words = " ".join(pipeline.take_problems())
    played = script.played(stamps, values, words, len(script.times) - len(results))
    return played, [each.label.notes.get("delay", 0) for each in results]


@pytest.mark.parametrize("offset", [-1, 0.3, -0.06])
def test_an_offset_is_found_and_applied(play, offset):
    """The move starts softly, as an arm's does. At a step in speed, the error of the first samples
    follows the jitter of their arrival, so only the tests with set arrivals have such a step."""
    played = play(shifted(offset, 3, lambda t: 0.7 - 0.7 * cos(2.5 * max(t - 1, 0))))
    assert played.errors.max() < 1
    assert len(played.between(0.5, 1)) == 100
    assert len(played.between(2, 2.9)) == 180
    assert "corrected" in played.words


@pytest.mark.parametrize("angle", [swing, rest_then_swing])
@pytest.mark.parametrize("offset", [1, -1, -0.3, 0.06, -0.06, 0.02, -0.02, 1000, DECADES])
def test_offsets_of_each_size(tmp_path, offset, angle):
    script = shifted(offset, 6, angle)
    played, delays = piped(script, tmp_path)
    assert delays[-1] == pytest.approx(offset, abs=0.008)
    assert played.errors.max() < 1
    assert played.dropped <= 5
    played = through_process(script, tmp_path)
    assert played.errors.max() < 1
    assert played.dropped <= 5


@pytest.mark.parametrize("pose_time", ["stamp", "predict", "latest"])
@pytest.mark.parametrize("offset", [1, 0.06, -0.3])
def test_each_pose_time(tmp_path, pose_time, offset):
    played, _ = piped(shifted(offset, angle=rest_then_swing), tmp_path, pose_time=pose_time)
    assert played.errors.max() < 1
    assert played.dropped <= 2


@pytest.mark.parametrize("offset", [1, -1, 0.06, -0.06, 0.03])
def test_an_offset_comes_and_goes(tmp_path, offset):
    script = shifted(offset + 1e-6, 9, since=3, until=6)
    played, delays = piped(script, tmp_path)
    assert played.errors.max() < 1
    assert [len(played.between(start, start + 2)) for start in (0.9, 3.9, 6.9)] == [400] * 3
    assert delays[-1] == 0


@pytest.mark.parametrize("offset", [1, -1, 0.06, 1000, DECADES])
@pytest.mark.parametrize("payload", [{}, {"payload_file": ""}])
def test_at_rest_nothing_is_withheld(tmp_path, offset, payload):
    script = shifted(offset, 2, lambda t: 0.3, contact=lambda t: push(20 * sin(3 * t)))
    changes = {"target_frames": ["tool", "base"], **payload}
    assert through_process(script, tmp_path, **changes).dropped == 0
    assert piped(script, tmp_path, **changes)[0].dropped <= (12 if offset == 0.06 else 0)


@pytest.mark.parametrize("offset", [1000, -1000])
def test_a_tare_outlasts_a_step_of_the_clock(tmp_path, offset):
    wrist, outputs = Wrist(tmp_path, noise=0.02), []
    pipeline, wrist.contact = wrist.pipeline, push(5)
    wrist.run(0.2)
    assert wrist.ask(pipeline.tare).success

    def run(force):
        for _ in range(200):
            wrist.time += wrist.period
            reading = weight(0, GRIPPER) + wrist.zero + push(force) + wrist.rng.normal(0, 0.01, 6)
            wrench = Wrench.from_vector(reading, "force_torque")
            outputs.extend(pipeline.add_wrench(wrist.time + offset * 10**9, "tool", wrench))
            outputs.extend(pipeline.add_joint_state(wrist.time, {"tilt": 0}))
        assert outputs[-1].stamp >= wrist.time + offset * 10**9 - 2 * wrist.period
        return outputs[-1].values

    close(run(5), 0, 0.1)
    close(run(9), push(4), 0.1)
    answer = pipeline.tare()
    close(run(9), 0, 0.1)
    assert answer.success


@pytest.mark.parametrize("stamp", [np.floor, lambda times: 0 * times + 2])
def test_stamps_that_count_seconds_or_stand_still(tmp_path, stamp):
    script = Script(4, rest_then_swing)
    script.stamps = stamp(script.times)
    done = process(read_recording(record(script, tmp_path)), script.parameters(tmp_path))
    assert done.dropped < 12
    assert np.linalg.norm(done["tool"].wrench.force, axis=1).max() < 0.5
    assert "whole seconds" in " ".join(done.notes)


def test_an_offset_beside_a_latency_and_a_wrong_zero(tmp_path):
    script = shifted(-0.3, angle=rest_then_swing, contact=lambda t: push(3, 0, -2))
    script.arrivals += 0.08
    played, delays = piped(script, tmp_path)
    assert delays[-1] == pytest.approx(-0.3, abs=0.008)
    assert played.errors.max() < 1


LATE = {
    "on time": lambda t: t,
    "late": lambda t: t + 0.06,
    "very late": lambda t: t + 0.5,
    "bursts": lambda t: t // 0.2 * 0.2 + 0.2,
    "late bursts": lambda t: t // 0.1 * 0.1 + 0.15,
    "a stall": lambda t: np.where((t > 2) & (t < 2.8), 2.8, t),
    "late, then on time": lambda t: np.maximum(t, np.minimum(t + 0.05, 2)),
    "late poses": lambda t: t - 0.04,
    "after all poses": lambda t: t + 100,
}


@pytest.mark.parametrize("arrival", LATE)
@pytest.mark.parametrize("sensor", ["fine", "noisy", "coarse", "pushed"])
def test_right_stamps_lose_nothing(tmp_path, arrival, sensor):
    def contact(t):
        pushes = push(8 * sin(2 * t), 0, 3) if t < 4 else -weight(swing(t), GRIPPER)
        return pushes * (sensor == "pushed" and t > 1.5)

    script = Script(6, swing, contact, noise={"noisy": 0.5, "coarse": 0}.get(sensor, 0.05))
    if sensor == "coarse":
        script.readings = np.round(script.readings)
    script.arrivals = LATE[arrival](script.times)
    played, delays = piped(script, tmp_path)
    assert set(delays) == {0}
    assert "clock offset" not in played.words
    assert played.dropped == 0, played.words


@pytest.mark.parametrize("arrival", LATE)
def test_right_stamps_get_no_delay_at_rest(tmp_path, arrival):
    script = Script(3)
    script.arrivals = LATE[arrival](script.times)
    played, delays = piped(script, tmp_path)
    assert (set(delays), played.dropped) == ({0}, 0)


def rubbing(t):
    return push(3, 0, 30 + 20 * sin(3 * t))


@pytest.mark.parametrize("offset", [0, -0.3])
@pytest.mark.parametrize("pose_rate", [20, 100, 500])
def test_stamps_that_jitter_do_not_stall(tmp_path, pose_rate, offset):
    script = shifted(offset, 4, lambda t: rest_then_swing(t) / 3, rate=500, pose_rate=pose_rate)
    script.stamps += script.rng.uniform(-0.03, 0.03, len(script.stamps))
    played, delays = piped(script, tmp_path)
    assert played.dropped <= (30 if offset else 15)  # stamps before the first pose, or the last
    assert delays[-1] == pytest.approx(offset, abs=0.015)
    assert offset or set(delays) == {0}


@pytest.mark.parametrize(
    "arrival",
    [lambda t: t + 0.016, lambda t: t + 0.04, lambda t: (t - 0.02) // 0.05 * 0.05 + 0.07],
)
@pytest.mark.parametrize("pose_rate", [20, 100])
def test_a_usual_latency_loses_nothing_in_contact(tmp_path, pose_rate, arrival):
    script = Script(3, swing, rubbing, pose_rate=pose_rate)
    script.arrivals = arrival(script.times)
    played = through_process(script, tmp_path, target_frames=["tool", "base"])
    assert (played.dropped, played.words) == (0, "")


@pytest.mark.parametrize(
    ("late", "pose_rate", "noise", "size"),
    [(0.03, 100, 1, 1), (0.04, 10, 1, 0.4), (0.08, 10, 0.05, 1)],
)
def test_late_poses_are_no_offset(tmp_path, late, pose_rate, noise, size):
    script = Script(4, lambda t: size * rest_then_swing(t + 1), noise=noise, pose_rate=pose_rate)
    script.pose_arrivals = script.pose_arrivals + late
    played = through_process(script, tmp_path)
    assert (played.dropped, played.words) == (0, "")


@pytest.mark.parametrize(("slowness", "every"), [(3, 1), (1, 25)])
def test_a_slow_loop_or_sensor_outlasts_the_wait_for_a_pose(tmp_path, monkeypatch, slowness, every):
    script = Script(1.5, pose_rate=20)
    script.readings[200:] = script.noise[200:]  # the driver is zeroed
    script.readings = script.readings[np.arange(len(script.times)) // every * every]
    times = (round(slowness * 1e9 * t) for t in sorted([*script.arrivals, *script.pose_arrivals]))
    monkeypatch.setattr("wrench_tools.pipeline.pipeline.monotonic_ns", times.__next__)
    played, _ = piped(script, tmp_path)
    assert played.dropped == 0, played.words
    assert played.errors.max() < 1


@pytest.mark.parametrize("offset", [0.06, -0.06])
@pytest.mark.parametrize("contact", [lambda t: push(0), rubbing])
def test_slow_poses_hide_no_offset(tmp_path, contact, offset):
    script = shifted(offset, 4, lambda t: rest_then_swing(t) / 2, contact=contact, pose_rate=20)
    for played in (piped(script, tmp_path)[0], through_process(script, tmp_path)):
        assert played.errors.max() < 1
        assert "clock offset" in played.words
        assert contact is rubbing or played.dropped <= 5


@pytest.mark.parametrize("has_payload", [False, True])
def test_only_the_output_that_a_doubt_changes_is_withheld(tmp_path, has_payload):
    script = shifted(-0.3, angle=rest_then_swing)
    script.urdf = re.sub(r'axis xyz="[^"]*"', 'axis xyz="0 0 1"', script.urdf)  # nothing tilts
    script.readings += weight(0, GRIPPER) - script.loads + push(30)
    config = script.parameters(tmp_path) if has_payload else {}
    config |= {"target_frames": ["tool", "base"], "touch": {"force": 10.0}}
    done = process(read_recording(record(script, tmp_path)), config)
    assert len(done["tool"].stamp) == len(done["touch"].stamp) == len(script.times)
    assert 250 < len(done["base"].stamp) < 400


@pytest.mark.parametrize("through", [through_pipeline, through_process])
def test_a_motion_that_repeats_is_no_offset(tmp_path, through):
    played = through(healthy_shift(295)[0], tmp_path)
    assert "clock offset" not in played.words
    assert played.dropped == 0


@pytest.mark.parametrize("offset", [1, -1, 0.3, -0.06, 0.02, 0])
def test_a_table_is_corrected_from_its_first_row(tmp_path, offset):
    script = Script(8, lambda t: swing(t - offset), rate=100)
    (tmp_path / "arm.urdf").write_text(script.urdf)
    rows = np.column_stack([script.times, [swing(t) for t in script.times], script.readings])
    file = save(tmp_path / "run.csv", "t tilt fx fy fz tx ty tz", rows)
    recording = read_recording(file, frame="tool", urdf=tmp_path / "arm.urdf")
    done = process(recording, script.parameters(tmp_path))
    assert np.linalg.norm(done["tool"].wrench.force, axis=1).max() < 0.4
    assert done.dropped == pytest.approx(100 * abs(offset), abs=1)


@pytest.mark.parametrize("given", [{"stamp": "header"}, {"delay": 0.01}])
def test_what_the_user_states_is_obeyed(tmp_path, given):
    played, delays = piped(shifted(-0.04), tmp_path, input=given)
    assert set(delays) == {given.get("delay", 0)}
    assert played.dropped == 0


@pytest.mark.parametrize("offset", [-0.3, 0.06])
def test_without_a_payload_the_message_names_the_cure(tmp_path, offset):
    script = shifted(offset, angle=rest_then_swing)
    angles = map(rest_then_swing, script.times)
    script.readings = np.array([push(30 * cos(each), 0, 30 * sin(each)) for each in angles])
    bag, config = read_recording(record(script, tmp_path)), {"target_frames": ["base"]}
    done = process(bag, config)
    assert done.written >= 230
    close(done["base"].wrench.force[:, 2], 0, 1)
    delay = float(re.search(r"input.delay to (\S+)", " ".join(done.notes))[1])
    for cure in ({"delay": delay}, {"stamp": "arrival"}):
        done = process(bag, {**config, "input": cure})
        assert (done.dropped, done.notes) == (0, [])
        close(done["base"].wrench.force[:, 2], 0, 0.2)


@pytest.mark.parametrize("offset", [-0.3, DECADES])
@pytest.mark.parametrize("nodes", [["wrench_statics"], ["wrench_statics", "wrench_transformer"]])
def test_statics_gets_the_corrected_time(tmp_path, offset, nodes):
    script = shifted(offset, angle=rest_then_swing, contact=lambda t: push(0))
    tool = script.parameters(tmp_path)
    of_statics = {name: value for name, value in tool.items() if name != "target_frames"}
    own = {"wrench_statics": of_statics, "wrench_transformer": tool}
    config = {node: {"ros__parameters": own[node]} for node in nodes}
    done = process(read_recording(record(script, tmp_path)), config)
    assert done.dropped == 0
    close(done["external"].torques, 0, 0.5)
    close(
        done["external"].positions[-300:, 0], list(map(rest_then_swing, script.times[-300:])), 0.02
    )
