"""Is a URDF physically possible, and does its model obey the laws that every rigid robot does?"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from wrench_tools.robot.dynamics import Dynamics, SingularMassMatrix
from wrench_tools.robot.tree import Tree, pin, spatial_inertia
from wrench_tools.spatial.arrays import Array

_STEP, _POSTURES = 1e-5, 3


class Check(NamedTuple):
    """`faults` name the links at fault. `passed` is None if an earlier fault prevents the check."""

    name: str
    passed: bool | None
    faults: tuple[str, ...] = ()


def check_model(tree: Tree) -> list[Check]:
    faults = tuple(_impossible_inertias(tree))
    checks = [Check("inertias are possible", not faults, faults)]
    if not tree.joints:
        return checks
    dynamics = Dynamics(tree)
    states = np.random.default_rng(0).uniform(-1, 1, (_POSTURES, 3, len(tree.joints)))
    try:
        for q, _, _ in states:
            dynamics.check_regular(dynamics.mass_matrix(q))
        faults = ()
    except SingularMassMatrix as error:
        faults = tuple(_massless(tree)) or (error.reason,)
    checks.append(Check("M is positive definite", not faults, faults))
    for name, (law, tolerance) in _LAWS.items():
        if law is _round_trip and not checks[1].passed:
            checks.append(Check(name, None))
            continue
        errors = np.nan_to_num([law(tree, dynamics, *state) for state in states], nan=np.inf).max(0)
        link = tree.link_of(tree.joints[int(np.argmax(errors))])
        worst = errors.max()
        faults = (f"the error is {worst:.2g} at link {link!r}",) if worst > tolerance else ()
        checks.append(Check(name, not faults, faults))
    return checks


def _impossible_inertias(tree: Tree) -> Iterator[str]:
    for link, inertial in tree.inertials.items():
        least, middle, most = moments = np.linalg.eigvalsh(spatial_inertia(inertial).inertia)
        slack = 1e-3 * abs(moments).max()  # for numbers that were rounded
        stated = (
            f"link {link!r} has the principal inertias {least:.3g}, {middle:.3g} and {most:.3g}"
        )
        if least < -slack:
            yield f"{stated}: one is negative"
        elif least + middle < most - slack:
            yield f"{stated}: the largest passes the sum of the others"
        elif most > 1e-6 and not inertial.mass:
            yield f"{stated}, but no mass"


def _massless(tree: Tree) -> Iterator[str]:
    for joint in tree.joints:
        link = tree.link_of(joint)
        if not any(tree.inertials[each].mass for each in tree.links_from(link)):
            yield f"joint {joint!r} moves link {link!r}, which has no mass"


def _relative(found: Array, known: Array) -> Array:
    return abs(found - known) / max(abs(known).max(), 1)


def _skew_symmetry(_: Tree, dynamics: Dynamics, q: Array, v: Array, __: Array) -> Array:
    rate = (dynamics.mass_matrix(q + _STEP * v) - dynamics.mass_matrix(q - _STEP * v)) / (2 * _STEP)
    coriolis = dynamics.coriolis_matrix(q, v)
    scale = max(abs(dynamics.mass_matrix(q)).max(), 1)
    return abs(rate - coriolis - coriolis.T).max(axis=1) / scale


def _regressor(_: Tree, dynamics: Dynamics, q: Array, v: Array, a: Array) -> Array:
    torques = dynamics.torques(q, v, a, {}) - dynamics.drive_torques(v, a)
    return _relative(dynamics.regressor(q, v, a) @ dynamics.parameters(), torques)


def _round_trip(_: Tree, dynamics: Dynamics, q: Array, v: Array, a: Array) -> Array:
    return _relative(dynamics.accelerations(q, v, dynamics.torques(q, v, a, {}), {}), a)


def _virtual_work(tree: Tree, _: Dynamics, q: Array, __: Array, ___: Array) -> Array:
    """A wrench's work over a small move of each joint, on the end of each branch."""
    wrench, root, errors = np.array([3, -2, 1, 0.5, 0.7, -0.4]), tree.frame(tree.root), 0 * q
    for link in tree.parents.keys() - set(tree.parents.values()):
        frame, works = tree.frame(link), 0 * q
        for k in tree.joints_between(tree.root, link):
            step = _STEP * (np.arange(len(q)) == k)
            before, after = (tree.placement(each, root, frame) for each in (q - step, q + step))
            works[k] = wrench @ pin.log6(before.actInv(after)).vector / (2 * _STEP)
        errors = np.maximum(errors, _relative(wrench @ tree.jacobian(q, frame), works))
    return errors


_LAWS: dict[str, tuple[Callable[[Tree, Dynamics, Array, Array, Array], Array], float]] = {
    "Ṁ − 2C is skew-symmetric": (_skew_symmetry, 1e-5),
    "YΘ equals RNEA": (_regressor, 1e-9),
    "ABA undoes RNEA": (_round_trip, 1e-5),
    "JᵀW does the virtual work": (_virtual_work, 1e-6),
}
