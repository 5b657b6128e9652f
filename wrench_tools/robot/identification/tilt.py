"""Whether the efforts fit another direction of gravity: a tilted base that nobody stated."""

import numpy as np
from scipy.linalg import null_space

from wrench_tools.robot.identification.fit import torque_sizes, weights_of
from wrench_tools.robot.identification.model import Equations, Solution
from wrench_tools.robot.identification.motion import Motion
from wrench_tools.robot.tree import Tree
from wrench_tools.spatial.arrays import Array

_LEAST_TILT = np.radians(3)
_CLEARLY = 0.5  # a tilt must leave less than this share of the squared error


def better_gravity(equations: Equations, motion: Motion, solution: Solution) -> Array | None:
    """Return a gravity that fits clearly better, or None. The URDF's masses make it a rough one."""
    model, gravity = equations.model, np.array(equations.model.tree.model.gravity.linear)
    if not gravity.any():
        return None
    sideways = null_space(gravity[None]).T
    trees = [Tree(model.tree.description, each) for each in sideways]
    by_tilt = np.array([[tree.gravity_torques(q) for q in motion.smooth.q] for tree in trees])

    sizes = torque_sizes(equations.effort)
    slides, doubts = motion.slides[:, model.indices], model.doubts(sizes)
    weights = weights_of(equations.residuals(solution), slides, sizes, motion.period)
    at_start = equations.residuals(solution._replace(unknowns=model.start))
    # The products of these columns: the fit's unknowns, two of the tilt, and the torques to fit.
    products = np.diag(np.r_[np.ones(model.size), 1e-6, 1e-6, 0])
    for joint, speed in enumerate(solution.speeds):
        tilts = by_tilt[:, :, model.indices[joint]]
        columns = [equations.matrix(joint, speed) * doubts, *tilts, at_start[:, joint]]
        weighted = np.column_stack(columns) * weights[:, joint, None]
        products += weighted.T @ weighted

    def solved(count: int) -> tuple[Array, float]:
        unknowns = np.linalg.solve(products[:count, :count], products[:count, -1])
        return unknowns, products[-1, -1] - unknowns @ products[:count, -1]

    (_, upright_error), (unknowns, tilted_error) = solved(model.size), solved(model.size + 2)
    change, size = unknowns[-2:] @ sideways, np.linalg.norm(gravity)
    if tilted_error > _CLEARLY * upright_error or np.linalg.norm(change) < _LEAST_TILT * size:
        return None
    return (gravity + change) * size / np.linalg.norm(gravity + change)
