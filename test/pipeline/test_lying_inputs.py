"""Inputs that keep coming and are wrong, and healthy ones that look like them."""

import re
from math import cos, sin

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import DATA, close, require
from support.simulated import save
from support.wrist import BIAS, BOX, BOX_IN_TCP, GRIPPER, MS, URDF, Wrist, push, save_tool, weight
from wrench_tools import (
    Pipeline,
    Pose,
    Wrench,
    calibrate,
    process,
    read_recording,
)
from wrench_tools.errors import WrenchToolsError


def problems(wrist):
    return " ".join(wrist.pipeline.take_problems())


def table_of(wrist, folder, rows):
    file = save(folder / "run.csv", "t tilt fx fy fz tx ty tz", np.array(rows))
    return process(read_recording(file, frame="tool", urdf=folder / "arm.urdf"), wrist.config)


def test_scale_comes_before_sign_and_units(tmp_path):
    scale = [-1e-6, 1e-6, 1e-6, 2, 2, 2]
    facts = {"scale": scale, "sign": "by_robot", "torque_unit": "N*mm", "force_range": 5}
    pipeline = Pipeline({"target_frames": ["tool"], "input": facts})
    (result,) = pipeline.add_wrench(MS, "tool", Wrench((1e6, 2e6, 3e6), (500, 0, 0)))
    close(result.wrench.as_vector("force_torque"), push(1, -2, -3, -1))


