"""Playing a recording for `process` and `report`: its batches, its warnings, and its drops."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from math import inf

from wrench_tools.config.settings import Nodes
from wrench_tools.errors import Cause, shortened
from wrench_tools.offline.batches import Batch
from wrench_tools.offline.node_replay import NodeReplay, WatchDrops
from wrench_tools.offline.refusals import check_process
from wrench_tools.offline.window import Window
from wrench_tools.problems import Tally
from wrench_tools.recordings.source import Source, add_notes

AT_THE_ENDS = "a few rows at the recording's ends have no pose, which is usual"
_END_SECONDS, _END_SHARE = 0.5, 0.1  # a recorder starts and stops its topics one by one

Drop = tuple[str, str, Cause]  # a node, its stage, and the cause


class Outcome:
    """`nodes` are those of the given nodes that can run on these sources.

    `usual` are the causes of missing poses that have cost no row, except a few at a source's ends.
    """

    def __init__(self, sources: Sequence[Source], nodes: Nodes, window: Window) -> None:
        self._sources, self.nodes, self._window = sources, nodes, window
        self.warnings, self.usual = list[str](), {Cause.NO_POSE, Cause.STALE_POSE}
        self._counts, self._words = Counter[Drop](), dict[Drop, str]()
        if all(nodes) and not (sources[0].description and sources[0].has_joints):
            self.nodes = Nodes(nodes.transformer)
            self.warnings.append("joint torques are left out: they need joint states and a URDF")
        check_process(sources, self.nodes)

    def play(self, replay_of: Callable[[Source], NodeReplay]) -> Iterator[tuple[NodeReplay, Batch]]:
        """Yield the batches of the window. The rows before it go through the pipeline too."""
        window, is_empty = self._window, True
        for source in (each for each in self._sources if not window.is_over):
            replay, start = replay_of(source), window.now
            inner: dict[Cause, float] = {}  # the first drop that is not at the source's start
            for batch in window.cut(replay.batches()):
                is_empty = False
                start = start if batch.first_row else batch.places[0]
                for event in batch.events:
                    if drop := event.withheld:
                        key = event.node, drop.stage, drop.error.cause
                        self._counts[key] += 1
                        self._words[key] = drop.error.explanation()
                        place = batch.places[event.row - batch.first_row]
                        if place > start + _END_SECONDS:
                            inner.setdefault(drop.error.cause, place)
                yield replay, batch
            end = window.now if replay.has_ended else inf
            self.usual -= {cause for cause, place in inner.items() if place < end - _END_SECONDS}
            self._finish(replay)
        self.usual -= {key[2] for key, n in self._counts.items() if n > _END_SHARE * window.rows}
        if is_empty and not window.is_whole:
            window.refuse("no row lies there")

    @property
    def unreadable(self) -> int:
        """An unreadable message has no time, so it lies in no window."""
        return sum(source.unreadable for source in self._sources if self._window.is_whole)

    def reasons(self) -> list[str]:
        lines = [
            AT_THE_ENDS
            if cause in self.usual
            else f"{node} dropped {count} at {stage!r}, {cause}: {self._words[node, stage, cause]}"
            for (node, stage, cause), count in self._counts.items()
        ]
        if self.unreadable:
            lines.append(f"{self.unreadable} messages are unreadable")
        return [shortened(each) for each in dict.fromkeys(lines)]

    def _finish(self, replay: NodeReplay) -> None:
        replay.check_units()
        add_notes(self.warnings, *replay.changes.notes)
        for core in replay.cores:
            poses = core.cell.poses
            warnings = poses.notices | core.warnings()
            add_notes(self.warnings, *(f"{cause}: {words}" for cause, words in warnings.items()))
            if error := poses.take_prediction_error():
                add_notes(self.warnings, f"the predicted poses were off by up to {error}")
            for tally in core.tallies():
                self._add_rest(core.cell.settings.node, tally, core.get(WatchDrops).counts)
        for tally in poses.tallies.values():
            self._add_rest("the recording", tally, Counter())

    def _add_rest(self, node: str, tally: Tally, of_rows: Counter[tuple[str, Cause]]) -> None:
        """Count the drops that belong to no row, such as a bad transform."""
        for cause, count in tally.dropped.items():
            if rest := count - of_rows[tally.name, cause]:
                self.usual.discard(cause)
                self._counts[node, tally.name, cause] += rest
                self._words[node, tally.name, cause] = tally.errors[cause].explanation()
