"""Both nodes on a recording, joined as their topics join them in a running cell."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

from wrench_tools.config.settings import Nodes
from wrench_tools.errors import Cause, WrenchToolsError
from wrench_tools.messages import ConventionText, Reading
from wrench_tools.offline.batches import Event
from wrench_tools.offline.motion_torques import MotionTorques
from wrench_tools.offline.replay import Replay
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.pipeline import lists
from wrench_tools.pipeline.core import Core, Lists
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Follow, Withheld
from wrench_tools.stages.base.filter import Filter
from wrench_tools.stages.base.results import Label, Result, TorqueResult, WrenchResult
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.share_contact import CONTACT, ShareContact
from wrench_tools.stages.torques.estimate import TORQUES, WRENCH, Estimator

RESTART = "Restart"


class WatchDrops(Branch):
    """Makes an event of each withheld sample. `counts` are by the stage and the cause."""

    name, is_counted, is_idle = "drops", False, True

    def __init__(self, cell: Cell, events: list[Event]) -> None:
        super().__init__(cell)
        self.events, self.counts = events, Counter[tuple[str, Cause]]()

    def run(self, sample: Sample) -> None:
        """The stage is idle, so no sample comes."""

    def on_event(self, event: object) -> None:
        if isinstance(event, Withheld):
            cause, node = event.error.cause, self.cell.settings.node
            self.counts[event.stage, cause] += 1
            self.events.append(Event(event.sample.row, cause, "", node, event))


class NodeReplay(Replay):
    def __init__(
        self,
        source: Source,
        nodes: Nodes,
        changes: ToolChanges,
        filters: Sequence[Filter] = (),
        transformer_lists: Callable[[Cell], Lists] = lists.transformer,
    ) -> None:
        super().__init__(source)
        if len({each.input.stamps_on_arrival for each in nodes.present}) > 1:
            raise WrenchToolsError("input.stamp must be the same for both nodes")
        self.changes = changes
        self.transformer: Core | None = None
        self.statics: Core | None = None
        if nodes.transformer:
            self.transformer = self.open(
                nodes.transformer, partial(self._watched, transformer_lists), filters
            )
        if nodes.statics:
            self.statics = self.open(
                nodes.statics, partial(self._watched, self._statics_lists), filters
            )
        self._estimator = self.statics.find(Estimator) if self.statics else None
        self._estimates: list[Result] = []  # the last ones
        self._failures = 0  # how many samples the estimator had dropped by then
        self._label: Label | None = None
        self._is_joined = bool(self.transformer and self.statics and source.has_wrenches)
        self._is_apart = changes.statics_has_own_tool
        self._timeline = self.cores[0].cell.tool.timeline
        if self._is_joined:
            self._share_tool()
        if self.statics and self.transformer and not self.statics.cell.reads_contact:
            self.statics.cell.filters = deepcopy(filters)  # a filter has a memory

    def messages(self) -> Iterable[Logged]:
        messages = super().messages()
        return self.changes.reading_ahead(messages) if self.changes.coming else messages

    def add_reading(self, reading: Reading, row: int) -> None:
        if self.changes.coming:
            self._change_tool(reading.stamp - self.cores[0].cell.delay, row)
        if self._estimator:
            self._add_estimates(self._estimator, reading.stamp, row)
        if self.transformer and self.source.has_wrenches:
            self.keep(self.transformer.add(reading, row))
        if self.statics and not self.statics.cell.reads_contact:
            self.keep(self.statics.add(reading, row))

    def keep(self, results: list[Result]) -> None:
        if self._is_joined and self._timeline.has_news:
            self._share_tool()
        if not self.statics:
            self._batches.results += results
            return
        for each in results:
            if each.name == CONTACT and isinstance(each, WrenchResult):
                self.keep(self.statics.add(Reading(each.stamp, each.frame, each.values), each.row))
            elif self._estimator and each.name == TORQUES and isinstance(each, TorqueResult):
                self._estimates = [each]
                self._failures = self._estimator.tally.dropped.total()
            elif self._estimator and each.name == WRENCH:
                self._estimates.append(each)
            else:
                self._batches.results.append(each)

    def _watched(self, make_lists: Callable[[Cell], Lists], cell: Cell) -> Lists:
        for_wrenches, for_joint_states = make_lists(cell)
        return Lists([*for_wrenches, WatchDrops(cell, self._batches.events)], for_joint_states)

    def _statics_lists(self, cell: Cell) -> Lists:
        found = lists.statics_for_rows(cell, has_wrenches=self.source.has_wrenches)
        motion = [MotionTorques(cell)] if self.source.has_times else []
        return found._replace(for_wrenches=[*found.for_wrenches, *motion])

    def _share_tool(self) -> None:
        (transformer, statics), topic = self.cores, self.source.topic
        self._timeline.has_news = False
        message = transformer.cell.tool.message(transformer.cell.settings, topic)
        if self._is_apart and not message.present.payload:
            return
        self._is_apart = False
        statics.cell.announce(Follow(message, topic))
        if share := transformer.find(ShareContact):
            share.is_idle = not statics.cell.reads_contact

    def _change_tool(self, time: int, row: int) -> None:
        first, last = self.cores[0].cell, self.cores[-1].cell
        for change in self.changes.due(self._clock.now, time):
            self.changes.apply(change, first)
            if change.is_restart:
                self._batches.events.append(Event(row, RESTART))
            if self._is_joined:
                self._share_tool()
            if last is not first:
                self.changes.apply(change, last, has_owner=self._is_joined and not self._is_apart)

    def _add_estimates(self, estimator: Estimator, stamp: int, row: int) -> None:
        """Each row gets the last estimate before it, unless that is old or the next has failed."""
        longest = estimator.cell.poses.settings.rules.max_gap
        for each in self._estimates if estimator.tally.dropped.total() == self._failures else ():
            if abs(stamp - each.stamp) <= longest:
                self._batches.results.append(each := replace(each, stamp=stamp, row=row))
                if isinstance(each, WrenchResult) and not self.source.has_wrenches:
                    self._transform_estimate(each)

    def _transform_estimate(self, estimate: WrenchResult) -> None:
        """Without a sensor, the transformer reads the estimated wrench."""
        if not self.transformer:
            return
        if estimate.label is not self._label:
            self._label = label = estimate.label
            self.keep(self.transformer.add(ConventionText(label.convention.to_json(**label.notes))))
        reading = Reading(estimate.stamp, estimate.frame, estimate.values)
        self.keep(self.transformer.add(reading, estimate.row))
