"""The direction of gravity, from fits of each joint alone.

Such a fit may give the links any masses. So it needs neither the URDF's masses nor the efforts'
scale, and a joint with a useless effort does not disturb the others.
"""

from itertools import product

import numpy as np
from scipy.optimize import minimize

from wrench_tools.robot.identification.efforts import weigh_evidence
from wrench_tools.robot.identification.model import Equations, Model
from wrench_tools.robot.identification.motion import Motion
from wrench_tools.spatial.arrays import Array, Mask

_MOST_SAMPLES, _LEAST_SAMPLES = 1500, 100
_LEAST_ERROR = 0.003  # of an effort's variation: no model is better than this
_LEAST_TILT = np.radians(1)
_PROOF = np.log(2)  # another gravity must divide the product of the joints' errors by this much


class SingleFits:
    """The torques are linear in gravity, so four sets of equations serve for every direction."""

    def __init__(self, model: Model, motion: Motion) -> None:
        rows = slice(None, None, 1 + len(motion.slides) // _MOST_SAMPLES)
        self._signals, self._slides = motion.smooth[rows], motion.slides[rows][:, model.indices]
        self._model, self._products = model, {}
        parts = [self._equations(gravity) for gravity in np.eye(4)[:, 1:]]
        for joint, slides in enumerate(self._slides.T):
            if slides.sum() >= _LEAST_SAMPLES:
                self._products[model.joints[joint]] = _products(parts, joint, slides)

    def errors(self, gravity: Array) -> dict[str, float]:
        """Return the share of its effort's variation that each moving joint's own fit leaves."""
        factors, errors = np.append(1, gravity), {}
        for joint, products in self._products.items():
            normal = products @ factors @ factors
            matrix, right = normal[:-1, :-1], normal[:-1, -1]
            ridge = np.diag(1e-8 * matrix.diagonal() + 1e-9)
            left = normal[-1, -1] - right @ np.linalg.solve(matrix + ridge, right)
            errors[joint] = max(left, _LEAST_ERROR**2) ** 0.5
        return errors

    def best_gravity(self, usual: Array) -> Array:
        """Return `usual`, unless the efforts prove that gravity has another direction."""
        if not (size := np.linalg.norm(usual)) or not self._products:
            return usual

        def scaled(direction: Array) -> Array:
            return direction * size / np.linalg.norm(direction)

        def cost(direction: Array) -> float:
            return float(np.log([*self.errors(scaled(direction)).values()]).sum())

        starts = [np.array(each, float) for each in product((0, -1, 1), repeat=3) if any(each)]
        start = min([usual / size, *starts], key=cost)
        found = scaled(minimize(cost, start, options={"gtol": 1e-2, "eps": 1e-5}).x)
        for simple in (usual, scaled(start)):
            is_near = np.linalg.norm(found - simple) < _LEAST_TILT * size
            if is_near or cost(simple) - cost(found) < _PROOF:
                found = simple
                break
        # Slow motion hardly tells up from down. But friction and the weight have the same sign.
        evidence = weigh_evidence(self._equations(found), self._slides)
        signs = evidence.friction if evidence.friction.any() or found is usual else 1.0
        is_reversed = np.sum(np.sign(evidence.factors) * signs) < 0
        return -found if is_reversed and cost(-found) - cost(found) < _PROOF else found

    def _equations(self, gravity: Array) -> Equations:
        return Equations(self._model.with_gravity(gravity), self._signals)


def _products(parts: list[Equations], joint: int, rows: Mask) -> Array:
    """Return the products of a joint's columns and its effort, for each pair of the four parts."""
    first = parts[0]
    bodies = np.array([np.column_stack([e.regressor[joint], e.known[:, joint]]) for e in parts])
    bodies[1:] -= bodies[0]
    drive = [first.turning[:, joint], first.v[:, joint], first.a[:, joint], first.effort[:, joint]]
    others = np.multiply.outer([1, 0, 0, 0], np.column_stack(drive))
    columns = np.concatenate([bodies[..., bodies.any(axis=(0, 1))], others], axis=-1)[:, rows]
    columns -= columns.mean(axis=1, keepdims=True)  # this fits the offset
    columns[..., -1] /= np.linalg.norm(columns[0, :, -1]) or 1.0
    return np.tensordot(columns, columns, (1, 1)).transpose(1, 3, 0, 2).copy()
