"""Which link a wrench loads, and the robot's model with the tool on that link."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.pipeline.route import input_chain
from wrench_tools.pipeline.sample import Context
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.robot.urdf import Inertial
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import as_array

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


def with_tool(poses: ExtendedPoses, context: Context) -> Tree:
    """Return a new model, in which the payload replaces the URDF's masses from `acts_on` on."""
    tree, body, given = poses.model.tree, context.tool.payload, context.convention
    if body is None:
        return tree.with_inertials({})
    acts_on = None if "acts_on" in given.assumed else given.acts_on
    assumed = () if acts_on else ("acts_on",)
    given = Convention(body.frame, body.frame, acts_on or body.frame, assumed=assumed)
    link = loaded_link(poses, given, has_payload=True)
    link_T_frame = poses.chain(poses.model.prefix + link, body.frame).fixed
    if link_T_frame is None:
        raise SampleError(
            Cause.UNKNOWN_LINK, f"the payload's frame {body.frame!r} is not fixed to {link!r}"
        )
    rotation, position = as_array(link_T_frame[:9]).reshape(3, 3), as_array(link_T_frame[9:])
    tensor = rotation @ np.reshape(body.inertia, (3, 3)) @ rotation.T
    inertial = Inertial(
        mass=body.mass,
        xyz=tuple(rotation @ body.com + position),
        xx_xy_yy_xz_yz_zz=tuple(tensor[np.tril_indices(3)]),
    )
    return tree.with_inertials(dict.fromkeys(tree.links_from(link), Inertial()) | {link: inertial})


def loaded_link(poses: ExtendedPoses, given: Convention, has_payload: bool) -> str:
    """Return the link that a wrench acts on, unless that would be a guess and likely wrong."""
    model, tree = poses.model, poses.model.tree
    for frame in (given.axes, given.about):
        input_chain(poses, given, frame, frame)
    if given.acts_on is None:
        raise _which_link("the input does not say which link its wrench acts on")
    if given.acts_on in tree.description.links:
        link = given.acts_on
    else:
        link = model.require_link(poses.carrier(given.acts_on))
    if "acts_on" in given.assumed or given.acts_on not in (link, model.prefix + link):
        if not tree.joints_between(tree.root, link):
            raise _which_link(f"{given.acts_on!r} hangs from {link!r}, which no joint moves")
        masses_matter = has_payload or given.weight == "included"
        if masses_matter and (heavy := _heavy_neighbour(tree, link)):
            raise _which_link(f"{link!r} has no mass, but {heavy!r} beside it has")
    return link


def _heavy_neighbour(tree: Tree, link: str) -> str | None:
    """Return a branch with mass that forks off just above a massless one."""
    links, joint_above = tree.description.links, tree.description.joint_above

    def has_mass(branch: str) -> bool:
        return any(links[each].mass for each in tree.links_from(branch))

    while link in joint_above and joint_above[link].kind == "fixed" and not has_mass(link):
        link = tree.parents[link]
        for child, parent in tree.parents.items():
            if parent == link and has_mass(child):
                return child
    return None


def _which_link(reason: str) -> SampleError:
    return SampleError(
        Cause.UNKNOWN_LINK, f"{reason}. Set input.acts_on to the first link beyond the sensor"
    )
