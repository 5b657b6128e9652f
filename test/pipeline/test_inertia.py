"""The tool's inertia on MuJoCo's arms. Each bound is that of the manual's table."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import DATA, close, require, springy, urdfs
from support.simulated import save
from support.springy import START, noisy, pipeline, play, send_joints, simulated
from wrench_tools import Payload, Pipeline, Pose, Robot, Wrench, demo, process, read_recording
from wrench_tools.tool.evidence import Evidence

MOVES = [("six", "swing"), ("six", "hops"), ("scara", "swing"), ("scara", "hops")]
TOUCH = {"force": 5.0}


def changed(run, **fields):
    return SimpleNamespace(**vars(run) | fields)


def weight_alone(run):
    """Return the rms that the weight alone leaves, by the closed form."""
    left = run.readings[:, :3] - springy.MASS * np.array([0, 0, -9.81]) @ run.R
    return np.sqrt(np.mean(np.sum(left**2, axis=1)))


@pytest.fixture
def swing():
    return noisy(simulated("six", "swing"))


@pytest.mark.parametrize("move", MOVES)
def test_joints_at_500_hz_with_velocities(tmp_path, move):
    run = noisy(simulated(*move))
    line = pipeline(tmp_path, run.urdf, touch=TOUCH, input={"delay": 0.004})
    out = play(line, run, delay=4)
    print(out.rms, weight_alone(run))
    assert out.rms < 0.7 < weight_alone(run) / 10
    assert (out.touches, out.waited, line.dropped, line.take_problems()) == (0, 0, {}, [])
    assert out.notes["inertia_removed"]


@pytest.mark.parametrize("move", MOVES)
def test_joints_at_100_hz_without_velocities(tmp_path, move):
    run = changed(noisy(simulated(*move)), v=None)
    out = play(pipeline(tmp_path, run.urdf, input={"delay": 0.004}), run, every=10, delay=4)
    print(out.rms)
    assert out.rms < 1.5


@pytest.mark.parametrize(("arm", "every"), [("six", 2), ("scara", 10)])
def test_at_rest(tmp_path, arm, every):
    run = noisy(simulated(arm, "rest"))
    out = play(pipeline(tmp_path, run.urdf), run if every == 2 else changed(run, v=None), every)
    print(out.rms)
    assert out.rms < 0.4
    assert out.notes["inertia_removed"]


@pytest.mark.parametrize("move", MOVES[1:3])
@pytest.mark.parametrize("fault", ["20 Hz", "jitter", "stale", "coarse"])
def test_poor_data_are_no_worse_than_the_weight_alone(tmp_path, move, fault):
    good = noisy(simulated(*move))
    run, how = {
        "20 Hz": (good, {"every": 50}),
        "jitter": (changed(good, v=None), {"jitter": 0.0008}),
        "stale": (changed(good, v=good.v[np.arange(len(good.v)) // 100 * 100]), {}),
        "coarse": (changed(good, q=np.round(good.q, 3), v=None), {}),
    }[fault]
    out = play(pipeline(tmp_path, run.urdf), run, **how)
    print(out.rms / weight_alone(run))
    assert out.rms < 1.05 * weight_alone(run)


def test_the_real_encoders_of_a_staubli(tmp_path):
    require("data")
    run = springy.staubli(DATA)
    left, alone = (
        play(pipeline(tmp_path, run.urdf, compensate_inertia=on), run).rms for on in (True, False)
    )
    print(left, alone)
    assert left < alone / 5


def test_a_real_run_of_skrede(tmp_path):
    require("data")
    recording = read_recording(*sorted((DATA / "skrede").glob("1-baseline*")), time_unit="us")
    bias = Wrench((9.0765, -1.0182, 9.9848), (0.4325, -0.6916, -0.157))
    Payload("sensor", 0.93231, (0.0003, 0.0001, 0.0439), bias).save(tool := tmp_path / "tool.yaml")
    config = {"payload_file": str(tool), "target_frames": ["sensor"]}
    left, alone = (
        np.linalg.norm(process(recording, config | more)["sensor"].wrench.force, axis=1)
        for more in ({}, {"compensate_inertia": False})
    )
    print(np.linalg.norm(left) / np.linalg.norm(alone), left.max(), alone.max())
    assert np.linalg.norm(left) <= 1.05 * np.linalg.norm(alone)
    assert left.max() <= 1.05 * alone.max()


def test_hand_guiding_settles(tmp_path):
    assert abs(springy.guiding(tmp_path)[-500:]).max() < 0.5


def test_pressing_on_a_stiff_surface_is_stable(tmp_path):
    close(springy.pressing(tmp_path, 900)[-400:], np.full(400, -20), 0.5)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_step_of_contact_shows_whole_in_the_first_sample(tmp_path, swing, direction):
    load = swing.readings[1500, :3] - springy.MASS * np.array([0, 0, -9.81]) @ swing.R[1500]
    push = direction * 10 * load / np.linalg.norm(load)
    swing.readings[1500:, :3] += push
    forces = play(pipeline(tmp_path, swing.urdf), swing).wrenches[1500:-1, :3]
    close(forces[0], push, 1)
    assert np.sqrt(np.mean(np.sum((forces - push) ** 2, axis=1))) < 0.7


def test_a_contact_that_never_rests(tmp_path, swing):
    push = 15 * np.sin(np.outer(np.arange(2500) / 1000, (3, 7, 11)))
    swing.readings[:, :3] += push
    forces = play(pipeline(tmp_path, swing.urdf), swing).wrenches[:-1, :3]
    assert np.sqrt(np.mean(np.sum((forces - push[:-1]) ** 2, axis=1))) < 0.7


@pytest.mark.parametrize("pose_time", ["stamp", "predict", "latest"])
def test_no_pose_time_waits_longer(tmp_path, swing, pose_time):
    out = play(pipeline(tmp_path, swing.urdf, pose_time=pose_time), swing)
    assert out.rms < 0.7
    assert out.waited == (pose_time == "stamp")
    assert np.sqrt(np.nanmean(np.sum(out.wrenches[:, 3:] ** 2, axis=1))) < 0.06


@pytest.mark.parametrize("factor", [0, -1, 0.8, 57.3])
def test_wrong_velocities_are_not_used(tmp_path, swing, factor):
    assert play(pipeline(tmp_path, swing.urdf), changed(swing, v=factor * swing.v)).rms < 1.5


def test_velocities_that_are_zeros_at_rest_and_noisy_in_motion(tmp_path):
    run = simulated("six", "hops")
    is_moving = abs(run.v).max(axis=1, keepdims=True) > 0.002
    v = np.random.default_rng(0).normal(run.v, 0.005) * is_moving
    assert play(pipeline(tmp_path, run.urdf), changed(noisy(run), v=v)).rms < 1.5


@pytest.mark.parametrize("event", ["gap", "jump", "small jump", "zeros"])
def test_it_starts_again_without_a_spike(tmp_path, swing, event):
    line = pipeline(tmp_path, swing.urdf)
    if event == "jump":
        swing.q[1200:, 0] += 0.04  # about the vertical, so that the weight stays right
    if event == "small jump":
        swing.q[1200:, 0] += 0.002
        swing.v = None
    if event == "zeros":
        swing.v[1200:] = 0

    def send(k, stamp):
        return [] if event == "gap" and 1000 < k < 1300 else send_joints(line, swing, k, stamp)

    errors = play(line, swing, send=send).errors
    alone = play(pipeline(tmp_path, swing.urdf, compensate_inertia=False), swing).errors
    assert not (errors > np.maximum(alone + 1, 4)).any()
    assert np.nanmax(errors[1500:]) < 4


def test_time_may_go_back(tmp_path, swing):
    line = pipeline(tmp_path, swing.urdf)
    play(line, swing)
    assert np.nanmax(play(line, swing).errors) < 3


def test_slow_joints_fade_to_the_weight_alone_and_say_so(tmp_path, swing):
    line = pipeline(tmp_path, swing.urdf)
    out = play(line, swing, every=50)
    alone = play(pipeline(tmp_path, swing.urdf, compensate_inertia=False), swing, every=50)
    assert np.array_equal(out.wrenches, alone.wrenches, equal_nan=True)
    assert "inertia_removed" not in out.notes | alone.notes
    (problem,) = line.take_problems()
    for words in (out.notes["inertia_faded"], problem):
        assert "only 20 Hz. Send joint_states at 100 Hz" in words


def test_a_simulator_without_inertia_gets_the_weight_alone(tmp_path):
    run = simulated("six", "hops")
    force = springy.MASS * np.array([0, 0, -9.81]) @ run.R
    run = changed(run, readings=np.hstack([force, np.cross(springy.COM, force)]))
    line = pipeline(tmp_path, run.urdf)
    assert play(line, run, every=1).errors.max() < 1e-6
    assert line.take_problems() == []


def test_a_held_part_counts_too(tmp_path, swing):
    line = pipeline(tmp_path, swing.urdf, mass=1.2)
    line.hold(Payload("sensor", 0.8, springy.COM), START)
    assert play(line, swing).rms < 0.7


def test_an_input_in_the_axes_of_the_base(tmp_path, swing):
    turned = np.einsum("nij,nkj->nki", swing.R, swing.readings.reshape(-1, 2, 3)).reshape(-1, 6)
    line = pipeline(tmp_path, swing.urdf, input={"axes": "l0", "about": "sensor"})
    assert play(line, changed(swing, readings=turned)).rms < 0.7


def test_a_mimic_joint(tmp_path):
    """Two slides in a row, of which the second follows, move as the one of the simulation."""
    run = noisy(simulated("slide", "swing"))
    text = urdfs.robot(
        *map(urdfs.link, ("l0", "l1", "sensor")),
        urdfs.joint("j1", "prismatic", "l0", "l1", axis=springy.X),
        urdfs.joint("j2", "prismatic", "l1", "sensor", axis=springy.X, more=urdfs.mimic("j1", 3)),
    )
    assert play(pipeline(tmp_path, text), changed(run, q=run.q / 4, v=run.v / 4)).rms < 0.7


@pytest.mark.parametrize(("tf_every", "has_joints", "most"), [(4, False, 1.5), (50, True, 0.7)])
def test_poses_from_tf(tmp_path, swing, tf_every, has_joints, most):
    more = {"robot_description": swing.urdf} if has_joints else {"gravity_frame": "l0"}
    line = Pipeline(springy.config(tmp_path, **more))

    def send(k, stamp):
        results = send_joints(line, swing, k, stamp)
        if k % tf_every == 0:
            results += line.add_transform(stamp, "l0", "sensor", Pose(swing.R[k], swing.p[k]))
        return results

    assert play(line, swing, send=send).rms < most


def test_a_mobile_base_in_tf(tmp_path, swing):
    """The first joint of the simulation is the base here."""
    text = swing.urdf.replace('name="j1" type="revolute"', 'name="j1" type="fixed"')
    line = pipeline(tmp_path, text, gravity_frame="odom")
    angles = simulated("six", "swing").q[:, 0]

    def send(k, stamp):
        base = Pose(Rotation.from_euler("z", angles[k]).as_matrix(), (0, 0, 0))
        results = line.add_transform(stamp, "odom", "l0", base) if k % 10 == 0 else []
        return results + send_joints(line, swing, k, stamp)

    assert play(line, swing, send=send).rms < 1


@pytest.mark.parametrize("nodes", ["statics", "both"])
def test_the_full_torque_counts_the_inertia_once(tmp_path, nodes):
    from support.judge import fast_swing

    times = np.arange(0, 1.5, 0.002)
    q, wrenches, torques = fast_swing(times)
    names = " ".join(Robot.from_file(demo.URDF).joints)
    table = save(tmp_path / "run.csv", f"t fx fy fz tx ty tz {names}", times, wrenches, q)
    tensor = np.diag([0.0022, 0.0025, 0.0009])
    Payload("sensor", 1.2, (0.02, -0.01, 0.06), inertia=tensor).save(tmp_path / "tool.yaml")
    shared = {"/**": {"ros__parameters": {"payload_file": str(tmp_path / "tool.yaml")}}}
    config = shared | {"wrench_statics": {"ros__parameters": {"effort_warning": 0.9}}}
    if nodes == "both":
        config["wrench_transformer"] = {"ros__parameters": {"target_frames": ["sensor"]}}
    (tmp_path / "cell.yaml").write_text(json.dumps(config))
    done = process(read_recording(table, urdf=demo.URDF, frame="sensor"), tmp_path / "cell.yaml")
    found = done["torque"]
    close(found.torques[50:], torques[found.row[50:]], 0.5)
    assert abs(done["external"].torques[50:]).max() < 0.5


def test_a_zero_of_the_driver_in_fast_motion(tmp_path, swing):
    swing.readings[1500:] -= simulated("six", "swing").readings[1500]
    line = pipeline(tmp_path, swing.urdf)
    out = play(line, swing)
    assert np.nanmax(out.errors) < 3
    assert "new zero" in line.take_problems()[0]


def test_a_quiet_sensor_at_rest_does_not_fade(tmp_path):
    for seed in range(4):
        run, rng = changed(simulated("six", "rest")), np.random.default_rng(seed)
        run.q, run.v = rng.normal(run.q, 2e-5), rng.normal(run.v, 1e-3)
        run.readings = rng.normal(run.readings[:800], np.repeat([0.02, 0.0005], 3))
        assert play(pipeline(tmp_path, run.urdf), run).notes["inertia_removed"]


def test_a_guiding_hand_does_not_undo_what_free_motion_proved():
    evidence, mass = Evidence(), 5.0
    for k in range(6000):
        a, v = 3 * np.cos(6 * k / 200), np.sin(6 * k / 200) / 2
        hand = (6 * a + 30 * v) * (k > 400)
        load, left = ((each, 0, 0, 0, 0, 0) for each in (-mass * a, hand - mass * a))
        share = evidence.share(START + 5 * k * springy.MS, left, load, mass)
    assert share == 1


def test_one_slow_joint_without_a_velocity_is_noticed(tmp_path):
    run = noisy(simulated("scara", "swing"))
    run.v[:, 2] = 0
    assert play(pipeline(tmp_path, run.urdf), run).rms < 1.5


def test_a_slow_stream_that_rests_spoils_nothing(tmp_path, swing):
    rail = urdfs.link("floor") + urdfs.joint("rail", "prismatic", "floor", "l0", axis=springy.X)
    line = pipeline(tmp_path, swing.urdf.replace("</robot>", f"{rail}</robot>"))

    def send(k, stamp):
        of_rail = [] if k % 50 else line.add_joint_state(stamp, {"rail": 0.3})
        return of_rail + send_joints(line, swing, k, stamp)

    assert np.nanmax(play(line, swing, send=send).errors[600:]) < 3
