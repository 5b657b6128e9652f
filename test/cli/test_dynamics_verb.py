import numpy as np
import pytest

from support import close, urdfs
from support.simulated import save
from support.verbs import json_of, refusal_of, run, text_of
from wrench_tools import Robot, demo

STATE = (
    "--gravity 0 -9.81 0 --joints shoulder=0 elbow=1.5707963267948966 "
    "--velocities shoulder=1 elbow=1"
)


@pytest.fixture
def arm(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdfs.two_links())
    return tmp_path / "arm.urdf"


@pytest.mark.parametrize(
    "given", ["--accelerations shoulder=1 elbow=0", "--torques elbow=2 shoulder=19.62"]
)
def test_both_directions(arm, given):
    found = json_of("dynamics", arm, STATE, given)
    close(
        [found["torque"], found["acceleration"], *found["mass_matrix"]],
        [(19.62, 2), (1, 0), (3, 1), (1, 1)],
    )


def test_a_contact(arm):
    contact = "--frame hand --axes base --force 1 0 0 --accelerations shoulder=1 elbow=0"
    close(json_of("dynamics", arm, STATE, contact)["torque"], (20.62, 3))


def test_nothing_is_zero_in_silence(arm):
    assert "No accelerations were given" in text_of("dynamics", arm, STATE)
    assert "no torque is given for 'elbow'" in refusal_of(
        "dynamics", arm, STATE, "--torques shoulder=1"
    )


def test_symbolic_as_text_and_latex(arm):
    assert "M[1,2] = cos(q2) + 1\n" in text_of("dynamics", arm, "--symbolic")
    assert r"2 \cos{\left(q_{2} \right)} + 3" in text_of("dynamics", arm, "--symbolic --latex")


def test_the_check_has_a_status(arm):
    assert json_of("dynamics", demo.URDF, "--check")["passed"]
    arm.write_text(urdfs.two_links().replace(urdfs.link("fore", 1, (1, 0, 0)), urdfs.link("fore")))
    status, text, _ = run("dynamics", arm, "--check")
    assert (status, "link 'fore', which has no mass" in text) == (1, True)


def test_the_largest_force(arm):
    found = json_of(
        "statics", arm, "--joints shoulder=0 elbow=0 --frame hand --largest-force 0 1 0"
    )
    assert found["largest_force"] == {"force": 50, "joint": "shoulder"}


@pytest.mark.parametrize("source", ["table", "table with a sensor", "bag"])
def test_process_gives_the_full_torque_and_counts_the_tool_once(tmp_path, source):
    from support.judge import fast_swing

    times, joints = np.arange(0, 2, 0.002), Robot.from_file(demo.URDF).joints
    q, wrenches, torques = fast_swing(times)
    q = (q + np.random.default_rng(0).normal(0, 1e-6, q.shape)) % (2 * np.pi)
    columns = {"t": times, " ".join(joints): q}
    if "sensor" in source:
        columns["fx fy fz tx ty tz"] = wrenches
    file = save(tmp_path / "in.csv", " ".join(columns), *columns.values())
    if source == "bag":
        from support.bags import Recorder

        recorder = Recorder()
        recorder.joint_states(times, joints, q)
        file = recorder.save(tmp_path)
    (tmp_path / "c.yaml").write_text(
        "wrench_statics:\n  ros__parameters:\n    inertia_step: 0.02\n"
    )
    flags = "--frame sensor --urdf", demo.URDF, "--config", tmp_path / "c.yaml"
    json_of("process", file, *flags, "-o", tmp_path / "out.csv")
    out = np.genfromtxt(tmp_path / "out.csv", delimiter=",", skip_header=1)[:, -6:]
    assert np.isnan(out[:25]).all()
    close(out[25:-25], torques[25:-25], 0.002 * abs(torques).max())
