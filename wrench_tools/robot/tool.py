"""Putting a calibrated payload in place of the tool that a URDF describes."""

import numpy as np

from wrench_tools.robot.tree import Tree
from wrench_tools.robot.urdf import Inertial
from wrench_tools.spatial.flat import FlatPose
from wrench_tools.spatial.payload import Payload


def mount(tree: Tree, link: str, payload: Payload, link_T_frame: FlatPose) -> None:
    """Give `link` the payload, and the links beyond it no mass, in place of any earlier payload."""
    rotation, position = np.reshape(link_T_frame[:9], (3, 3)), np.array(link_T_frame[9:])
    tensor = (
        np.zeros((3, 3)) if payload.inertia is None else rotation @ payload.inertia @ rotation.T
    )
    tool = Inertial(
        mass=payload.mass,
        xyz=tuple(rotation @ payload.com + position),
        xx_xy_yy_xz_yz_zz=tuple(tensor[np.tril_indices(3)]),
    )
    emptied = dict.fromkeys(tree.links_from(link), Inertial())
    tree.set_inertials(tree.description.links | emptied | {link: tool})
