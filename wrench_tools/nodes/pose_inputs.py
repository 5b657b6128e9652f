"""The topics that poses come from: tf, or `robot_description` and `joint_states`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from wrench_tools import cdr
from wrench_tools.cdr_streams import JointStateReader
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.nodes import topics
from wrench_tools.nodes.clock import Clock
from wrench_tools.nodes.health import Health
from wrench_tools.pipeline.lane import Tally
from wrench_tools.robot import urdf
from wrench_tools.robot.poses import ModelPoses

if TYPE_CHECKING:
    from wrench_tools.nodes.tf_poses import Tf2Poses


class PoseInputs:
    """Opens pose sources, and calls `on_poses` after each message to them."""

    def __init__(
        self,
        node: Node,
        values: Mapping[str, Any],
        clock: Clock,
        health: Health,
        on_poses: Callable[[], None],
    ) -> None:
        self._node, self._values, self._clock, self._health = node, values, clock, health
        self._on_poses, self._prefix = on_poses, values["frame_prefix"].lstrip("/")
        self._description, self._refusal = "", ""
        self.robot: urdf.Description | None = None

    def open(self, needs_root: bool) -> PoseSource:
        """Open what `pose_source` names. tf2 learns the URDF's root only if that is needed."""
        if self._values["pose_source"] == "model":
            return self.open_model()
        poses = self.open_tf()
        if needs_root:
            self._follow_description(
                lambda robot: poses.set_root(self._prefix + robot.root),
                lambda _: poses.set_root(""),
            )
        return poses

    def open_tf(self) -> Tf2Poses:
        try:
            kind = import_module("tf2_msgs.msg").TFMessage
            module = import_module("wrench_tools.nodes.tf_poses")
        except ImportError as error:
            raise WrenchToolsError(
                f"pose_source is 'tf2', but tf2 is not installed ({error}). "
                "Source ROS 2, or set pose_source to 'model'"
            ) from error
        poses: Tf2Poses = module.Tf2Poses(self._clock.timing)
        on_moving = self._counted("tf", lambda data: poses.add(data, False))
        on_static = self._counted("tf_static", lambda data: poses.add(data, True))
        topics.listen(self._node, kind, "/tf", on_moving)
        self._node.create_subscription(kind, "/tf_static", on_static, topics.latched(100), raw=True)
        self._clock.on_rewind.append(poses.rewind)
        return poses

    def open_model(self, then: Callable[[cdr.JointSample], None] | None = None) -> ModelPoses:
        """`then` gets each joint state that is about this robot."""
        poses = ModelPoses(self._clock.timing, self._prefix)
        tree_of = import_module("wrench_tools.robot.tree").Tree  # on tf2, Pinocchio stays unloaded

        read = JointStateReader().read

        def add(data: bytes) -> None:
            state = read(data)
            if not state.stamp:
                state = state._replace(stamp=poses.timing.stamp_now())
            if poses.add(state.stamp, state.names, state.position) and then:
                then(state)

        self._follow_description(lambda robot: poses.set_tree(tree_of(robot)), poses.lose_tree)
        topics.listen(self._node, JointState, "joint_states", self._counted("joint_states", add))
        self._clock.on_rewind.append(poses.rewind)
        return poses

    def tick(self) -> None:
        if self._refusal:
            self._health.report("no robot model", self._refusal, DiagnosticStatus.ERROR)

    def _follow_description(
        self, accept: Callable[[urdf.Description], None], refuse: Callable[[str], None]
    ) -> None:
        def describe(message: String) -> None:
            if message.data != self._description:
                self._description, self._refusal, self.robot = message.data, "", None
                try:
                    self.robot = urdf.parse(message.data)
                    accept(self.robot)
                except WrenchToolsError as error:
                    self._refusal = f"robot_description is refused: {error}"
                    refuse(self._refusal)

        if text := self._values["robot_description"]:
            describe(String(data=text))
            if self._refusal:
                raise WrenchToolsError(self._refusal)
        else:
            self._node.create_subscription(String, "robot_description", describe, topics.latched())

    def _counted(self, name: str, add: Callable[[bytes], None]) -> Callable[[bytes], None]:
        tally = Tally(name)
        self._health.tallies.append(tally)

        def callback(data: bytes) -> None:
            self._clock.read()
            tally.received += 1
            try:
                add(data)
                tally.published += 1
            except SampleError as error:
                tally.drop(error)
            self._on_poses()

        return callback
