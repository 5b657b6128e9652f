"""`external` is JᵀW of the contact alone, and `holding` is gravity less that."""

from typing import TYPE_CHECKING

import numpy as np

from wrench_tools.errors import Cause
from wrench_tools.problems import Notices
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.torques.loaded_link import loaded_link
from wrench_tools.stages.torques.torque_stage import TorqueStage

if TYPE_CHECKING:
    from wrench_tools.robot.tree import Tree

_TARED = "the wrench was zeroed in one pose, so the torques are right in that pose only"


class ContactTorques(TorqueStage):
    name = "external"
    _doubt = _tared = ""

    def prepare(self, context: Context) -> None:
        given, model = context.convention, self._model
        link = loaded_link(self.cell.poses.extended, given, bool(context.tool.payload))
        super().prepare(context)
        tree, frame = self._tree, model.prefix + link
        histories = model.chain(self._root, frame).histories
        self._groups = [group for group in model.groups if group in histories]
        self._frame, self._to_link = tree.frame(link), Route(self.poses, given, (frame, frame))
        self._tool: Tree | None = None  # if its weight is in the wrench
        if given.weight == "included":
            self._tool = tree.with_only(tree.links_from(link))
            above = tree.joints_between(tree.root, link)
            self._carries_tool = np.isin(range(len(tree.joints)), above) * 1.0
        self._doubt, self._tared = "", _TARED if given.weight == "tared" else ""
        is_outside = given.acts_on not in (link, frame)
        if self._tool and is_outside and (mass := tree.inertials[link].mass):
            self._doubt = (
                f"{given.acts_on!r} is not in the URDF. It hangs from {link!r}, whose {mass:g} kg "
                "now count as part of the tool. If that is wrong, set input.acts_on"
            )

    def run(self, sample: Sample) -> None:
        tree, q = self._tree, self._positions(sample, self._groups)
        external = np.dot(
            self._to_link.follow(sample.wrench, sample), tree.jacobian(q, self._frame)
        )
        if self._tool:  # the joints feel the tool's weight as the opposite of what holds it
            if not self._root_T_world.fixed:
                self._tool.model.gravity = tree.model.gravity
            external += self._carries_tool * self._tool.gravity_torques(q)
        self._emit("external", sample, q, external)
        if not self._no_masses:
            holding = tree.gravity_torques(q) - external
            self._emit("holding", sample, q, holding)
            self._note_load(holding)

    def warnings(self) -> Notices:
        return super().warnings() | {
            Cause.ASSUMED_LINK: self._doubt,
            Cause.TARED_INPUT: self._tared,
        }
