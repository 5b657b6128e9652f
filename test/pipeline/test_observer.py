"""The contact from joint efforts. MuJoCo gives the efforts of an arm with friction and rotors."""

import csv
import re
from functools import cache

import numpy as np
import pytest

from support import close, urdfs
from support.judge import Judge, mujoco
from support.simulated import save
from wrench_tools import (
    Payload,
    Pipeline,
    Robot,
    Wrench,
    WrenchToolsError,
    demo,
    process,
    read_recording,
)
from wrench_tools.robot.arm import Arm, ArmJoint
from wrench_tools.robot.tree import pin

MS, START = 10**6, 100 * 10**9
TEXT = demo.URDF.read_text()
WRONG = re.sub(r'mass value="(\S+)"', lambda m: f'mass value="{1.3 * float(m[1])}"', TEXT)
ROBOT = Robot.from_urdf(TEXT)
JOINTS, REST = ROBOT.joints, np.array([0.3, 0.5, 1, 0.2, 0.8, 0])
COULOMB, VISCOUS = np.array([3, 4, 2, 0.6, 0.5, 0.4]), np.array([2, 2, 1, 0.3, 0.3, 0.2])
ROTOR, NOISE = np.array([0.4, 0.4, 0.2, 0.03, 0.03, 0.02]), np.array([1, 1, 0.5, 0.1, 0.1, 0.1])
PUSH = np.array([12.0, 0, -16])


@cache
def fast_run(period=0.002):
    """Return times, q, v, efforts, and the push in the tcp's axes. It acts from 1 s on."""
    judge, times, rows = Judge(TEXT, JOINTS), np.arange(0, 3, period), []
    judge.model.dof_armature[judge.order], judge.model.dof_damping[judge.order] = ROTOR, VISCOUS
    rates, rng = 2 * np.pi * np.array([0.5, 0.6, 0.7, 0.9, 0.8, 1.0]), np.random.default_rng(0)
    for time in times:
        q, v = REST + 0.3 * np.sin(rates * time), 0.3 * rates * np.cos(rates * time)
        judge.place(q, v)
        judge.data.qacc[judge.order] = -(rates**2) * (q - REST)
        mujoco.mj_inverse(judge.model, judge.data)
        (R, p), push = judge.pose("tcp"), PUSH * (time >= 1)
        effort = judge.data.qfrc_inverse[judge.order] + COULOMB * np.sign(v)
        effort -= judge.torques_of(push, np.zeros(3), p, "tcp") + rng.normal(0, NOISE)
        rows.append((q + rng.normal(0, 1e-5, 6), v + rng.normal(0, 1e-3, 6), effort, push @ R))
    return times, *map(np.array, zip(*rows, strict=True))


def true_arm(path, **more):
    joints = {}
    for k, name in enumerate(JOINTS):
        body = pin.Inertia.FromDynamicParameters(ROBOT.inertial_parameters[10 * k : 10 * k + 10])
        shape = (
            body.mass,
            tuple(body.lever.tolist()),
            tuple(body.inertia[np.triu_indices(3)].tolist()),
        )
        losses = {"coulomb": COULOMB, "viscous": VISCOUS, "rotor": ROTOR, "noise": NOISE / 3}
        joints[name] = ArmJoint(*shape, **{key: float(x[k]) for key, x in losses.items()}, **more)
    Arm("demo", joints).save(path)
    return str(path)


def statics(folder, urdf=TEXT, estimate=(), **parameters):
    (folder / "arm.urdf").write_text(urdf)
    parameters["estimate"] = {"link": "tcp", "effort_is_torque": True, **dict(estimate)}
    return Pipeline(
        {"arm_file": "urdf", **parameters}, node="wrench_statics", urdf=folder / "arm.urdf"
    )


def feed(pipeline, stamps, q, v, efforts, joints=JOINTS):
    """Return the estimated wrenches, and the estimated torques, each by its row."""
    found = {"estimated": {}, "estimated/torques": {}}
    for k, stamp in enumerate(stamps):
        state = (
            None if x is None else dict(zip(joints, x[k], strict=True)) for x in (q, v, efforts)
        )
        for each in pipeline.add_joint_state(int(stamp), *state):
            found.get(each.name, {})[k] = each
    return found.values()


