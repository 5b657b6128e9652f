"""A batch gives what the loop of single calls gives."""

from math import inf, nan

import numpy as np
import pytest

from support import close, urdfs
from wrench_tools import Robot, Wrench, WrenchToolsError, demo

ARM = Robot.from_file(demo.URDF)
ROBOTS = {
    "arm": (ARM, "tcp"),
    "one joint": (Robot.from_urdf(urdfs.seesaw()), "tool"),
    "with a follower": (Robot.from_urdf(urdfs.gripper()), "right"),
}
# Each gets a robot, a link, and then the inputs that its key lists: joint values, or a wrench.
CALLS = {
    "pose q": lambda r, link, q: r.pose(q, r.root, link).as_matrix(),
    "jacobian q": lambda r, link, q: r.jacobian(
        q, link, axes=r.root, about=r.links[1], order="angular_linear"
    ),
    "gravity q": lambda r, _, q: r.gravity_torques(q),
    "coriolis q v": lambda r, _, q, v: r.coriolis_torques(q, v),
    "external q w": lambda r, link, q, w: r.external_torques(q, w, link),
    "holding q w": lambda r, link, q, w: r.holding_torques(q, w, link, axes=r.root, about=r.root),
    "inverse q v a": lambda r, _, q, v, a: r.inverse_dynamics(q, v, a),
    "inverse q w w": lambda r, link, q, w, other: r.inverse_dynamics(
        q, q, q, {link: w, r.links[1]: other}
    ),
    "forward q v w": lambda r, link, q, v, w: r.forward_dynamics(q, v, v, {link: w}),
    "mass q": lambda r, _, q: r.mass_matrix(q),
    "coriolis_matrix q v": lambda r, _, q, v: r.coriolis_matrix(q, v),
    "kinetic q v": lambda r, _, q, v: r.kinetic_energy(q, v),
    "potential q": lambda r, _, q: r.potential_energy(q),
    "regressor q v a": lambda r, _, q, v, a: r.regressor(q, v, a),
    "largest q w": lambda r, link, q, w: r.largest_force(q, link, w.force, axes=r.root).force,
    "estimate q v": lambda r, link, q, v: r.estimate_wrench(q, v, link).wrench.force,
}


def answer(call, robot, link, arrays):
    kinds = call.split()[1:]
    inputs = (
        Wrench.from_vector(each, "force_torque") if kind == "w" else each
        for kind, each in zip(kinds, arrays, strict=True)
    )
    return CALLS[call](robot, link, *inputs)


def random_inputs(call, robot, shapes):
    rng, sizes = np.random.default_rng(0), {"w": 6}
    return [
        rng.uniform(-1, 1, (*shape, sizes.get(kind, len(robot.joints))))
        for kind, shape in zip(call.split()[1:], shapes, strict=False)
    ]


