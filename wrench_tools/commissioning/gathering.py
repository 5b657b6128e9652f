"""`Readings` from a recording: each wrench beside the pose of the sensor in the base."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from wrench_tools.commissioning.held_parts import NO_PART, PartReplay, without_parts
from wrench_tools.config import parameters
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, SampleError, WrenchToolsError, listed
from wrench_tools.frames.clock import Times
from wrench_tools.frames.rules import REORDERING
from wrench_tools.frames.source import UnknownFrame
from wrench_tools.offline.batches import Batch
from wrench_tools.offline.replay import Replay
from wrench_tools.offline.tool_changes import heaviest_part
from wrench_tools.pipeline.core import Lists
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.source import Source
from wrench_tools.sensor.observations import is_stream
from wrench_tools.sensor.readings import LEVEL, Readings
from wrench_tools.spatial.arrays import Array, Indices
from wrench_tools.spatial.convention import Convention
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.read_input import ReadInput
from wrench_tools.stages.stamps import WatchStamps
from wrench_tools.stages.to_si import ToSI
from wrench_tools.tool.state import ToolState

MOST_READINGS = 300_000
MOST_POSES = 5000  # where each row is a pose at rest: a fit needs 14 kB for each
_BETWEEN_RUNS = 10 * 10**9
_NO_POSES = (
    "there are no poses. They can be /tf, joint positions with a robot_description or --urdf, or "
    "columns: qx qy qz qw, r11…r33, roll pitch yaw or gx gy gz. Rename others with --columns"
)


class SensorRows(Branch):
    """An output that keeps its rows: the wrench at the sensor, the sensor's pose, and its part."""

    name = "readings"

    def __init__(self, cell: Cell, gatherer: "Gatherer", source: Source) -> None:
        super().__init__(cell)
        self._gatherer, self.source = gatherer, source
        self.frame = self.base = ""
        self.stamps, self._numbers = array("q"), array("d")
        self._state: ToolState | None = None

    def prepare(self, context: Context) -> None:
        given, options, poses = context.convention, self._gatherer.options, self.poses
        frame = options.frame or given.acts_on or given.about
        base = LEVEL if self.source.base == LEVEL else options.base or poses.top(frame)
        self._base_T_sensor = poses.chain(base, frame)
        if self._base_T_sensor.fixed:
            raise SampleError(
                Cause.UNKNOWN_LINK,
                f"{frame!r} never moves against {base!r}. Name the sensor's frame with --frame, "
                f"as one of {listed(sorted(poses.frames()))}",
                may_arrive=True,
            )
        if not self._gatherer.is_raw:
            if given.weight == "removed":
                words = "the recorded convention says the weight is removed"
                raise SampleError(Cause.BAD_CONVENTION, words)
            start = (
                self._place(given, "axes", frame, base),
                self._place(given, "about", frame, base),
            )
            self._to_sensor = Route(poses, given, (frame, frame), start)
        if self.stamps and frame != self.frame:
            raise WrenchToolsError("the sensor's frame changes in the recording: give --frame")
        if base != self.base:  # the top of the tree has only now been published
            del self.stamps[:], self._numbers[:]
            if self.source.heaviest_part and (tf := self.cell.poses.tf):
                tf.set_root(base)  # a held part waits until it is known where down is
        self.frame, self.base, self._state = frame, base, None

    def run(self, sample: Sample) -> None:
        pose, wrench = self._base_T_sensor.at(sample), sample.wrench
        if not self._gatherer.is_raw:
            wrench = self._to_sensor.follow(wrench, sample)
        self._numbers.extend((*wrench, *pose, self._held_part(sample)))
        self.stamps.append(sample.stamp)

    def rows(self) -> Array:
        rows = np.array(self._numbers).reshape(-1, 19)
        if not self.source.has_positions:
            rows[:, 15:18] = np.nan
        return rows

    def _held_part(self, sample: Sample) -> int:
        """Return the number of the sample's part among the gatherer's `parts`."""
        if self.cell.parts.has_work:
            self.cell.parts.retry()
        if (state := self.cell.tool.timeline.at(sample.time)) is not self._state:
            part = state.in_frame(self.frame, self.poses).part if sample.context.has_part else None
            parts = self._gatherer.parts
            self._state, self._part = state, parts.setdefault(part or NO_PART, len(parts))
        return self._part

    def pose_period(self) -> float:
        """Return the usual seconds between two poses."""
        steps = [np.diff(history.stamps) for history in self._base_T_sensor.histories]
        return min((float(np.median(each)) for each in steps if len(each)), default=0) / 1e9

    def _place(self, given: Convention, fact: str, frame: str, base: str) -> str:
        """Return the frame of the `axes` or of `about`, which a flag may say is the base."""
        recorded: str = getattr(given, fact)
        if fact not in self._gatherer.in_base or not self.poses.chain(frame, recorded).fixed:
            return recorded  # a frame that does not move with the sensor is the base's already
        if fact not in given.assumed:
            raise WrenchToolsError(
                f"--{fact} is base, but the recorded convention says {recorded!r}. Remove the flag"
            )
        if base == LEVEL:
            raise WrenchToolsError(
                "gravity alone does not give the base's axes: the pose is needed"
            )
        if fact == "about" and not self.source.has_positions:
            raise WrenchToolsError("a torque about the base needs the sensor's position, x y z")
        return base


