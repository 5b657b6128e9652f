"""One run of the nodes' pipeline over a recording, of which the report keeps curves and peaks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Nodes, Output
from wrench_tools.offline.node_replay import NodeReplay
from wrench_tools.offline.outcome import Outcome
from wrench_tools.offline.series import series_of
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.pipeline import lists
from wrench_tools.pipeline.core import Lists
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.series import AnySeries, Efforts, Touches, Wrenches
from wrench_tools.recordings.source import Source
from wrench_tools.report.events import Holes, Peak, TouchList
from wrench_tools.report.traces import Traces
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.arrays import Array, Indices
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.sample import Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.tool.state import Body, ToolState

# The names of the curves. No output of a user can have a space in its name.
MEASURED, ESTIMATED, TOUCH, DRIFT = "measured contact", "estimated contact", "touch", "drift"


class Contact:
    """A wrench on the robot, in `convention`: the sensor's, or the estimate from the joints."""

    def __init__(self, curve: str, convention: Convention) -> None:
        self.curve, self.convention = curve, convention
        self.force, self.torque = Peak(), Peak()

    @property
    def has_weight(self) -> bool:
        return self.curve != ESTIMATED and self.convention.weight == "included"


class Run:
    """`notes` are those that `process` gives for the same settings."""

    def __init__(self, recording: Recording, nodes: Nodes, *, ignore_tool: bool) -> None:
        self.traces, self.touches = Traces(recording), TouchList()
        self.contacts: dict[str, Contact] = {}
        self.inputs: list[Convention] = []  # what the pipeline took each source's numbers to mean
        self.recorded_tools: dict[Body, ToolState] = {}  # by payload, if a bag's own were used
        self._outcome = outcome = Outcome(recording.sources, nodes)
        self.nodes, self._has_holes = outcome.nodes, False
        self.is_inertia_removed = self.nodes.first.compensate_inertia
        for source in recording.sources:
            changes = ToolChanges(source, self.nodes, ignore_tool=ignore_tool)
            self._replay(recording, source, changes)
        self.notes = outcome.reasons() + outcome.warnings
        # It is usual that poses are missing where a recording starts and ends.
        self.are_notes_harmless = outcome.only_lacks_a_few_poses and not self._has_holes

    def _replay(self, recording: Recording, source: Source, changes: ToolChanges) -> None:
        nodes = _with_contact_output(self.nodes) if source.has_wrenches else self.nodes
        replay = NodeReplay(source, nodes, changes, transformer_lists=_with_drift_watch)
        first, first_row = replay.cores[0], self.traces.rows
        holes = defaultdict[tuple[type, str], Holes](Holes)
        for batch in replay.batches():
            series = series_of(batch, replay)
            for each in series:
                holes[type(each), each.name].add(each.known)
                if isinstance(each, Wrenches) and "inertia_faded" in each.notes:
                    self.is_inertia_removed = False
            if watch := first.find(_WatchDrift):
                watch.add_to(self.traces, first_row)
            self._keep(*self.traces.advance(batch.stamps), series)
            recording.show_progress(len(batch.stamps))
        self._has_holes |= any(each.found for each in holes.values())
        self._outcome.add(replay)
        self.inputs.append(first.cell.input.convention)
        self.recorded_tools |= changes.followed

    def _keep(self, rows: Indices, places: Array, series: Sequence[AnySeries]) -> None:
        forces = {}
        for each in series:
            if isinstance(each, Efforts):
                self.traces.add(each.name, each.joints, rows, each.values)
            elif isinstance(each, Wrenches) and (each.node == STATICS or each.name == MEASURED):
                curve = ESTIMATED if each.node == STATICS else MEASURED
                forces[curve] = self._keep_contact(curve, rows, places, each)
        for each in series:
            if isinstance(each, Touches):
                self.traces.add(TOUCH, (TOUCH,), rows, each.values)
                unknown = np.full(len(rows), np.nan)
                force = forces.get(MEASURED, forces.get(ESTIMATED, unknown))
                self.touches.add(places, each.values[:, 0], force)

    def _keep_contact(self, curve: str, rows: Indices, places: Array, wrenches: Wrenches) -> Array:
        """Return the size of the force in each row."""
        force, torque = np.linalg.norm(wrenches.values.reshape(-1, 2, 3), axis=2).T
        if wrenches.known.any():
            contact = self.contacts.setdefault(curve, Contact(curve, wrenches.convention))
            contact.force.add(places, force)
            contact.torque.add(places, torque)
            values = np.column_stack([wrenches.values, force, torque])
            self.traces.add(curve, (*COMPONENTS, "force", "torque"), rows, values)
        return np.asarray(force)


def _with_contact_output(nodes: Nodes) -> Nodes:
    """Add an output at the sensor: a user's outputs may have a dead band or a far point."""
    first = nodes.first
    frame = first.payload.frame if first.payload else first.input.declared.get("acts_on", "")
    transformer = replace(first, outputs=(*first.outputs, Output(MEASURED, frame, frame)))
    if not nodes.transformer:
        poses = replace(first.poses, source="model", arm_file="")
        transformer = replace(transformer, node=TRANSFORMER, estimate=None, poses=poses)
    return nodes._replace(transformer=transformer)


def _with_drift_watch(cell: Cell) -> Lists:
    return Lists([*lists.transformer(cell).for_wrenches, _WatchDrift(cell)])


class _WatchDrift(Branch):
    name, is_counted = "drift curve", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._drifts: dict[int, Six] = {}  # by row

    def run(self, sample: Sample) -> None:
        if drift := self.cell.tool.timeline.at(sample.time).drift:
            self._drifts[sample.row] = drift.at(sample.time)

    def add_to(self, traces: Traces, first_row: int) -> None:
        drifts, self._drifts = self._drifts, {}
        if drifts:
            traces.add(
                DRIFT, COMPONENTS, first_row + np.array([*drifts]), np.array([*drifts.values()])
            )
