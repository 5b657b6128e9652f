"""What `process` and `report` tell the user: the warnings, and why samples were dropped."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from wrench_tools.config.settings import Nodes
from wrench_tools.errors import Cause, shortened
from wrench_tools.offline.node_replay import NodeReplay
from wrench_tools.offline.refusals import check_process
from wrench_tools.problems import Tally
from wrench_tools.recordings.source import Source, add_notes


class Outcome:
    """`nodes` are those of the given nodes that can run on these sources."""

    def __init__(self, sources: Sequence[Source], nodes: Nodes) -> None:
        self._sources, self.nodes, self.warnings = sources, nodes, list[str]()
        self._tallies = defaultdict[str, list[Tally]](list)
        if all(nodes) and not (sources[0].description and sources[0].has_joints):
            self.nodes = Nodes(nodes.transformer)
            self.warnings.append("joint torques are left out: they need joint states and a URDF")
        check_process(sources, self.nodes)

    def add(self, replay: NodeReplay) -> None:
        """Take a replay that has ended."""
        add_notes(self.warnings, *replay.changes.notes)
        for core in replay.cores:
            poses = core.cell.poses
            warnings = poses.notices | core.warnings()
            add_notes(self.warnings, *(f"{cause}: {words}" for cause, words in warnings.items()))
            if error := poses.take_prediction_error():
                add_notes(self.warnings, f"the predicted poses were off by up to {error}")
            self._tallies[core.cell.settings.node] += core.tallies()
        self._tallies["the recording"] += poses.tallies.values()

    @property
    def unreadable(self) -> int:
        return sum(source.unreadable for source in self._sources)

    @property
    def only_lacks_a_few_poses(self) -> bool:
        """Nothing went wrong, except that up to 1 % of the samples had no pose."""
        tallies = [tally for each in self._tallies.values() for tally in each]
        return not (self.warnings or self.unreadable) and all(
            set(tally.dropped) <= {Cause.NO_POSE, Cause.STALE_POSE}
            and tally.dropped.total() <= 0.01 * tally.received
            for tally in tallies
        )

    def reasons(self) -> list[str]:
        lines = [line for name, each in self._tallies.items() for line in _reasons(name, each)]
        return [*lines, f"{self.unreadable} messages are unreadable"] if self.unreadable else lines


def _reasons(name: str, tallies: Sequence[Tally]) -> list[str]:
    errors = {cause: error for tally in tallies for cause, error in tally.errors.items()}
    by_stage = Counter[tuple[str, Cause]]()
    for tally in tallies:
        by_stage.update({(tally.name, cause): count for cause, count in tally.dropped.items()})
    return [
        shortened(f"{name} dropped {count} at {stage!r}, {cause}: {errors[cause].explanation()}")
        for (stage, cause), count in by_stage.items()
    ]
