"""The statics node's work: joint states and wrenches to joint torques."""

from __future__ import annotations

from collections.abc import Callable
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from wrench_tools.cdr import JointSample
from wrench_tools.errors import SampleError, listed
from wrench_tools.pipeline.lane import Lane, Step, Tally
from wrench_tools.pipeline.route import input_chain, route
from wrench_tools.pipeline.settings import Gravity
from wrench_tools.robot.beyond import ExtendedPoses
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import LARGEST, Six

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

Send = Callable[[str, int, Array, Array], None]  # the output's name, stamp, positions, torques


class Statics:
    """Sends `gravity` and `coriolis` for a joint state, `external` and `holding` for a wrench."""

    def __init__(self, poses: ExtendedPoses, gravity: Gravity, send: Send) -> None:
        self._poses, self._model, self._gravity, self._send = poses, poses.model, gravity, send
        self.joint_lane = Lane("gravity", self._plan_joint_state, poses)
        self.wrench_lane = Lane("external", self._plan_wrench, poses)
        self.coriolis = Tally("coriolis")
        self._velocities: dict[str, float] = {}

    def push_joint_state(self, state: JointSample) -> None:
        """Take a joint state that the pose source already has."""
        names, velocities = self._model.tree.joints, self._velocities
        if len(state.velocity) == len(state.names):
            velocities.update(zip(state.names, state.velocity, strict=True))
        else:
            velocities.update(dict.fromkeys(state.names, nan))
        self._velocities = {name: velocities.get(name, nan) for name in names}
        self.joint_lane.push(state.stamp, state.stamp, self._velocities.copy(), None)

    def _plan_joint_state(self, _: None) -> Step:
        tree, update_gravity = self._model.tree, self._plan_gravity()

        def step(stamp: int, time: int, velocities: dict[str, float]) -> None:
            q = self._model.positions(time)
            update_gravity(time)
            self._send("gravity", stamp, q, tree.gravity_torques(q))
            self.coriolis.received += 1
            v = np.array([velocities.get(name, nan) for name in tree.joints])
            if v.dot(v) < LARGEST:
                self._send("coriolis", stamp, q, tree.coriolis_torques(q, v))
                self.coriolis.published += 1
            else:
                self.coriolis.drop(_no_velocity(tree, v))

        return step

    def _plan_wrench(self, given: Convention) -> Step:
        tree, update_gravity = self._model.tree, self._plan_gravity()
        link = loaded_link(self._poses, given)
        frame, exact = tree.frame(link), tree.joints_between(tree.root, link)
        to_link = route(self._poses, given, self._model.prefix + link, self._model.prefix + link)
        tool = tree.bodies(tree.links_from(link)) if given.weight == "included" else []

        def step(stamp: int, time: int, wrench: Six) -> None:
            q = self._model.positions(time, exact)
            contact_in_link = np.array(to_link(time, wrench))
            update_gravity(time)
            if tool:
                contact_in_link -= tree.weight(q, tool, frame)
            external = contact_in_link.dot(tree.jacobian(q, frame))
            self._send("external", stamp, q, external)
            self._send("holding", stamp, q, tree.gravity_torques(q) - external)

        return step

    def _plan_gravity(self) -> Callable[[Any], None]:
        tree, gravity = self._model.tree, self._gravity
        if not tree.joints:
            raise SampleError("no robot model", "the robot's URDF has no joint that moves")
        root = self._model.prefix + tree.root
        chain = self._poses.chain(root, gravity.frame or root)
        if chain.fixed:
            tree.set_gravity(flat.turn(chain.fixed, *gravity.vector))
            return lambda _: None
        return lambda time: tree.set_gravity(flat.turn(chain.at(time), *gravity.vector))


def loaded_link(poses: ExtendedPoses, given: Convention) -> str:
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
        if given.weight == "included" and (heavy := _heavy_neighbour(tree, link)):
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


def _no_velocity(tree: Tree, v: Array) -> SampleError:
    def words() -> str:
        names = (name for name, rate in zip(tree.joints, v, strict=True) if not rate**2 < LARGEST)
        return f"~/coriolis is silent, because joint_states has no velocity for {listed(names)}"

    return SampleError("no velocity", words)
