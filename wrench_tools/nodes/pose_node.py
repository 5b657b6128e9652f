"""What all three nodes share: parameters, the clock, the topics that poses come from, the tick."""

from abc import ABC, abstractmethod
from functools import partial
from importlib.util import find_spec

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from sensor_msgs.msg import JointState as JointStateMessage
from std_msgs.msg import String

from wrench_tools.cdr import read_joint_state, read_transforms
from wrench_tools.config import parameters
from wrench_tools.config.settings import PoseSettings
from wrench_tools.errors import Cause, SampleError, WrenchToolsError, listed
from wrench_tools.frames.history import Step
from wrench_tools.frames.tree import FrameTree
from wrench_tools.messages import Transforms
from wrench_tools.nodes import topics
from wrench_tools.nodes.clock import NodeClock
from wrench_tools.nodes.health import Health
from wrench_tools.nodes.loop import Loop, given_parameters
from wrench_tools.problems import Notices
from wrench_tools.robot import urdf
from wrench_tools.stages.base.events import TimeWentBack
from wrench_tools.stages.base.poses import Poses

_TICK = 0.25  # seconds. A tick can delay a sample, so work that needs more ticks asks for them


class PoseNode(ABC):
    """A node that follows the robot's poses. A subclass opens them, and does its work on them."""

    def __init__(self, name: str, *, has_settable_parameters: bool = False) -> None:
        # A new output is a new parameter, so the node's own check must see undeclared names too.
        self.node = node = Node(name, allow_undeclared_parameters=has_settable_parameters)
        self.values = _declare_parameters(node, name)
        self.loop, self.health = Loop(node), Health(node)
        self.notices: Notices = {}
        self.clock = NodeClock(node, self.notices)
        self.needs_description = False
        self._why_no_description = ""
        self._hears_tf = self._hears_joints = False

    @abstractmethod
    def work(self) -> None:
        """Do what is due at each tick."""

    @abstractmethod
    def add(self, message: object) -> None:
        """Take a message, such as `Transforms` or a `JointState`, or `TimeWentBack`."""

    def open_poses(self, *, needs_root: bool = False) -> None:
        """Beside the model, tf is read only once a frame outside the URDF is asked for."""
        settings = PoseSettings.of(self.values)
        wants_tf = settings.source == "tf2" and (not settings.needs_model or find_spec("tf2_py"))
        tf = self._tf2_tree(settings) if wants_tf else None
        self.poses = Poses(settings, self.clock, self.notices, tf)
        self.needs_description = self.poses.use_model or needs_root
        self._follow_description(settings.robot_description)  # a part or a new tool may need it
        if self.poses.use_model:
            self._listen_to_joints()
            self.health.tallies.append(self.poses.tallies["joint_states"])
        else:
            self._listen_to_tf()

    def tick(self) -> float:
        """Return the seconds until the next tick."""
        self.read_clock()
        self.clock.tick()
        if self.poses.extended.needs_tf and not self._hears_tf:
            self._listen_to_tf()
        if self.poses.needs_joints and not self._hears_joints:
            self._listen_to_joints()
        if self._why_no_description and self.needs_description:
            self.health.report(
                Cause.NO_ROBOT_MODEL, self._why_no_description, DiagnosticStatus.ERROR
            )
        self.work()
        while self.notices:
            self.health.report(*self.notices.popitem())
        if topic := self.loop.overloaded_by():
            self.health.report(
                Cause.OVERLOADED,
                f"{topic} comes faster than this node can take it, so DDS discards the oldest. "
                "Lower its rate, give the node a core of its own, or end a frozen subscriber",
            )
        errors = (each.errors for each in self.health.tallies)
        if self.health.has(Cause.TWO_PUBLISHERS) or any(
            Cause.TWO_PUBLISHERS in each for each in errors
        ):
            self.health.more_words[Cause.TWO_PUBLISHERS] = self._name_publishers()
        self.health.update()
        return _TICK

    def stop(self) -> None:
        self.node.destroy_node()

    def read_clock(self) -> None:
        if self.clock.update():
            self.notices[Cause.CLOCK_WENT_BACK] = "/clock went back, so all queues were emptied"
            self.poses.note_step(Step.CLOCK)
            self.add(TimeWentBack())

    def _name_publishers(self) -> str:
        """A stray publisher of joints shows in tf too, through robot_state_publisher."""
        node, sentences = self.node, []
        for topic in ("joint_states", "/tf") if self._hears_tf else ("joint_states",):
            infos = node.get_publishers_info_by_topic(name := node.resolve_topic_name(topic))
            names = sorted(map(topics.node_name, infos))
            if others := [each for each in names if each != node.get_fully_qualified_name()]:
                sentences.append(f". {name} is published by {listed(others)}")
        return "".join(sentences)

    def _tf2_tree(self, settings: PoseSettings) -> FrameTree:
        try:
            from wrench_tools.nodes.tf2_tree import Tf2Tree
        except ImportError as error:
            raise WrenchToolsError(
                f"pose_source is 'tf2', but tf2 is not installed ({error}). "
                "Source ROS 2, or set pose_source to 'model'"
            ) from error
        return Tf2Tree(settings.rules, self.clock, self.notices)

    def _listen_to_joints(self) -> None:
        self._hears_joints = True
        joints = topics.listen(self.node, JointStateMessage, "joint_states", self._on_joint_state)
        self.loop.never_awaited = None if self.poses.use_model else joints

    def _listen_to_tf(self) -> None:
        self._hears_tf = True
        topics.listen_to_tf(self.node, self._on_tf, partial(self._on_tf, static=True))
        self.health.tallies += [self.poses.tallies["tf"], self.poses.tallies["tf_static"]]

    def _on_tf(self, data: bytes, static: bool = False) -> None:
        self.read_clock()
        try:
            transforms = read_transforms(data)
        except SampleError as error:
            self.poses.tallies["tf_static" if static else "tf"].drop(error)
            return
        self.add(Transforms(transforms, static))

    def _on_joint_state(self, data: bytes) -> None:
        self.read_clock()
        try:
            state = read_joint_state(data)
        except SampleError as error:
            self.poses.tallies["joint_states"].drop(error)
            return
        self.add(state if state.stamp else state._replace(stamp=self.clock.stamp_now()))

    def _follow_description(self, text: str) -> None:
        if not text:
            self.node.create_subscription(
                String, "robot_description", self._on_description, topics.latched()
            )
            return
        self._on_description(String(data=text))
        if self._why_no_description and self.needs_description:
            raise WrenchToolsError(self._why_no_description)

    def _on_description(self, message: String) -> None:
        try:
            self.poses.describe(urdf.parse(message.data))
            self._why_no_description = ""
        except WrenchToolsError as error:
            self._why_no_description = f"robot_description is refused: {error}"
            self.poses.lose_description(self._why_no_description)


def _declare_parameters(node: Node, name: str) -> parameters.Values:
    """Check what the user gave, then declare it: converted and described."""
    given = given_parameters(node)
    values = parameters.read(name, given)
    for key, spec in parameters.table(name, given).items():
        descriptor = ParameterDescriptor(description=spec.description)
        descriptor.dynamic_typing = parameters.is_settable(key)  # so that 30 is as good as 30.0
        descriptor.read_only = not descriptor.dynamic_typing
        descriptor.additional_constraints = ", ".join(getattr(spec, "choices", ()))
        value = [""] if values[key] == [] else values[key]
        node.declare_parameter(key, value, descriptor, ignore_override=True)
    return values
