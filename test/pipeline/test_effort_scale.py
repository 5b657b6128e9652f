"""A wrong scale withholds the estimate, and a real load never does. MuJoCo gives the efforts."""

import numpy as np
import pytest

from support.judge import Judge
from support.worn_arm import COULOMB, JOINTS, efforts, save, tour
from wrench_tools import Pipeline, demo, identify, process, read_recording

TIMES = np.arange(0, 6, 0.01)
Q, V, A = tour(TIMES, seed=2)
EFFORT = efforts(Q, V, A)
PER_AMPERE = [11.98, 11.98, 9.84, 10.76, 10.76, 10.76]  # a UR10e's
REST = np.array([0.3, 0.5, 1, 0.2, 0.8, 0])
JUDGE = Judge(demo.URDF.read_text(), JOINTS)
HOLDING = JUDGE.bias(REST) + COULOMB / 2  # with all the friction, a force fits the currents too


def statics(**estimate):
    estimate = {"link": "tcp", "effort": "whole", **estimate}
    return Pipeline(
        {"estimate": estimate, "arm_file": "urdf"}, node="wrench_statics", urdf=demo.URDF
    )


def count_estimates(pipeline, q, effort, start=100.0):
    count = 0
    for k, state in enumerate(zip(q, effort, strict=True)):
        positions, torques = (dict(zip(JOINTS, x, strict=True)) for x in state)
        results = pipeline.add_joint_state(round((start + k / 100) * 1e9), positions, None, torques)
        count += any(each.name == "estimated/torques" for each in results)
    return count


@pytest.mark.parametrize("motion", [(Q, EFFORT), ([REST] * 50, [HOLDING] * 50)])
@pytest.mark.parametrize(("unit", "scale"), [(1, PER_AMPERE), (PER_AMPERE, 1)])
def test_torques_as_currents_and_currents_as_torques_are_withheld(motion, unit, scale):
    q, effort = motion[0], np.divide(motion[1], unit)
    assert count_estimates(pipeline := statics(effort_scale=scale), q, effort) == 0
    assert "Set estimate.effort_scale" in " ".join(pipeline.take_problems())
    assert count_estimates(statics(effort_scale=unit), q, effort) >= len(q) - 11


def test_it_follows_a_driver_that_restarts_with_other_units():
    pipeline = statics()
    counts = [
        count_estimates(pipeline, Q[:100], EFFORT[:100] / unit, start)
        for start, unit in ((100, 1), (110, 11), (120, 1))
    ]
    assert counts[1] == 0
    assert counts[0] == counts[2] > 85


def test_process_names_an_arm_file_whose_scale_is_for_currents(tmp_path):
    def recording(name, effort):
        return read_recording(save(tmp_path / name, TIMES, Q, V, effort), urdf=demo.URDF)

    arm_file = str(tmp_path / "arm.yaml")
    identify(recording("a.csv", EFFORT / PER_AMPERE), effort_scale=PER_AMPERE, output=arm_file)
    parameters = {"arm_file": arm_file, "estimate.link": "tcp"}
    config = {"wrench_statics": {"ros__parameters": parameters}}
    done = process(recording("b.csv", EFFORT), config)
    assert "estimated" not in list(done)
    assert "wrong effort scale" in " ".join(done.notes)
    parameters["estimate.effort_scale"] = 1.0
    assert abs(process(recording("b.csv", EFFORT), config)["estimated/torques"].torques).mean() < 1


@pytest.mark.parametrize("load", [{"load": 10}, {"push": (0, 0, 50)}, {"push": (100, 0, -100)}])
def test_a_load_in_motion_passes(load):
    assert count_estimates(statics(), Q, efforts(Q, V, A, **load)) >= len(Q) - 11


def test_a_load_at_rest_passes_even_if_it_carries_the_arm():
    rng, pipeline = np.random.default_rng(0), statics()
    for k, q in enumerate(rng.uniform(-2, 2, (60, 6))):
        gravity, tcp = JUDGE.bias(q), JUDGE.pose("tcp")[1]
        J = np.array([JUDGE.torques_of(x, np.zeros(3), tcp, "tcp") for x in np.eye(3)])
        carrying = 0.9 * np.linalg.lstsq(J.T, gravity, rcond=None)[0] @ J
        force = rng.normal(0, 50, 3) if k % 2 else np.array([0, 0, -80.0])
        pushing = JUDGE.torques_of(force, np.zeros(3), tcp + rng.normal(0, 0.08, 3), "tcp")
        for start, load in ((100 + 10 * k, carrying), (105 + 10 * k, pushing)):
            assert count_estimates(pipeline, [q] * 15, [gravity - load] * 15, start) > 0
