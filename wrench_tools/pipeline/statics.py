"""The statics node's work: joint states and wrenches to joint torques."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np

from wrench_tools.cdr import JointSample
from wrench_tools.config.settings import Compensation
from wrench_tools.errors import SampleError, listed
from wrench_tools.pipeline.contact import Contact, gravity_chain, mount_payload
from wrench_tools.pipeline.estimator import Estimator
from wrench_tools.pipeline.lane import Lane, Step, Tally
from wrench_tools.robot.extended_poses import ExtendedPoses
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
        self.estimator: Estimator | None = None
        self._velocities: dict[str, float] = {}
        self._efforts: dict[str, float] = {}

    def push_joint_state(self, state: JointSample) -> None:
        """Take a joint state that the pose source already has."""
        self._velocities = self._merged(self._velocities, state.names, state.velocity)
        if self.estimator:
            self._efforts = self._merged(self._efforts, state.names, state.effort)
        self.joint_lane.push(state.stamp, state.stamp, (self._velocities, self._efforts), None)

    def _merged(
        self, old: dict[str, float], names: Sequence[str], values: Sequence[float]
    ) -> dict[str, float]:
        new = old | dict(
            zip(names, values if len(values) == len(names) else repeat(nan), strict=False)
        )
        return {name: new.get(name, nan) for name in self._model.tree.joints}

    def _plan_joint_state(self, _: None) -> Step:
        mount_payload(self._poses, self._settings, self._acts_on)
        tree, update_gravity = self._model.tree, self._plan_gravity()
        estimate = self.estimator and self.estimator.plan()

        def step(stamp: int, time: int, measured: tuple[dict[str, float], ...]) -> None:
            q, (velocities, efforts) = self._model.positions(time), measured
            update_gravity(time)
            expected = tree.gravity_torques(q)
            self._send("gravity", stamp, q, expected)
            self.coriolis.received += 1
            v = np.array([velocities.get(name, nan) for name in tree.joints])
            if v.dot(v) < LARGEST:
                coriolis = tree.coriolis_torques(q, v)
                self._send("coriolis", stamp, q, coriolis)
                self.coriolis.published += 1
                expected = expected + coriolis
            else:
                self.coriolis.drop(_no_velocity(tree, v))
            if estimate:
                estimate(stamp, q, expected, efforts)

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
