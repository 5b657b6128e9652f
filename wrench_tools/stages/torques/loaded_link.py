"""Which link a wrench loads, and the robot's model with the tool on that link."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause, SampleError
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.robot.urdf import Inertial
from wrench_tools.spatial.convention import Convention
from wrench_tools.stages.base.route import input_chain
from wrench_tools.stages.base.sample import Context
from wrench_tools.tool.state import Body, ToolState

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


def with_tool(poses: ExtendedPoses, context: Context) -> Tree:
    """Return a new model that carries the payload and the part.

    The payload replaces the URDF's masses from `acts_on` on, and the part is added.
    """
    tree, tool, given = poses.model.tree, context.tool, context.convention
    changes = {}
    if tool.payload:
        acts_on = None if "acts_on" in given.assumed else given.acts_on
        assumed = () if acts_on else ("acts_on",)
        given = Convention(tool.frame, tool.frame, acts_on or tool.frame, assumed=assumed)
        link = loaded_link(poses, given, has_payload=True)
        changes = dict.fromkeys(tree.links_from(link), Inertial())
        changes[link] = _in_link(poses, link, tool.payload, tool.frame)
    tree = tree.with_inertials(changes)
    add_part(tree, poses, tool)
    return tree


def add_part(tree: Tree, poses: ExtendedPoses, tool: ToolState) -> None:
    if tool.part:
        link = poses.model.require_link(poses.carrier(tool.frame))
        tree.add_load(link, _in_link(poses, link, tool.part, tool.frame))


def _in_link(poses: ExtendedPoses, link: str, body: Body, frame: str) -> Inertial:
    link_T_frame = poses.chain(poses.model.prefix + link, frame).fixed
    if link_T_frame is None:
        raise SampleError(
            Cause.UNKNOWN_LINK, f"the tool's frame {frame!r} is not fixed to {link!r}"
        )
    mass, com, inertia, _ = body.moved(link_T_frame)
    tensor = np.reshape(inertia, (3, 3))
    return Inertial(mass, com, xx_xy_yy_xz_yz_zz=tuple(tensor[np.tril_indices(3)]))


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
        if masses_matter and (heavy := heavy_neighbour(tree, link)):
            raise _which_link(f"{link!r} has no mass, but {heavy!r} beside it has")
    return link


def heavy_neighbour(tree: Tree, link: str) -> str | None:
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