def at_rest(pipeline, q, efforts, start=START, count=40, joints=JOINTS):
    stamps = range(start, start + count * 10 * MS, 10 * MS)
    return feed(pipeline, stamps, [q] * count, [0 * np.array(q)] * count, [efforts] * count, joints)


@pytest.mark.parametrize("velocities", ["given", "absent", "zeros"])
@pytest.mark.parametrize("force_only", [False, True])
def test_a_push_in_fast_motion_is_found_within_the_stated_error(tmp_path, velocities, force_only):
    times, q, v, efforts, push = fast_run()
    pipeline = statics(
        tmp_path, WRONG, {"force_only": force_only}, arm_file=true_arm(tmp_path / "a.yaml")
    )
    v = {"given": v, "absent": None, "zeros": 0 * v}[velocities]
    wrenches, _ = feed(pipeline, START + np.round(times * 1e9), q, v, efforts)
    rows = [k for k in wrenches if not 1 <= times[k] < 1.1]
    errors = np.linalg.norm([wrenches[k].wrench.force for k in rows] - push[rows], axis=1)
    stated = [wrenches[k].label.notes["expected_error"]["force"] for k in rows]
    assert len(rows) > 1390
    assert np.sqrt(np.mean(errors**2)) < 2
    assert np.mean(errors < stated) > 0.9


def test_uneven_stamps_do_not_disturb_it(tmp_path):
    times, q, v, efforts, push = fast_run()
    stamps = START + np.round(
        (times + np.random.default_rng(1).uniform(0, 0.0019, len(times))) * 1e9
    )
    pipeline = statics(
        tmp_path, WRONG, {"force_only": True}, arm_file=true_arm(tmp_path / "a.yaml")
    )
    wrenches, _ = feed(pipeline, stamps, q, v, efforts)
    errors = [each.wrench.force - push[k] for k, each in wrenches.items() if times[k] > 1.1]
    assert np.sqrt(np.mean(np.square(errors).sum(axis=1))) < 2


@pytest.mark.parametrize("kind", ["whole", "external", "current", "current in the arm file"])
def test_each_kind_of_effort_gives_the_same_contact(tmp_path, kind):
    contact = Wrench((1, 2, 3), (0.4, 0.5, 0.6))
    external = ROBOT.external_torques(REST, contact, "tcp")
    whole, factors = ROBOT.gravity_torques(REST) - external, [12.0, 12, 10, -10, 11, 11]
    efforts, parameters = {
        "whole": (whole, {}),
        "external": (-external, {"estimate": {"effort": "external", "effort_scale": -1}}),
        "current": (whole / factors, {"estimate": {"effort_scale": factors}}),
        "current in the arm file": (
            whole / 5,
            {"arm_file": true_arm(tmp_path / "a.yaml", effort_scale=5.0)},
        ),
    }[kind]
    wrenches, torques = at_rest(statics(tmp_path, **parameters), REST, efforts)
    close(torques[39].torques, external)
    close(wrenches[39].wrench.as_vector("force_torque"), contact.as_vector("force_torque"))


def test_a_payload_and_a_part_add_to_the_identified_arm(tmp_path):
    Payload("tcp", 2, (0, 0, 0)).save(tmp_path / "tool.yaml")
    files = {"arm_file": true_arm(tmp_path / "a.yaml"), "payload_file": tmp_path / "tool.yaml"}
    pipeline = statics(tmp_path, WRONG, **files)
    pipeline.hold(Payload("tcp", 0.5, (0, 0, 0)))
    holding = ROBOT.holding_torques(REST, Wrench((0, 0, -2.5 * 9.81)), "tcp", axes="base_link")
    _, torques = at_rest(pipeline, REST, holding)
    close(torques[39].torques, 0)


