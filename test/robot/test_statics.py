from math import cos, nan, pi, sin

import numpy as np
import pytest

from support import close, urdfs
from support.urdfs import joint, link, mimic
from wrench_tools import Robot, Wrench, WrenchToolsError


@pytest.mark.parametrize("seed", range(25))
def test_random_trees_agree_with_mujoco(seed):
    from support.judge import Judge

    rng = np.random.default_rng(seed)
    urdf, gravity = urdfs.random_tree(rng, rng.integers(1, 14)), rng.normal(0, 6, 3)
    robot = Robot.from_urdf(urdf, gravity=gravity)
    judge = Judge(urdf, robot.joints, gravity)
    q, v = rng.uniform(-3, 3, (2, len(robot.joints)))
    close(robot.coriolis_torques(q, v), judge.bias(q, v) - judge.bias(q))
    close(robot.gravity_torques(q), judge.bias(q))

    loaded, axes, about = map(str, rng.choice(robot.links, 3))
    close(robot.pose(q, loaded).rotation, judge.pose(loaded)[0])
    wrench, R = Wrench(*rng.normal(0, 20, (2, 3))), judge.pose(axes)[0]
    known = judge.torques_of(R @ wrench.force, R @ wrench.torque, judge.pose(about)[1], loaded)
    close(robot.external_torques(q, wrench, loaded, axes=axes, about=about), known)
    close(robot.holding_torques(q, wrench, loaded, axes=axes, about=about), judge.bias(q) - known)
    for twist, load in (("linear_angular", "force_torque"), ("angular_linear", "torque_force")):
        jacobian = robot.jacobian(q, loaded, axes=axes, about=about, order=twist)
        close(jacobian.T @ wrench.as_vector(load), known)


def test_a_batch_of_wrenches_gives_a_batch_of_torques():
    robot = Robot.from_urdf(urdfs.seesaw())
    close(robot.external_torques([0], Wrench([(0, 0, -10), (0, 0, 4)]), "tool"), [[5], [-2]])


@pytest.mark.parametrize("angle", [0.7, 0.7 + 2 * pi])
def test_case_17_a_continuous_joint_is_as_its_revolute_twin(angle):
    robot = Robot.from_urdf(urdfs.turntable("continuous"), gravity=(0, -9.81, 0))
    close(robot.gravity_torques({"turn": angle}), [4.905 * cos(0.7)])


def test_case_18_followers_move_with_their_leader_and_load_it():
    robot, q = Robot.from_urdf(urdfs.gripper()), {"tilt": 0.3, "grip": 0.04}
    assert robot.joints == ("tilt", "grip")
    close(robot.pose(q, "right", "tool").position, (-0.07, 0, 0))
    close(robot.external_torques(q, Wrench((3, 0, 0)), "right"), (0, -6))
    moment = 0.5 + 0.1 * 0.54 + 0.1 * 0.43
    close(robot.gravity_torques(q), (-9.81 * moment * cos(0.3), 0.981 * sin(0.3)))


def test_a_continuous_follower_of_a_follower_of_a_later_leader():
    urdf = urdfs.robot(
        *map(link, "abcd"),
        joint("first", "continuous", "a", "b", more=mimic("second", 2, 0.1)),
        joint("second", "revolute", "b", "c", more=mimic("third", 3, 0.2)),
        joint("third", "revolute", "c", "d"),
    )
    robot = Robot.from_urdf(urdf)
    close(robot.pose([0.05], "b").rotation[0, 0], cos(2 * (3 * 0.05 + 0.2) + 0.1))
    close(robot.external_torques([0.05], Wrench(torque=(0, 0, 1)), "d"), [6 + 3 + 1])


def test_case_19_a_base_on_the_wall():
    close(Robot.from_urdf(urdfs.turntable()).gravity_torques([0]), [0])
    close(Robot.from_urdf(urdfs.turntable(), gravity=(0, -9.81, 0)).gravity_torques([0]), [4.905])


def test_results_are_not_overwritten_by_the_next_call():
    robot = Robot.from_urdf(urdfs.seesaw())
    level, pose = robot.gravity_torques([0]), robot.pose([0], "tool")
    robot.gravity_torques([1])
    robot.pose([1], "tool")
    close([*level, *pose.position], (-4.905, 0.5, 0, 0))


@pytest.mark.parametrize(
    ("q", "frame", "words"),
    [
        ({"tilt": 0, "grp": 0}, "tool", "no moving joint 'grp'.*Did you mean 'grip'"),
        ({"tilt": 0}, "tool", "no position is given for 'grip'"),
        ([0], "tool", "the joints are 2"),
        (np.array([0, nan]), "tool", "NaN"),
        ([0, 0], "tool_0", "no frame 'tool_0' in the robot 'bench'. Did you mean 'tool'"),
    ],
)
def test_bad_input_is_named(q, frame, words):
    with pytest.raises(WrenchToolsError, match=words):
        Robot.from_urdf(urdfs.gripper()).external_torques(q, Wrench(), frame)
