"""The pipeline's driver for recordings. Messages go in one by one, in the order of the log.

Only two things work in batches: the poses of tf are looked up ahead, and the results are gathered
for the files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from wrench_tools.config.settings import PoseSettings, Settings
from wrench_tools.frames.clock import Clock
from wrench_tools.frames.tree import FrameTree
from wrench_tools.messages import Reading, Transforms
from wrench_tools.offline.batches import Batch, Batches
from wrench_tools.offline.magnitudes import Magnitudes, in_si
from wrench_tools.offline.refusals import check_source, input_for
from wrench_tools.pipeline.core import Core, Lists
from wrench_tools.problems import Notices
from wrench_tools.recordings.source import Logged, Message, Source
from wrench_tools.robot.urdf import Description
from wrench_tools.sensor.readings import LEVEL
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.filter import Filter
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.clock_watch import WatchClock
from wrench_tools.stages.read_input import ReadInput

_FEWEST_MESSAGES, _MOST_MESSAGES = 8, 4000  # read at once. The first show which poses matter
_HISTORY_LENGTH, _MOST_WAITING = 8192, 200_000
_SHORTEST_PERIOD = 500_000  # of poses that must be kept for the length of a delay
_PATIENCE = 6_000_000_000  # with max_pose_gap, in place of tf_timeout: nobody waits for the results
_LOOK_AHEAD = 100_000  # messages
_NEVER = 2**63


class Replay:
    """`open` adds a node. The first one gets one wrench in `keep_every`, and all get the poses."""

    def __init__(self, source: Source, keep_every: int = 1, *, for_doctor: bool = False) -> None:
        self.source, self.keep_every = source, keep_every
        self.cores: list[Core] = []
        self.has_ended = False
        self._clock, self._batches = Clock(), Batches()
        self._magnitudes = Magnitudes(source, for_doctor=for_doctor)

    def open(
        self, settings: Settings, lists: Callable[[Cell], Lists], filters: Sequence[Filter] = ()
    ) -> Core:
        source = self.source
        check_source(source, settings)
        poses = self._poses(settings.poses, settings.input.delay)
        given = input_for(source, settings.input)
        if not source.has_times:
            given = replace(given, stamp="header")
            settings = replace(settings, compensate_inertia=False)
        settings = replace(settings, poses=poses.settings, input=given)
        self.cores.append(Core(Cell(settings, poses, filters), lists))
        return self.cores[-1]

    def batches(self) -> Iterator[Batch]:
        """Replay the whole source."""
        self._find_offset()
        messages, size = iter(self.messages()), _FEWEST_MESSAGES
        while some := list(islice(messages, size)):
            yield from self.take(some)
            size = min(2 * size, _MOST_MESSAGES)
        yield from self.take([], is_last=True)
        self.check_units()

    def check_units(self) -> None:
        self._magnitudes.check([core.cell for core in self.cores])

    def take(self, messages: Sequence[Logged], *, is_last: bool = False) -> list[Batch]:
        """Run these messages, and return the batches of which no sample waits any longer."""
        first, clock = self.cores[0].cell, self._clock
        if first.settings.input.stamps_on_arrival:
            messages = [_stamped_on_arrival(*each) for each in messages]
        self._read_ahead([message for _, message in messages])
        for clock.now, message in messages:
            if isinstance(message, Reading):
                row = self._batches.add_row(clock.now, message)
                if row % self.keep_every == 0:
                    self.add_reading(message, row)
            else:
                self._add_other(message)
        if is_last:
            self.has_ended = True
            clock.now += _PATIENCE  # nothing is left to wait for
        for core in self.cores:
            patience = _PATIENCE + core.cell.poses.settings.rules.max_gap + abs(core.cell.delay)
            self.keep(core.flush(_NEVER if is_last else clock.now - patience))
            self._magnitudes.note_frames_in_use(core.cell.poses)
        for core in self.cores:
            histories, delay = core.cell.poses.histories_in_use(), core.cell.delay
            for start, end in {each for h in histories for each in h.doubted_times()}:
                self._batches.withdraw(range(start + delay, end + delay))
        waiting = [q.waiting[0].row for core in self.cores for q in core.queues if q.waiting]
        kept_back = 0 if is_last else _MOST_MESSAGES // 4  # rows that may still be withdrawn
        batches = self._batches.take(min([self._batches.count - kept_back, *waiting]))
        for batch in batches if self.source.has_wrenches else ():
            self._magnitudes.add_wrenches(batch.frame, batch.wrenches, first)
        return batches

    def messages(self) -> Iterable[Logged]:
        return in_si(self.source)

    def add_reading(self, reading: Reading, row: int) -> None:
        self.keep(self.cores[0].add(reading, row))

    def keep(self, results: list[Result]) -> None:
        self._batches.results += results

    def _find_offset(self) -> None:
        """Without times of arrival, only the load shows an offset, and late. So look ahead."""
        first = self.cores[0]
        settings = first.cell.settings
        is_open = settings.input.stamp == "auto" and not settings.input.delay
        if not (is_open and settings.payload and first.find(WatchClock)):
            return
        scout = Replay(self.source)
        core = scout.open(settings, lambda cell: Lists([ReadInput(cell), WatchClock(cell)]))
        watch = core.get(WatchClock)
        watch.is_eager = True
        for scout._clock.now, message in islice(in_si(self.source), _LOOK_AHEAD):
            has_arrival = isinstance(message, Reading) and scout._clock.now != message.stamp
            if watch.is_proved or (has_arrival and self.source.is_bag):
                break
            scout._add_other(message)
        for stage in filter(None, (each.find(WatchClock) for each in self.cores)):
            stage.start_with(core.cell.offset)

    def _add_other(self, message: Message) -> None:
        """The last node comes first, so that it has the poses for what the others give it."""
        self._magnitudes.add(message)
        for core in reversed(self.cores):
            if isinstance(message, Description):
                core.cell.poses.describe(message)
            elif results := core.add(message, self._batches.count):
                self.keep(results)

    def _read_ahead(self, messages: Sequence[Message]) -> None:
        transforms = [each for each in messages if isinstance(each, Transforms)]
        stamps = [each.stamp for each in messages if isinstance(each, Reading)]
        for core in self.cores if transforms and stamps and self.keep_every == 1 else ():
            if tf := core.cell.poses.tf:
                tf.read_ahead(transforms, np.array(stamps) - core.cell.delay)

    def _poses(self, given: PoseSettings, delay: int) -> Poses:
        """A table's own gravity stands over the default, and over any if the table has no base."""
        source, length = self.source, _HISTORY_LENGTH + abs(delay) // _SHORTEST_PERIOD
        rules = replace(given.rules, history_length=length, most_waiting=_MOST_WAITING)
        settings = replace(given, rules=rules)
        is_default = given.gravity == (0.0, 0.0, -9.81) and not given.gravity_frame
        if source.gravity and (is_default or source.base == LEVEL):
            settings = replace(settings, gravity=source.gravity, gravity_frame="")
        has_model = bool(source.description and source.has_joints)
        prefers_model = given.source == "model" or not source.has_moving_tf
        notices = Notices()
        tf = FrameTree(rules, self._clock, notices, "the recording")
        poses = Poses(settings, self._clock, notices, tf, use_model=has_model and prefers_model)
        poses.lose_description("the recording has no robot_description: give --urdf")
        tf.set_root(source.base)
        poses.source.has_positions = source.has_positions
        if source.description:
            poses.describe(source.description)
        return poses


def _stamped_on_arrival(logged: int, message: Message) -> Logged:
    return logged, message._replace(stamp=logged) if isinstance(message, Reading) else message
