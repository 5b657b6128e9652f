"""M, C and g from a robot's energies, with SymPy. Nothing here comes from Pinocchio.

Every quantity is a polynomial in each joint's sine and cosine, or its travel. With sin² replaced
by 1 − cos² that form is unique, so no search for simplifications is needed.
"""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, import_optional
from wrench_tools.robot.urdf import Description, Inertial, Joint
from wrench_tools.spatial.arrays import skew
from wrench_tools.spatial.pose import Pose

MOST_JOINTS = 4
Symbolic: TypeAlias = Any  # one of SymPy's untyped values, or an array of them


class Equations(NamedTuple):
    """SymPy matrices in the symbols `q` and `v`, which follow `joints`."""

    joints: tuple[str, ...]
    q: tuple[Symbolic, ...]
    v: tuple[Symbolic, ...]
    mass_matrix: Symbolic
    coriolis_matrix: Symbolic
    gravity: Symbolic


def derive(description: Description, joints: Sequence[str], gravity: Sequence[float]) -> Equations:
    moving = description.moving
    if not 0 < len(moving) <= MOST_JOINTS:
        raise WrenchToolsError(
            f"the robot has {len(moving)} moving joints, but the symbolic form takes 1 to "
            f"{MOST_JOINTS}, as it grows exponentially. Use the recursive form: `dynamics` "
            "without --symbolic, or Robot.inverse_dynamics"
        )
    algebra, span = _Algebra(moving, joints), range(len(joints))
    mass, potential = np.full((len(joints), len(joints)), algebra.zero), algebra.zero
    poses = {description.root: (algebra.constant(np.eye(3)), algebra.constant(np.zeros(3)))}
    waiting = [description.root]
    while waiting:
        parent = waiting.pop()
        for link, joint in description.joint_above.items():
            if joint.parent == parent:
                poses[link] = algebra.moved(*poses[parent], joint)
                waiting.append(link)
                more_mass, moment = _body(algebra, description.links[link], *poses[link])
                mass, potential = mass + more_mass, potential - moment @ algebra.constant(gravity)

    # Lagrange's d/dt ∂T/∂v − ∂T/∂q, for T = ½ vᵀ M v, leaves Christoffel's symbols.
    slopes, sympy = [algebra.slope(mass, k) for k in span], algebra.sympy
    coriolis = sympy.zeros(len(joints))
    for i, j, k in product(span, repeat=3):
        symbol = (slopes[k][i, j] + slopes[j][i, k] - slopes[i][j, k]) * 0.5
        coriolis[i, j] += algebra.expression(symbol) * algebra.v[k]
    return Equations(
        tuple(joints), algebra.q, algebra.v,
        sympy.Matrix([[algebra.expression(each) for each in row] for row in mass]),
        coriolis,
        sympy.Matrix([algebra.expression(algebra.slope(potential, k)) for k in span]),
    )  # fmt: skip


def _body(algebra: "_Algebra", inertial: Inertial, R: Symbolic, p: Symbolic) -> Symbolic:
    """Return a link's share of M, from T = ½ m |ċ|² + ½ ωᵀ I ω, and its first moment m c."""
    xx, xy, yy, xz, yz, zz = inertial.xx_xy_yy_xz_yz_zz
    span = range(len(algebra.q))
    turn = Pose.from_xyz_rpy(rpy=inertial.rpy).rotation
    tensor = algebra.constant(turn @ [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]] @ turn.T)
    centre, mass = p + R @ algebra.constant(inertial.xyz), inertial.mass
    linear = np.array([algebra.slope(centre, k) for k in span])
    spins = [algebra.reduced(R.T @ algebra.slope(R, k)) for k in span]  # Rᵀ Ṙ = [ω]×
    angular = np.array([spin[[2, 0, 1], [1, 2, 0]] for spin in spins])
    return algebra.reduced(linear @ linear.T * mass + angular @ tensor @ angular.T), centre * mass


