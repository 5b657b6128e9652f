"""The cost of the dynamics against the number of joints. Usage: dynamics.py [PLOT.png]"""

import sys
import timeit
from pathlib import Path

import numpy as np
import pinocchio as pin

from wrench_tools import Robot, Wrench
from wrench_tools.cli.common import table
from wrench_tools.robot.lagrange import MOST_JOINTS

SIZES = (6, 12, 25, 50, 100, 200)


def tree(*branches):
    """Each branch is a chain: the link that it hangs from, and its number of joints."""
    parts, count = ['<link name="l0"/>'], 0
    for parent, length in branches:
        for _ in range(length):
            count += 1
            parts.append(
                f'<link name="l{count}"><inertial><origin xyz="0.05 0.02 0.1"/><mass value="1"/>'
                '<inertia ixx="0.02" iyy="0.03" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>'
                f'</link><joint name="j{count}" type="revolute"><parent link="l{parent}"/>'
                f'<child link="l{count}"/><origin xyz="0.1 0 0.2" rpy="0.7 0.2 0"/>'
                '<axis xyz="0 0 1"/><limit effort="9" velocity="9" lower="-3" upper="3"/></joint>'
            )
            parent = count
    return f'<robot name="tree">{"".join(parts)}</robot>'


def microseconds(*calls, number=200):
    """Return each call's best time, from rounds that take turns."""
    rounds = [[timeit.timeit(call, number=number) for call in calls] for _ in range(15)]
    return np.min(rounds, axis=0) / number * 1e6


def recursive(joints):
    robot, (q, v, a) = (
        Robot.from_urdf(tree((0, joints))),
        np.random.default_rng(0).normal(size=(3, joints)),
    )
    return microseconds(
        lambda: robot.inverse_dynamics(q, v, a),
        lambda: robot.forward_dynamics(q, v, a),
        lambda: robot.mass_matrix(q),
        number=30,
    )


def symbolic(joints):
    """Return the time to derive the equations, and to evaluate them once they are compiled."""
    import sympy

    robot, start = Robot.from_urdf(tree((0, joints))), timeit.default_timer()
    equations = robot.equations()
    deriving = (timeit.default_timer() - start) * 1e6
    function = sympy.lambdify(equations.q + equations.v, [list(m) for m in equations[3:]], "math")
    return deriving, *microseconds(lambda: function(*[0.3] * 2 * joints), number=5)


def humanoid():
    urdf = tree((0, 6), (0, 6), (0, 2), (14, 7), (14, 7), (14, 2))
    robot, model = Robot.from_urdf(urdf), pin.buildModelFromXML(urdf)
    data, frame, q = model.createData(), model.getFrameId("l21"), np.linspace(-1, 1, 30)
    six, wrench = np.arange(6.0), Wrench((0, 1, 2), (3, 4, 5))
    return microseconds(
        lambda: robot.holding_torques(q, wrench, "l21"),
        lambda: (
            pin.computeGeneralizedGravity(model, data, q)
            - pin.computeFrameJacobian(model, data, q, frame).T @ six
        ),
        number=2000,
    )


def draw(path, times, small, symbols):
    import io

    from wrench_tools.plots.figures import figure

    with figure(3.6, png := io.BytesIO()) as drawn:
        panel = drawn.add_subplot(xlabel="joints", ylabel="µs a call", xscale="log", yscale="log")
        panel.plot(SIZES, times, "o-", label=["RNEA", "ABA", "CRBA"])
        panel.plot(small, symbols[:, 1], "s--", label="symbolic M, C and g, evaluated")
        panel.set_xticks([*small, *SIZES], [*small, *SIZES])
        panel.legend()
    Path(path).write_bytes(png.getvalue())


if __name__ == "__main__":
    times, small = np.array([recursive(joints) for joints in SIZES]), range(1, MOST_JOINTS + 1)
    powers = np.polyfit(np.log(SIZES[2:]), np.log(times[2:]), 1)[0]
    rows = [(joints, *row) for joints, row in zip(SIZES, times, strict=True)]
    print(table([("joints", "RNEA µs", "ABA µs", "CRBA µs"), *rows, ("power from 25", *powers)], 2))
    symbols = np.array([symbolic(joints) for joints in small])
    rows = [
        (joints, derive / 1e6, use) for joints, (derive, use) in zip(small, symbols, strict=True)
    ]
    print(table([("joints", "SymPy derives, s", "evaluates, µs"), *rows], 2))
    ours, bare = humanoid()
    print(f"g − JᵀW on 30 joints: Robot {ours:.1f} µs, bare {bare:.1f} µs, ratio {ours / bare:.2f}")
    if sys.argv[1:]:
        draw(sys.argv[1], times, small, symbols)
