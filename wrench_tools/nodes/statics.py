"""`wrench_statics`: the joint torques of gravity, of motion and of the contact."""

from collections.abc import Sequence
from time import monotonic

import numpy as np
from sensor_msgs.msg import JointState

from wrench_tools import cdr, messages
from wrench_tools.config.parameters import STATICS
from wrench_tools.errors import Cause
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.nodes.tool_follower import ToolFollower
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.base.results import Result, TorqueResult, WrenchResult
from wrench_tools.stages.torques.estimate import TORQUES

_RVIZ_PERIOD = 0.04  # seconds
_RVIZ_START = 2.0  # seconds to load the URDF. An earlier message turns a display red for good


class StaticsNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__(STATICS)
        self._senders = {
            name: raw_sender(topics.offer(self.node, JointState, f"~/{name}"))
            for name in ("gravity", "coriolis", "external", "holding")
        }
        if self.pipeline.estimator:
            self._senders[TORQUES] = raw_sender(topics.offer(self.node, JointState, f"~/{TORQUES}"))
            self._estimated = WrenchPublisher(self.node, "estimated")
        self._for_rviz = {
            name: self.node.create_publisher(JointState, f"~/rviz/{name}", 10)
            for name in ("external", "holding")
        }
        self._unheard_at = dict.fromkeys(self._for_rviz, monotonic())
        self._newest: dict[str, TorqueResult] = {}
        self._loads: dict[str, list[Array]] = {"gravity": [], "holding": []}
        self._loads_version = self.poses.model.version
        self._follower = ToolFollower(
            self.node, self.loop, self.wrench_topic, self.pipeline.keeper, self.health
        )

    def on_poses(self, joint_state: messages.JointState | None) -> None:
        if joint_state and self.pipeline.keeper.is_awaited:
            self._follower.start_grace()
        super().on_poses(joint_state)

    def publish(self, results: Sequence[Result]) -> None:
        for each in results:
            if isinstance(each, WrenchResult):
                self._estimated.publish(each)
            if not isinstance(each, TorqueResult):
                continue
            data = cdr.write_efforts(
                int(each.stamp), each.frame, each.joints, each.positions, each.torques
            )
            self._senders[each.name](data)
            self._newest[each.name] = each
            if each.name in self._loads:
                self._loads[each.name].append(each.torques)

    def work(self) -> None:
        self._follower.tick()
        super().work()
        self._warn_of_loads()
        self._show_in_rviz()
        if self.pipeline.contact.doubt:
            self.health.report(Cause.ASSUMED_LINK, self.pipeline.contact.doubt)
        if (sample := self.pipeline.last_sample) and sample.context.convention.weight == "tared":
            self.health.report(
                Cause.TARED_INPUT,
                "the wrench was zeroed in one pose, so the torques are right in that pose only",
            )

    def _show_in_rviz(self) -> None:
        """Repeat the newest torques with the stamp 0, which rviz reads as "the latest poses".

        rviz's Effort display does not wait for the links' poses, so a true stamp is too new for it.
        """
        for name, publisher in self._for_rviz.items():
            each, now = self._newest.pop(name, None), monotonic()
            if not publisher.get_subscription_count():
                self._unheard_at[name] = now
            elif each and now - self._unheard_at[name] > _RVIZ_START:
                publisher.publish(
                    cdr.write_efforts(0, each.frame, each.joints, each.positions, each.torques)
                )
                self.loop.tick_within(_RVIZ_PERIOD)

    def _warn_of_loads(self) -> None:
        """Judge every sample since the last tick; without a wrench, gravity is the whole load."""
        loads, model = self._loads["holding"] or self._loads["gravity"], self.poses.model
        version, self._loads_version = self._loads_version, model.version
        self._loads = {"gravity": [], "holding": []}
        if not loads or version != model.version:
            return
        peaks = np.abs(loads).max(axis=0).tolist()
        if near := model.tree.near_effort_limits(peaks, self.values["effort_warning"]):
            self.health.report(Cause.NEAR_THE_EFFORT_LIMIT, near)
