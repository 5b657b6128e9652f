"""What the nodes share: parameters, the clock, the way in for wrenches, and the tick."""

from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from wrench_tools.config import parameters
from wrench_tools.config.settings import Compensation, Input, timing_of
from wrench_tools.frames.source import PoseSource
from wrench_tools.nodes.clock import Clock
from wrench_tools.nodes.health import Health
from wrench_tools.nodes.loop import Loop, given_parameters
from wrench_tools.nodes.pose_inputs import PoseInputs
from wrench_tools.nodes.tare_service import TareService
from wrench_tools.nodes.wrench_input import WrenchInput
from wrench_tools.pipeline.compensation import Compensator
from wrench_tools.pipeline.intake import Intake, Sink
from wrench_tools.pipeline.lane import Lane


class PosedNode:
    """A node that works on poses. A subclass adds its lanes, and its chores for each tick."""

    def __init__(self, name: str) -> None:
        self.node = node = Node(name)
        self.values = _declare_parameters(node, name)
        self.loop, self.health = Loop(node), Health(node)
        self.clock = Clock(node, timing_of(self.values))
        self.pose_inputs = PoseInputs(node, self.values, self.clock, self.health, self._flush)
        self.chores: list[Callable[[], None]] = [self.pose_inputs.tick]
        self._lanes: list[Lane] = []
        self._queues: list[object] = []
        self._received = 0
        self.loop.others_are_urgent = self._any_waits

    def add_lanes(self, *lanes: Lane) -> None:
        self._lanes += lanes
        self._queues += [lane.waiting for lane in lanes]
        self.health.tallies += [lane.tally for lane in lanes]
        self.clock.on_rewind += [lane.rewind for lane in lanes]

    def tick(self) -> float:
        """Do the chores, and return the seconds until the next tick."""
        self.clock.tick()
        for chore in self.chores:
            chore()
        for lane in self._lanes:
            lane.flush(expire=True)
        while self.clock.timing.oddities:
            self.health.report(*self.clock.timing.oddities.popitem())
        if topic := self.loop.overloaded_by():
            self.health.report(
                "overloaded",
                f"{topic} comes faster than this node can take it, so DDS discards the oldest. "
                "Lower its rate, give the node a core of its own, or end a frozen subscriber",
            )
        self.health.update()
        before, self._received = self._received, sum(each.received for each in self.health.tallies)
        return 0.02 if self._any_waits() else 0.1 if self._received != before else 0.25

    def _any_waits(self) -> bool:
        return any(self._queues)

    def _flush(self) -> None:
        for lane in self._lanes:
            if lane.waiting:
                lane.flush()


class WrenchNode(PosedNode):
    """A node that reads the topic `wrench`, through an intake and a compensator."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.settings = Compensation.of(self.values)

    def listen(self, poses: PoseSource, sink: Sink) -> None:
        """Call this before adding the lanes that `sink` feeds, so that they are served in order."""
        self.compensator = compensator = Compensator(self.settings, poses, sink)
        self.intake = intake = Intake(Input.of(self.values), poses, compensator.push)
        source = WrenchInput(self.node, self.loop, intake, self.clock, self.health)
        tare = TareService(self.node, self.loop, compensator, poses, self.values["tare_window"])
        self.health.tallies.insert(0, intake.tally)
        self.add_lanes(compensator.lane)
        self.chores += [source.tick, tare.tick]
        self.clock.on_rewind += [source.rewind, compensator.rewind, tare.rewind]
        self.health.details = lambda: (
            {"input: convention": intake.convention.to_json()} if intake.convention else {}
        )
        if preset := intake.settings.preset:
            self.node.get_logger().info(f"preset {self.values['input.preset']}: {preset.advice}")


def _declare_parameters(node: Node, name: str) -> dict[str, Any]:
    """Check what the user gave, then declare it: converted, described and read-only."""
    given = given_parameters(node)
    values = parameters.read(name, given)
    for key, spec in parameters.table(name, given).items():
        descriptor = ParameterDescriptor(description=spec.description, read_only=True)
        descriptor.additional_constraints = ", ".join(getattr(spec, "choices", ()))
        value = [""] if values[key] == [] else values[key]
        node.declare_parameter(key, value, descriptor, ignore_override=True)
    return values