class _Algebra:
    """Arrays of polynomials. Each moving joint has two variables: sin and cos, or its travel."""

    def __init__(self, moving: Sequence[Joint], joints: Sequence[str]) -> None:
        self.sympy = sympy = import_optional("sympy", "pip install sympy")
        self.q, self.v = (sympy.symbols(f"{letter}1:{len(joints) + 1}") for letter in "qv")
        self._ring, *variables = sympy.ring(f"x:{2 * len(moving)}", sympy.RR)
        self.zero, self._moving = self._ring.zero, moving
        self._pairs = {joint.name: variables[2 * k : 2 * k + 2] for k, joint in enumerate(moving)}
        by_name = {joint.name: joint for joint in moving}

        def value(joint: Joint) -> Symbolic:
            if joint.leader is None:
                return self.q[joints.index(joint.name)]
            factor, offset = self._number(joint.multiplier), self._number(joint.offset)
            return factor * value(by_name[joint.leader]) + offset

        self._values = {joint.name: value(joint) for joint in moving}
        turning = [self._pairs[joint.name] for joint in moving if joint.kind != "prismatic"]
        self._circles = [sin**2 + cos**2 - 1 for sin, cos in turning]

    def constant(self, numbers: ArrayLike) -> Symbolic:
        return _each(lambda x: self._ring(float(x) if abs(x) > 1e-15 else 0), np.asarray(numbers))

    def reduced(self, array: Symbolic) -> Symbolic:
        return _each(self._reduced, array)

    def moved(self, R: Symbolic, p: Symbolic, joint: Joint) -> tuple[Symbolic, Symbolic]:
        """Return the pose of a joint's child, from its parent's."""
        p = p + R @ self.constant(joint.xyz)
        R = R @ self.constant(Pose.from_xyz_rpy(rpy=joint.rpy).rotation)
        if joint.kind == "fixed":
            return R, p
        (first, second), axis = self._pairs[joint.name], np.array(joint.axis)
        if joint.kind == "prismatic":
            return R, p + _each(lambda each: each * first, R @ self.constant(axis))
        across = skew(axis)
        rodrigues = _each(
            lambda s, c: first * float(s) + (1 - second) * float(c), across, across @ across
        )
        return R @ (self.constant(np.eye(3)) + rodrigues), p

    def slope(self, array: Symbolic, k: int) -> Symbolic:
        """Return ∂/∂qₖ."""

        def of(polynomial: Symbolic) -> Symbolic:
            total = self.zero
            for joint in self._moving:
                if rate := float(self._values[joint.name].diff(self.q[k])):
                    first, second = self._pairs[joint.name]
                    slope = polynomial.diff(first)
                    if joint.kind != "prismatic":
                        slope = slope * second - polynomial.diff(second) * first
                    total += slope * rate
            return total

        return _each(of, array)

    def expression(self, polynomial: Symbolic) -> Symbolic:
        sympy, bases = self.sympy, []
        for joint in self._moving:
            value = self._values[joint.name]
            slides = joint.kind == "prismatic"
            bases += [value, 1] if slides else [sympy.sin(value), sympy.cos(value)]
        terms = (
            sympy.Mul(self._number(float(factor)), *map(pow, bases, powers))
            for powers, factor in self.reduced(polynomial).items()
        )
        return sympy.Add(*terms)

    def _number(self, value: float) -> Symbolic:
        value = float(f"{value:.14g}")
        return self.sympy.Integer(value) if value.is_integer() else self.sympy.Float(value)

    def _reduced(self, polynomial: Symbolic) -> Symbolic:
        """Replace sin² by 1 − cos², and drop what rounding leaves of terms that cancel."""
        if self._circles:
            polynomial = polynomial.rem(self._circles)
        least = 1e-14 * max([1.0, *map(abs, polynomial.values())])
        return self._ring({powers: x for powers, x in polynomial.items() if abs(x) > least})


def _each(function: Callable[..., Symbolic], *arrays: Symbolic) -> Symbolic:
    return np.frompyfunc(function, len(arrays), 1)(*arrays)
