"""All that a pipeline knows of the robot's poses: from tf, from the model, or from both."""

from contextlib import suppress

from wrench_tools.config.settings import PoseSettings
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.files import naming
from wrench_tools.frames.clock import Clock
from wrench_tools.frames.history import Step
from wrench_tools.frames.prediction import Predictor
from wrench_tools.frames.source import AnyHistory, PoseSource
from wrench_tools.frames.tree import FrameTree
from wrench_tools.messages import JointState, Transforms
from wrench_tools.problems import Notices, Tally
from wrench_tools.robot.arm import Arm
from wrench_tools.robot.extended_poses import ExtendedPoses
from wrench_tools.robot.poses import ModelPoses
from wrench_tools.robot.urdf import Description


class Poses:
    """The driver adds messages here, and the stages ask `source`.

    `needs_joints` is set when the tool's motion is needed, even if the poses come from tf.
    """

    def __init__(
        self,
        settings: PoseSettings,
        clock: Clock,
        notices: Notices,
        tf: FrameTree | None,
        *,
        use_model: bool = False,
    ) -> None:
        self.settings, self.clock, self.notices, self.tf = settings, clock, notices, tf
        use_model = use_model or settings.needs_model
        self.description: Description | None = None
        with naming("arm_file"):
            self._arm = Arm.from_file(settings.arm_file) if settings.arm_file else None
        self.use_model = self.needs_joints = use_model or tf is None
        of_joints = notices if self.use_model else {}  # beside tf, they only give the motion
        self.model = ModelPoses(settings.rules, clock, of_joints, settings.frame_prefix)
        self.extended, self._has_tree = ExtendedPoses(self.model, tf), False
        self.source: PoseSource = self.extended if use_model and tf else tf or self.model
        self.tallies = {name: Tally(name) for name in ("tf", "tf_static", "joint_states")}

    def describe(self, description: Description) -> None:
        if self.description and self.description.xml == description.xml:
            return
        if self.use_model:
            self._set_tree(description)
        elif self.tf:
            self.tf.set_root(self.settings.frame_prefix + description.root)
        self.description, self._has_tree = description, self.use_model

    def _set_tree(self, description: Description) -> None:
        from wrench_tools.robot.tree import Tree  # a node on tf2 may never need Pinocchio

        tree = Tree(description)
        self.model.set_tree(tree.with_arm(self._arm) if self._arm else tree)

    def _add_beside_tf(self, state: JointState) -> None:
        with suppress(WrenchToolsError):  # then the motion comes from tf
            if self.description and not self._has_tree:
                self._has_tree = True
                self._set_tree(self.description)
            self.model.add(state)

    def lose_description(self, reason: str) -> None:
        self.description = None
        self.model.lose_tree(reason)
        if self.tf:
            self.tf.set_root("")

    def add(self, message: Transforms | JointState) -> bool:
        """Store a message, or count it as dropped. Return whether it is of use to `source`."""
        try:
            if isinstance(message, JointState):
                tally = self.tallies["joint_states"]
                is_of_use = self.use_model and self.model.add(message)
                if self.needs_joints and not self.use_model:
                    self._add_beside_tf(message)
            else:
                tally, is_of_use = self.tallies["tf_static" if message.static else "tf"], True
                if self.tf:
                    self.tf.add(message)
        except SampleError as error:
            tally.drop(error)
            return False
        tally.published += 1
        return is_of_use

    def histories_in_use(self) -> list[AnyHistory]:
        """Return the streams that samples are matched with."""
        chains = (*self.model.chains.values(), *(self.tf.chains.values() if self.tf else ()))
        return [history for chain in chains for history in chain.histories]

    def longest_period(self) -> float:
        """Return the seconds between two poses of the slowest source: samples wait for those."""
        latest = (each.stamps for each in self.histories_in_use() if len(each.stamps) > 2)
        return max((min(t[-1] - t[-2], t[-2] - t[-3]) for t in latest), default=0) / 1e9

    def take_prediction_error(self) -> str:
        """Return the largest error of the predicted poses since the last call, if known."""
        every = (
            [group.predictor for group in self.model.groups],
            self.tf.chains.values() if self.tf else (),
        )
        errors = []
        for each in (each for some in every for each in some if isinstance(each, Predictor)):
            errors += [each.largest_errors] if each.largest_errors else []
            each.largest_errors = None
        if not errors:
            return ""
        angle, distance = map(max, zip(*errors, strict=True))
        return f"{angle:.2g} rad, {distance:.2g} m"

    def world(self) -> str:
        """Return the frame in whose axes gravity is given."""
        return self.settings.gravity_frame or self.source.root()

    def overdue(self) -> int:
        """Return the time by which a sample must have arrived, to have waited long enough."""
        return self.clock.now - self.settings.rules.timeout

    def note_step(self, step: Step) -> None:
        self.model.note_step(step)
        if self.tf:
            self.tf.note_step(step)
