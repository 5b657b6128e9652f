"""The joints whose efforts no model of the arm explains. One of them can spoil the whole fit."""

import numpy as np

from wrench_tools.robot.identification.efforts import URDF_ERROR, weigh_evidence
from wrench_tools.robot.identification.fit import fit
from wrench_tools.robot.identification.model import Equations, rms
from wrench_tools.spatial.arrays import Array, Mask

_USELESS = 0.95  # of an effort's variation. A fit that leaves this much is no better than its mean
_WORSE, _SLACK = 3.0, 0.1  # on real arms, a joint's own fit is up to three times better


def weightless_joint(equations: Equations, slides: Mask) -> str | None:
    """Return a joint whose effort lacks the weight that a joint beyond it feels, such as a lift."""
    model, factors = equations.model, abs(weigh_evidence(equations, slides).factors)
    tree, is_low = model.tree, rms(equations.by_urdf) > URDF_ERROR * rms(equations.effort)
    for agreeing in np.flatnonzero((factors > 0.5) & (factors < 2) & ~is_low):
        above = tree.joints_between(tree.root, tree.link_of(model.joints[agreeing]))
        for joint in np.flatnonzero(is_low & np.isin(model.indices, above)):
            return model.joints[joint]
    return None


def misfit_joint(equations: Equations, slides: Mask, period: float, alone: Array) -> str | None:
    """If the fit fails on any joint, return the one without which it fails least.

    `alone` is the share of each effort's variation that the joint's own fit leaves, or NaN.
    """
    limits, judged = np.minimum(_WORSE * alone + _SLACK, _USELESS), np.flatnonzero(alone > 0)

    def failures(used: Mask) -> Array:
        left = equations.residuals(fit(equations, used, period, np.ones(len(used), bool)))
        found = np.zeros(len(alone))
        for k in judged[used[:, judged].any(axis=0)]:
            share = rms(left[used[:, k], k]) / (equations.effort[used[:, k], k].std() + 1e-9)
            found[k] = np.log(max(share / limits[k], 1))
        return found

    if not (first := failures(slides)).any():
        return None
    joints = np.arange(len(alone))
    worst = min(judged, key=lambda k: (failures(slides & (joints != k)).sum(), -first[k]))
    return equations.model.joints[worst]
