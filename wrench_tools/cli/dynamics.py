"""`dynamics`: the equation of motion, in numbers or in symbols, and a check of the model."""

import argparse

from wrench_tools.cli.common import Result, add_assignments, joint_values, table
from wrench_tools.cli.robot_arguments import add_robot, effort_units, load_case, robot_of
from wrench_tools.errors import WrenchToolsError, import_optional
from wrench_tools.robot.robot import Robot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot(parser)
    add_assignments(parser, "--velocities", "each joint's velocity, in rad/s or m/s")
    question = parser.add_mutually_exclusive_group()
    add_assignments(question, "--accelerations", "find the torques for these accelerations")
    add_assignments(question, "--torques", "find the accelerations for these torques")
    question.add_argument("--symbolic", action="store_true", help="derive M, C and g with SymPy")
    question.add_argument(
        "--check", action="store_true", help="check the URDF; status 1 if it fails"
    )
    parser.add_argument("--latex", action="store_true", help="print --symbolic as LaTeX")


def run(arguments: argparse.Namespace) -> Result:
    robot = robot_of(arguments)
    if arguments.check:
        return _check(robot)
    if not robot.joints:
        raise WrenchToolsError(f"the robot {robot.name!r} has no joint that moves")
    if robot.missing_masses:
        raise WrenchToolsError(robot.missing_masses)
    if arguments.symbolic or arguments.latex:
        return _symbolic(robot, arguments.latex)

    zeros = dict.fromkeys(robot.joints, 0.0)
    q, contact, link = load_case(arguments, robot)
    v = joint_values("--velocities", arguments.velocities) or zeros
    contacts = {link: robot.pose(q, arguments.axes or link, link).rotate(contact)}
    if given := joint_values("--torques", arguments.torques):
        acceleration = robot.forward_dynamics(q, v, given, contacts).tolist()
        torque = [given[name] for name in robot.joints]
    else:
        given = joint_values("--accelerations", arguments.accelerations) or zeros
        torque = robot.inverse_dynamics(q, v, given, contacts).tolist()
        acceleration = [given[name] for name in robot.joints]
    mass, coriolis = robot.mass_matrix(q).tolist(), robot.coriolis_matrix(q, v).tolist()
    gravity = robot.gravity_torques(q).tolist()
    energy = {"kinetic": robot.kinetic_energy(q, v), "potential": robot.potential_energy(q)}
    not_given = [name for name, x in (("velocities", v), ("accelerations", given)) if x is zeros]
    data = {
        "joints": list(robot.joints), "mass_matrix": mass, "coriolis_matrix": coriolis,
        "gravity": gravity, "torque": torque, "acceleration": acceleration,
        "energy": energy, "taken_as_zero": not_given,
    }  # fmt: skip
    units = effort_units(robot)
    rates = ["m/s²" if unit == "N" else "rad/s²" for unit in units]
    rows = zip(robot.joints, gravity, torque, units, acceleration, rates, strict=True)
    parts = [table([("joint", "gravity", "torque", "", "acceleration"), *rows])]
    for title, matrix in (("M, in SI units", mass), ("C, in SI units", coriolis)):
        named = [(joint, *row) for joint, row in zip(robot.joints, matrix, strict=True)]
        parts.append(table([(title,), *named]))
    kinetic, potential = energy.values()
    parts.append(f"The energy is {kinetic:.4f} J kinetic and {potential:.4f} J potential.")
    if not_given:
        parts.append(f"No {' or '.join(not_given)} were given, so they are taken as zero.")
    return Result(data, "\n\n".join(parts))


def _check(robot: Robot) -> Result:
    checks, words = robot.check(), {True: "ok", False: "FAILED", None: "skipped"}
    lines = []
    for check in checks:
        lines += [f"{words[check.passed]:8}{check.name}", *(f"{'':10}{f}" for f in check.faults)]
    passed = all(check.passed for check in checks)
    data = {"passed": passed, "checks": [check._asdict() for check in checks]}
    return Result(data, "\n".join(lines), 0 if passed else 1)


def _symbolic(robot: Robot, latex: bool) -> Result:
    equations, sympy = robot.equations(), import_optional("sympy", "pip install sympy")
    show = sympy.latex if latex else lambda each: sympy.sstr(each, full_prec=False)
    matrices = {"M": equations.mass_matrix, "C": equations.coriolis_matrix, "g": equations.gravity}
    comment = "% " if latex else ""
    lines = [f"{comment}q{k}, v{k}: {name!r}" for k, name in enumerate(robot.joints, 1)]
    for letter, matrix in matrices.items():
        if latex:
            lines += [rf"\[ {letter} = {show(matrix)} \]"]
            continue
        for (row, column), entry in matrix.todok().items():
            place = f"{row + 1}" if letter == "g" else f"{row + 1},{column + 1}"
            lines += [f"{letter}[{place}] = {show(entry)}"]
    mass, coriolis, gravity = (
        [list(map(show, row)) for row in m.tolist()] for m in matrices.values()
    )
    data = {"joints": list(robot.joints), "mass_matrix": mass, "coriolis_matrix": coriolis}
    ending = [] if latex else ["All other entries are 0."]
    return Result(data | {"gravity": [row[0] for row in gravity]}, "\n".join(lines + ending))
