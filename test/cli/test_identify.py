"""`identify` on a simulated arm whose friction, rotors and masses are known."""

import re
from dataclasses import asdict

import numpy as np
import pytest
from scipy.signal import lfilter

from support import close, require, urdfs
from support.verbs import json_of, refusal_of, text_of
from support.worn_arm import COULOMB, JOINTS, NOISE, OFFSET, ROTOR, VISCOUS, efforts, save, tour
from wrench_tools import Robot, demo, identify, read_recording

TIMES = np.arange(0, 20, 0.01)
Q, V, A = tour(TIMES)
EFFORT = efforts(Q, V, A)
PER_AMPERE = np.array([12, 13, 9, 10, -11, 10.5])


def column(found, key):
    return np.array([joint[key] for joint in found["joints"].values()])


def check_drives(found, share=0.05):
    np.testing.assert_allclose(column(found, "coulomb"), COULOMB, share)
    np.testing.assert_allclose(column(found, "viscous"), VISCOUS, share)


def refusal(folder, *log, flags=""):
    output = folder / "arm.yaml"
    words = refusal_of(
        "identify", save(folder / "a.csv", *log), "--urdf", demo.URDF, flags, "-o", output
    )
    assert not output.exists()
    return words


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    require("matplotlib")
    folder = tmp_path_factory.mktemp("identified")
    table = save(folder / "tour.csv", TIMES, Q, V, EFFORT)
    outputs = (
        "-o",
        folder / "arm.yaml",
        "--output-urdf",
        folder / "new.urdf",
        "--plot",
        folder / "p.png",
    )
    return folder, json_of("identify", table, "--urdf", demo.URDF, *outputs)


def test_friction_rotors_and_offsets_are_found(fitted):
    folder, found = fitted
    check_drives(found)
    np.testing.assert_allclose(column(found, "rotor")[2:], ROTOR[2:], 0.15)
    close(column(found, "offset"), OFFSET, 0.1)
    assert (found["needs_motion"], found["warnings"]) == ({}, [])
    assert all(each["after"] < each["before"] / 10 for each in found["residual"].values())
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")


def test_noise_covers_the_residual_behind_a_10_hz_filter(fitted):
    robot, state = Robot.from_file(demo.URDF, arm_file=fitted[0] / "arm.yaml"), (Q, V, A)
    kept = np.exp(-2 * np.pi * 10 * 0.01)
    left = lfilter([1 - kept], [1, -kept], efforts(*state) - robot.inverse_dynamics(*state), axis=0)
    # It is measured on held-out data, so it is somewhat above what the fitted data leave.
    ratios = column(fitted[1], "noise") / np.sqrt(np.mean(left**2, axis=0))
    assert 0.95 < ratios.min() <= ratios.max() < 1.5


def test_a_push_of_20_n_in_another_fast_motion_is_found_to_10_percent(fitted):
    """The fit had noise, but the push has none: what is left is the model's error alone."""
    robot = Robot.from_file(demo.URDF, arm_file=fitted[0] / "arm.yaml")
    (q, v, a), push = tour(TIMES[:500], seed=5, size=0.6), np.array([12, 0, -16])
    v, a = 2 * v, 4 * a  # the same path at twice the speed
    external = robot.inverse_dynamics(q, v, a) - efforts(q, v, a, push, noise=0)
    wrench, blind = robot.estimate_wrench(q, external, "tcp")
    errors = lfilter([0.25], [1, -0.75], robot.pose(q, "tcp").rotate(wrench).force - push, axis=0)
    seen = ~blind.force.any(axis=(1, 2))
    assert seen.mean() > 0.8
    assert np.sqrt(np.mean(np.sum(errors[seen] ** 2, axis=1))) < 2


def test_the_new_urdf_has_possible_inertials_and_keeps_the_rest(fitted):
    folder, found = fitted
    new, old = Robot.from_file(folder / "new.urdf"), demo.URDF.read_text()
    identified = Robot.from_file(demo.URDF, arm_file=folder / "arm.yaml")
    close(new.inertial_parameters, identified.inertial_parameters)
    assert all(check.passed for check in new.check())
    for kept in ("<visual", "<plugin", "<joint_name>elbow<"):
        assert (folder / "new.urdf").read_text().count(kept) == old.count(kept) > 0
    # No motion of a vertical first joint shows the mass on its axis.
    close(
        found["joints"]["shoulder_pan"]["mass"], Robot.from_urdf(old).inertial_parameters[0], 0.01
    )


def test_python_gives_what_the_verb_gives(fitted):
    folder, found = fitted
    assert asdict(identify(read_recording(folder / "tour.csv", urdf=demo.URDF))) == found


def test_uneven_stamps_rests_gaps_spikes_and_two_files_without_velocities(tmp_path):
    rng = np.random.default_rng(2)
    times = np.cumsum(rng.uniform(0.006, 0.014, 2400))
    q, v, a = tour(np.minimum(times, 18))
    v[times > 18] = a[times > 18] = 0
    effort = efforts(q, v, a) + np.outer(times > 18, 0.8 * COULOMB)  # stuck joints hold anything
    effort[300, 1], effort[900:950] = 500, np.nan
    first = save(tmp_path / "a.csv", times[:800], q[:800], None, effort[:800])
    second = save(tmp_path / "b.csv", times[800:] - 7, q[800:], None, effort[800:])
    found = json_of("identify", first, second, "--urdf", demo.URDF)
    check_drives(found)
    assert 15 < found["seconds"] < 18


