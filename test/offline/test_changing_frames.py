"""Recordings in which time steps back or the tree of frames changes. The force is (10, 0, 0)."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import close, urdfs
from support.bags import START, Recorder
from support.simulated import Tool, rewritten, save, tour
from support.verbs import json_of, refusal_of
from wrench_tools import Convention, Payload, Robot, WrenchToolsError, demo, process, read_recording
from wrench_tools.plots import figures

BASE = {"target_frames": ["base"]}
TIMES = np.arange(0, 2.001, 0.01)


def hang(bag, times, parent, child, z, topic="/tf"):
    bag.transforms(times, [np.eye(3)] * len(times), [(0, 0, z)] * len(times), parent, child, topic)


@pytest.fixture
def bag():
    bag = Recorder()
    hang(bag, TIMES, "base", "flange", 1.0)
    bag.wrenches(TIMES[:-1] + 0.002, np.tile([10.0, 0, 0, 0, 0, 0], (200, 1)))
    return bag


def torques(bag, folder):
    done = process(read_recording(bag.save(folder)), BASE)
    return (done["base"].stamp - START) / 1e9, done["base"].wrench.torque[:, 1], done


def test_a_sensor_that_hangs_from_a_rack_for_a_while(bag, tmp_path):
    hang(bag, TIMES, "base", "rack", 2.0)
    hang(bag, np.r_[TIMES[:80], TIMES[100:]], "flange", "sensor", 0.1)
    hang(bag, TIMES[80:100], "rack", "sensor", 0.1)
    times, ty, done = torques(bag, tmp_path)
    close(ty, np.where((times > 0.8) & (times < 1), 21, 11))
    assert done.dropped == 2  # no pose is invented between two parents


def test_a_static_frame_that_starts_to_move(bag, tmp_path):
    hang(bag, [0], "flange", "sensor", 0.1, "/tf_static")
    hang(bag, TIMES[100:], "flange", "sensor", 0.5)
    times, ty, done = torques(bag, tmp_path)
    close(ty, np.where(times > 1, 15, 11))
    assert done.dropped == 0


def test_a_moving_frame_that_turns_static(bag, tmp_path):
    hang(bag, TIMES[3:101], "flange", "sensor", 0.5)
    hang(bag, [1.001], "flange", "sensor", 0.1, "/tf_static")
    times, ty, _ = torques(bag, tmp_path)
    close(ty, np.where(times > 1, 11, 15))


def test_a_bad_transform_is_ignored_and_reported(bag, tmp_path):
    hang(bag, [0], "flange", "sensor", 0.1, "/tf_static")
    hang(bag, [1], "flange", "sensor", 0.5, "/tf_static")
    rotation = bag.messages[-1][2].transforms[0].transform.rotation
    rotation.z = rotation.w = 0.7
    _, ty, done = torques(bag, tmp_path)
    close(ty, [11] * 200)
    assert "bad transform: the transform from 'flange' to 'sensor'" in done.notes[0]


def two_runs(step):
    """The second run starts `step` seconds before the first ends, in another pose."""
    times = np.r_[TIMES[:100], TIMES[100:200] - step]
    R = Rotation.from_euler("z", (times + np.repeat([0, 1], 100))[:, None])
    return times, R, np.hstack([R.inv().apply([10.0, 0, 0]), np.zeros((200, 3))])


@pytest.mark.parametrize("step", [0.083, 0.303, 1])
def test_two_runs_in_a_bag_are_not_mixed(tmp_path, step):
    (times, R, wrenches), bag = two_runs(step), Recorder()
    for rows, late in ((slice(100), 0), (slice(100, 200), step)):
        bag.transforms(times[rows][::3], R[rows][::3].as_matrix(), np.zeros((34, 3)), late=late)
        bag.wrenches(times[rows], wrenches[rows], late=late)
    close(
        process(read_recording(bag.save(tmp_path)), BASE)["base"].wrench.force,
        [(10, 0, 0)] * 200,
        1e-6,
    )


@pytest.mark.parametrize("rows", [slice(None), slice(99, None, -1), np.r_[100:200, 0:100]])
def test_two_runs_in_a_table_or_rows_in_another_order(tmp_path, rows):
    times, R, wrenches = two_runs(0.3)
    columns = times[rows], wrenches[rows], R.as_quat()[rows], np.zeros((200, 3))[rows]
    file = save(tmp_path / "a.csv", "t fx fy fz tx ty tz qx qy qz qw x y z", *columns)
    close(process(read_recording(file), BASE)["base"].wrench.force, [(10, 0, 0)] * len(columns[0]))


def test_tables_whose_runs_cannot_be_paired_are_refused(tmp_path):
    times, R, wrenches = two_runs(0.3)
    files = [
        save(tmp_path / "w.csv", "t fx fy fz tx ty tz", times[:100], wrenches[:100]),
        save(tmp_path / "p.csv", "t qx qy qz qw", times, R.as_quat()),
    ]
    with pytest.raises(WrenchToolsError, match="0 times in the wrenches, but 1 times in the poses"):
        process(read_recording(*files), {"outputs": {"turned": {"axes": "base"}}})


def test_one_runs_payload_does_not_reach_the_next(tmp_path):
    bag = Recorder()
    bag.text("/robot_description", urdfs.seesaw())
    bag.joint_states([0, 0.1], ["tilt"], [[0], [0]])
    recording = read_recording(bag.save(tmp_path))
    Payload("tool", 5, (0, 0, 0)).save(tmp_path / "tool.yaml")
    for payload, mass in (("", 1), (tmp_path / "tool.yaml", 5), ("", 1)):
        config = {"wrench_statics": {"ros__parameters": {"payload_file": payload}}}
        close(process(recording, config)["gravity"].torques, [[-4.905 * mass]] * 2)


@pytest.mark.parametrize("recorded", ["base", "sensor", None])
@pytest.mark.parametrize("about", ["base", "sensor"])
def test_base_axes_are_turned_back_once(tmp_path, recorded, about):
    rng, times, bag = np.random.default_rng(0), np.arange(0, 15, 0.02), Recorder()
    tool, path = Tool.random(rng), tour(rng, 8)
    bag.wrenches(
        times, rewritten(tool.reading(path, times), *path(times), "on_robot", "base", about)
    )
    bag.transforms(times, *path(times))
    if recorded:
        bag.text("/wrench/convention", Convention(recorded, about, "sensor").to_json())
    words = "calibrate", bag.save(tmp_path), "--axes base --about", about
    if recorded == "sensor":
        assert "the recorded convention says 'sensor'" in refusal_of(*words)
    else:
        found = json_of(*words)
        close([found["mass"], *found["com"]], [tool.mass, *tool.com], 1e-3)


def test_the_report_applies_the_delay_to_the_joint_loads(tmp_path, monkeypatch):
    from support.judge import fast_swing

    times, bag, panels = np.arange(0, 8, 0.004), Recorder(), {}
    q, wrenches, _ = fast_swing(times)
    bag.text("/robot_description", demo.URDF.read_text())
    bag.joint_states(times, Robot.from_file(demo.URDF).joints, q)
    monkeypatch.setattr(
        figures,
        "over_time",
        lambda _, found, *__: panels.update({p[0]: p[2] for p in found}) or b"",
    )
    loads = []
    for delay in (0, 0.04):
        late = Recorder()
        late.messages = list(bag.messages)
        late.wrenches(times + delay, wrenches)
        (folder := tmp_path / str(delay)).mkdir()
        json_of("report", late.save(folder), "-o", folder / "page.html")
        loads.append(panels.pop("external (N·m)")[20:-20])
    close(loads[1], loads[0], 0.05)
