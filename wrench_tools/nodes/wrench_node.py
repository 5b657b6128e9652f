"""What the nodes share: parameters, the clock, the sources of poses, and the tick."""

from __future__ import annotations

import time
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import cdr
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.nodes import topics
from wrench_tools.nodes.health import Health
from wrench_tools.nodes.loop import Loop, given_parameters
from wrench_tools.nodes.wrench_input import WrenchInput
from wrench_tools.pipeline import parameters
from wrench_tools.pipeline.intake import Intake, Sink
from wrench_tools.pipeline.lane import Lane, Tally
from wrench_tools.pipeline.settings import Input, timing_of
from wrench_tools.robot import urdf
from wrench_tools.robot.poses import ModelPoses

if TYPE_CHECKING:
    from wrench_tools.nodes.tf_poses import Tf2Poses


class WrenchNode:
    """The base of a node that works on poses. A subclass wires its lanes, then calls `listen`."""

    def __init__(self, name: str) -> None:
        self.node = Node(name)
        self.values = _declare_parameters(self.node, name)
        self.loop, self.health = Loop(self.node), Health(self.node)
        self.timing = timing_of(self.values)
        self.lanes: list[Lane] = []
        self.input: WrenchInput | None = None
        self._rewinds: list[Callable[[], None]] = []
        self._ros_clock = self.node.get_clock()
        self.timing.stamp_now = lambda: self._ros_clock.now().nanoseconds
        self._now = self._clock()
        self._description, self._bad_description = "", ""

    def listen(self, poses: PoseSource, sink: Sink) -> Intake:
        """Start reading the topic `wrench`."""
        intake = Intake(Input.of(self.values), poses, sink)
        self.input = WrenchInput(self.node, self.loop, intake, self.timing, self._read_clock)
        self._rewinds.append(self.input.rewind)
        self.health.tallies.insert(0, intake.tally)
        self.health.details = lambda: (
            {"input: convention": intake.convention.to_json()} if intake.convention else {}
        )
        if preset := intake.settings.preset:
            self.node.get_logger().info(f"preset {self.values['input.preset']}: {preset.advice}")
        return intake

    def add_lanes(self, *lanes: Lane) -> None:
        self.lanes += lanes
        self.health.tallies += [lane.tally for lane in lanes]
        self._rewinds += [lane.rewind for lane in lanes]

    def open_poses(self) -> PoseSource:
        return self.open_model() if self.values["pose_source"] == "model" else self.open_tf()

    def open_tf(self) -> Tf2Poses:
        try:
            kind = import_module("tf2_msgs.msg").TFMessage
            poses: Tf2Poses = import_module("wrench_tools.nodes.tf_poses").Tf2Poses(self.timing)
        except ImportError as error:
            raise WrenchToolsError(
                f"pose_source is 'tf2', but tf2_ros is not installed ({error}). "
                "Source ROS 2, or set pose_source to 'model'"
            ) from error
        on_moving = self._pose_callback("tf", lambda data: poses.add(data, False))
        on_static = self._pose_callback("tf_static", lambda data: poses.add(data, True))
        topics.listen(self.node, kind, "/tf", on_moving)
        self.node.create_subscription(kind, "/tf_static", on_static, topics.latched(100), raw=True)
        self._rewinds.append(poses.rewind)
        return poses

    def open_model(self, then: Callable[[cdr.JointSample], None] | None = None) -> ModelPoses:
        """Follow `robot_description` and `joint_states`; `then` gets this robot's states."""
        poses = ModelPoses(self.timing, self.values["frame_prefix"].lstrip("/"))

        def add(data: bytes) -> None:
            state = cdr.read_joint_state(data)
            if not state.stamp:
                state = state._replace(stamp=self.timing.stamp_now())
            if poses.add(state.stamp, state.names, state.position) and then:
                then(state)

        import_module("wrench_tools.robot.tree")  # Pinocchio loads now, not in a callback
        if text := self.values["robot_description"]:
            self._describe(poses, text)
            if self._bad_description:
                raise WrenchToolsError(self._bad_description)
        else:
            self.node.create_subscription(
                String,
                "robot_description",
                lambda message: self._describe(poses, message.data),
                topics.latched(),
            )
        topics.listen(
            self.node, JointState, "joint_states", self._pose_callback("joint_states", add)
        )
        self._rewinds.append(poses.rewind)
        return poses

    def tick(self) -> float:
        """Do the chores, and return the seconds until the next tick."""
        self._now = self._clock()
        self._read_clock()
        if self.input:
            self.input.tick(self.health)
        for lane in self.lanes:
            lane.flush(expire=True)
        if self._bad_description:
            self.health.report("no robot model", self._bad_description, DiagnosticStatus.ERROR)
        self.health.update()
        busy = any(lane.waiting for lane in self.lanes) or (self.input and self.input.held)
        return 0.02 if busy else 0.1

    def prepared(self, description: urdf.Description) -> urdf.Description:
        """Return the description that the model is built from."""
        return description

    def _describe(self, poses: ModelPoses, text: str) -> None:
        if text == self._description:
            return
        self._description, self._bad_description = text, ""
        try:
            tree = import_module("wrench_tools.robot.tree").Tree(self.prepared(urdf.parse(text)))
        except WrenchToolsError as error:
            self._bad_description = f"robot_description is refused: {error}"
            poses.lose_tree(self._bad_description)
        else:
            poses.set_tree(tree)

    def _pose_callback(self, name: str, add: Callable[[bytes], None]) -> Callable[[bytes], None]:
        tally = Tally(name)
        self.health.tallies.append(tally)

        def callback(data: bytes) -> None:
            self._read_clock()
            tally.received += 1
            try:
                add(data)
                tally.published += 1
            except SampleError as error:
                tally.drop(error)
            for lane in self.lanes:
                if lane.waiting:
                    lane.flush()

        return callback

    def _clock(self) -> Callable[[], int]:
        return self.timing.stamp_now if self._ros_clock.ros_time_is_active else time.monotonic_ns

    def _read_clock(self) -> None:
        before, self.timing.now = self.timing.now, self._now()
        if self.timing.now < before:
            for rewind in self._rewinds:
                rewind()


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
