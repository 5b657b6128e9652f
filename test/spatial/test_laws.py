import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support import close
from wrench_tools import Pose, Twist, Wrench
from wrench_tools.spatial import flat

vectors = st.tuples(*[st.floats(-5, 5)] * 3)
poses = st.builds(Pose.from_xyz_rpy, vectors, vectors)
wrenches, twists = st.builds(Wrench, vectors, vectors), st.builds(Twist, vectors, vectors)


def six(wrench):
    return wrench.as_vector("force_torque")


def flattened(pose):
    return (*pose.rotation.flat, *pose.position)


@given(vectors)
def test_rotations_agree_with_scipy(rpy):
    judge = Rotation.from_euler("xyz", rpy)
    close(Pose.from_xyz_rpy(rpy=rpy).rotation, judge.as_matrix())
    close(Pose.from_xyz_quat_xyzw((0, 0, 0), judge.as_quat()).rotation, judge.as_matrix())
    close(abs(np.dot(flat.quaternion_of(judge.as_matrix().ravel()), judge.as_quat())), 1)


@given(poses, wrenches, twists)
def test_power_is_the_same_in_every_frame(a_T_b, wrench, twist):
    close((a_T_b @ wrench).power(a_T_b @ twist), wrench.power(twist))


@given(poses, poses, wrenches)
def test_composition(a_T_b, b_T_c, wrench):
    close((a_T_b @ b_T_c).as_matrix(), a_T_b.as_matrix() @ b_T_c.as_matrix())
    close(six((a_T_b @ b_T_c) @ wrench), six(a_T_b @ (b_T_c @ wrench)))


@given(poses, wrenches)
def test_the_inverse_undoes(a_T_b, wrench):
    close(six(a_T_b.inverse() @ (a_T_b @ wrench)), six(wrench))


@given(poses, wrenches)
def test_a_transform_is_a_rotation_then_a_shift(a_T_b, wrench):
    close(six(a_T_b.rotate(wrench).shifted_to(-a_T_b.position)), six(a_T_b @ wrench))


@pytest.mark.parametrize(
    ("loads", "motions"), [("force_torque", "linear_angular"), ("torque_force", "angular_linear")]
)
@given(poses, wrenches, twists)
def test_the_matrices_are_dual(loads, motions, a_T_b, wrench, twist):
    for_wrenches, for_twists = a_T_b.wrench_matrix(loads), a_T_b.twist_matrix(motions)
    close(for_wrenches @ wrench.as_vector(loads), (a_T_b @ wrench).as_vector(loads))
    close(for_twists @ twist.as_vector(motions), (a_T_b @ twist).as_vector(motions))
    close(for_wrenches.T @ for_twists, np.eye(6))


@given(poses, twists)
def test_the_origin_of_b_moves_at_its_own_velocity_rotated(a_T_b, twist):
    close((a_T_b @ twist).velocity_at(a_T_b.position), a_T_b.rotation @ twist.linear)


@given(wrenches.filter(lambda wrench: np.linalg.norm(wrench.force) > 0.01), vectors)
def test_no_point_removes_the_pure_moment(wrench, elsewhere):
    line = wrench.line_of_action()
    close(wrench.shifted_to(line.point).torque, line.moment)
    close(np.cross(line.moment, wrench.force), 0)
    close(wrench.shifted_to(elsewhere).line_of_action().moment, line.moment)


@given(poses, poses, wrenches)
def test_the_flat_path_agrees_with_the_plain_one(a_T_b, b_T_c, wrench):
    close(flat.transform(flattened(a_T_b), six(wrench)), six(a_T_b @ wrench))
    close(flat.rotate(flattened(a_T_b), six(wrench)), six(a_T_b.rotate(wrench)))
    close(flat.compose(flattened(a_T_b), flattened(b_T_c)), flattened(a_T_b @ b_T_c))


@pytest.mark.parametrize("count", [1, 3, 6, 20_001])
def test_a_batch_is_its_samples(count):
    xyz, rpy, force, torque = np.random.default_rng(count).normal(size=(4, count, 3))
    many_poses, many_wrenches = Pose.from_xyz_rpy(xyz, rpy), Wrench(force, torque)
    for k in {0, count // 2, count - 1}:
        R = Rotation.from_euler("xyz", rpy[k]).as_matrix()
        known = (*R @ force[k], *R @ torque[k] + np.cross(xyz[k], R @ force[k]))
        close(six((many_poses @ many_wrenches)[k]), known)
        close(six((many_poses[k] @ many_wrenches)[k]), known)
        close(six((many_poses @ many_wrenches[k])[k]), known)