def test_force_only_answers_through_a_wrist_singularity_and_on_two_joints(tmp_path):
    straight = REST * [1, 1, 1, 1, 0, 1]
    efforts = ROBOT.holding_torques(straight, Wrench((1, 2, 3)), "tcp")
    wrenches, torques = at_rest(pipeline := statics(tmp_path), straight, efforts)
    assert (len(wrenches), 39 in torques) == (0, True)
    assert "set estimate.force_only" in " ".join(pipeline.take_problems())
    wrenches, _ = at_rest(statics(tmp_path, estimate={"force_only": True}), straight, efforts)
    close(wrenches[39].wrench.force, (1, 2, 3))

    pipeline = statics(tmp_path, urdfs.two_links(), {"link": "hand", "force_only": True})
    wrenches, _ = at_rest(pipeline, (0, np.pi / 2), (-6, -2), joints=("shoulder", "elbow"))
    close(wrenches[39].wrench.force, (4, 2, 0))
    assert wrenches[39].label.notes["directions"] == 2


def test_a_noisy_joint_counts_for_less(tmp_path):
    arm, errors = Arm.from_file(true_arm(tmp_path / "a.yaml")), []
    for noise in (0.1, 100.0):
        joints = dict(arm.joints) | {"elbow": arm.joints["elbow"]._replace(noise=noise)}
        Arm("demo", joints).save(tmp_path / "b.yaml")
        pipeline = statics(tmp_path, estimate={"force_only": True}, arm_file=tmp_path / "b.yaml")
        wrenches, _ = at_rest(pipeline, REST, ROBOT.gravity_torques(REST) + np.eye(6)[2])
        errors.append(np.linalg.norm(wrenches[39].wrench.force))
    assert errors[1] < errors[0] / 100


@pytest.mark.parametrize("leap", [2000 * MS, -50_000 * MS])
def test_after_a_gap_or_a_jump_it_is_silent_until_it_has_settled(tmp_path, leap):
    pipeline = statics(tmp_path)
    at_rest(pipeline, REST, ROBOT.gravity_torques(REST) + 5)
    wrenches, torques = at_rest(
        pipeline, REST + 0.2, ROBOT.gravity_torques(REST + 0.2), START + leap, 80
    )
    assert 8 <= min(torques) == min(wrenches) < 40
    close([each.torques for each in torques.values()], 0)


def test_the_estimate_can_be_tared_at_rest_only(tmp_path):
    pipeline, efforts = statics(tmp_path), ROBOT.gravity_torques(REST) + 0.5
    at_rest(pipeline, REST, efforts)
    answer = pipeline.tare()
    _, torques = at_rest(pipeline, REST, efforts, START + 400 * MS)
    assert (answer.success, "-0.500" in answer.message) == (True, True)
    close(torques[39].torques, 0)
    answer, stamps = pipeline.tare(), START + 10 * MS * np.arange(80, 120)
    feed(pipeline, stamps, REST + np.arange(40)[:, None] / 1000, None, [efforts] * 40)
    feed(
        pipeline, stamps + 400 * MS, REST + np.arange(40, 80)[:, None] / 1000, None, [efforts] * 40
    )
    assert "moving" in answer.message
    pipeline.clear_tare()
    _, torques = at_rest(pipeline, REST, efforts, START + 5000 * MS)
    close(torques[39].torques, -0.5)


@pytest.mark.parametrize(
    ("efforts", "estimate", "words"),
    [
        (np.zeros(6), {}, "each effort in joint_states is 0"),
        (np.ones(6), {"effort_scale": [1, 2]}, "has 2 numbers"),
    ],
)
def test_efforts_that_cannot_be_used_give_no_estimate(tmp_path, efforts, estimate, words):
    assert not any(at_rest(pipeline := statics(tmp_path, estimate=estimate), REST, efforts))
    assert words in " ".join(pipeline.take_problems())


def test_an_arm_file_for_other_joints_is_refused_by_name(tmp_path):
    with pytest.raises(WrenchToolsError, match="no 'shoulder_pan'"):
        statics(tmp_path, urdfs.two_links(), arm_file=true_arm(tmp_path / "a.yaml"))


