"""Healthy cells whose poses look odd. They lose nothing, and real faults are still withheld."""

from math import cos, pi, sin, tau

import numpy as np
import pytest

from support import DATA, close, require, urdfs
from support.script import Script, record, through_process
from support.wrist import BIAS, GRIPPER, MS, holding_torque, push, save_tool, weight
from wrench_tools import Pipeline, Pose, Wrench, process, read_recording
from wrench_tools.pipeline import pipeline as pipeline_module

URDF = urdfs.seesaw(
    urdfs.link("rotor", 3, (0, 0, 0.05)),
    urdfs.joint("spindle", "continuous", "tool", "rotor"),
    urdfs.link("tip", 0.1, (0.05, 0, 0)),
    urdfs.joint("finger", "revolute", "tool", "tip", axis=(0, 1, 0)),
)
OTHER_JOINTS = {
    "wrapped": lambda t, k: {"spindle": (100 * pi * t + pi) % tau - pi, "finger": 0},
    "unwrapped": lambda t, k: {"spindle": 100 * pi * t, "finger": 0},
    "flicker": lambda t, k: {"spindle": 0, "finger": 0.05 * (k % 2)},
}


class Bench:
    """A `Pipeline` with a made-up clock. It gets each message at the millisecond `ms`."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.ms, self.results = folder, 0, []
        monkeypatch.setattr(pipeline_module, "monotonic_ns", lambda: self.ms * MS)

    def start(self, urdf=None, node="wrench_transformer", **config):
        if urdf:
            (self.folder / "arm.urdf").write_text(urdf)
        config["payload_file"] = save_tool(self.folder / "tool.yaml", GRIPPER)
        self.pipeline = Pipeline(config, node=node, urdf=urdf and self.folder / "arm.urdf")

    def joints(self, shift=0, **positions):
        self.results += self.pipeline.add_joint_state(self.stamp(shift), positions)

    def frame(self, parent, child, xyz=(0, 0, 0), rpy=(0, 0, 0), shift=0):
        pose = Pose.from_xyz_rpy(xyz, rpy)
        self.results += self.pipeline.add_transform(self.stamp(shift), parent, child, pose)

    def wrench(self, angle, shift=0):
        reading = Wrench.from_vector(BIAS + weight(angle, GRIPPER) + push(0, 10), "force_torque")
        self.results += self.pipeline.add_wrench(self.stamp(shift), "tool", reading)

    def stamp(self, shift):
        return round((1000 + self.ms + shift) * MS)

    def of(self, name):
        return [each for each in self.results if each.name == name]

    def times(self, name):
        return {each.stamp // MS - 1000 for each in self.of(name)}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    return Bench(tmp_path, monkeypatch)


def tilt(ms):
    return 0.8 + 0.3 * sin(ms / 1000)


def test_a_spindle_and_a_finger_cost_no_sample(play):
    script = Script(2, angle=np.sin)
    count = np.arange(len(script.pose_stamps))
    script.urdf = URDF
    script.joints |= {"spindle": 100 * pi * script.pose_stamps, "finger": 0.05 * (count % 2)}
    script.frames["tool", "rotor"] = [(0, 0, 0, each) for each in script.joints["spindle"]]
    played = play(script, tf_timeout=5)
    assert (played.dropped, len(played.errors)) == (0, len(script.times))
    assert played.errors.max() < 0.3
    assert "two publishers" not in played.words


@pytest.mark.parametrize("node", ["wrench_transformer", "wrench_statics"])
@pytest.mark.parametrize("others", OTHER_JOINTS)
@pytest.mark.parametrize("has_stray", [False, True])
def test_only_the_joints_that_matter_are_judged(bench, node, others, has_stray):
    names = ["tool"] if node == "wrench_transformer" else ["gravity", "external"]
    bench.start(URDF, node, **{"target_frames": names} if len(names) == 1 else {})
    for bench.ms in range(0, 2000, 10):
        bench.joints(tilt=tilt(bench.ms), **OTHER_JOINTS[others](bench.ms / 1000, bench.ms // 10))
        bench.wrench(tilt(bench.ms))
        if has_stray and bench.ms % 100 == 50:
            bench.joints(1, tilt=0, spindle=0, finger=0)
    words = " ".join(bench.pipeline.take_problems())
    assert ("two publishers" in words) == has_stray
    for name in names:
        if has_stray:
            assert max(bench.times(name)) < 300
        else:
            assert bench.times(name) == set(range(0, 2000, 10))
    for each in [] if has_stray else bench.of("gravity"):
        close(each.torques[0], holding_torque(tilt(each.stamp // MS - 1000), GRIPPER))


@pytest.mark.parametrize("others", OTHER_JOINTS)
@pytest.mark.parametrize("has_stray", [False, True])
def test_gravity_without_a_wrench_judges_the_joints_that_shift_weight(tmp_path, others, has_stray):
    (tmp_path / "arm.urdf").write_text(URDF)
    pipeline, passed = Pipeline({}, node="wrench_statics", urdf=tmp_path / "arm.urdf"), 0
    for k in range(1, 101):
        joints = {"tilt": 1.0 * (k % 2 or not has_stray), **OTHER_JOINTS[others](k / 100, k)}
        passed += len(pipeline.add_joint_state(k * 10 * MS, joints))
    assert passed < 6 if has_stray else passed == 100


@pytest.mark.parametrize("others", ["wrapped", "unwrapped"])
def test_a_steady_spindle_adds_no_torque_to_a_recordings_motion(tmp_path, others):
    script = Script(1)
    script.urdf = urdfs.seesaw(
        urdfs.link("rotor", 3, inertia=(0.01, 0.01, 0.01, 0, 0, 0)),
        urdfs.joint("spindle", "continuous", "arm", "rotor"),
    )
    script.joints["spindle"] = OTHER_JOINTS[others](script.pose_stamps, 0)["spindle"]
    config = {"/**/wrench_statics": {"ros__parameters": {"input": {"weight": "removed"}}}}
    done = process(read_recording(record(script, tmp_path)), config)
    assert done.dropped == 0
    whole, holding = done["torque"], done["holding"]
    assert len(whole.stamp) > 150
    close(whole.torques, holding.torques[np.isin(holding.stamp, whole.stamp)])


def test_outliers_of_the_localisation_leave_the_tools_weight_alone(play):
    script = Script(2.6, angle=np.sin)
    is_outlier = np.arange(len(script.pose_stamps)) % 100 == 40
    script.frames["map", "odom"] = np.outer(is_outlier, (1, -0.5, 0, 0.4))
    script.frames["odom", "base"] = np.outer(script.pose_stamps, (0.5, 0, 0, 0.1))
    has_tf = play.keywords["source"] == "tf2"
    played = play(script, gravity_frame="map" if has_tf else "", tf_timeout=5)
    assert (played.dropped, len(played.errors)) == (0, len(script.times))
    assert played.errors.max() < 0.3
    assert "two publishers" not in played.words


def drive(bench, urdf, period, xyz, rpy):
    """The localisation is still, but for one outlier a second. Wrenches come each 10 ms."""
    for bench.ms in range(0, 2900, 10):
        if bench.ms % period == 0:
            is_outlier = bench.ms % 1000 == 500
            bench.frame("map", "odom", *(xyz, rpy) * is_outlier)
            bench.frame("odom", "base")
        if urdf:
            bench.joints(tilt=0.3)
        else:
            bench.frame("base", "tool", (0.5 * cos(0.3), 0, -0.5 * sin(0.3)), (0, 0.3, 0))
        bench.wrench(0.3)


def times_away_from_outliers(period):
    return {ms for ms in range(0, 2700, 10) if not -period < ms % 1000 - 500 <= period}


@pytest.mark.parametrize("urdf", [urdfs.seesaw(), None], ids=["model", "tf"])
@pytest.mark.parametrize(("pose_time", "period"), [("stamp", 20), ("predict", 100)])
@pytest.mark.parametrize(
    ("rpy", "untouched"),
    [((0, 0, 0), {"base", "level"}), ((0, 0, 0.5), {"base"}), ((0, 0.5, 0), set())],
    ids=["shift", "planar", "tilt"],
)
def test_an_outlier_costs_only_what_it_could_change(bench, urdf, pose_time, period, rpy, untouched):
    outputs = {"level": {"axes": "map", "about": "tool"}}
    config = {"target_frames": ["base", "map"], "gravity_frame": "map", "pose_time": pose_time}
    bench.start(urdf, outputs=outputs, **config)
    drive(bench, urdf, period, (1, 1, 0), rpy)
    about_base = push(0, 10, 0, 5 * sin(0.3), 0, 5 * cos(0.3))
    for name, true in (("base", about_base), ("map", about_base), ("level", push(0, 10))):
        expected = times_away_from_outliers(0 if name in untouched else period)
        assert bench.times(name) >= expected
        for each in bench.of(name):
            close(each.wrench.as_vector("force_torque"), true, 1e-6)


def test_statics_loses_nothing_to_a_planar_outlier(bench):
    bench.start(urdfs.seesaw(), "wrench_statics", gravity_frame="map")
    drive(bench, True, 20, (1, 1, 0), (0, 0, 0.5))
    for name in ("gravity", "holding"):
        assert bench.times(name) >= times_away_from_outliers(0)
        close([each.torques[0] for each in bench.of(name)], holding_torque(0.3, GRIPPER), 1e-6)


def test_poses_at_5_hz_with_jitter_cost_no_sample(play):
    script = Script(2.5, angle=lambda t: 0.05 * t, pose_rate=5)
    script.pose_stamps[1:] += script.rng.uniform(-0.03, 0.03, len(script.pose_stamps) - 1)
    script.stamps += script.rng.uniform(-0.03, 0.03, len(script.stamps))
    played = play(script)
    assert (played.dropped, len(played.errors)) == (0, len(script.times))
    assert played.errors.max() < 0.3


JITTERS = {
    "none": lambda rng: 0,
    "uniform": lambda rng: rng.uniform(-30, 30),
    "two values": lambda rng: rng.choice([-30, 30]),
    "normal": lambda rng: rng.normal(0, 30),
}


def turn_slowly(bench, urdf, period, *, jitters=("none", "none"), poses_end=4000):
    rng = np.random.default_rng(1)
    of_poses, of_wrenches = (JITTERS[each] for each in jitters)
    for bench.ms in range(0, 4000, 5):
        angle = bench.ms / 10_000
        if bench.ms % period == 0 and bench.ms <= poses_end:
            if urdf:
                bench.joints(of_poses(rng), tilt=angle)
            else:
                bench.frame("base", "tool", rpy=(0, angle, 0), shift=of_poses(rng))
        if 150 <= bench.ms < 3500:
            bench.wrench(angle, of_wrenches(rng))
        if bench.pipeline.dropped:
            return


@pytest.mark.parametrize("urdf", [urdfs.seesaw(), None], ids=["model", "tf"])
@pytest.mark.parametrize("period", [5, 50, 200])
@pytest.mark.parametrize(
    "jitters", [("none", "uniform"), ("uniform", "none"), ("two values",) * 2, ("normal",) * 2]
)
def test_slow_poses_and_jitter_cost_no_sample(bench, urdf, period, jitters):
    bench.start(urdf, target_frames=["tool"], gravity_frame="base")
    turn_slowly(bench, urdf, period, jitters=jitters)
    assert not bench.pipeline.dropped
    assert len(bench.of("tool")) == 670
    close([each.wrench.force for each in bench.of("tool")], [(0, 10, 0)] * 670, 0.25)


@pytest.mark.parametrize("pose_time", ["stamp", "predict", "latest"])
@pytest.mark.parametrize(("period", "noticed_within"), [(10, 0.22), (200, 0.56)])
def test_a_publisher_that_stops_is_noticed_soon(bench, pose_time, period, noticed_within):
    bench.start(target_frames=["tool"], gravity_frame="base", pose_time=pose_time)
    turn_slowly(bench, None, period, poses_end=2000)
    assert list(bench.pipeline.dropped) == ["stale pose"]
    assert 2000 < bench.ms < 2000 + 1000 * noticed_within


def test_a_stated_timeout_is_obeyed_although_it_is_the_default(bench):
    bench.start(target_frames=["tool"], gravity_frame="base", tf_timeout=0.1)
    bench.pipeline.set_parameters({"low_pass_hz": 0})
    turn_slowly(bench, None, 200)
    assert list(bench.pipeline.dropped) == ["stale pose"]


@pytest.mark.parametrize(
    ("pose_rate", "stated", "is_lost"),
    [(3, {}, False), (3, {"max_pose_gap": 0.25}, True), (1, {}, True)],
)
def test_a_stated_gap_is_obeyed_and_the_default_has_an_end(tmp_path, pose_rate, stated, is_lost):
    script = Script(3, pose_rate=pose_rate)
    script.stamps[0] = 0  # one sample meets a pose, so that there is an output
    assert ("gap in the poses" in through_process(script, tmp_path, **stated).words) == is_lost


def test_a_garbled_joint_state_is_ignored_whole(monkeypatch):
    require("data")
    folder = DATA.parent / "inputs/defaults"
    monkeypatch.chdir(folder)
    recording = read_recording("garbage_joint.csv", urdf="arm.urdf", frame="sensor")
    done = process(recording, "cell.yaml")
    assert "bad joint state" in " ".join(done.notes)
    assert "two publishers" not in " ".join(done.notes)
    assert abs(done["contact"].wrench.force).max() < 1


def test_a_garbled_message_is_ignored_whole(bench):
    bench.start(URDF, target_frames=["tool"])
    for bench.ms in range(0, 1000, 10):
        is_garbled = bench.ms == 500
        bench.joints(tilt=0 if is_garbled else 1, spindle=0, finger=-5e200 * is_garbled)
        bench.wrench(1)
    assert bench.pipeline.dropped == {"bad joint state": 1}
    close([each.wrench.force for each in bench.of("tool")], [(0, 10, 0)] * 100)


def test_a_finger_whose_position_turns_to_nan_does_not_stop_the_arm(bench):
    bench.start(URDF, target_frames=["tool"])
    for bench.ms in range(0, 1000, 10):
        bench.joints(tilt=0.3, spindle=0, finger=0 if bench.ms < 300 else np.nan)
        bench.wrench(0.3)
    assert bench.times("tool") == set(range(0, 1000, 10))
