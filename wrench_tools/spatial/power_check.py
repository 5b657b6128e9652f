"""A test of any wrench transform: it must preserve power."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array, skew
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Twist, Wrench


@dataclass(frozen=True)
class PowerCheck:
    """True if the transform passed. `error` is the largest power error found, in watts."""

    passed: bool
    error: float
    verdict: str

    def __bool__(self) -> bool:
        return self.passed


def check_power(
    transform: Callable[[Pose, Wrench], Wrench], a_T_b: Pose | None = None, tolerance: float = 1e-9
) -> PowerCheck:
    """Test `transform(a_T_b, wrench_in_b)`, which should return the wrench in a.

    Six unit wrenches and one mixed wrench each meet six independent unit twists; the power must be
    the same in both frames to `tolerance` watts. The default pose reveals every mistake.
    """
    if a_T_b is None:
        a_T_b = Pose.from_xyz_rpy((0.3, -0.7, 0.5), (0.4, -0.9, 1.3))
    if a_T_b.shape:
        raise WrenchToolsError("the power check takes one pose, not a batch")
    loads = np.vstack([np.eye(6), (-2, 3, -0.5, 0.7, -1.5, 1)])
    wrenches_in_b = Wrench.from_vector(loads, "force_torque")
    results = [transform(a_T_b, wrenches_in_b[k]) for k in range(len(loads))]
    if not all(isinstance(result, Wrench) and not result.shape for result in results):
        raise WrenchToolsError("the transform must return one Wrench")
    answers = np.array([result.as_vector("force_torque") for result in results])

    twists_in_b = Twist.from_vector(np.eye(6), "linear_angular")
    power_in_a = Wrench.from_vector(answers, "force_torque")[:, None].power(a_T_b @ twists_in_b)
    error = float(abs(power_in_a - wrenches_in_b[:, None].power(twists_in_b)).max())
    if error <= tolerance:
        return PowerCheck(True, error, "power is preserved for six independent twists")
    matrix, slack = answers[:6].T, min(10 * tolerance, error / 10)
    if abs(matrix @ loads[6] - answers[6]).max() > max(slack, 10 * tolerance):
        return PowerCheck(False, error, "it is not linear: it adds an offset, or clips")
    return PowerCheck(False, error, _mistake(matrix, a_T_b, slack))


def _mistake(matrix: Array, a_T_b: Pose, slack: float) -> str:
    R, P, zero, eye = a_T_b.rotation, skew(a_T_b.position), np.zeros((3, 3)), np.eye(3)

    def wrench_map(rotation: Array, lever: Array) -> Array:
        return np.block([[rotation, zero], [lever, rotation]])

    right = wrench_map(R, P @ R)
    usual = {
        "it only rotates: the torque lacks the lever term p × f": wrench_map(R, zero),
        "it returns its input": np.eye(6),
        "it only shifts: the axes are not rotated": wrench_map(eye, P),
        "it uses the inverse pose, b_T_a": np.linalg.inv(right),
        "it uses the transposed rotation": wrench_map(R.T, P @ R.T),
        "the lever term is reversed: f × p instead of p × f": wrench_map(R, -P @ R),
        "the lever term uses the force before it is rotated": wrench_map(R, P),
        "it shifts before it rotates, so p is taken in the wrong axes": wrench_map(R, R @ P),
        "force and torque are in the wrong order, or it uses the twist's matrix": (
            a_T_b.wrench_matrix("torque_force")
        ),
        "it uses the transpose of the wrench's matrix": right.T,
        "the sign is reversed": -right,
    }
    for words, candidate in usual.items():
        if abs(matrix - candidate).max() <= slack:
            return words
    parts = {"force": slice(0, 3), "torque": slice(3, 6)}
    wrong = [
        f"the {out} that a {into} causes"
        for out, rows in parts.items()
        for into, columns in parts.items()
        if abs(matrix - right)[rows, columns].max() > slack
    ]
    return f"it gets wrong {' and '.join(wrong)}" if wrong else "it is slightly inexact throughout"
