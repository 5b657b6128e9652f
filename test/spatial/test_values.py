from math import nan, pi

import numpy as np
import pytest

from support import close
from wrench_tools import Convention, Pose, Twist, Wrench, WrenchToolsError, check_power


@pytest.mark.parametrize(
    ("length", "torque", "linear", "naive"),
    [(0, 0, 1, 10), (0.1, 1, 0.7, 7), (0.2, 2, 0.4, 4), (0.4, 4, -0.2, -2)],
)
def test_one_load_two_frames(length, torque, linear, naive):
    s_T_b = Pose.from_xyz_rpy((length, 0, 0), (0, 0, pi / 2))
    wrench_in_b, twist_in_b = Wrench((10, 0, 0)), Twist((0, 0, 3), (1, 0, 0))
    wrench_in_s, twist_in_s = s_T_b @ wrench_in_b, s_T_b @ twist_in_b
    close(wrench_in_s.as_vector("force_torque"), (0, 10, 0, 0, 0, torque), 1e-12)
    close(twist_in_s.as_vector("angular_linear"), (0, 0, 3, 0, linear, 0), 1e-12)
    close([wrench_in_b.power(twist_in_b), wrench_in_s.power(twist_in_s)], 10, 1e-12)
    close(s_T_b.rotate(wrench_in_b).power(twist_in_s), naive, 1e-12)


def test_one_load_with_a_pure_torque():
    s_T_b = Pose.from_xyz_rpy((0.2, 0, 0), (0, 0, pi / 2))
    wrench, twist = Wrench((10, 0, 0)) + Wrench(torque=(0, 0, 1)), Twist((0, 0, 3), (1, 0, 0))
    close((s_T_b @ wrench).torque, (0, 0, 3), 1e-12)
    close([wrench.power(twist), (s_T_b @ wrench).power(s_T_b @ twist)], 13, 1e-12)
    close(
        (s_T_b.inverse() @ (s_T_b @ wrench)).as_vector("torque_force"), (0, 0, 1, 10, 0, 0), 1e-12
    )


def test_case_1_the_lever():
    close((Pose(position=(0, 0, 0.1)) @ Wrench((10, 0, 0))).torque, (0, 1, 0))


def test_a_pure_torque_has_no_line():
    line = Wrench(torque=(1, 2, 3)).line_of_action()
    close([line.point, line.moment], [(0, 0, 0), (1, 2, 3)])


def test_values_do_not_change_behind_their_back():
    force = np.array([1.0, 2.0, 3.0])
    wrench = Wrench(force)
    force[0] = 9
    assert wrench == Wrench((1, 2, 3))
    with pytest.raises(ValueError, match="read-only"):
        wrench.force[0] = 9


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Wrench((1, 2)), "shape"),
        (lambda: Wrench((nan, 0, 0)), "NaN"),
        (lambda: Wrench().as_vector("linear_angular"), "force_torque"),
        (lambda: Wrench().power(Wrench()), "Twist"),
        (lambda: Wrench(np.zeros((2, 3)), np.zeros((4, 3))), "do not match"),
        (lambda: Pose(np.diag([1, 1, -1])), "mirrors"),
        (lambda: Pose(2 * np.eye(3)), "not a rotation"),
        (lambda: Pose.from_xyz_quat_xyzw((0, 0, 0), (0, 0, 0, 0)), "length 1"),
        (lambda: Pose.from_matrix(Pose(position=(1, 2, 3)).as_matrix().T), "transposed"),
        (lambda: Convention("a", "b", sign="up"), "'on_robot', 'by_robot'"),
        (lambda: Convention.from_json("{"), "JSON"),
        (lambda: Convention.from_json('{"schema": 2}'), "schema is 2"),
        (lambda: Convention.from_json('{"schema": 1, "axes": "a"}'), "lacks 'about'"),
    ],
)
def test_bad_input_is_named(make, words):
    with pytest.raises(WrenchToolsError, match=words):
        make()


@pytest.mark.parametrize(
    ("force_unit", "torque_unit", "newtons", "newton_metres"),
    [
        ("kN", "N*mm", 1000, 0.001),
        ("lbf", "lbf*in", 4.448222, 0.112985),
        ("kgf", "lbf*ft", 9.80665, 1.355818),
    ],
)
def test_units_and_sign(force_unit, torque_unit, newtons, newton_metres):
    convention = Convention("s", "s", None, "by_robot", force_unit, torque_unit)
    wrench = convention.to_si_on_robot(Wrench((1, 0, 0), (0, 1, 0)))
    close(wrench.as_vector("force_torque"), (-newtons, 0, 0, 0, -newton_metres, 0), 1e-6)
    close(convention.from_si_on_robot(wrench).as_vector("force_torque"), (1, 0, 0, 0, 1, 0))


def test_a_stored_convention_opens_whole_and_later_keys_are_passed_over():
    text = """{"schema": 1, "axes": "world", "about": "tcp", "acts_on": "gripper", "later": 1,
        "sign": "on_robot", "force_unit": "N", "torque_unit": "N*m", "weight": "included",
        "assumed": ["sign"]}"""
    convention = Convention.from_json(text)
    assert convention == Convention("world", "tcp", "gripper", assumed=("sign",))
    assert Convention.from_json(convention.to_json()) == convention


@pytest.mark.parametrize(
    ("transform", "words"),
    [
        (lambda pose, wrench: pose.rotate(wrench), "only rotates"),
        (lambda pose, wrench: pose.inverse() @ wrench, "inverse pose"),
        (lambda pose, wrench: -(pose @ wrench), "sign is reversed"),
        (lambda pose, wrench: pose.rotate(wrench).shifted_to(pose.position), "f × p"),
        (lambda pose, wrench: pose @ wrench + Wrench((0, 0, 1)), "not linear"),
        (
            lambda pose, wrench: pose @ Wrench(wrench.force, 2 * wrench.torque),
            "torque that a torque",
        ),
    ],
)
def test_the_power_check_names_the_mistake(transform, words):
    check = check_power(transform)
    assert not check
    assert words in check.verdict


def test_the_power_check_passes_a_right_transform():
    assert check_power(lambda pose, wrench: pose @ wrench)
