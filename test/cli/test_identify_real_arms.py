"""`identify` on the recordings of a real Panda and a real Stäubli TX40."""

import numpy as np
from scipy.signal import lfilter

from support import DATA, require
from support.verbs import json_of
from wrench_tools import Robot, identify, process, read_recording

require("data")


def test_a_panda_fitted_on_13_s_predicts_the_rest(tmp_path):
    table, urdf = (DATA / "panda_excitation" / name for name in ("joints.csv", "panda.urdf"))
    rows = np.loadtxt(table, delimiter=",", skiprows=1)
    lines = table.read_text().splitlines(keepends=True)
    (tmp_path / "first.csv").write_text("".join(lines[: 1 + np.sum(rows[:, 0] < 13)]))
    first = read_recording(tmp_path / "first.csv", urdf=urdf)
    found = identify(first, output=tmp_path / "arm.yaml")
    assert (found.gravity, found.left_out) == ([0, 0, -9.81], [])

    robot, step = Robot.from_file(urdf, arm_file=tmp_path / "arm.yaml"), 0.002
    times = np.arange(13, rows[-1, 0], step)
    q, v, effort = np.hsplit(np.array([np.interp(times, rows[:, 0], x) for x in rows.T[1:]]).T, 3)
    left = robot.inverse_dynamics(q, v, np.gradient(v, step, axis=0)) - effort
    kept, settled = np.exp(-2 * np.pi * 5 * step), times > 13.3
    left = lfilter([1 - kept], [1, -kept], left, axis=0)[settled]
    force = robot.estimate_wrench(q[settled], left, "panda_link8").wrench.force
    assert np.sqrt(np.mean(left**2)) <= 0.35
    assert np.sqrt(np.mean(np.sum(force**2, axis=1))) <= 1.8

    estimate = {"link": "panda_link8", "bandwidth_hz": 5}
    parameters = {"arm_file": tmp_path / "arm.yaml", "estimate": estimate}
    done = process(
        read_recording(table, urdf=urdf), {"wrench_statics": {"ros__parameters": parameters}}
    )
    torques, wrench = done["estimated/torques"], done["estimated"]
    forces = np.linalg.norm(wrench.wrench.force[wrench.stamp > 13.3e9], axis=1)
    assert np.sqrt(np.mean(torques.torques[torques.stamp > 13.3e9] ** 2)) <= 0.35
    assert np.sqrt(np.mean(forces**2)) <= 1.8
    assert len(forces) > 0.97 * np.sum(rows[:, 0] > 13.3)  # the rest is near a singularity


def test_the_friction_of_a_staubli_is_near_the_published_values():
    folder = DATA / "staubli_tx40"
    found = json_of("identify", folder / "joints.csv", "--urdf", folder / "tx40.urdf")
    assert (found["gravity"], found["left_out"]) == ([0, 0, -9.81], [])
    joints = list(found["joints"].values())[:4]
    np.testing.assert_allclose([each["viscous"] for each in joints], [8.05, 5.53, 1.97, 1.11], 0.1)
    np.testing.assert_allclose([each["coulomb"] for each in joints], [7.14, 8.26, 6.34, 2.48], 0.2)
