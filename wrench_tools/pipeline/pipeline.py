"""The one pipeline, which the nodes, the recordings and users' own code all drive.

    read → check, to SI on the robot → remove payload, part, tare and drift → filter → ┬ touch
                                                                                       ├ outputs
                                                                                       └ torques

Each stage has a queue in which samples wait for their poses, so a fixed output never waits for a
moving one. A driver adds poses to `poses`, pushes samples, and calls `flush` after new poses.
"""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from time import monotonic_ns

import numpy as np

from wrench_tools.config.parameter_file import Config
from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.history import Step
from wrench_tools.frames.rules import REORDERING, note_disorder
from wrench_tools.messages import ConventionText, HeldPart, JointState, Reading
from wrench_tools.pipeline import own_loop
from wrench_tools.stages.clock_check import ClockCheck
from wrench_tools.stages.remove_tool import RemoveToolLoad
from wrench_tools.pipeline.conversion import CheckAndConvert
from wrench_tools.stages.torques.estimate import Estimator
from wrench_tools.stages.read_input import Intake
from wrench_tools.pipeline.joint_torques import ContactTorques, GravityTorques
from wrench_tools.stages.low_pass import LowPass
from wrench_tools.stages.payload_check import PayloadCheck
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.base.sample import Context, JointSample, Sample
from wrench_tools.stages.base.stage import EVERYBODY, NOBODY, PoseQueue, Stage
from wrench_tools.tool.held_parts import HeldParts
from wrench_tools.tool.keeper import ToolKeeper
from wrench_tools.tool.measurement import Answer, Measurement
from wrench_tools.tool.queue import ToolQueue
from wrench_tools.tool.state import ToolState
from wrench_tools.tool.weighing import Weighing
from wrench_tools.stages.touch import Touch
from wrench_tools.pipeline.trial import check_change
from wrench_tools.stages.output import WrenchOutput
from wrench_tools.problems import Notices, Tally
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.spatial.payload import Payload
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
        self.intake = Intake(settings.input, source, is_predicted=settings.poses.rules.predict)

        self.keeper = keeper = ToolKeeper(settings, poses)
        self.held_parts = HeldParts(settings, poses, keeper)

        # A wrench goes through these in turn…
        self._conversion = CheckAndConvert(settings.input)
        self.checking = PoseQueue(self._conversion, source)
        self._removal = RemoveToolLoad(settings, poses, keeper)
        self.compensation = ToolQueue(self._removal, poses, keeper)
        self._low_pass = LowPass(settings.low_pass_hz)
        self._filtering = PoseQueue(self._low_pass, source)
        self.in_turn: list[PoseQueue[Sample]] = []
        # …and then to each of these.
        self.outputs: list[PoseQueue[Result]] = []
        self.touch_stage = Touch(settings.touch, source)
        self._touching: PoseQueue[Result] = PoseQueue(self.touch_stage, source)
        self.contact = ContactTorques(poses)
        # A joint state goes to each of these.
        self.joint_outputs: list[PoseQueue[Result]] = []
        self.gravity = GravityTorques(poses)
        self.estimator = Estimator(poses, settings.estimate) if settings.estimate else None
        self.estimating = self.estimator and ToolQueue(self.estimator, poses, keeper)
        if settings.node == STATICS:
            self.outputs.append(PoseQueue(self.contact, source))
            self.joint_outputs.append(ToolQueue(self.gravity, poses, keeper))
        if self.estimating:
            self.joint_outputs.append(self.estimating)
        self._line_up()

        self.measurement: Measurement | None = None  # it listens to the compensation
        self._weighing = Weighing()
        self._payload_check, self._clock_check = PayloadCheck(poses), ClockCheck(poses)
        self._payload_checking = PoseQueue(self._payload_check, source)
        self.last_sample: Sample | None = None  # as it reached the outputs
        unknown = Convention("?", "?", settings.input.facts.get("acts_on"))
        self.context = Context(unknown, ToolState(), {})
        self._frame: str | None = None  # the header for which `context` holds
        self._overdue_at_once = EVERYBODY if settings.poses.rules.latest else None
        self._stamp_before = self._last_stamp = _NO_STAMP
        self._velocities = self._efforts = np.zeros(0)

    def _line_up(self) -> None:
        """List the stages that the settings ask for. A queue that stays keeps its samples."""
        settings, source = self.settings, self.poses.source
        self.in_turn = [self.checking, self.compensation]
        if settings.low_pass_hz:
            self.in_turn.append(self._filtering)
        if settings.node == STATICS:
            return
        old = {q.stage.name: q for q in self.outputs if isinstance(q.stage, WrenchOutput)}
        needs_touch = any(settings.touch) or settings.input.limits or self.touch_stage.is_on
        self.outputs = [self._touching] if needs_touch else []  # first, so that it goes out first
        for output in settings.outputs:
            stage = WrenchOutput(output, self.poses, settings.full_name)
            self.outputs.append(old.get(output.name) or PoseQueue(stage, source))
            self.outputs[-1].stage = stage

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
        """Take a `WrenchStamped`, `JointState`, `TFMessage`, `InertiaStamped` or `String`."""
        return self._add(own_loop.from_ros(message, static))

    def hold(self, part: Payload, stamp_ns: int = 0) -> None:
        """Add a part to the tool, from a stamp on or from now."""
        self.held_parts.add_now(own_loop.held_part(stamp_ns, part))

    def release(self) -> None:
        self.held_parts.forget()
        self.keeper.hold(None, "")

    def tare(self) -> Answer:
        return self._measure(None)

    def weigh(self) -> Answer:
        return self._measure(self._weighing)

    def clear_tare(self) -> None:
        if not self.keeper.is_following:
            self.keeper.clear_tare()
        if self.estimator:
            self.estimator.zero = 0.0

    def set_parameters(self, changes: Mapping[str, object]) -> None:
        """Change all of these parameters, or raise and change none."""
        changes = own_loop.changes(changes)
        self.change_settings(self.checked_settings(changes), changes)

    @property
    def tool(self) -> dict[str, object]:
        """The tool state, with the keys of `~/tool`."""
        return dict(json.loads(self.keeper.message("", ()).to_json()))

    @property
    def touch(self) -> bool:
        return self.touch_stage.is_on

    @property
    def ready(self) -> bool:
        return self.touch_stage.seconds_ready() > 0

    @property
    def stages(self) -> list[Stage[object]]:
        return [queue.stage for queue in self.main_queues]

    @property
    def dropped(self) -> dict[str, int]:
        """How many samples and pose messages were dropped so far, by cause."""
        tallies = *self.tallies, *self.poses.tallies.values()
        counts = sum((tally.dropped for tally in tallies), Counter[Cause]())
        return {str(cause): count for cause, count in counts.items()}

    def take_problems(self) -> list[str]:
        """Return the present warnings, and each kind of drop since the last call."""
        problems: dict[Cause, str] = {}
        for tally in (*self.tallies, *self.poses.tallies.values()):
            problems |= {cause: f"{cause}: {error}" for cause, error in tally.errors.items()}
            tally.errors.clear()
        notices = self.poses.notices | self.warnings()
        self.poses.notices.clear()
        problems |= {cause: f"{cause}: {words}" for cause, words in notices.items()}
        return list(problems.values())

    def _add(self, message: own_loop.Message) -> list[Result]:
        poses, results = self.poses, []
        poses.clock.now = monotonic_ns()
        if isinstance(message, Reading):
            if self.settings.input.stamps_on_arrival:
                message = message._replace(stamp=poses.clock.stamp_now())
            results = self.push_wrench(*message, poses.clock.now)
        elif isinstance(message, ConventionText):
            self.declare(message.text)
        elif isinstance(message, HeldPart):
            self.held_parts.add(message)
        elif isinstance(message, JointState):
            if not message.stamp and poses.tallies["joint_states"].received:  # else time starts
                message = message._replace(stamp=poses.clock.stamp_now())
            results = self.push_joint_state(message) if poses.add(message) else []
        else:
            poses.add(message)
        return results + self.flush(poses.overdue())

    def push_wrench(self, stamp: int, frame: str, reading: Six, arrived: int) -> list[Result]:
        """Take one reading. With the stamp 0 it gets the latest pose."""
        if stamp:
            self.watch_stamp(stamp, arrived)
        else:
            self.keeper.now = self.poses.clock.stamp_now()
        time = stamp - self.intake.delay if stamp else 0
        sample = Sample(time, arrived, stamp, 0, self.context, reading)
        if frame != self._frame:
            return self.push_sample(frame, sample)
        return self._run([sample], self._overdue_at_once)

    def push_sample(self, frame: str, sample: Sample) -> list[Result]:
        """Take a sample or a batch, whose stamps `watch_stamp` has seen."""
        if frame != self._frame:
            try:
                sample.context = self.context = self.intake.context(frame)
            except SampleError as error:
                self.checking.tally.refuse(error, sample.size)
                return []
            self._frame = frame
            self.held_parts.sensor = ToolState().sensor_frame(self.context.convention)
        return self._run([sample], self._overdue_at_once)

    def _run(self, samples: Sequence[Sample], overdue: int | None) -> list[Result]:
        if self.held_parts.has_work:
            self.held_parts.retry()
        for queue in self.in_turn:
            samples = queue.run(samples, overdue)
            if queue is self.compensation and (self.measurement or self._removal.has_mass):
                self._watch(samples, overdue)
        if samples:
            self.last_sample = samples[-1]
        results: list[Result] = []
        while self._conversion.saturated:
            saturated = self._conversion.saturated.pop(0)
            if self.measurement:
                self.measurement.refuse("the sensor is saturated")
            if self._touching in self.outputs:
                results += self.touch_stage.saturate(saturated)
        for output in self.outputs:
            results += output.run(samples, overdue)
        return results

    def _watch(self, compensated: Sequence[Sample], overdue: int | None) -> None:
        """Show the samples to those who only look at them."""
        chosen = compensated and self._payload_check.choose(compensated)
        if chosen or self._payload_checking.waiting:
            self._payload_checking.run(chosen, overdue)
        if self.measurement:
            self.measurement.add(compensated, overdue)
            if self.measurement.answer.done:
                self.measurement = None

    def push_joint_state(self, state: JointState) -> list[Result]:
        """Take a joint state that `poses` has already."""
        if not self.joint_outputs:
            return []
        if not self.checking.tally.received:
            self.keeper.now = state.stamp + 1
        results = self.push_joint_sample(self.joint_sample(state))
        if self.measurement:
            self.measurement.look_at_estimates()
        return results

    def joint_sample(self, state: JointState) -> JointSample:
        """The velocities and efforts of the joints in other messages are kept."""
        model, (stamp, names, _, velocity, effort) = self.poses.model, state
        self._velocities = model.merged(self._velocities, names, velocity)
        if self.estimator:
            self._efforts = model.merged(self._efforts, names, effort)
        times = stamp, self.poses.clock.now, stamp
        return JointSample(*times, 0, self.context, (), 1, names, self._velocities, self._efforts)

    def push_joint_sample(self, sample: Sample) -> list[Result]:
        if self.held_parts.has_work:
            self.held_parts.retry()
        results: list[Result] = []
        for output in self.joint_outputs:
            results += output.run([sample], self._overdue_at_once)
        return results

    def flush(self, overdue: int = NOBODY) -> list[Result]:
        """Go on with the samples whose poses have come. Drop those that arrived by `overdue`."""
        results = [result for output in self.joint_outputs for result in output.run([], overdue)]
        return results + self._run([], overdue)

    def declare(self, text: str | None) -> None:
        """Take the text of the input's convention topic, or forget it."""
        self.intake.declare(text)
        self._frame = None

    def checked_settings(self, changes: Mapping[str, object]) -> Settings:
        """Return the settings after a change, unless samples could not pass under them."""
        settings = self.settings.changed(changes)
        check_change(self.settings, settings, self.poses, self.context)
        return settings

    def change_settings(self, settings: Settings, changes: Collection[str]) -> None:
        if "payload_file" in changes:  # first, because only this can still fail
            self.keeper.change_tool(ToolState.of(settings.payload, settings.payload_file))
        if bool(settings.low_pass_hz) != bool(self.settings.low_pass_hz):
            self._filtering.stage = self._low_pass = LowPass(0)
        self.settings, self._low_pass.hertz = settings, settings.low_pass_hz
        self.keeper.configure(settings)
        self.touch_stage.set_thresholds(settings.touch)
        self._line_up()
        for queue in self.queues:
            queue.prepare_again()

    def _measure(self, weighing: Weighing | None) -> Answer:
        estimator = None if weighing else self.estimator
        has_sensor = self.checking.tally.received > 0 and "estimated" not in self.context.notes
        measurement = Measurement(
            self.keeper,
            self.poses,
            self.settings.tare_window,
            weighing,
            estimator,
            has_sensor=has_sensor or not estimator,
        )
        if self.measurement and not self.measurement.answer.done:
            measurement.refuse("a tare or a weighing is under way")
        else:
            self.measurement = measurement
            if estimator:
                estimator.tare = measurement.estimates
        return measurement.answer

    def warnings(self) -> Notices:
        """Return what looks wrong at present, although the samples pass."""
        silent = (each.silent for each in (self.gravity, self.contact))
        found = {
            Cause.PART_WAITS: str(self.held_parts.why_waiting or ""),
            Cause.PART_IN_THE_FUTURE: self.keeper.future_warning(),
            Cause.CLOCK_OFFSET: self._clock_check.warning,
            Cause.WRONG_PAYLOAD: self._payload_check.warning if self._removal.has_mass else "",
            Cause.DRIFT_LIMIT: self.keeper.drift_warning(),
            Cause.SILENT_JOINT: next((each.words for each in silent if each.defaults), ""),
        }
        return {cause: words for cause, words in found.items() if words}

    def steps_back(self, stamp: int) -> bool:
        return self._last_stamp - stamp > REORDERING

    def watch_stamp(self, stamp: int, arrived: int) -> None:
        """Apply the rules about stamps to the stream of wrenches."""
        if stamp <= self._last_stamp:
            note_disorder(self.poses.notices, "the wrench", self._last_stamp - stamp)
            if self.steps_back(stamp):
                only_the_last_was_wrong = _NO_STAMP < self._stamp_before <= stamp
                if only_the_last_was_wrong:
                    self.keeper.now = self._stamp_before - self.intake.delay + 1
                else:
                    self.poses.note_step(Step.SAMPLES)
                self.rewind()
        self._stamp_before, self._last_stamp = self._last_stamp, stamp
        if stamp > self._stamp_before:
            self.keeper.now = stamp - self.intake.delay + 1
        # A sample that was held back says nothing about the clocks.
        if arrived >= self._clock_check.next_at and arrived == self.poses.clock.now:
            self._clock_check.look(stamp, arrived, self.intake.delay)

    def rewind(self) -> None:
        """Time went back: drop the samples that wait."""
        for queue in self.queues:
            queue.rewind()
        self.keeper.rewind()
        self.touch_stage.rewind()
        self._clock_check.rewind()
        if self.measurement:
            self.measurement.refuse("the clock went back")
        self.measurement, self._last_stamp = None, _NO_STAMP

    @property
    def main_queues(self) -> list[PoseQueue[object]]:
        return [*self.in_turn, *self.outputs, *self.joint_outputs]

    @property
    def queues(self) -> list[PoseQueue[object]]:
        rest = [self.measurement.queue] if self.measurement else []
        return [*self.main_queues, self._payload_checking, *rest]

    @property
    def tallies(self) -> list[Tally]:
        tallies = [queue.tally for queue in self.main_queues]
        tallies.append(self.held_parts.tally)
        if self.joint_outputs:
            tallies.append(self.gravity.coriolis)
        if self.estimator:
            tallies.append(self.estimator.wrench_tally)
        return tallies
