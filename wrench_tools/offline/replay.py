"""The pipeline's driver for recordings: the nodes' own steps, on batches.

Messages go in as they were recorded, but wrenches are gathered and handed over later. That gives
the live results as long as the poses only grow longer. So the wrenches are handed over before any
other change: a late pose, a new parent, a step back in time, another convention.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from wrench_tools.config.parameters import STATICS
from wrench_tools.config.settings import PoseSettings, Settings
from wrench_tools.frames.clock import Clock, Times
from wrench_tools.frames.tree import FrameTree
from wrench_tools.messages import ConventionText, JointState, Reading, Transforms
from wrench_tools.offline.estimates import Estimates
from wrench_tools.offline.magnitudes import Magnitudes
from wrench_tools.offline.refusals import check_source, input_for
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.problems import Notices
from wrench_tools.recordings.source import Message, Source, add_notes
from wrench_tools.robot.urdf import Description
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Result, WrenchResult
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import EVERYBODY

_MOST_WRENCHES, _MOST_POSES = 20_000, 1000  # messages in one batch
_FIRST_WRENCHES = 2  # a short first batch, so that it is soon known which poses matter
_HISTORY_LENGTH = 8192
_SHORTEST_PERIOD = 500_000  # of poses that must be kept for the length of a delay
_PATIENCE = 6_000_000_000  # with max_pose_gap, in place of tf_timeout: nobody waits for the results


@dataclass
class Batch:
    """Wrenches as they were recorded, and their results. `first_row` counts those before them."""

    first_row: int
    stamps: Times
    logged: Times
    frame: str
    wrenches: Array
    results: list[Result] = field(default_factory=list)


class Replay:
    """Drives a pipeline for each of the settings. They get one wrench in `keep_every`."""

    def __init__(
        self,
        source: Source,
        settings: Sequence[Settings],
        keep_every: int = 1,
        changes: ToolChanges | None = None,
    ) -> None:
        self._changes = changes if changes and changes.coming else None
        self.warnings: Notices = {}
        self.source, self.keep_every, self._clock = source, keep_every, Clock()
        check_source(source, settings)
        self.pipelines = [self._pipeline(each) for each in settings]
        self._stamps_on_arrival = settings[0].input.stamps_on_arrival
        self._magnitudes = Magnitudes()
        statics = self.pipelines[-1]
        self.estimates = statics.estimating and Estimates(statics, statics.estimating)
        self._readings: list[Reading] = []
        self._logged: list[int] = []
        self._batches: deque[Batch] = deque()
        self._rows = self._poses = 0

    def batches(self) -> Iterator[Batch]:
        messages = self.source.messages()
        for logged, message in self._changes.reading_ahead(messages) if self._changes else messages:
            self.add(logged, message)
            if self._batches and not (self._readings or self._poses):
                yield from self.finished_batches()
        self.hand_over(is_last=True)
        poses = self.pipelines[-1].poses
        model = poses.description if poses.use_model else None
        add_notes(self.source.notes, *self._magnitudes.warnings(model))
        yield from self.finished_batches()

    def add(self, logged: int, message: Message) -> None:
        pipelines, readings = self.pipelines, self._readings
        if isinstance(message, Reading):
            if self._stamps_on_arrival:
                message = message._replace(stamp=logged)
            is_other_frame = readings and readings[0].frame != message.frame
            if is_other_frame or pipelines[0].steps_back(message.stamp):
                self.hand_over()
            if self._changes:
                self._change_tool(self._changes, logged, message.stamp)
            self._clock.now = logged
            for pipeline in pipelines:
                pipeline.watch_stamp(message.stamp, logged)
            self._readings.append(message)
            self._logged.append(logged)
            if self.estimates:
                self.estimates.add_row(message.stamp)
        elif isinstance(message, Transforms | JointState):
            for pipeline in pipelines:
                if not pipeline.poses.only_extends(message):
                    self.hand_over()
                    break
            self._clock.now, self._poses = logged, self._poses + 1
            if self.source.is_bag:  # a table's reader has looked
                self._magnitudes.add(message)
            for pipeline in pipelines:
                is_of_use = pipeline.poses.add(message)
            if self.estimates and is_of_use and isinstance(message, JointState):
                self.estimates.add(message)
        else:
            self.hand_over()
            for pipeline in pipelines:
                if isinstance(message, ConventionText):
                    pipeline.declare(message.text)
                elif isinstance(message, Description):
                    pipeline.poses.describe(message)
        most = _MOST_WRENCHES if self._rows else _FIRST_WRENCHES
        if len(self._readings) >= most or self._poses >= _MOST_POSES:
            self.hand_over()

    def hand_over(self, *, is_last: bool = False) -> None:
        with np.errstate(over="ignore"):  # the check of a huge reading squares it
            results = self._push_batch() if self._readings else []
        for pipeline in self.pipelines:
            patience = (
                _PATIENCE + pipeline.settings.poses.rules.max_gap + abs(pipeline.intake.delay)
            )
            overdue = self._clock.now - patience
            results += pipeline.flush(EVERYBODY if is_last else overdue)
            self.warnings |= pipeline.warnings() | pipeline.poses.notices
            self._magnitudes.note_frames_in_use(pipeline)
        for result in results:
            row = np.min(result.row)
            next(b for b in reversed(self._batches) if b.first_row <= row).results.append(result)
        self._readings, self._logged, self._poses = [], [], 0

    def finished_batches(self) -> Iterator[Batch]:
        """Yield the batches, in order, of which no sample waits any longer."""
        queues = (queue.waiting for pipeline in self.pipelines for queue in pipeline.queues)
        first_waiting = min((np.min(each[0].row) for each in queues if each), default=self._rows)
        batches = self._batches
        while batches and batches[0].first_row + len(batches[0].stamps) <= first_waiting:
            yield batches.popleft()

    def _change_tool(self, changes: ToolChanges, logged: int, stamp: int) -> None:
        """A batch has one convention, so it also ends where an announced change starts to hold."""
        first = self.pipelines[0]
        time = stamp - first.intake.delay
        due = changes.due(logged, time) if changes.coming else ()
        timeline = first.keeper.timeline
        if due or (
            first.keeper.now <= timeline.starts[-1]
            and timeline.at(time) is not timeline.at(first.keeper.now - 1)
        ):
            self.hand_over()
        for change in due:
            for pipeline in self.pipelines:
                changes.apply(change, pipeline)

    def _push_batch(self) -> list[Result]:
        stamps, frames, wrenches = zip(*self._readings, strict=True)
        batch = Batch(
            self._rows, np.array(stamps), np.array(self._logged), frames[0], _as_rows(wrenches)
        )
        rows = np.arange(self._rows, self._rows + len(stamps))
        self._batches.append(batch)
        self._rows += len(stamps)
        is_kept = rows % self.keep_every == 0
        torques, wrenches_felt = (
            self.estimates.take(batch.stamps, rows) if self.estimates else (None, None)
        )
        results: list[Result] = [each for each in (torques, wrenches_felt) if each]
        for pipeline in self.pipelines if is_kept.any() else ():
            time = batch.stamps - pipeline.intake.delay
            columns = list(batch.wrenches.T)
            sample = Sample(
                time, batch.logged, batch.stamps, rows, pipeline.context, columns, len(rows)
            )
            if self.source.has_wrenches:
                results += pipeline.push_sample(batch.frame, sample.only(is_kept))
            elif pipeline.settings.node == STATICS:
                results += pipeline.push_joint_sample(sample.only(is_kept))
            elif wrenches_felt:
                results += _push_estimates(pipeline, wrenches_felt, sample)
        if self.source.has_wrenches and is_kept.any():
            self._magnitudes.add_wrenches(batch.frame, batch.wrenches, self.pipelines[0])
        return results

    def _pipeline(self, settings: Settings) -> Pipeline:
        source = self.source
        pose_settings = self._pose_settings(settings.poses, settings.input.delay)
        has_model = bool(source.description and source.has_joints)
        prefers_model = pose_settings.source == "model" or not source.has_moving_tf
        use_model = settings.node == STATICS or (has_model and prefers_model)
        tf = FrameTree(pose_settings.rules, self._clock, notices := Notices(), "the recording")
        poses = Poses(pose_settings, self._clock, notices, tf, use_model=use_model)
        poses.lose_description("the recording has no robot_description: give --urdf")
        tf.set_root(source.base)
        poses.source.has_positions = source.has_positions
        if source.description:
            poses.describe(source.description)
        wrench_input = input_for(source, settings.input)
        return Pipeline(replace(settings, poses=pose_settings, input=wrench_input), poses=poses)

    def _pose_settings(self, given: PoseSettings, delay: int) -> PoseSettings:
        """A table's own gravity stands over the default, and over any if the table has no base."""
        length = _HISTORY_LENGTH + abs(delay) // _SHORTEST_PERIOD
        given = replace(given, rules=replace(given.rules, history_length=length))
        is_default = given.gravity == (0.0, 0.0, -9.81) and not given.gravity_frame
        if self.source.gravity and (is_default or self.source.base == LEVEL):
            return replace(given, gravity=self.source.gravity, gravity_frame="")
        return given


def _push_estimates(transformer: Pipeline, felt: WrenchResult, batch: Sample) -> list[Result]:
    """Without a sensor, the transformer reads the estimated wrench, as in a running cell."""
    transformer.declare(felt.convention.to_json(**felt.label.notes))
    sample = batch.only(np.isin(batch.row, felt.row))
    sample.wrench = felt.values
    return transformer.push_sample(felt.frame, sample)


def _as_rows(wrenches: Sequence[Sequence[float]]) -> Array:
    return np.fromiter(chain.from_iterable(wrenches), float).reshape(len(wrenches), -1)
