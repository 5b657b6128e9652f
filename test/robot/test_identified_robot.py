"""`Robot`, `dynamics` and `statics` with an arm file."""

from math import tanh

import numpy as np
import pytest

from support import close, urdfs
from support.verbs import json_of, refusal_of
from wrench_tools import Robot, WrenchToolsError
from wrench_tools.robot.identification.bodies import Body, pseudo_inertia
from wrench_tools.robot.tree import pin

# 2 kg at x = 0.5, so that M is 0.5 + 0.01 + 0.3 of the rotor.
ARM = """
schema: 1
joints:
  tilt:
    mass: 2
    com: [0.5, 0, 0]
    inertia: {ixx: 0.01, ixy: 0, ixz: 0, iyy: 0.01, iyz: 0, izz: 0.01}
    coulomb: 3
    viscous: 2
    friction_speed: 0.1
    rotor: 0.3
    offset: 0.25
"""
TORQUE = 0.81 * 4 - 9.81 + 3 * tanh(2) + 2 * 0.2 + 0.25


@pytest.fixture
def arm_file(tmp_path):
    (tmp_path / "arm.yaml").write_text(ARM)
    return tmp_path / "arm.yaml"


def test_the_dynamics_hold_friction_the_rotor_and_the_offset(arm_file):
    robot = Robot.from_urdf(urdfs.seesaw(), arm_file=arm_file)
    close(robot.inverse_dynamics([0], [0.2], [4]), [TORQUE])
    close(robot.forward_dynamics([0], [0.2], [TORQUE]), [4])
    close(robot.mass_matrix([0]), [[0.81]])
    close(robot.kinetic_energy([0], [2]), 0.81 * 2)
    assert all(check.passed for check in robot.check())
    with pytest.raises(WrenchToolsError, match="leave the arm file out"):
        robot.equations()


def test_forward_undoes_inverse_dynamics_with_mimic_joints(arm_file):
    robot = Robot.from_urdf(urdfs.gripper(), arm_file=arm_file)
    q, v, a = [0.3, 0.01], [0.2, -0.1], [4, 1]
    close(robot.forward_dynamics(q, v, robot.inverse_dynamics(q, v, a)), a)


def test_the_verbs_take_an_arm_file_and_refuse_one_for_other_joints(arm_file, tmp_path):
    (urdf := tmp_path / "a.urdf").write_text(urdfs.seesaw())
    given = urdf, "--arm-file", arm_file, "--joints tilt=0"
    close(json_of("statics", *given)["holding"], [-9.81])
    close(
        json_of("dynamics", *given, "--velocities tilt=0.2 --accelerations tilt=4")["torque"],
        [TORQUE],
    )
    urdf.write_text(urdfs.turntable())
    words = refusal_of("statics", *given)
    assert "arm.yaml: the arm file is for other joints: this robot has no 'tilt'" in words


def test_a_body_starts_at_the_urdfs_and_is_possible_for_any_free_numbers():
    in_urdf = pin.Inertia(2.0, np.array([0.1, 0.2, -0.3]), np.diag([0.02, 0.03, 0.04]))
    body, free = Body(in_urdf, 1.0, 0.3), np.random.default_rng(0).normal(size=10)
    close(body.start, in_urdf.toDynamicParameters())
    assert np.linalg.eigvalsh(pseudo_inertia(body.parameters(free)))[0] > 0
    close(body.free_near(body.parameters(free / 5)), free / 5)
    steps = [body.parameters(free + h) - body.parameters(free - h) for h in 1e-6 * np.eye(10)]
    close(body.jacobian(free), np.transpose(steps) / 2e-6, 1e-6)