@pytest.mark.parametrize("stuck", ["last", "zeros"])
def test_a_frozen_sensor_is_dropped_until_it_recovers_live_and_in_process(tmp_path, stuck):
    wrist, rows, passed = Wrist(tmp_path), [], {}
    for k in range(1, 900):
        stamp, angle = k * 5 * MS, sin(k / 100)
        if not 100 <= k < 800:
            reading = BIAS + weight(angle, GRIPPER)
        elif stuck == "zeros":
            reading = push(0)
        wrist.pipeline.add_joint_state(stamp, {"tilt": angle})
        for each in wrist.pipeline.add_wrench(
            stamp, "tool", Wrench.from_vector(reading, "force_torque")
        ):
            passed[k] = np.linalg.norm(each.wrench.force)
        rows.append([stamp / 1e9, angle, *reading])
    assert "frozen sensor" in problems(wrist)
    assert set(passed) >= {*range(1, 100), *range(800, 900)}
    assert not passed.keys() & range(280, 800)
    assert stuck == "zeros" or max(passed.values()) <= 2
    assert (table_of(wrist, tmp_path, rows)["tool"].stamp // (5 * MS)).tolist() == list(passed)


@pytest.mark.parametrize(
    ("body", "driver"),
    [
        (GRIPPER, lambda true: true),
        (GRIPPER, np.round),
        (GRIPPER, lambda true: np.sign(true) * np.maximum(abs(true) - np.repeat([2, 0.5], 3), 0)),
        ((0.18, (0, 0, 0)), lambda true: true * (abs(true) > 2)),
        (None, lambda true: push(1, 2, 3)),
    ],
    ids=["exact", "coarse", "dead band", "all in the dead band", "constant, no payload"],
)
def test_a_healthy_sensor_that_repeats_itself_loses_nothing(tmp_path, body, driver):
    file = save_tool(tmp_path / "t.yaml", body, push(0)) if body else ""
    pipeline = Wrist(tmp_path, payload_file=file).pipeline
    for k in range(1, 1500):
        angle = max(k - 300, 0) / 200
        reading = driver(weight(angle, body or GRIPPER))
        pipeline.add_joint_state(k * 5 * MS, {"tilt": angle})
        assert pipeline.add_wrench(k * 5 * MS, "tool", Wrench.from_vector(reading, "force_torque"))
        assert "0.00 kg" not in " ".join(pipeline.take_problems())


def test_a_repeated_reading_or_a_simulated_jump_is_no_frozen_sensor(tmp_path):
    heavy = 10, (0, 0, 0.1)
    pipeline = Wrist(
        tmp_path, payload_file=save_tool(tmp_path / "t.yaml", heavy, push(0)), tf_timeout=60
    ).pipeline
    for ms in range(2, 3000, 2):
        angle = 0.003 * (ms - ms % 10) if ms <= 1000 else (ms - 1) // 500 + 2
        pipeline.add_wrench(
            ms * MS, "tool", Wrench.from_vector(weight(angle, heavy), "force_torque")
        )
        if ms % 50 == 0 or ms == 2:
            pipeline.add_joint_state(ms * MS, {"tilt": 0.003 * ms if ms <= 1000 else angle})
    assert not pipeline.dropped


def test_one_stray_pose_is_named_even_if_it_cost_no_sample(tmp_path):
    pipeline, pose = pose_feeder(tmp_path, "model")
    for k, angle in enumerate((1, 1, 0, 1), 1):
        pose(k * 10 * MS, angle)
    assert "two publishers" in pipeline.take_problems()[0]


def turn(wrist, seconds, speed=0.5, contact=lambda angle: push(0)):
    rows = []
    for _ in range(round(seconds * 1e9 / wrist.period)):
        wrist.angle += speed * wrist.period / 1e9
        wrist.contact = contact(wrist.angle)
        assert wrist.step() is not None
        rows.append([wrist.time / 1e9, wrist.angle, *wrist.reading])
    return rows


def fitting_mass(words):
    return float(re.search(r"a mass of (\S+) kg would fit", words)[1])


@pytest.mark.parametrize("mass", [0.3, 0.8, 1.3, 4])
@pytest.mark.parametrize("is_tared", [False, True])
def test_a_wrong_payload_is_named_with_the_mass_that_fits(tmp_path, mass, is_tared):
    wrist = Wrist(tmp_path, noise=0.1)
    wrist.bodies = [(mass, (0, 0, 0.1))]
    if is_tared:
        wrist.ask(wrist.pipeline.tare)
    rows = turn(wrist, 3, 0)
    assert not problems(wrist)
    rows += turn(wrist, 2.5)
    assert fitting_mass(problems(wrist)) == pytest.approx(mass, abs=0.03)
    assert fitting_mass(" ".join(table_of(wrist, tmp_path, rows).notes)) == pytest.approx(
        mass, abs=0.03
    )
    wrist.pipeline.set_parameters({"payload_file": save_tool(tmp_path / "t.yaml", wrist.bodies[0])})
    turn(wrist, 3)
    assert not problems(wrist)


def test_a_lost_part_is_named_until_it_is_back(tmp_path):
    wrist = Wrist(tmp_path, noise=0.1)
    wrist.pipeline.hold(BOX_IN_TCP)
    for wrist.bodies, speed, is_wrong in (
        ([GRIPPER, BOX], 0.5, False),
        ([GRIPPER], 0.5, True),
        ([GRIPPER, BOX], 0, False),
    ):
        turn(wrist, 2, speed)
        words = problems(wrist)
        assert abs(fitting_mass(words) - 1) < 0.03 if is_wrong else not words


@pytest.mark.parametrize(
    "contact",
    [
        lambda angle: push(0, 0, -20),
        lambda angle: push(8 * cos(angle), 0, 8 * sin(angle)),
        lambda angle: weight(angle + 0.5, BOX),
        lambda angle: weight(angle, BOX) * (angle < 0.2),
        lambda angle: push(10 * sin(7 * angle), 3, 5 * cos(3 * angle)),
    ],
    ids=["on the tool", "level", "slanted", "down, but briefly", "by hand"],
)
def test_a_long_contact_is_not_taken_for_a_wrong_payload(tmp_path, contact):
    wrist = Wrist(tmp_path, noise=0.1)
    turn(wrist, 5, 0, contact)
    turn(wrist, 12, 0.5, contact)
    assert not wrist.pipeline._cell.poses.notices


@pytest.mark.parametrize("rate", [1, 2, 4, 8])
def test_the_tools_inertia_is_not_taken_for_a_wrong_payload(tmp_path, rate):
    wrist, (x, _, z) = Wrist(tmp_path), np.add(GRIPPER[1], (0.5, 0, 0))
    for t in np.arange(0, 10, 0.005):
        wrist.angle, speed = 1.5 + 0.5 * sin(rate * t), 0.5 * rate * cos(rate * t)
        spin = -0.5 * rate**2 * sin(rate * t)
        wrist.contact = -push(spin * z - speed**2 * x, 0, -spin * x - speed**2 * z)
        wrist.step()
    assert not wrist.pipeline._cell.poses.notices


def test_real_recordings_raise_no_alarm_but_a_wrong_mass_does(tmp_path):
    require("data")
    folder, file = DATA / "skrede", tmp_path / "tool.yaml"
    calibrate(read_recording(folder / "0-calibration_fts-accel.csv"), output=file)
    config = {"payload_file": file, "target_frames": ["sensor"]}
    runs = [read_recording(*sorted(folder.glob(f"{k}-*.csv")), time_unit="us") for k in (1, 3)]
    for run in runs:
        assert not re.search(
            "payload|frozen|publishers|offset", " ".join(process(run, config).notes)
        )
    file.write_text(re.sub(r"\nmass: .*", "\nmass: 1.5", file.read_text()))
    assert fitting_mass(" ".join(process(runs[0], config).notes)) == pytest.approx(0.93, abs=0.1)


def pose_feeder(folder, source):
    (folder / "arm.urdf").write_text(URDF)
    urdf = folder / "arm.urdf" if source == "model" else None
    pipeline = Pipeline({"outputs": {"out": {"axes": "base"}}, "tf_timeout": 60}, urdf=urdf)

    def pose(stamp, angle):
        if source == "model":
            return pipeline.add_joint_state(stamp, {"tilt": angle})
        return pipeline.add_transform(stamp, "base", "tool", Pose.from_xyz_rpy(rpy=(0, angle, 0)))

    return pipeline, pose


@pytest.mark.parametrize("source", ["model", "tf"])
@pytest.mark.parametrize(
    ("true_ms", "stray_ms", "phase_ms"),
    [(2, 100, 1), (50, 100, 20), (50, 10, 3), (10, 10, 0), (10, 1000, 5)],
)
def test_samples_under_two_publishers_are_dropped(tmp_path, source, true_ms, stray_ms, phase_ms):
    (pipeline, pose), passed = pose_feeder(tmp_path, source), []
    for ms in range(1, 9000):
        if ms % true_ms == 0:
            passed += pose(ms * MS, 1.5 + 0.4 * sin(ms / 1000))
        if ms % stray_ms == phase_ms and 1000 <= ms < 6000:
            passed += pose(ms * MS, 0)
        if ms % 10 == 0:
            passed += pipeline.add_wrench(ms * MS, "tool", Wrench((10, 0, 0)))
    stamps = np.array([each.stamp // MS for each in passed])
    errors = [each.wrench.force[0] - 10 * cos(1.5 + 0.4 * sin(each.stamp / 1e9)) for each in passed]
    assert (stamps[np.abs(errors) > 0.01] <= 1000 + max(2 * stray_ms, true_ms)).all()
    assert set(stamps) >= {*range(50, 940, 10), *range(7000, 8900, 10)}
    assert "two publishers" in pipeline.dropped


@pytest.mark.parametrize("source", ["model", "tf"])
@pytest.mark.parametrize(
    "angle",
    [
        lambda t, rng: 0.3 * sin(12 * t),
        lambda t, rng: (3 * t + np.pi) % (2 * np.pi) - np.pi,
        lambda t, rng: t // 0.5 % 2,
        lambda t, rng: rng.normal(0, 0.003),
        lambda t, rng: 3 * (t + rng.uniform(-0.004, 0.004)),
    ],
    ids=["shaken", "wrapping", "teleported", "noisy", "jittery stamps"],
)
@pytest.mark.parametrize("period", [2 * MS, 50 * MS])
def test_one_lively_publisher_loses_nothing(tmp_path, source, angle, period):
    (pipeline, pose), rng = pose_feeder(tmp_path, source), np.random.default_rng(0)
    for stamp in range(period, 4000 * MS, period):
        pose(stamp, angle(stamp / 1e9, rng))
        assert pipeline.add_wrench(stamp, "tool", Wrench())


def test_two_publishers_with_two_parents_are_noticed_too():
    pipeline = Pipeline({"target_frames": ["base"], "tf_timeout": 0})
    pipeline.add_transform(0, "base", "rack", Pose(position=(1, 0, 0)), static=True)
    for k in range(1, 100):
        pipeline.add_transform(k * 10 * MS, "base" if k % 10 else "rack", "tool", Pose())
        assert bool(pipeline.add_wrench(k * 10 * MS, "tool", Wrench())) == (k < 21)


def test_process_writes_no_wrong_row_under_two_publishers():
    require("data", "rosbags")
    inputs = DATA.parent / "inputs"
    done = process(read_recording(inputs / "bags/two_publishers.mcap"), inputs / "base.yaml")
    close(done["base"].wrench.torque[:, 1], 10)
    assert "two publishers" in done.notes[0]


def test_process_drops_a_faster_stray_from_its_first_message(tmp_path):
    from support.bags import Recorder

    bag, times = Recorder(), np.arange(0, 3, 0.05)
    for stamps, height in ((times, 1.0), (np.arange(1.001, 2, 0.005), 0.0)):
        bag.transforms(stamps, [np.eye(3)] * len(stamps), [(0, 0, height)] * len(stamps))
    bag.wrenches(times + 0.02, [push(10)] * len(times))
    done = process(read_recording(bag.save(tmp_path)), {"target_frames": ["base"]})
    close(done["base"].wrench.torque[:, 1], 10)


def bag_with_clock(folder, wrench_stamp, pose_period=0.05, arrival=lambda time: time):
    from support.bags import Recorder

    bag, times = Recorder(), np.arange(10, 14, 0.004)
    slow = np.arange(4, 14.1, pose_period)
    bag.transforms(
        slow, Rotation.from_euler("z", slow[:, None]).as_matrix(), np.zeros((len(slow), 3))
    )
    for time in times:
        force = 10 * cos(time), -10 * sin(time), 0, 0, 0, 0
        bag.wrenches([wrench_stamp(time)], [force], late=arrival(time) - wrench_stamp(time))
    return read_recording(bag.save(folder))


@pytest.mark.parametrize("offset", [0.1, 1, 5, -0.5])
def test_process_measures_a_clocks_offset_and_either_cure_works(tmp_path, offset):
    bag = bag_with_clock(tmp_path, lambda time: time - offset)
    try:
        notes = " ".join(process(bag, {"target_frames": ["base"]}).notes)
    except WrenchToolsError as refusal:  # every sample was withheld
        notes = str(refusal)
    delay = float(re.search(r"input.delay to (-?[\d.]+)", notes)[1])
    assert delay == pytest.approx(-offset, abs=0.002)
    for cure in ({"delay": delay}, {"stamp": "arrival"}):
        done = process(bag, {"target_frames": ["base"], "input": cure})
        assert (done.dropped, done.notes) == (0, [])
        close(done["base"].wrench.force[:, 0], 10, 1e-3)


def test_process_names_stamps_in_whole_seconds(tmp_path):
    done = process(bag_with_clock(tmp_path, np.floor), {"target_frames": ["base"]})
    assert "whole seconds" in " ".join(done.notes)


@pytest.mark.parametrize("pose_period", [0.002, 0.2])
def test_a_small_latency_is_no_offset(tmp_path, pose_period):
    bag = bag_with_clock(tmp_path, lambda time: time - 0.03, pose_period)
    assert not process(bag, {"target_frames": ["base"]}).notes


def test_wrenches_that_come_in_batches_with_right_stamps_are_no_offset(tmp_path):
    bag = bag_with_clock(tmp_path, lambda time: time, arrival=lambda time: time // 0.1 / 10 + 0.1)
    assert not process(bag, {"target_frames": ["base"]}).notes
