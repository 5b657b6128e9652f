"""`wrench_statics`: the joint torques of gravity, of motion and of the contact."""

from collections.abc import Sequence
from time import monotonic

from sensor_msgs.msg import JointState
from visualization_msgs.msg import MarkerArray

from wrench_tools import cdr
from wrench_tools.config.parameters import STATICS
from wrench_tools.nodes import topics, torque_markers
from wrench_tools.nodes.loop import raw_sender
from wrench_tools.nodes.markers import WHILE_DRAWING, picture
from wrench_tools.nodes.tool_follower import ToolFollower
from wrench_tools.nodes.tool_services import ToolServices
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.nodes.wrench_publisher import WrenchPublisher
from wrench_tools.pipeline import lists
from wrench_tools.stages.base.results import Result, TorqueResult, WrenchResult
from wrench_tools.stages.torques.estimate import TORQUES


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
        self._markers = {
            name: self.node.create_publisher(MarkerArray, f"~/{name}_markers", 10)
            for name in torque_markers.STYLES
        }
        self._next_picture = 0.0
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
        self._draw()
        self.health.details["tool: follows"] = self._follower.followed_topic

    def _draw(self) -> None:
        """Each result is drawn only once, so the arrows expire when the torques stop."""
        if (wait := self._next_picture - monotonic()) > 0:
            self.loop.tick_within(wait)
            return
        robot, prefix = self.poses.description, self.poses.settings.frame_prefix
        for name, publisher in self._markers.items():
            result = self._newest.pop(name, None)
            if result and robot and publisher.get_subscription_count():
                arrows = torque_markers.arrows(result, robot, prefix, self.values["effort_warning"])
                publisher.publish(picture(arrows))
                self._next_picture = monotonic() + WHILE_DRAWING
                self.loop.tick_within(WHILE_DRAWING)
