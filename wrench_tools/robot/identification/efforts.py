"""Are the efforts torques, and with the right sign? The URDF and the friction are the evidence.

A URDF may be poor, but it is not wrong by a factor of 3 about its heavily loaded joints. Friction
always takes energy out of a joint.
"""

from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.robot.identification.model import COULOMB, VISCOUS, Equations, Model, rms
from wrench_tools.robot.identification.motion import USUAL_SPEED
from wrench_tools.robot.scale_check import FAR
from wrench_tools.spatial.arrays import Array, Mask

URDF_ERROR = 3.0
_LEAST_SAMPLES = 50


class Evidence(NamedTuple):
    """For each joint: torque over effort by the URDF, and the friction's sign. 0 is not known."""

    factors: Array
    friction: Array
    heaviest: int

    @property
    def signs(self) -> Array:
        """A joint with no evidence of its own is reversed only if all the others are."""
        signs = np.sign(np.sign(self.factors) + self.friction)
        all_reversed = signs.any() and signs.max() <= 0
        return np.where(signs, signs, -1.0 if all_reversed else 1.0)

    @property
    def factor(self) -> float:
        """The size of the factors, or 0 if the efforts do not follow the URDF at any joint."""
        known = abs(self.factors[self.factors != 0])
        return float(abs(self.factors[self.heaviest]) or (np.median(known) if known.size else 0))


def weigh_evidence(equations: Equations, slides: Mask) -> Evidence:
    loads = equations.by_urdf.std(axis=0)
    factors, friction = np.zeros((2, len(loads)))
    for joint, rows in enumerate(slides.T):
        if rows.sum() < _LEAST_SAMPLES:
            continue
        drive = equations.drive_columns(joint, USUAL_SPEED)[rows]
        effort = equations.effort[rows, joint]
        load, rest = (_without(drive, x) for x in (equations.by_urdf[rows, joint], effort))
        is_loaded = rms(load) > 0.1 * loads.max()
        if is_loaded and abs(load @ rest) > 0.8 * np.linalg.norm(load) * np.linalg.norm(rest):
            factors[joint] = (load @ load) / (load @ rest)
        friction[joint] = _friction_sign(equations.regressor[joint, rows], drive, effort)
    return Evidence(factors, friction, int(np.argmax(loads)))


def check_efforts(
    equations: Equations,
    slides: Mask,
    scale: Array,
    whole: Model,
    *,
    is_given: bool,
    is_measured: bool,
) -> list[str]:
    """Refuse efforts that are reversed or no torques, and return warnings.

    The efforts were multiplied by `scale`, which covers all joints of the tree. If a known
    load has measured it, the URDF is at fault. --effort-scale counts the joints of `whole`.
    """
    evidence, joints = weigh_evidence(equations, slides), np.array(equations.model.joints)
    signs, factor, warnings = evidence.signs, evidence.factor, []
    signed = scale.copy()
    signed[equations.model.indices] *= signs
    scale, signed = scale[whole.indices], signed[whole.indices]
    if factor and not 1 / URDF_ERROR < factor < URDF_ERROR:
        finding = f"the URDF's torques are about {factor:.3g} times the scaled efforts"
        fix = (
            "give --effort-scale with each joint's factor, which is roughly "
            f"{_words(factor * signed)}, or find the factors with --loaded and --load-mass"
        )
        if factor > 1 and not is_measured:
            raise WrenchToolsError(
                f"{finding}, so the efforts may be motor currents. If so, {fix}. If the efforts "
                "are torques, correct the URDF's masses"
            )
        is_stated_as_torque = is_given and (abs(scale) == 1).all()
        if factor < 1 / FAR and not (is_measured or is_stated_as_torque):
            raise WrenchToolsError(
                f"{finding}. If the efforts are in N·m, as a UR's are with "
                f"use_currents_as_efforts:=false, give --effort-scale 1. If not, {fix}"
            )
        warnings.append(f"{finding}: check --effort-scale and the URDF's masses")
    if signs.min() < 0:
        raise WrenchToolsError(
            f"the effort of {listed(joints[signs < 0].tolist())} is reversed: give --effort-scale "
            f"{_words(signed)}. If the arm's base is not upright, give --gravity first"
        )
    effort, load = (rms(x[:, evidence.heaviest]) for x in (equations.effort, equations.by_urdf))
    if not factor and not is_given and load > URDF_ERROR * effort:
        raise WrenchToolsError(
            f"the effort of {str(joints[evidence.heaviest])!r} is {effort:.3g} rms, but the URDF "
            f"needs {load:.3g}. Record the whole effort, with gravity, and not the external "
            "torques. If the efforts are motor currents, give --effort-scale with the N·m/A"
        )
    return warnings


def _friction_sign(regressor: Array, drive: Array, effort: Array) -> float:
    """Fit this joint alone with any masses, and see if friction clearly takes or gives energy."""
    others = np.column_stack([regressor, np.delete(drive, [COULOMB, VISCOUS], axis=1)])
    both = _without(others, np.column_stack([drive[:, [COULOMB, VISCOUS]], effort]))
    columns, rest = both[:, :2], both[:, 2]
    if rms(columns[:, VISCOUS]) < 0.2 * rms(drive[:, VISCOUS]):
        return 0.0  # in this motion, the masses could stand in for friction
    friction = columns @ np.linalg.lstsq(columns, rest, rcond=None)[0]
    is_clear = friction.std() > max((rest - friction).std(), 0.02 * effort.std())
    return float(np.sign(friction @ columns[:, VISCOUS])) if is_clear else 0.0


def _without(columns: Array, values: Array) -> Array:
    """Return what these columns cannot explain."""
    return values - columns @ np.linalg.lstsq(columns, values, rcond=1e-3)[0]


def _words(scale: Array) -> str:
    return " ".join(f"{x:.4g}" for x in (scale[:1] if np.ptp(scale) == 0 else scale))