def test_a_bag_with_its_own_urdf_two_wrench_topics_and_zeros_for_velocities(tmp_path):
    from support.bags import Recorder

    bag = Recorder()
    bag.text("/robot_description", demo.URDF.read_text())
    for topic in ("/raw", "/filtered"):
        bag.wrenches([0, 1], np.ones((2, 6)), topic=topic)
    for time, q, effort in zip(TIMES, Q[:, ::-1].copy(), EFFORT[:, ::-1].copy(), strict=True):
        fields = bag.header(time, ""), list(JOINTS[::-1]), q, np.zeros(6), effort
        bag.add(time, "/joint_states", bag.make("sensor_msgs/JointState", *fields))
    check_drives(json_of("identify", bag.save(tmp_path)))


def test_joints_that_need_a_richer_motion_are_named_and_fingers_are_left_alone(tmp_path):
    fingers = [urdfs.link(name, 0.02) for name in "lr"]
    fingers += [urdfs.joint(f"finger_{name}", "prismatic", "tcp", name) for name in "lr"]
    urdf = tmp_path / "arm.urdf"
    urdf.write_text(demo.URDF.read_text().replace("</robot>", f"{''.join(fingers)}</robot>"))
    state = tour(TIMES, size=np.array([1, 1, 1, 0.1, 1, 0]))
    table = save(tmp_path / "a.csv", TIMES, *state[:2], efforts(*state))
    text = text_of("identify", table, "--urdf", urdf, "-o", tmp_path / "arm.yaml")
    assert "'wrist_1' needs a richer motion: its range is too small" in text
    assert "'wrist_3' needs a richer motion: it hardly moves" in text
    assert text.count("needs a richer") == 2
    assert "finger" not in (tmp_path / "arm.yaml").read_text()


def with_known_load(folder, state, load):
    bare, loaded = (
        save(folder / f"{k}.csv", TIMES, *state[:2], efforts(*state, load=mass) / PER_AMPERE)
        for k, mass in enumerate((0, load))
    )
    return "identify", bare, "--urdf", demo.URDF, "--loaded", loaded, "--load-mass 2"


def test_a_known_load_gives_the_factors(tmp_path):
    found = json_of(*with_known_load(tmp_path, (Q, V, A), 2))
    np.testing.assert_allclose(column(found, "effort_scale"), PER_AMPERE, 0.03)
    assert found["warnings"] == []
    assert "too little to find any factor" in refusal_of(*with_known_load(tmp_path, (Q, V, A), 0))


def test_a_factor_that_the_load_does_not_determine_is_named(tmp_path):
    state = tour(TIMES, size=np.array([1, 1, 1, 1, 1, 0]))
    found = json_of(*with_known_load(tmp_path, state, 2), "--effort-scale 7")
    np.testing.assert_allclose(column(found, "effort_scale"), [*PER_AMPERE[:5], 7], 0.03)
    (warning,) = found["warnings"]
    assert "does not determine the factor of 'wrist_3'" in warning


def test_a_urdf_without_masses_is_enough(tmp_path, fitted):
    urdf = tmp_path / "bare.urdf"
    urdf.write_text(re.sub("(?s)<inertial>.*?</inertial>", "", demo.URDF.read_text()))
    found = json_of("identify", fitted[0] / "tour.csv", "--urdf", urdf)
    assert (column(found, "noise") < 1.5 * column(fitted[1], "noise")).all()


NOISE_ALONE = np.random.default_rng(0).normal(size=len(Q))


@pytest.mark.parametrize(
    ("index", "effort"), [(5, NOISE_ALONE), (4, 8 * EFFORT[:, 4])], ids=["noise", "other unit"]
)
def test_a_joint_that_no_model_explains_is_named_and_left_out(tmp_path, index, effort):
    both = np.where(np.arange(6) == index, effort[:, None], EFFORT)
    found = json_of("identify", save(tmp_path / "a.csv", TIMES, Q, V, both), "--urdf", demo.URDF)
    (warning,) = found["warnings"]
    assert f"does not explain the effort of {JOINTS[index]!r}." in warning
    assert found["left_out"] == [JOINTS[index]]
    np.testing.assert_allclose(column(found, "coulomb"), np.delete(COULOMB, index), 0.1)


@pytest.mark.parametrize("degrees", [2, 45, 180])
def test_the_gravity_of_a_tilted_base_is_found(tmp_path, degrees):
    gravity = 9.81 * np.array([0, np.sin(np.radians(degrees)), -np.cos(np.radians(degrees))])
    log = TIMES[::2], Q[::2], V[::2], efforts(Q[::2], V[::2], A[::2], gravity=gravity)
    found = json_of("identify", save(tmp_path / "a.csv", *log), "--urdf", demo.URDF)
    close(found["gravity"], gravity, 0.05)
    check_drives(found)
    assert not found["warnings"]
    if degrees > 2:
        assert "Leave --gravity out" in refusal(tmp_path, *log, flags="--gravity 0 0 -9.81")


