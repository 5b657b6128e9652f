"""The one pipeline, which the nodes, the recordings and users' own code all drive.

    read → check, to SI on the robot → remove payload and tare → filter → ┬ outputs
                                                                          └ joint torques

Each stage has a queue in which samples wait for their poses, so a fixed output never waits for a
moving one. A driver adds poses to `poses`, pushes samples, and calls `flush` after new poses.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import nan
from os import PathLike
from time import monotonic_ns

from wrench_tools.config.parameter_file import Config
from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.history import Step
from wrench_tools.frames.rules import REORDERING, note_disorder
from wrench_tools.messages import ConventionText, JointState, Reading, Transforms
from wrench_tools.pipeline import own_loop
from wrench_tools.pipeline.compensation import RemoveToolLoad
from wrench_tools.pipeline.conversion import CheckAndConvert
from wrench_tools.pipeline.intake import Intake
from wrench_tools.pipeline.joint_torques import ContactTorques, GravityTorques
from wrench_tools.pipeline.low_pass import LowPass
from wrench_tools.pipeline.poses import Poses
from wrench_tools.pipeline.results import Result
from wrench_tools.pipeline.sample import Context, JointSample, Sample
from wrench_tools.pipeline.stage import EVERYBODY, NOBODY, PoseQueue, Stage
from wrench_tools.pipeline.tool import ToolState
from wrench_tools.pipeline.wrench_output import WrenchOutput
from wrench_tools.problems import Tally
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.vectors import Wrench

_NO_STAMP = -(2**63)


class Pipeline:
    """The work of one node. `config` is its parameter file, or a dict of its parameters.

    Users call the `add_…` methods, which docs/python.md describes. The package's own drivers bring
    their `poses`, and call the methods below those. Stamps are nanoseconds.
    """

    def __init__(
        self,
        config: Config | Settings,
        *,
        node: str = TRANSFORMER,
        urdf: str | PathLike[str] | None = None,
        poses: Poses | None = None,
    ) -> None:
        self.settings = settings = own_loop.settings_of(config, node)
        self.poses = poses = poses or own_loop.poses_for(settings, urdf)
        source = poses.source
        self.intake = Intake(settings.input, source)

        # A wrench goes through these in turn…
        self.checking = PoseQueue(CheckAndConvert(settings.input.limits), source)
        self.compensation = PoseQueue(RemoveToolLoad(settings, source), source)
        self.in_turn = [self.checking, self.compensation]
        if settings.low_pass_hz:
            self.in_turn.append(PoseQueue(LowPass(settings.low_pass_hz), source))
        # …and then to each of these.
        self.outputs: list[PoseQueue[Result]] = [
            PoseQueue(WrenchOutput(output, poses, settings.full_name), source)
            for output in settings.outputs
        ]
        # A joint state goes to each of these.
        self.joint_outputs: list[PoseQueue[Result]] = []
        self.contact = ContactTorques(poses)
        self.gravity = GravityTorques(poses, settings.estimate_link)
        if settings.node == STATICS:
            self.outputs.append(PoseQueue(self.contact, source))
            self.joint_outputs.append(PoseQueue(self.gravity, source))

        self.rest: PoseQueue[Sample] | None = None  # while a tare listens to the compensation
        self.last_sample: Sample | None = None  # as it reached the outputs
        unknown = Convention("?", "?", settings.input.facts.get("acts_on"))
        self.context = Context(unknown, ToolState.of(settings.payload), {})
        self._frame: str | None = None  # the header for which `context` holds
        self._overdue_at_once = EVERYBODY if settings.poses.rules.latest else None
        self._stamp_before = self._last_stamp = _NO_STAMP
        self._velocities: Mapping[str, float] = {}
        self._efforts: Mapping[str, float] = {}

    def add_wrench(self, stamp_ns: int, frame: str, wrench: Wrench) -> list[Result]:
        return self._add(own_loop.reading(stamp_ns, frame, wrench))

    def add_joint_state(
        self,
        stamp_ns: int,
        positions: Mapping[str, float],
        velocities: Mapping[str, float] | None = None,
        efforts: Mapping[str, float] | None = None,
    ) -> list[Result]:
        return self._add(own_loop.joint_state(stamp_ns, positions, velocities, efforts))

    def add_transform(
        self, stamp_ns: int, parent: str, child: str, parent_T_child: Pose, *, static: bool = False
    ) -> list[Result]:
        return self._add(own_loop.transform(stamp_ns, parent, child, parent_T_child, static))

    def add_message(self, message: object, *, static: bool = False) -> list[Result]:
        """Take a `WrenchStamped`, a `JointState`, a `TFMessage`, or a convention's `String`."""
        return self._add(own_loop.from_ros(message, static))

    @property
    def stages(self) -> list[Stage[object]]:
        return [queue.stage for queue in self.queues]

    @property
    def dropped(self) -> dict[str, int]:
        """How many samples and pose messages were dropped so far, by cause."""
        tallies = *self.tallies, *self.poses.tallies.values()
        counts = sum((tally.dropped for tally in tallies), Counter[Cause]())
        return {str(cause): count for cause, count in counts.items()}

    def take_problems(self) -> list[str]:
        """Return the cause and the fix for each kind of drop since the last call."""
        problems: dict[Cause, str] = {}
        for tally in (*self.tallies, *self.poses.tallies.values()):
            problems |= {cause: f"{cause}: {error}" for cause, error in tally.errors.items()}
            tally.errors.clear()
        return list(problems.values())

    def _add(self, message: Reading | JointState | Transforms | ConventionText) -> list[Result]:
        poses, results = self.poses, []
        poses.clock.now = monotonic_ns()
        if isinstance(message, Reading):
            results = self.push_wrench(*message, poses.clock.now)
        elif isinstance(message, ConventionText):
            self.declare(message.text)
        elif poses.add(message) and isinstance(message, JointState):
            results = self.push_joint_state(message)
        return results + self.flush(poses.overdue())

    def push_wrench(self, stamp: int, frame: str, reading: Six, arrived: int) -> list[Result]:
        """Take one reading. With the stamp 0 it gets the latest pose."""
        if stamp:
            self.watch_stamp(stamp)
        time = stamp - self.intake.delay if stamp else 0
        return self.push_sample(frame, Sample(time, arrived, stamp, 0, self.context, reading))

    def push_sample(self, frame: str, sample: Sample) -> list[Result]:
        """Take a sample or a batch, whose stamps `watch_stamp` has seen."""
        if frame != self._frame:
            try:
                sample.context = self.context = self.intake.context(frame, self.context.tool)
            except SampleError as error:
                self.checking.tally.refuse(error, len(sample))
                return []
            self._frame = frame
        return self._run([sample], self._overdue_at_once)

    def _run(self, samples: list[Sample], overdue: int | None) -> list[Result]:
        for queue in self.in_turn:
            samples = queue.run(samples, overdue)
            if self.rest and queue is self.compensation:
                self.rest.run(samples, overdue)
        if samples:
            self.last_sample = samples[-1]
        results: list[Result] = []
        for output in self.outputs:
            results += output.run(samples, overdue)
        return results

    def push_joint_state(self, state: JointState) -> list[Result]:
        """Take a joint state that `poses` has already. Rates from other messages are kept."""
        if not self.joint_outputs:
            return []
        self._velocities = self._merged(self._velocities, state.names, state.velocity)
        if self.gravity.estimator:
            self._efforts = self._merged(self._efforts, state.names, state.effort)
        times = state.stamp, self.poses.clock.now, state.stamp
        rates = self._velocities, self._efforts
        return self.push_joint_sample(JointSample(*times, 0, self.context, (), *rates))

    def push_joint_sample(self, sample: Sample) -> list[Result]:
        overdue = self._overdue_at_once
        return [result for output in self.joint_outputs for result in output.run([sample], overdue)]

    def flush(self, overdue: int = NOBODY) -> list[Result]:
        """Go on with the samples whose poses have come. Drop those that arrived by `overdue`."""
        results = [result for output in self.joint_outputs for result in output.run([], overdue)]
        return results + self._run([], overdue)

    def declare(self, text: str | None) -> None:
        """Take the text of the input's convention topic, or forget it."""
        self.intake.declare(text)
        self._frame = None

    def set_tool(self, tool: ToolState) -> None:
        """Give the samples from now on another tool state. Those that wait keep their own."""
        self.context = self.context._replace(tool=tool)

    def steps_back(self, stamp: int) -> bool:
        return self._last_stamp - stamp > REORDERING

    def watch_stamp(self, stamp: int) -> None:
        """Apply the rules about stamps to the stream of wrenches."""
        if stamp <= self._last_stamp:
            note_disorder(self.poses.notices, "the wrench", self._last_stamp - stamp)
            if self.steps_back(stamp):
                only_the_last_was_wrong = _NO_STAMP < self._stamp_before <= stamp
                self.rewind()
                if not only_the_last_was_wrong:
                    self.poses.note_step(Step.SAMPLES)
        self._stamp_before, self._last_stamp = self._last_stamp, stamp

    def rewind(self) -> None:
        """Time went back: drop the samples that wait."""
        for queue in self.queues:
            queue.rewind()
        self._last_stamp = _NO_STAMP

    @property
    def queues(self) -> list[PoseQueue[object]]:
        rest = [self.rest] if self.rest else []
        return [*self.in_turn, *self.outputs, *self.joint_outputs, *rest]

    @property
    def tallies(self) -> list[Tally]:
        tallies = [queue.tally for queue in self.queues if queue is not self.rest]
        if self.joint_outputs:
            tallies.append(self.gravity.coriolis)
        if self.gravity.estimator:
            tallies.append(self.gravity.estimator.tally)
        return tallies

    def _merged(
        self, old: Mapping[str, float], names: Sequence[str], values: Sequence[float]
    ) -> dict[str, float]:
        values = values if len(values) == len(names) else [nan] * len(names)
        new = {**old, **dict(zip(names, values, strict=True))}
        return {name: new.get(name, nan) for name in self.poses.model.by_name}
