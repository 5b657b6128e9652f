"""How good a fit is on samples that it has not seen, and which joints need a richer motion."""

from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.robot.identification.fit import fit
from wrench_tools.robot.identification.model import Equations, Model, rms
from wrench_tools.robot.identification.motion import Motion
from wrench_tools.spatial.arrays import Array

_FITS, _PIECES = 3, 12
_BETTER = 0.95
_LEAST_SECONDS = 1.0  # in each direction
_LEAST_TRAVEL, _LEAST_SPEED, _LEAST_ACCELERATION = 0.5, 0.2, 0.2  # in rad and s
_LEVER = 0.3  # m: a prismatic joint's metres count as radians on this lever


class Residuals(NamedTuple):
    """What the URDF and what the fit leave of each joint's torque, behind the causal filter."""

    before: Array
    after: Array


def held_out_residuals(equations: Equations, motion: Motion) -> Residuals:
    """Cut the motion into pieces, and predict each piece by a fit that left it out.

    Refuse a fit that predicts no better than the URDF, or than a constant.
    """
    model, count = equations.model, len(motion.slides)
    judged, slides = Equations(model, motion.causal), motion.slides[:, model.indices]
    before, after = judged.effort - judged.by_urdf, np.empty(slides.shape)
    folds = np.arange(count) * _PIECES // count % _FITS
    for left_out in (folds == fold for fold in range(_FITS)):
        solution = fit(equations, slides, motion.period, ~left_out)
        after[left_out] = judged.residuals(solution)[left_out]

    moved = slides.any(axis=0)
    baselines = {
        "the URDF": (before, "Either the URDF is right already, or the arm touched something"),
        "a constant": (judged.effort - judged.effort.mean(axis=0), "Check the efforts"),
    }
    for name, (left, hint) in baselines.items():
        ratios = (rms(after)[moved] + 1e-9) / (rms(left)[moved] + 1e-9)
        if not (ratio := np.exp(np.log(ratios).mean())) < _BETTER:
            raise WrenchToolsError(
                f"on held-out data the fit is no better than {name}: it leaves {ratio:.2f} times "
                f"as much torque, so nothing is saved. {hint}. A longer and richer motion may help"
            )
    return Residuals(before, after)


def poor_motions(model: Model, motion: Motion) -> dict[str, str]:
    """Return what is lacking, for each joint that needs a richer motion."""
    lacks, signals = {}, motion.smooth
    for name, index in zip(model.joints, model.indices, strict=True):
        unit = _LEVER if model.tree.is_prismatic[index] else 1.0
        q, v, a = (
            x[motion.slides[:, index], index] / unit for x in (signals.q, signals.v, signals.a)
        )
        forward, back = (motion.period * np.sum(way * v > 0) for way in (1, -1))
        if forward + back < _LEAST_SECONDS:
            lacks[name] = "it hardly moves"
        elif min(forward, back) < _LEAST_SECONDS:
            lacks[name] = "it must move both ways for longer"
        elif np.ptp(q) < _LEAST_TRAVEL:
            lacks[name] = "its range is too small"
        elif abs(v).max() < _LEAST_SPEED:
            lacks[name] = "it is too slow"
        elif np.percentile(abs(a), 95) < _LEAST_ACCELERATION:
            lacks[name] = "its speed changes too gently"
    return lacks