@pytest.mark.parametrize("output", ["out.csv", "out.mcap"])
def test_process_gives_the_same_estimates_and_feeds_the_transformer(tmp_path, output):
    times, q, v, efforts, _ = fast_run()
    arm_file, estimate = true_arm(tmp_path / "a.yaml"), {"link": "tcp", "force_only": True}
    pipeline = statics(tmp_path, WRONG, estimate, arm_file=arm_file)
    wrenches, torques = feed(pipeline, START + np.round(times * 1e9), q, v, efforts)
    names = [f"{joint}/{kind}" for kind in ("position", "velocity", "effort") for joint in JOINTS]
    file = save(tmp_path / "joints.csv", " ".join(["t", *names]), 100 + times, q, v, efforts)
    config = {
        "wrench_statics": {"ros__parameters": {"estimate": estimate, "arm_file": arm_file}},
        "wrench_transformer": {
            "ros__parameters": {"outputs.push.axes": "base_link", "touch.force": 10}
        },
    }
    recording = read_recording(file, urdf=tmp_path / "arm.urdf")
    done = process(recording, config)
    close(done["estimated/torques"].torques, [each.torques for each in torques.values()], 1e-4)
    close(done["estimated"].wrench.force, [each.wrench.force for each in wrenches.values()], 1e-3)
    close(done["push"].wrench.force[-500:].mean(axis=0), PUSH, 0.5)
    assert 1 < done["touch"].stamp[done["touch"].touch.argmax()] / 1e9 - 100 < 1.03

    process(recording, config, output=tmp_path / output)
    if output == "out.csv":
        header = (tmp_path / output).read_text().partition("\n")[0].split(",")
        assert {"fx", "touch", "estimated/elbow", "estimated/fx", "estimated/tz"} <= set(header)
    else:
        assert len(
            read_recording(tmp_path / output, topic="/wrench_statics/estimated/wrench")
        ) == len(wrenches)


def test_a_row_with_no_wrench_keeps_its_torques(tmp_path):
    times, straight = np.arange(50) / 100, REST * [1, 1, 1, 1, 0, 1]
    state = np.tile([*straight, *ROBOT.gravity_torques(straight) - 1], (50, 1))
    names = [f"{joint}/{kind}" for kind in ("position", "effort") for joint in JOINTS]
    file = save(tmp_path / "joints.csv", " ".join(["t", *names]), times, state)
    config = {
        "wrench_statics": {"ros__parameters": {"estimate": {"link": "tcp"}, "arm_file": "urdf"}}
    }
    process(read_recording(file, urdf=demo.URDF), config, output=tmp_path / "out.csv")
    *_, last = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (float(last["estimated/elbow"]), last["estimated/fx"]) == (pytest.approx(1), "")


@pytest.mark.parametrize("stamps", ["jitter", "now and then late", "lost messages", "truly uneven"])
def test_without_velocities_it_copes_with_real_stamps(tmp_path, stamps):
    times, q, _, efforts, push = fast_run()
    rng, rows = np.random.default_rng(2), np.arange(0, len(times), 5)
    if stamps == "lost messages":
        rows = rows[rng.random(len(rows)) > 0.05]
    elif stamps == "truly uneven":
        rows = rows + rng.integers(0, 3, len(rows))
    late = {
        "jitter": rng.uniform(0, 0.002, len(rows)),
        "now and then late": 0.0099 * (rows % 200 == 100),
    }
    stamped = START + np.round((times[rows] + late.get(stamps, 0)) * 1e9)
    pipeline = statics(
        tmp_path, WRONG, {"force_only": True}, arm_file=true_arm(tmp_path / "a.yaml")
    )
    wrenches, _ = feed(pipeline, stamped, q[rows], None, efforts[rows])
    errors = [
        each.wrench.force - push[rows[k]] for k, each in wrenches.items() if times[rows[k]] > 1.1
    ]
    assert np.sqrt(np.mean(np.square(errors).sum(axis=1))) < 2


def test_a_wrist_that_falls_silent_is_not_taken_for_a_gripper(tmp_path):
    pipeline, efforts = statics(tmp_path, tf_timeout=0), ROBOT.gravity_torques(REST)
    at_rest(pipeline, REST, efforts)
    wrenches, _ = at_rest(pipeline, REST[:4], efforts[:4], START + 400 * MS, 80, JOINTS[:4])
    assert max(wrenches) < 30
    close([each.wrench.force for each in wrenches.values()], 0)


def test_joint_states_that_are_too_slow_are_named(tmp_path):
    pipeline, stamps = statics(tmp_path), START + 300 * MS * np.arange(6)
    feed(pipeline, stamps, [REST] * 6, None, [ROBOT.gravity_torques(REST)] * 6)
    assert "raise max_pose_gap" in " ".join(pipeline.take_problems())
