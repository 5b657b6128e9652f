"""`pose_time: predict` beside `latest`, against the true angle of a turntable."""

from math import cos, sin

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support import close, urdfs
from wrench_tools import Pipeline, Pose, Wrench, process, read_recording
from wrench_tools.spatial import flat

MS, START = 10**6, 100 * 10**9
SOURCES = pytest.mark.parametrize("source", ["tf", "joints", "velocities"])


def swing(t):
    return 0.5 * sin(2 * t)


class Run:
    """Poses at 20 Hz, which take 3 ms to arrive, and wrenches at 200 Hz."""

    def __init__(
        self, folder, source, mode, angle=swing, noise=0.0, period=50, has_pose=lambda ms: True
    ):
        (folder / "arm.urdf").write_text(urdfs.turntable())
        config = {"outputs": {"out": {"axes": "base"}}, "pose_time": mode, "max_pose_gap": 0.2}
        config["tf_timeout"] = 0.1 if mode == "predict" else 10
        self.pipeline = pipeline = Pipeline(
            config, urdf=folder / "arm.urdf" if source != "tf" else None
        )
        self.errors, self.late, rng = {}, [], np.random.default_rng(0)
        for ms in range(0, 4000):
            stamp, results, t = START + ms * MS, [], (ms - 3) / 1000
            if ms % period == 3 % period and has_pose(ms):
                q = angle(t) + rng.normal(0, noise)
                v = {"turn": (angle(t + 1e-6) - angle(t)) / 1e-6 + rng.normal(0, 20 * noise)}
                if source == "tf":
                    pose = Pose.from_xyz_rpy(rpy=(0, 0, q))
                    results += pipeline.add_transform(stamp - 3 * MS, "base", "flange", pose)
                else:
                    velocities = v if source == "velocities" else None
                    results += pipeline.add_joint_state(stamp - 3 * MS, {"turn": q}, velocities)
            if ms % 5 == 0:
                true = angle(ms / 1000)
                results += pipeline.add_wrench(stamp, "flange", Wrench((cos(true), -sin(true), 0)))
            for each in results:
                self.errors[(each.stamp - START) // MS] = abs(each.wrench.force[1])
                self.late += [(each.stamp - START) // MS] * (each.stamp != stamp)
                self.notes = each.label.notes

    def between(self, start, end=4000):
        return np.array([error for ms, error in self.errors.items() if start <= ms < end])


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@SOURCES
def test_it_is_far_better_than_latest_and_does_not_wait(tmp_path, source):
    latest, predicted = (Run(tmp_path, source, mode) for mode in ("latest", "predict"))
    assert rms(predicted.between(300)) < rms(latest.between(300)) / 20
    assert len(predicted.between(300)) == 740
    assert max(predicted.late) < 300
    assert predicted.notes["pose_predicted"]
    stated = float(predicted.pipeline._cell.poses.take_prediction_error().split()[0])
    assert 0.9 < stated / predicted.between(0).max() < 5


@SOURCES
@pytest.mark.parametrize("period", [2, 50])
@pytest.mark.parametrize("angle", [lambda t: 0.3, swing], ids=["at rest", "swinging"])
def test_noise_does_not_make_it_much_worse_than_latest(tmp_path, source, angle, period):
    latest, predicted = (
        Run(tmp_path, source, m, angle, 0.003, period) for m in ("latest", "predict")
    )
    assert rms(predicted.between(300)) < 1.3 * rms(latest.between(300))


@SOURCES
@pytest.mark.parametrize("stop", [2.0, 2.01, 2.025, 2.04])
def test_an_abrupt_stop_costs_no_more_than_latest_did_in_the_motion(tmp_path, source, stop):
    latest, predicted = (
        Run(tmp_path, source, m, lambda t: min(t, stop)) for m in ("latest", "predict")
    )
    assert predicted.between(300).max() < 1.1 * latest.between(300).max()
    close(predicted.between(2110), 0)


@SOURCES
def test_it_reaches_neither_past_the_timeout_nor_across_a_gap(tmp_path, source):
    run = Run(tmp_path, source, "predict", has_pose=lambda ms: not 1010 < ms < 2000)
    assert len(run.between(1005, 1105)) == 20
    assert len(run.between(1105, 2000)) == 0
    assert set(run.late) >= set(range(2005, 2200, 5)) - {2050, 2100, 2150}
    assert run.between(2000).max() < 0.002


def test_it_does_not_reach_across_a_step_in_time():
    pipeline, results = Pipeline({"target_frames": ["base"], "pose_time": "predict"}), []
    for start, height in ((START, 1), (START + 200 * MS, 2)):
        for stamp in range(start, start + 500 * MS, 10 * MS):
            results += pipeline.add_wrench(stamp + MS, "flange", Wrench((1, 0, height)))
            results += pipeline.add_transform(
                stamp, "base", "flange", Pose(position=(0, 0, height))
            )
    close([each.wrench.torque[1] for each in results], [each.wrench.force[2] for each in results])
    assert len(results) > 90


@pytest.mark.parametrize("source", ["tf", "joints"])
def test_process_predicts_the_same(tmp_path, source):
    from support import bags

    bag, times = bags.Recorder(), np.arange(0, 4, 0.05)
    angles = np.array([[swing(t)] for t in times])
    if source == "tf":
        turns = Rotation.from_euler("z", angles).as_matrix()
        bag.transforms(times, turns, np.zeros((len(times), 3)), child="flange", late=0.003)
    else:
        bag.text("/robot_description", urdfs.turntable())
        bag.joint_states(times, ["turn"], angles, late=0.003)
    times = np.arange(800) * 0.005
    bag.wrenches(times, [(cos(swing(t)), -sin(swing(t)), 0, 0, 0, 0) for t in times], "flange")
    config = {"outputs": {"out": {"axes": "base"}}, "pose_time": "predict"}
    done = process(read_recording(bag.save(tmp_path)), config)
    close(abs(done["out"].wrench.force[:, 1]), Run(tmp_path, source, "predict").between(0), 1e-7)


@given(st.lists(st.floats(-1.5, 1.5), min_size=6, max_size=6))
def test_the_flat_rotation_vectors_are_scipys(numbers):
    start, turn = Rotation.from_rotvec(numbers[:3]), numbers[3:]
    origin, end = (
        start.as_matrix().ravel(),
        (start * Rotation.from_rotvec(turn)).as_matrix().ravel(),
    )
    close(flat.turned_by([*origin, 0, 0, 0], *turn), end)
    close(flat.turn_between(origin.tolist(), end.tolist()), turn)


def test_a_finger_in_the_arms_message_does_not_spoil_it(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdfs.gripper())
    config = {"outputs": {"out": {"axes": "base"}}, "pose_time": "predict"}
    pipeline, errors = Pipeline(config, urdf=tmp_path / "arm.urdf"), []
    for ms in range(0, 2000, 10):
        if ms % 50 == 0:
            pipeline.add_joint_state(
                START + ms * MS, {"tilt": swing(ms / 1000), "grip": ms // 150 % 2 / 10}
            )
        force = cos(swing(ms / 1000)), 0, sin(swing(ms / 1000))
        errors += [
            abs(r.wrench.force[2])
            for r in pipeline.add_wrench(START + ms * MS, "tool", Wrench(force))
        ]
    assert max(errors) < 0.002
