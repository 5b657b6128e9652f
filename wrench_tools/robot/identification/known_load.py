"""The factors from effort to torque, from one motion without and one with a load of known mass.

effort = (the arm's torque + the load's torque) / factor. Only the load's mass is known: its centre
and its inertia are fitted with the arm.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.identification.efforts import weigh_evidence
from wrench_tools.robot.identification.fit import torque_sizes, weights_of
from wrench_tools.robot.identification.model import COULOMB, VISCOUS, Equations, Model
from wrench_tools.robot.identification.motion import USUAL_SPEED, Motion
from wrench_tools.spatial.arrays import Array, Mask

_DETERMINED = 0.05  # the largest relative standard deviation of a factor that counts as found
_LOAD_SIZE = 0.2  # m: roughly how far a load reaches from its joint
_ROUNDS = 3


class Factors(NamedTuple):
    """A factor that is not `determined` is only a guess, but it has the right sign."""

    values: Array
    determined: Mask


def find_factors(model: Model, bare: Motion, loaded: Motion, joint: int, mass: float) -> Factors:
    """The load is fixed to the body of the model's `joint`."""
    motions, count = (bare, loaded), len(model.joints)
    both = [Equations(model, each.smooth) for each in motions]
    slides = [each.slides[:, model.indices] for each in motions]
    evidence = weigh_evidence(both[0], slides[0])
    guess = evidence.signs * (evidence.factor or 1.0)
    efforts = np.vstack([each.effort for each in both]) * guess
    sizes = torque_sizes(efforts)

    # More unknowns: the load's other nine parameters, and how friction changes under the load.
    load_priors = mass * np.repeat([_LOAD_SIZE, _LOAD_SIZE**2], [3, 6])
    priors = np.concatenate([model.priors(sizes), load_priors, np.repeat(0.1 * sizes, 2)])
    systems = [_system(both, k, joint, mass) * np.append(priors, 1) for k in range(count)]

    free, used = np.zeros(len(priors) + count), np.vstack(slides)
    for _ in range(_ROUNDS):
        torques = np.column_stack([each @ np.append(free[:-count], 1) for each in systems])
        residuals = efforts - torques * np.exp(-free[-count:])
        weights = weights_of(residuals, used, sizes, max(bare.period, loaded.period))
        roots = [
            np.linalg.qr(np.column_stack([each, efforts[:, k]]) * weights[:, k, None], "r")
            for k, each in enumerate(systems)
        ]
        found = least_squares(_errors, free, _jacobian, args=(roots,), ftol=1e-6, max_nfev=100)
        free = found.x
    spreads = np.sqrt(np.diag(np.linalg.inv(found.jac.T @ found.jac))[-count:])
    if not (determined := spreads < _DETERMINED).any():
        raise WrenchToolsError(
            "the load changes the efforts too little to find any factor. Check that only the "
            "--loaded recording has the load, use a heavier one, and repeat the same motion"
        )
    return Factors(guess * np.exp(free[-count:]), determined)


def _system(both: list[Equations], joint: int, carrier: int, mass: float) -> Array:
    """Return a joint's columns in both motions, and last its torque if no unknown changes."""
    model, blocks = both[0].model, []
    for has_load, equations in enumerate(both):
        matrix = equations.matrix(joint, USUAL_SPEED)
        load = has_load * equations.regressor[joint, :, 10 * carrier : 10 * carrier + 10]
        friction = np.zeros((len(matrix), 2 * len(model.joints)))
        drive = matrix[:, model.drive(joint)]
        friction[:, 2 * joint : 2 * joint + 2] = has_load * drive[:, [COULOMB, VISCOUS]]
        torque = matrix @ model.start + equations.known[:, joint] + mass * load[:, 0]
        blocks.append(np.column_stack([matrix, load[:, 1:], friction, torque]))
    return np.vstack(blocks)


def _errors(free: Array, roots: list[Array]) -> Array:
    """`free` ends with the logarithm of each factor over its guess. All have the prior N(0, 1)."""
    unknowns, gains = np.append(free[: -len(roots)], 1), np.exp(-free[-len(roots) :])
    data = [
        g * (root[:, :-1] @ unknowns) - root[:, -1] for g, root in zip(gains, roots, strict=True)
    ]
    return np.concatenate([*data, free])


def _jacobian(free: Array, roots: list[Array]) -> Array:
    count = len(roots)
    unknowns, gains, blocks = np.append(free[:-count], 1), np.exp(-free[-count:]), []
    for gain, root, unit in zip(gains, roots, np.eye(count), strict=True):
        blocks.append(gain * np.hstack([root[:, :-2], -np.outer(root[:, :-1] @ unknowns, unit)]))
    return np.vstack([*blocks, np.eye(len(free))])
