"""`wrench_statics`: the joint torques of gravity, of motion and of the contact."""

from collections.abc import Sequence
from time import monotonic

from sensor_msgs.msg import JointState

from wrench_tools import cdr
from wrench_tools.config.parameters import STATICS
from wrench_tools.nodes import topics
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.nodes.tool_follower import ToolFollower
from wrench_tools.nodes.tool_services import ToolServices
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.pipeline import lists
from wrench_tools.stages.base.results import Result, TorqueResult, WrenchResult
from wrench_tools.stages.torques.estimate import TORQUES

_RVIZ_PERIOD = 0.04  # seconds
_RVIZ_START = 2.0  # seconds to load the URDF. An earlier message turns a display red for good


class StaticsNode(WrenchNode):
    def __init__(self) -> None:
        super().__init__(STATICS, lists.statics)
        self._senders = {
            name: raw_sender(topics.offer(self.node, JointState, f"~/{name}"))
            for name in ("gravity", "coriolis", "external", "holding")
        }
        if self.cell.settings.estimate:
            self._senders[TORQUES] = raw_sender(topics.offer(self.node, JointState, f"~/{TORQUES}"))
            self._estimated = WrenchPublisher(self.node, "estimated")
        self._for_rviz = {
            name: self.node.create_publisher(JointState, f"~/rviz/{name}", 10)
            for name in ("external", "holding")
        }
        self._unheard_at = dict.fromkeys(self._for_rviz, monotonic())
        self._newest: dict[str, TorqueResult] = {}
        self._services = ToolServices(self)
        self._follower = ToolFollower(self, self._services)

    def publish(self, results: Sequence[Result]) -> None:
        for each in results:
            if isinstance(each, TorqueResult):
                data = cdr.write_efforts(
                    each.stamp, each.frame, each.joints, each.positions, each.torques
                )
                self._senders[each.name](data)
                self._newest[each.name] = each
            elif isinstance(each, WrenchResult):
                self._estimated.publish(each)

    def work(self) -> None:
        self._follower.tick()
        super().work()
        self._services.tick()
        self._show_in_rviz()
        self.health.details["tool: follows"] = self._follower.followed_topic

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
