"""The fit: least squares that weighs each joint by its noise, and stays near the URDF.

Linear rounds find the weights and the friction speeds. A last step makes the result physically
possible.
"""

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import least_squares

from wrench_tools.robot.identification.model import (
    COULOMB,
    OFFSET,
    ROTOR,
    VISCOUS,
    Equations,
    Model,
    Solution,
    rms,
)
from wrench_tools.robot.identification.motion import FRICTION_SPEEDS, USUAL_SPEED
from wrench_tools.spatial.arrays import Array, Mask

_ROUNDS = 5
_CLEARLY = 0.85  # another friction speed must leave less than this share of the error
_OUTLIER = 3.0  # standard deviations, at which a sample has half its weight
_MEMORY = 0.25  # s: a model's error lasts about this long, so closer samples tell nothing new
_UNPROVED = 0.01  # the share of its prior that an offset keeps if the data do not show it
_SHAPE = 0.1  # the pull toward the URDF's shape, which keeps a body from becoming flat or empty


def fit(equations: Equations, slides: Mask, period: float, rows: Mask) -> Solution:
    """Fit these rows. Where a joint sticks, its friction is unknown, so its effort is left out."""
    model, used = equations.model, slides & rows[:, None]
    sizes = torque_sizes(equations.effort[rows])
    priors = model.priors(sizes)
    solution = Solution(model.start, (USUAL_SPEED,) * len(model.joints))
    residuals = equations.residuals(solution)
    for round_ in range(_ROUNDS):
        weights = weights_of(residuals, used, sizes, period)
        if round_:
            solution = _with_best_speeds(equations, solution, residuals, weights, rows)
        # Less their start and divided by `priors`, the unknowns have the prior N(0, 1).
        normal, right = np.eye(model.size), np.zeros(model.size)
        at_start = equations.residuals(solution._replace(unknowns=model.start))
        for joint, speed in enumerate(solution.speeds):
            matrix = equations.matrix(joint, speed) * priors * weights[:, joint, None]
            normal += matrix.T @ matrix
            right += matrix.T @ (at_start[:, joint] * weights[:, joint])
        found = np.linalg.solve(normal, right)
        solution = solution._replace(unknowns=model.start + priors * found)
        residuals = equations.residuals(solution)
        if round_ == _ROUNDS - 2:  # an offset that is only noise takes a share of the weight
            offsets = slice(model.inertial_count + OFFSET, None, 4)
            is_noise = abs(found) < 2 * np.sqrt(np.linalg.inv(normal).diagonal())
            priors[offsets] *= np.where(is_noise[offsets], _UNPROVED, 1.0)
    return solution._replace(unknowns=_possible(model, normal, right, priors))


def torque_sizes(efforts: Array) -> Array:
    sizes = np.percentile(abs(efforts), 80, axis=0)
    return np.maximum(sizes, 1e-3 * sizes.max() or 1.0)


def weights_of(residuals: Array, used: Mask, sizes: Array, period: float) -> Array:
    """Return a factor for each equation: one over its joint's noise, and less for an outlier."""
    weights = np.zeros(residuals.shape)
    for joint, rows in enumerate(used.T):
        if rows.any():
            left = residuals[rows, joint]
            noise = max(1.48 * float(np.median(abs(left))), 1e-3 * sizes[joint])
            weights[rows, joint] = 1 / np.hypot(noise, left / _OUTLIER)
    return weights * np.sqrt(min(1.0, period / _MEMORY))


def _with_best_speeds(
    equations: Equations, solution: Solution, residuals: Array, weights: Array, rows: Mask
) -> Solution:
    """Choose each joint's friction speed. It is judged where the joint sticks too."""
    speeds = list(solution.speeds)
    for joint in np.flatnonzero(weights.any(axis=0)).tolist():
        drive, weight = solution.unknowns[equations.model.drive(joint)], weights[:, joint]
        torque = residuals[:, joint] + equations.drive_columns(joint, speeds[joint]) @ drive
        limit, errors = 5 * np.median(abs(residuals[rows, joint])), []
        for speed in range(len(FRICTION_SPEEDS)):
            columns = equations.drive_columns(joint, speed)
            found = np.linalg.lstsq(columns * weight[:, None], torque * weight, rcond=None)[0]
            errors.append(rms(np.minimum(abs(torque - columns @ found)[rows], limit)))
        # For a small gain, a wide curve only imitates other errors, and is wrong in slow motion.
        is_clear = min(errors) < _CLEARLY * errors[USUAL_SPEED]
        speeds[joint] = int(np.argmin(errors)) if is_clear else USUAL_SPEED
    return solution._replace(speeds=tuple(speeds))


def _possible(model: Model, normal: Array, right: Array, priors: Array) -> Array:
    """Solve the normal equations for real bodies, and with no negative friction or rotor."""
    root, count = cholesky(normal), model.inertial_count
    target = solve_triangular(root, right, trans="T")

    def unknowns(free: Array) -> Array:
        pairs = zip(model.bodies, free[:count].reshape(-1, 10), strict=True)
        return np.concatenate([*(b.parameters(x) for b, x in pairs), (free * priors)[count:]])

    def errors(free: Array) -> Array:
        data = root @ ((unknowns(free) - model.start) / priors) - target
        # arcsinh weakens a large pull, so that a URDF's point mass can grow into a real link.
        return np.concatenate([data, _SHAPE * np.arcsinh(free[:count])])

    def jacobian(free: Array) -> Array:
        pairs = zip(model.bodies, free[:count].reshape(-1, 10), strict=True)
        inner = block_diag(*(b.jacobian(x) for b, x in pairs), np.diag(priors[count:]))
        shape = _SHAPE * np.eye(count, model.size) / np.hypot(1, free)
        return np.vstack([root @ (inner / priors[:, None]), shape])

    # Start at the linear solution: from the URDF's values, the search needs many more steps.
    lower, first = np.full(model.size, -np.inf), solve_triangular(root, target)
    linear = (model.start + priors * first)[:count].reshape(-1, 10)
    first[:count] = np.ravel([b.free_near(x) for b, x in zip(model.bodies, linear, strict=True)])
    for part in (COULOMB, VISCOUS, ROTOR):
        lower[count + part :: 4] = 0.0
    first = np.maximum(first, lower + 1e-3)
    found = least_squares(errors, first, jacobian, (lower, np.inf), ftol=1e-4, max_nfev=300)
    result = unknowns(found.x)
    result[count:][~right[count:].astype(bool)] = 0.0  # of joints that never moved
    return result
