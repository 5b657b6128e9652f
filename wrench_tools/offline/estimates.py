"""The estimated contact along a recording. The observer gets each joint state, as in the node."""

from collections.abc import Sequence

import numpy as np

from wrench_tools.frames.clock import Times
from wrench_tools.messages import JointState
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.stages.base.results import Result, TorqueResult, WrenchResult
from wrench_tools.stages.base.stage import PoseQueue


class Estimates:
    """Each row of the recording gets the last estimate before it, unless that is old or failed."""

    def __init__(self, statics: Pipeline, queue: PoseQueue[Result]) -> None:
        self._statics, self.queue = statics, queue
        statics.joint_outputs.remove(queue)  # the others get batches
        self._last: Sequence[Result] = ()
        self._rows: list[Sequence[Result]] = []

    def add(self, state: JointState) -> None:
        queue, dropped = self.queue, self.queue.tally.dropped.total()
        results = queue.run([self._statics.joint_sample(state)], self._statics.poses.overdue())
        if results or queue.tally.dropped.total() > dropped:
            self._last = [each for each in results[-2:] if each.stamp == results[-1].stamp]

    def add_row(self, stamp: int) -> None:
        longest = self._statics.poses.settings.rules.max_gap
        is_fresh = self._last and abs(stamp - int(self._last[0].stamp)) <= longest
        self._rows.append(self._last if is_fresh else ())

    def take(self, stamps: Times, rows: Times) -> tuple[TorqueResult | None, WrenchResult | None]:
        """Return the estimates for the rows since the last call, as batches."""
        found, self._rows = list(enumerate(self._rows)), []
        torques = {k: r for k, each in found for r in each if isinstance(r, TorqueResult)}
        wrenches = {k: r for k, each in found for r in each if isinstance(r, WrenchResult)}
        return _torques(torques, stamps, rows), _wrenches(wrenches, stamps, rows)


def _torques(found: dict[int, TorqueResult], stamps: Times, rows: Times) -> TorqueResult | None:
    if not found:
        return None
    known, first = list(found), next(iter(found.values()))
    q = np.array([each.positions for each in found.values()])
    torques = np.array([each.torques for each in found.values()])
    return TorqueResult(
        first.name, stamps[known], rows[known], first.frame, first.joints, q, torques
    )


def _wrenches(found: dict[int, WrenchResult], stamps: Times, rows: Times) -> WrenchResult | None:
    if not found:
        return None
    known, last = list(found), found[max(found)]
    values = np.array([each.values for each in found.values()])
    return WrenchResult(last.name, stamps[known], rows[known], last.label, list(values.T))