@pytest.mark.parametrize(
    "shapes",
    [
        [(6,), (6,), (6,)],  # as many samples as the arm has joints
        [(2, 1), (3,), ()],
        [(), (2,), ()],
        [(), (), (2,)],
        [(1,), (), ()],
        [(0,), (), (0,)],
        [(2, 0), (1,), ()],
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize("call", CALLS)
def test_a_batch_equals_the_loop(call, name, shapes):
    robot, link = ROBOTS[name]
    arrays = random_inputs(call, robot, shapes)
    batch = np.broadcast_shapes(*(each.shape[:-1] for each in arrays))
    found = np.asarray(answer(call, robot, link, arrays))
    single = answer(call, robot, link, random_inputs(call, robot, [()] * 3))
    assert found.shape == (*batch, *np.shape(single))
    for index in np.ndindex(batch):
        sample = [np.broadcast_to(each, (*batch, each.shape[-1]))[index] for each in arrays]
        close(found[index], answer(call, robot, link, sample))


@pytest.mark.parametrize("call", [call for call in CALLS if len(call.split()) > 2])
def test_batches_that_do_not_match_are_refused(call):
    with pytest.raises(WrenchToolsError, match="do not match"):
        answer(call, ARM, "tcp", random_inputs(call, ARM, [(2,), (3,), (3,)]))


def test_a_mapping_holds_arrays_and_numbers():
    robot = ROBOTS["with a follower"][0]
    by_name = {"grip": 0.02, "tilt": [[0.1], [0.2]], "a_follower": [1, 2, 3]}
    close(robot.gravity_torques(by_name), robot.gravity_torques([[(0.1, 0.02)], [(0.2, 0.02)]]))
    assert robot.pose({"grip": [], "tilt": 0}, "tool").shape == (0,)
    assert robot.pose({"grip": np.float32(0), "tilt": np.array(0)}, "tool").shape == ()


def test_a_robot_without_joints_takes_a_batch():
    robot = Robot.from_urdf(urdfs.turntable("fixed"))
    close(robot.pose(np.zeros((2, 0)), "flange").position, [(0.5, 0, 0.3)] * 2)
    assert robot.gravity_torques(np.zeros((2, 0))).shape == (2, 0)
    assert robot.pose({}, "flange").shape == ()


def test_one_sample_still_gives_plain_numbers():
    q = [0.3] * 6
    force, joint = ARM.largest_force(q, "tcp", (0, 0, 1))
    results = ARM.kinetic_energy(q, q), ARM.potential_energy(q), force, joint
    assert list(map(type, results)) == [float, float, float, str]


def test_the_largest_forces_name_their_joints():
    robot = Robot.from_urdf(urdfs.seesaw(effort=10))
    force, joint = robot.largest_force([0], "tool", [(0, 0, 5), (1, 0, 0)])
    assert (force.tolist(), joint.tolist()) == ([pytest.approx(20 - 9.81), inf], ["tilt", None])


def test_an_error_names_its_sample():
    weak = Robot.from_urdf(urdfs.seesaw(effort=4))
    with pytest.raises(WrenchToolsError, match=r"sample \[1\] of the batch: .*cannot hold even"):
        weak.largest_force([[1.5], [0]], "tool", (0, 0, 1))


def test_blind_wrenches_are_filled_up_with_zeros():
    q = [[0.3, 0.5, 1, 0.2, 0.001, 0], [0.3, 0.5, 1, 0.2, 1.2, 0]]
    expected = np.zeros((2, 6, 6))
    expected[0, :1] = ARM.estimate_wrench(q[0], np.ones(6), "tcp").blind.as_vector("force_torque")
    assert expected.any()
    close(ARM.estimate_wrench(q, np.ones(6), "tcp").blind.as_vector("force_torque"), expected)


@pytest.mark.parametrize(
    ("q", "link", "words"),
    [
        (np.zeros((2, 5)), "tool", r"shape \(2, 5\), but the joints are 2, along the last axis"),
        (0.0, "tool", "the joints are 2"),
        ([], "tool", "the joints are 2"),
        ([[0, 0], [0]], "tool", "must be numbers"),
        ([[0, 0], [0, nan]], "tool", "NaN"),
        ([[0, 0], [0, 1e40]], "tool", "too large"),
        ({"tilt": [0, 0], "grip": [0, 0, 0]}, "tool", "do not match"),
        ({"tilt": [0, nan], "grip": 0}, "tool", "the position of 'tilt' holds NaN"),
        (np.zeros((0, 2)), "tol", "no frame 'tol'"),
    ],
)
def test_a_bad_batch_is_named(q, link, words):
    with pytest.raises(WrenchToolsError, match=words):
        ROBOTS["with a follower"][0].pose(q, link)


@pytest.mark.parametrize("contacts", [[Wrench()], {"tcp": (0, 0, 1)}])
def test_bad_contacts_are_refused(contacts):
    with pytest.raises(WrenchToolsError, match="a Wrench"):
        ARM.inverse_dynamics(*np.zeros((3, 2, 6)), contacts)
