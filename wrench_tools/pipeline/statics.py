"""The statics node's work: joint states and wrenches to joint torques."""

from __future__ import annotations

from collections.abc import Callable
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from wrench_tools.cdr import JointSample
from wrench_tools.errors import SampleError, listed
from wrench_tools.pipeline.contact import Contact, gravity_chain, mount_payload
from wrench_tools.pipeline.lane import Lane, Step, Tally
from wrench_tools.pipeline.settings import Compensation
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

    def __init__(
        self, poses: ExtendedPoses, settings: Compensation, acts_on: str, send: Send
    ) -> None:
        self._poses, self._model, self._settings, self._send = poses, poses.model, settings, send
        self._acts_on, self.doubt = acts_on, ""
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
        mount_payload(self._poses, self._settings, self._acts_on)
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
        contact, update_gravity = Contact(self._poses, self._settings, given), self._plan_gravity()
        if self._settings.payload and self._acts_on != contact.link:  # a sibling knew better
            self._acts_on = contact.link
            self.joint_lane.plan_again()
        tree, self.doubt = self._model.tree, contact.doubt

        def step(stamp: int, time: int, wrench: Six) -> None:
            q, in_link = self._model.positions(time, contact.joints), contact.to_link(time, wrench)
            update_gravity(time)
            external = contact.torques(q, in_link)
            self._send("external", stamp, q, external)
            self._send("holding", stamp, q, tree.gravity_torques(q) - external)

        return step

    def _plan_gravity(self) -> Callable[[Any], None]:
        tree, gravity = self._model.tree, self._settings.gravity
        chain = gravity_chain(self._poses, gravity)
        if chain.fixed:
            tree.set_gravity(flat.turn(chain.fixed, *gravity.vector))
            return lambda _: None
        return lambda time: tree.set_gravity(flat.turn(chain.at(time), *gravity.vector))


def _no_velocity(tree: Tree, v: Array) -> SampleError:
    def words() -> str:
        names = (name for name, rate in zip(tree.joints, v, strict=True) if not rate**2 < LARGEST)
        return f"~/coriolis is silent, because joint_states has no velocity for {listed(names)}"

    return SampleError("no velocity", words)
