"""Which link a wrench loads, and the joint torques that it causes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.config.settings import Compensation, Gravity
from wrench_tools.errors import SampleError
from wrench_tools.frames.source import Chain
from wrench_tools.pipeline.route import input_chain, route
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.robot.tool import mount
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree


class Contact:
    """For wrenches of one convention: their `link`, the `joints` that move it, the way there."""

    def __init__(self, poses: ExtendedPoses, settings: Compensation, given: Convention) -> None:
        self._tree = tree = poses.model.tree
        self.link = link = loaded_link(poses, given, bool(settings.payload))
        mount_payload(poses, settings, link)
        self.joints = tree.joints_between(tree.root, link)
        self.to_link = route(poses, given, poses.model.prefix + link, poses.model.prefix + link)
        self._frame = tree.frame(link)
        self._tool = tree.bodies(tree.links_from(link)) if given.weight == "included" else []
        self.doubt = ""
        outside = given.acts_on not in (link, poses.model.prefix + link)
        if self._tool and outside and (mass := tree.inertials[link].mass):
            self.doubt = (
                f"{given.acts_on!r} is not in the URDF, so the {mass:g} kg of {link!r}, which it "
                "hangs from, count as the tool's. If that is wrong, set input.acts_on"
            )

    def torques(self, q: Array, wrench_in_link: Six) -> Array:
        """Return JᵀW for the contact alone."""
        contact = np.array(wrench_in_link)
        if self._tool:
            contact -= self._tree.weight(q, self._tool, self._frame)
        return contact.dot(self._tree.jacobian(q, self._frame))


def gravity_chain(poses: ExtendedPoses, gravity: Gravity) -> Chain:
    if not poses.model.tree.joints:
        raise SampleError("no robot model", "the robot's URDF has no joint that moves")
    return poses.chain(poses.root(), gravity.frame or poses.root())


def mount_payload(poses: ExtendedPoses, settings: Compensation, acts_on: str) -> None:
    """Put the payload, if there is one, in place of the URDF's masses from `acts_on` on."""
    if payload := settings.payload:
        guess = Convention(payload.frame, payload.frame, payload.frame, assumed=("acts_on",))
        given = Convention(payload.frame, payload.frame, acts_on) if acts_on else guess
        link = loaded_link(poses, given, True)
        link_T_frame = poses.chain(poses.model.prefix + link, payload.frame).fixed
        if link_T_frame is None:
            raise SampleError(
                "unknown link", f"the payload's frame {payload.frame!r} is not fixed to {link!r}"
            )
        mount(poses.model.tree, link, payload, link_T_frame)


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
        "unknown link", f"{reason}. Set input.acts_on to the first link beyond the sensor"
    )
