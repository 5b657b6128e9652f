"""Comparing the weighed part and the touch with what really happened."""

from math import dist, hypot

import yaml
from rclpy.node import Node
from std_msgs.msg import Bool, String

from wrench_tools import demo
from wrench_tools.demo import story
from wrench_tools.demo.steps import Step
from wrench_tools.demo.truth import Truth
from wrench_tools.nodes import topics
from wrench_tools.tool.state import Body
from wrench_tools.tool.text import ToolMessage


class PartChecker:
    """`errors` and `stopped_at` stay empty until the demo has come that far."""

    def __init__(self, node: Node) -> None:
        parameters = yaml.safe_load(demo.PARAMETERS.read_text())["/**/wrench_transformer"]
        self.threshold: float = parameters["ros__parameters"]["touch"]["force"]
        self.step, self.touch, self.ready = Step.START, False, False
        self.held: Body | None = None
        self.errors: dict[str, float] = {}
        self.stopped_at: float | None = None  # the tray's true force where the guarded move ended
        self.is_finished = False
        self._is_touch_wrong, self._force = False, 0.0
        latched = topics.latched(20)
        node.create_subscription(String, "wrench_transformer/tool", self._on_tool, latched)
        node.create_subscription(Bool, "wrench_transformer/touch", self._on_touch, latched)
        node.create_subscription(Bool, "wrench_transformer/ready", self._on_ready, latched)

    @property
    def is_touch_right(self) -> bool:
        """There was no touch while the part was carried, and none before the threshold."""
        stopped_early = self.stopped_at is not None and self.stopped_at < self.threshold
        return not (self._is_touch_wrong or stopped_early)

    def follow(self, truth: Truth) -> None:
        before, self.step = self.step, truth.step
        if (before, self.step) == (Step.CARRY, Step.TOUCH_DOWN):
            mass, com = (self.held.mass, self.held.com) if self.held else (0.0, (0.0, 0.0, 0.0))
            self.errors = {"part_mass": abs(mass - story.PART_MASS)}
            self.errors["part_com"] = dist(com, story.PART_COM)
        elif (before, self.step) == (Step.TOUCH_DOWN, Step.LET_GO):
            self.stopped_at = self._force
        elif (before, self.step) == (Step.LEAVE, Step.PUSH):
            self.is_finished = bool(self.errors)
        self._force = hypot(*truth.contact[:3])

    def _on_tool(self, message: String) -> None:
        self.held = ToolMessage.from_json(message.data).present.part

    def _on_touch(self, message: Bool) -> None:
        self.touch = message.data
        self._is_touch_wrong |= self.touch and self.step == Step.CARRY

    def _on_ready(self, message: Bool) -> None:
        self.ready = message.data