def test_a_given_scale_is_applied_and_stored(tmp_path):
    table = save(tmp_path / "a.csv", TIMES, Q, V, EFFORT / PER_AMPERE)
    found = asdict(identify(read_recording(table, urdf=demo.URDF), effort_scale=PER_AMPERE))
    check_drives(found)
    close(column(found, "effort_scale"), PER_AMPERE)


@pytest.mark.parametrize(
    ("effort", "words"),
    [
        (None, "efforts are missing or all zero"),
        (0 * EFFORT, "efforts are missing or all zero"),
        (EFFORT * [1, 1, 1, 1, 1, 0], "effort of 'wrist_3' is missing or all zero"),
        (-EFFORT, "is reversed: give --effort-scale -1."),
        (EFFORT * [-1, 1, 1, 1, 1, -1], "give --effort-scale -1 1 1 1 1 -1."),
        (EFFORT / 11, "may be motor currents. If so, give --effort-scale"),
        (np.random.default_rng(0).normal(0, 0.3, Q.shape), "not the external torques"),
        (np.random.default_rng(0).normal(0, 30, Q.shape), "no better than"),
    ],
    ids=["none", "zero", "one zero", "reversed", "two reversed", "current", "external", "noise"],
)
def test_bad_efforts_save_nothing(tmp_path, effort, words):
    assert words in refusal(tmp_path, TIMES, Q, V, effort)


@pytest.mark.parametrize(
    ("unit", "scale", "words"),
    [(1, 11, "give --effort-scale 1."), (11, 1, "may be motor currents"), (11, 2, "roughly 1")],
)
def test_a_scale_that_contradicts_the_efforts_saves_nothing(tmp_path, unit, scale, words):
    assert words in refusal(tmp_path, TIMES, Q, V, EFFORT / unit, flags=f"--effort-scale {scale}")


def test_a_heavy_tool_is_no_wrong_scale(tmp_path):
    table = save(tmp_path / "a.csv", TIMES, Q, V, efforts(Q, V, A, load=10) / 11)
    found = json_of("identify", table, "--urdf", demo.URDF, "--effort-scale 11")
    assert all(each["after"] < each["before"] / 5 for each in found["residual"].values())


def test_a_urdf_that_is_right_already_saves_nothing(tmp_path):
    noise = np.random.default_rng(0).normal(0, NOISE, Q.shape)
    effort = Robot.from_file(demo.URDF).inverse_dynamics(Q, V, A) + noise
    assert "no better than the URDF" in refusal(tmp_path, TIMES, Q, V, effort)


@pytest.mark.parametrize(("rows", "size"), [(1, 1), (200, 1), (2000, 0), (2000, 0.02)])
def test_too_little_motion_saves_nothing(tmp_path, rows, size):
    q, v, _ = tour(TIMES[:rows], size=size)
    assert "too little motion" in refusal(tmp_path, TIMES[:rows], q, v, EFFORT[:rows])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--effort-scale 1 2", "one factor, or one for each of 'shoulder_pan'"),
        ("--effort-scale 0", "none may be 0"),
        ("--load-mass 2", "--loaded and --load-mass together"),
        (f"--output-urdf {demo.URDF}", "would overwrite the input"),
    ],
    ids=["count", "zero", "no second recording", "overwrite"],
)
def test_bad_flags_are_named(tmp_path, flags, words):
    assert words in refusal(tmp_path, TIMES, Q, V, EFFORT, flags=flags)


def test_the_new_urdf_is_made_from_a_xacro_that_finds_its_package(tmp_path):
    require("xacro")
    (tmp_path / "package.xml").write_text("<package><name>my_arm</name></package>")
    (tmp_path / "arm.urdf").write_text(demo.URDF.read_text())
    include = '<xacro:include filename="$(find my_arm)/arm.urdf"/>'
    top = tmp_path / "top.xacro"
    top.write_text(f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{include}</robot>')
    recording = read_recording(save(tmp_path / "tour.csv", TIMES, Q, V, EFFORT), urdf=top)
    identify(recording, output_urdf=tmp_path / "new.urdf")
    assert Robot.from_file(tmp_path / "new.urdf").joints == tuple(JOINTS)


def test_joints_in_another_order_do_not_pass_for_a_tilted_base(tmp_path):
    """A UR lists its joints by the alphabet, which swaps the first and the third."""
    log = (each[::4, [2, 1, 0, 3, 4, 5]] for each in (Q, V, EFFORT))
    words = "identify", save(tmp_path / "a.csv", TIMES[::4], *log), "--urdf", demo.URDF
    assert "order" in refusal_of(*words)


def test_a_load_in_grams_is_refused(tmp_path):
    table = save(tmp_path / "a.csv", TIMES[::4], Q[::4], V[::4], EFFORT[::4])
    words = "identify", table, "--urdf", demo.URDF, "--loaded", table, "--load-mass 2800"
    assert "--load-mass is 2800 kg" in refusal_of(*words)
