"""How much each joint's position matters to the torques of gravity."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_HEAVY = 10.0  # N·m for each radian or metre
_POSES = 4


def leverage(tree: Tree) -> list[float]:
    """Return a weight for each joint, in tenths from 0 to 1.

    It is 1 for the joints of an arm, small for a finger, and 0 for a balanced spindle.
    """
    tree, largest = tree.with_inertials({}), np.zeros(len(tree.joints))
    for q in np.random.default_rng(0).uniform(-1, 1, (_POSES, len(tree.joints))):
        torques = []
        for gravity in 9.81 * np.eye(3):
            tree.set_gravity(gravity)
            torques.append(tree.gravity_torques(q))
        largest = np.maximum(largest, np.linalg.norm(torques, axis=0))
    heavy = min(_HEAVY, largest.max(initial=0)) or _HEAVY
    return [round(min(each / heavy, 1.0), 1) for each in largest.tolist()]
