import json
from math import inf, pi

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from support import DATA, close, require, urdfs
from support.urdfs import joint, link, mimic
from wrench_tools import Robot, Wrench, WrenchToolsError, demo

PLANAR = Robot.from_urdf(urdfs.two_links(), gravity=(0, -9.81, 0))


def evaluated(equations, q, v):
    values = dict(zip(equations.q + equations.v, (*q, *v), strict=True))
    return [np.array(each.subs(values), float) for each in equations[3:]]


def mimicking():
    """A spatial arm whose third joint follows its first."""
    urdf = urdfs.random_tree(np.random.default_rng(5), 3, ["revolute"], chain=True)
    return Robot.from_urdf(
        urdf.replace("</joint></robot>", mimic("j1", -1.5, 0.2) + "</joint></robot>")
    )


def test_the_two_link_arm_in_numbers_and_in_symbols():
    q, v = (0, pi / 2), (1, 1)
    numeric = PLANAR.mass_matrix(q), PLANAR.coriolis_matrix(q, v), PLANAR.gravity_torques(q)
    for mass, coriolis, gravity in (numeric, evaluated(PLANAR.equations(), q, v)):
        close(mass, [[3, 1], [1, 1]])
        close([coriolis @ v, gravity.ravel()], [(-3, 1), (19.62, 0)])
    close(PLANAR.inverse_dynamics(q, v, (1, 0)), (19.62, 2))
    close(PLANAR.forward_dynamics(q, v, {"elbow": 2, "shoulder": 19.62}), (1, 0))
    close([PLANAR.kinetic_energy(q, v), PLANAR.potential_energy(q)], [3, 9.81])
    assert str(PLANAR.equations().mass_matrix[0, 0]) == "2*cos(q2) + 3"


@pytest.mark.parametrize("kind", ["prismatic", "mimic"])
def test_sympy_agrees_with_rnea_on_a_spatial_arm(kind):
    rng = np.random.default_rng(1)
    urdf = urdfs.random_tree(rng, 3, ["revolute"], chain=True).replace(
        'j2" type="revolute', 'j2" type="prismatic'
    )
    robot = mimicking() if kind == "mimic" else Robot.from_urdf(urdf, gravity=(1, -2, -9))
    q, v, a = rng.uniform(-2, 2, (3, len(robot.joints)))
    mass, coriolis, gravity = evaluated(robot.equations(), q, v)
    torques = robot.inverse_dynamics(q, v, a)
    close(mass @ a + coriolis @ v + gravity.ravel(), torques, 1e-10)
    close([mass, coriolis], [robot.mass_matrix(q), robot.coriolis_matrix(q, v)], 1e-10)
    close(robot.regressor(q, v, a) @ robot.inertial_parameters, torques)
    close(robot.forward_dynamics(q, v, torques), a)


def test_the_symbolic_form_refuses_a_large_robot():
    with pytest.raises(WrenchToolsError, match=r"6 moving joints.*recursive form"):
        Robot.from_file(demo.URDF).equations()


@pytest.mark.parametrize("seed", range(25))
def test_random_trees_agree_with_mujoco(seed):
    from support.judge import Judge, mujoco

    rng = np.random.default_rng(seed)
    robot = Robot.from_urdf(urdf := urdfs.random_tree(rng, rng.integers(1, 14)))
    judge, count = Judge(urdf, robot.joints), len(robot.joints)
    q, v, torques = rng.uniform(-3, 3, (3, count))
    bias, columns = judge.bias(q, v), np.zeros((count, count))
    for column, unit in zip(columns, np.eye(count), strict=True):
        mujoco.mj_mulM(judge.model, judge.data, column, unit)
    close(robot.mass_matrix(q), columns[np.ix_(judge.order, judge.order)])
    assert (robot.mass_matrix(q) == robot.mass_matrix(q).T).all()
    close(robot.inverse_dynamics(q, v, 0 * v), bias)
    close(robot.coriolis_matrix(q, v) @ v + robot.gravity_torques(q), bias)

    contacts = {str(name): Wrench(*rng.normal(0, 9, (2, 3))) for name in rng.choice(robot.links, 3)}
    pushes = 0
    for name, wrench in contacts.items():
        R, p = judge.pose(name)
        pushes += judge.torques_of(R @ wrench.force, R @ wrench.torque, p, name)
    judge.place(q, v, torques + pushes)
    close(a := robot.forward_dynamics(q, v, torques, contacts), judge.data.qacc[judge.order])
    close(robot.inverse_dynamics(q, v, a, contacts), torques)
    assert all(check.passed for check in robot.check())


