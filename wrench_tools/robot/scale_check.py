"""Does a wrong scale explain the joints' efforts? The arm's own weight is the evidence.

With a wrong scale, the efforts are a multiple of the gravity torques. A contact or a payload adds
to those torques in other proportions. What a steady force explains as well counts as a contact.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.spatial.arrays import Array

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

FAR = 5.0  # no arm carries a load that multiplies its own gravity torques by this much
_PERIOD, _PAUSE = 50_000_000, 1_000_000_000  # ns. After a pause, the driver may have new settings
_PROOF = 4  # periods in a row: in fast motion, one sample can agree by chance
_LOADED = 0.2  # of the largest gravity torques: in a lighter pose, friction hides the weight
_CLEARLY = 2.0  # a force must leave this many times the error that the scale leaves
_ALIKE = 0.3  # the least cosine between the efforts and the gravity torques


class ScaleCheck:
    """Takes one sample at a time. Once the efforts have agreed with the model, none is refused."""

    def __init__(self, tree: Tree, link: str, joints: list[int]) -> None:
        self._tree, self._frame, self._joints = tree, tree.frame(link), joints
        postures = np.random.default_rng(0).uniform(-np.pi, np.pi, (20, len(tree.joints)))
        largest = max(float(np.linalg.norm(tree.gravity_torques(q)[joints])) for q in postures)
        self._least_weight, self._most_load = max(_LOADED * largest, 0.5), FAR * largest
        self._time = 0
        self._start()

    def check(self, time: int, q: Array, torques: Array) -> None:
        """Take the scaled efforts, and raise `SampleError` while their scale is wrong."""
        if not 0 <= time - self._time < _PERIOD:
            if abs(time - self._time) > _PAUSE:
                self._start()
            self._time = time
            if self._agreements < _PROOF:
                self._add(q, torques[self._joints])
        if self._factor:
            raise SampleError(
                Cause.WRONG_EFFORT_SCALE,
                f"the scaled efforts are {self._factor:.2g} times the torques that hold the arm. "
                "Set estimate.effort_scale, which overrides the arm file's: 1 if effort is in N·m, "
                "or each joint's N·m/A if it is a current. On a UR, the driver's "
                "use_currents_as_efforts says which. If the scale is right, correct the masses",
            )

    def _start(self) -> None:
        self._agreements, self._factor, self._count = 0, 0.0, 0
        self._rows: Array = np.zeros((0, 5))  # of a force's three torques, gravity and the effort

    def _add(self, q: Array, torques: Array) -> None:
        tree, joints = self._tree, self._joints
        gravity = tree.gravity_torques(q)[joints]
        if (weight := np.linalg.norm(gravity)) < self._least_weight:
            return
        agrees = np.linalg.norm(torques - gravity) < weight / 2
        self._agreements = self._agreements + 1 if agrees else 0
        if self._agreements == _PROOF:
            self._factor = 0.0
            return
        root_R_link = tree.placement(q, tree.frame(tree.root), self._frame).rotation
        by_force = (root_R_link @ tree.jacobian(q, self._frame)[:3, joints]).T
        new_rows = np.column_stack([by_force, gravity, torques])
        # QR keeps five rows that give the same least squares as all the samples.
        self._rows = np.asarray(np.linalg.qr(np.vstack([self._rows, new_rows]), mode="r"))
        self._count += 1
        self._factor = self._wrong_factor()

    def _wrong_factor(self) -> float:
        """Return the efforts over the gravity torques, or 0 if a contact can explain them."""
        by_force, gravity, torques = self._rows[:, :3], self._rows[:, 3], self._rows[:, 4]
        factor, size = gravity @ torques / (gravity @ gravity), np.linalg.norm(torques)
        if 1 / FAR < abs(factor) < FAR or abs(factor) * np.linalg.norm(gravity) < _ALIKE * size:
            return 0.0
        force = np.linalg.lstsq(by_force, torques - gravity, rcond=None)[0]
        left_by_force = np.linalg.norm(torques - gravity - by_force @ force)
        left_by_scale = np.linalg.norm(torques - factor * gravity)
        is_too_heavy = size > self._most_load * self._count**0.5
        fits_better = _CLEARLY * left_by_scale < left_by_force
        is_wrong = left_by_force > 0.01 * size and (is_too_heavy or fits_better)
        return float(factor) if is_wrong or self._factor else 0.0
