"""What `process` and `report` tell the user: the warnings, and why samples were dropped."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from wrench_tools.config.parameters import STATICS
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause
from wrench_tools.offline.effort_peaks import EffortPeaks
from wrench_tools.offline.motion_torques import MotionTorques
from wrench_tools.offline.refusals import check_process
from wrench_tools.offline.replay import Replay
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.problems import Tally
from wrench_tools.recordings.source import Source, add_notes


class Outcome:
    """`nodes` are those of the given nodes that can run on these sources."""

    def __init__(self, sources: Sequence[Source], nodes: Sequence[Settings]) -> None:
        self._sources, self.nodes, self.warnings = sources, nodes, list[str]()
        self._tallies = defaultdict[str, list[Tally]](list)
        if len(nodes) > 1 and not (sources[0].description and sources[0].has_joints):
            self.nodes = nodes[:1]
            self.warnings.append("joint torques are left out: they need joint states and a URDF")
        check_process(sources, self.nodes)

    def add(self, replay: Replay, changes: ToolChanges, peaks: EffortPeaks) -> None:
        """Take a replay that has ended."""
        last, tallies = replay.pipelines[-1], self._tallies
        warnings = (f"{cause}: {words}" for cause, words in replay.warnings.items())
        add_notes(self.warnings, *changes.notes, *warnings, peaks.warning(last))
        for pipeline in replay.pipelines:
            if error := pipeline.poses.take_prediction_error():
                add_notes(self.warnings, f"the predicted poses were off by up to {error}")
            queues = (q for q in pipeline.main_queues if not isinstance(q.stage, MotionTorques))
            tallies[pipeline.settings.node] += [
                pipeline.held_parts.tally,
                *(q.tally for q in queues),
            ]
        if replay.estimates and last.estimator:
            tallies[STATICS] += [replay.estimates.queue.tally, last.estimator.wrench_tally]
        tallies["the recording"] += last.poses.tallies.values()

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
        f"{name} dropped {count} at {stage!r}, {cause}: {errors[cause].explanation()}"
        for (stage, cause), count in by_stage.items()
    ]