@pytest.mark.parametrize("robot", [PLANAR, mimicking()], ids=["planar", "with a follower"])
def test_a_free_swing_keeps_its_energy(robot):
    def rates(_, state):
        return [*state[2:], *robot.forward_dynamics(state[:2], state[2:], (0, 0))]

    states = solve_ivp(rates, (0, 3), (0.3, 1, 0, 0), "DOP853", rtol=1e-11, atol=1e-11).y.T
    kinetic = np.array([robot.kinetic_energy(state[:2], state[2:]) for state in states])
    assert kinetic.max() > 1
    close(
        kinetic + [robot.potential_energy(s[:2]) for s in states],
        robot.potential_energy((0.3, 1)),
        1e-7,
    )


@pytest.mark.parametrize(
    ("finger", "words"),
    [
        (link("finger"), "link 'finger', which has no mass"),
        (link("finger", 1), "no inertia against"),
    ],
)
def test_a_singular_mass_matrix_names_the_link(finger, words):
    robot = Robot.from_urdf(urdfs.seesaw(finger, joint("twist", "revolute", "tool", "finger")))
    with pytest.raises(WrenchToolsError, match=words):
        robot.forward_dynamics((0.1, 0.2), (0, 0), (0, 0))
    checks = {check.name: check for check in robot.check()}
    assert words in checks["M is positive definite"].faults[0]
    assert checks["ABA undoes RNEA"].passed is None


@pytest.mark.parametrize(
    ("inertia", "words"), [((1, 1, 3, 0, 0, 0), "passes the sum"), ((1, 1, 1, 2, 0, 0), "negative")]
)
def test_the_check_names_a_link_with_an_impossible_inertia(inertia, words):
    urdf = urdfs.seesaw().replace(link("tool", 1), link("tool", 1, inertia=inertia))
    (fault,) = Robot.from_urdf(urdf).check()[0].faults
    assert ("'tool'" in fault, words in fault) == (True, True)


def test_the_largest_force():
    robot = Robot.from_urdf(urdfs.seesaw(effort=10))
    assert robot.largest_force([0], "tool", (0, 0, 5)) == (pytest.approx(20 - 9.81), "tilt")
    assert robot.largest_force([0], "tool", (0, 0, -1)) == (pytest.approx(20 + 9.81), "tilt")
    assert robot.largest_force([0], "tool", (1, 0, 0)) == (inf, None)
    with pytest.raises(WrenchToolsError, match="'tilt' cannot hold even"):
        Robot.from_urdf(urdfs.seesaw(effort=4)).largest_force([0], "tool", (0, 0, 1))


def test_the_largest_force_takes_exactly_one_joint_to_its_limit():
    robot, q, along = (
        Robot.from_file(demo.URDF),
        [0.3, 0.5, 1, 0.2, 0.8, 0],
        np.array([0.6, 0, 0.8]),
    )
    force, name = robot.largest_force(q, "tcp", along, axes="world")
    shares = (
        abs(robot.holding_torques(q, Wrench(-force * along), "tcp", axes="world"))
        / robot.effort_limits
    )
    assert (shares.max(), robot.joints[shares.argmax()]) == (pytest.approx(1), name)


def test_a_real_pandas_torques_give_its_reported_wrench():
    require("data")
    state = json.loads((DATA / "franka" / "panda_state.json").read_text())
    external = -np.array(state["tau_ext_hat_filtered"])
    wrench, blind = Robot.from_urdf(urdfs.panda()).estimate_wrench(
        state["q"], external, "panda_hand_tcp"
    )
    close(-wrench.as_vector("force_torque"), state["K_F_ext_hat_K"], 2e-3)
    assert blind.shape == (0,)


def test_near_a_singularity_the_estimate_names_what_it_cannot_see():
    robot, q = Robot.from_file(demo.URDF), [0.3, 0.5, 1, 0.2, 0.001, 0]
    external = robot.external_torques(q, Wrench((3, 4, 5)), "tcp") + 0.01
    wrench, blind = robot.estimate_wrench(q, external, "tcp")
    assert blind.shape == (1,)
    close(robot.external_torques(q, blind, "tcp"), 0, 1e-3)
    assert np.linalg.norm(wrench.force) < 8