class Gatherer:
    """With `facts` None the wrenches stay as recorded. Otherwise they become SI, on the robot and
    at the sensor, by those `input` parameters, by `in_base` and by a recorded convention.

    `raw_delay` is the delay of wrenches that stay as recorded. Only the others lose the load of a
    held part. `held` has the number in `parts` for each row of the last `readings`.
    """

    def __init__(
        self,
        options: Options,
        facts: Mapping[str, object] | None = None,
        in_base: tuple[str, ...] = (),
        *,
        raw_delay: float = 0.0,
    ) -> None:
        self.options, self.is_raw, self.in_base = options, facts is None, in_base
        facts = {"delay": raw_delay, "convention": "ignore"} if facts is None else facts
        given = {f"input.{fact}": value for fact, value in facts.items()}
        self.raw_delay, self.lost = raw_delay, 0.0
        values = parameters.read(parameters.TRANSFORMER, {**given, "target_frames": ["none"]})
        self._settings = replace(Settings.of(parameters.TRANSFORMER, values), outputs=())
        self._parts: list[tuple[SensorRows, Replay]] = []
        self._keep_every = 1
        self.parts = {NO_PART: 0}
        self.held: Indices = np.zeros(0, int)
        self.warnings: list[str] = []

    def replay(self, source: Source, keep_every: int = 1) -> Replay:
        def lists(cell: Cell) -> Lists:
            self._parts.append((stage := SensorRows(cell, self, source), replay))
            to_si = None if self.is_raw else ToSI(cell)
            return Lists.of([ReadInput(cell), WatchStamps(cell), to_si, stage])

        kind = PartReplay if heaviest_part([source]) else Replay
        replay = kind(source, keep_every, for_doctor=self.is_raw)
        replay.open(self._settings, lists)
        return replay

    def batches(self, recording: Recording, sources: Sequence[Source] = ()) -> Iterator[Batch]:
        """Gather from a recording, and yield its wrenches as they were recorded.

        `sources` stand in for the recording's own.
        """
        keep_every = self._keep_every = 1 + len(recording) // MOST_READINGS
        for source in sources or recording.sources:
            for batch in self.replay(source, keep_every).batches():
                recording.show_progress(len(batch.stamps))
                yield batch
        kept = sum(len(stage.stamps) for stage, _ in self._parts)
        self.warnings += recording.notes
        if part := heaviest_part(recording.sources):
            self.warnings.append(f"the tool holds a part of {part:.3g} kg, which is subtracted")
        for stage, _ in self._parts:
            for tally in stage.cell.poses.tallies.values():
                self.warnings += map(str, tally.errors.values())
        self.lost = 1 - kept / max(len(recording) // keep_every, 1)
        if self.lost > 0.03:
            words = f"{self.lost:.0%} of the wrenches are left out: they hold NaN, or have no pose"
            self.warnings.append(words)

    def readings(self) -> Readings:
        stages = [stage for stage, _ in self._parts if stage.stamps]
        if not stages:
            raise WrenchToolsError(self._why_no_readings())
        if len({(stage.frame, stage.source.has_times) for stage in stages}) > 1:
            raise WrenchToolsError(
                "the recordings differ in their sensor's frame, or in having times. Give --frame, "
                "or take one at a time"
            )
        for parts in (stage.cell.parts for stage in stages):
            if error := parts.why_waiting or next(iter(parts.tally.errors.values()), None):
                raise WrenchToolsError(
                    f"the bag's held part cannot be subtracted, so record the empty tool: {error}"
                )
        last, times, start = stages[-1], None, 0.0
        rows = np.concatenate([stage.rows() for stage in stages])
        if last.source.has_times:
            stamps = np.concatenate([np.array(stage.stamps) for stage in stages])
            seconds = _seconds(stamps)
            start = 0.0 if (np.diff(stamps) < -REORDERING).any() else stamps[0] / 1e9
            times, firsts = np.unique(seconds, return_index=True)
            if (lost := 1 - len(firsts) / len(rows)) > 0.03:
                self.warnings.append(f"{lost:.0%} of the wrenches are left out: their times repeat")
            rows = rows[firsts]
        stated = last.source.gravity if last.base == LEVEL else self.options.gravity
        gravity = np.array(stated or last.source.gravity or (0, 0, -9.81))
        period = last.pose_period()
        more = last.frame, last.base, period, float(start), self.raw_delay, self._keep_every
        is_own = last.source.is_from_controller
        readings = Readings(times, rows[:, :6], rows[:, 6:18], gravity, *more, is_own)
        self.held = rows[:, 18].astype(int)
        if self.held.any() and not self.is_raw:
            readings = without_parts(readings, list(self.parts), self.held)
        if len(rows) > MOST_POSES and not is_stream(readings):
            readings = readings.thinned(MOST_POSES)
            self.held = self.held[:: readings.rows_apart // self._keep_every]
            self.warnings.append(
                f"the fit takes at most {MOST_POSES:,} poses, so it uses one row in "
                f"{readings.rows_apart}"
            )
        return readings

    @property
    def last(self) -> SensorRows:
        """Of the last source that gave readings, if any did."""
        stages = [stage for stage, _ in reversed(self._parts)]
        return next((stage for stage in stages if stage.stamps), stages[0])

    @property
    def base(self) -> str:
        """The frame of gravity, by a name that a file can have. Gravity alone gives none."""
        return (self.options.base or "world") if self.last.base == LEVEL else self.last.base

    def _why_no_readings(self) -> str:
        if not self._parts:
            return "there are no wrenches"
        stage, replay = self._parts[-1]
        source = stage.source
        if not (source.has_moving_tf or (source.has_joints and source.description)):
            return _NO_POSES
        tallies = replay.cores[0].tallies()
        drops = [
            (n, tally.errors[cause]) for tally in tallies for cause, n in tally.dropped.items()
        ]
        if not drops:
            return "there are no wrenches with a pose"
        error = max(drops, key=lambda drop: drop[0])[1]
        if isinstance(error, UnknownFrame):
            is_base = error.frame and error.frame == self.options.base
            error.advice = f"Name the right one with {'--base' if is_base else '--frame'}"
        if error.cause in (Cause.NO_POSE, Cause.STALE_POSE, Cause.GAP_IN_THE_POSES):
            return (
                "no wrench has a pose within 0.25 s before and after it. Do the two share a clock, "
                "and is --time-unit right?"
            )
        return str(error)


def _seconds(stamps: Times) -> Array:
    """Count from the first sample, and go on counting where the stamps start again."""
    steps = np.diff(stamps, prepend=stamps[0])
    return np.cumsum(np.where(steps < -REORDERING, _BETWEEN_RUNS, steps)) / 1e9
