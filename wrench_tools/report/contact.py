"""One run of the nodes' pipeline over a recording, of which the report keeps curves and events."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Nodes, Output
from wrench_tools.errors import Cause
from wrench_tools.offline.batches import Batch
from wrench_tools.offline.node_replay import NodeReplay
from wrench_tools.offline.outcome import AT_THE_ENDS, Outcome
from wrench_tools.offline.series import series_of, wrenches_of
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.offline.window import Window
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.series import Efforts, Touches, Wrenches
from wrench_tools.recordings.source import Source
from wrench_tools.report import stages
from wrench_tools.report.events import CloseUp, Peak, Stretches, Top, spikes
from wrench_tools.report.stages import CLIPPED, DRIFT, MEASURED
from wrench_tools.report.traces import Traces
from wrench_tools.sensor.readings import COMPONENTS
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.stages.saturation import Saturated
from wrench_tools.tool.state import Body, ToolState
from wrench_tools.tool.text import ToolMessage

ESTIMATED, IN_DOUBT = "estimated contact", "poses in doubt"  # two publishers, or a clock reset
FLAT, SHARP = "Probably clipped", "Peak of one sample"
_HITS = 10.0, 1.0  # N and N·m: a smaller peak of one sample may be noise or a vibration
_SILENCE, _SILENT_PERIODS = 0.04, 10  # a longer time without a reading is a gap


class Contact:
    """A wrench on the robot, in `convention`: the sensor's, or the estimate from the joints.

    The columns of `close_up` are the place, the sizes of force and torque, the six components,
    and the reading in SI.
    """

    def __init__(self, curve: str, convention: Convention) -> None:
        self.curve, self.convention = curve, convention
        self.force, self.torque, self.close_up = Peak(), Peak(), CloseUp()
        self._spikes = Peak(), Peak()
        self._tops = [Top(k, sign) for k in range(6) for sign in (1, -1) if curve == MEASURED]
        self.has_weight = curve != ESTIMATED and convention.weight == "included"

    def add(self, rows: Array) -> None:
        rows = self.close_up.add(rows)
        places, sizes, values, readings = rows[:, 0], *np.hsplit(rows[:, 1:], [2, 8])
        columns = *sizes.T, *spikes(values, readings).T
        for peak, column in zip((self.force, self.torque, *self._spikes), columns, strict=True):
            peak.add(places, column)
        for top in self._tops:
            top.add(places, readings, sizes)

    def doubts(self) -> Iterator[tuple[str, float, str]]:
        """Yield the kind, the place and the components of each peak that may have been higher."""
        flat = [top for top in self._tops if top.is_flat]
        for place in sorted({place for top in flat for place in top.places}):
            yield FLAT, place, "\n".join(top.name for top in flat if place in top.places)
        for peak, spike, least in zip((self.force, self.torque), self._spikes, _HITS, strict=True):
            if spike.size > max(least, peak.size / 5):
                yield SHARP, spike.place, ""


class Run:
    """`notes` are those that `process` gives for the same settings.

    `events` are by their kind, which is a `Cause` where samples are missing.
    `hidden` is the largest force that a withheld reading proves.
    """

    def __init__(
        self, recording: Recording, nodes: Nodes, window: Window, *, ignore_tool: bool
    ) -> None:
        self.traces, self.touches, self.hidden = Traces(), Stretches(), Peak()
        self.events = defaultdict[str, Stretches](Stretches)
        self.contacts: dict[str, Contact] = {}
        self.recorded_tools: dict[Body, ToolState] = {}  # by payload, if a bag's own were used
        outcome = Outcome(recording.sources, nodes, window)
        self.nodes, self._ignore_tool = outcome.nodes, ignore_tool
        self.is_inertia_removed = self.nodes.first.compensate_inertia
        self.input = Convention("?", "?")  # what the pipeline took the numbers to mean
        for replay, batch in outcome.play(self._replay_of):
            if window.has_times:
                self._keep_gaps(batch)
            self.traces.advance(batch)
            self.input = replay.cores[0].cell.input.convention
            self._keep(batch, replay)
            self.recorded_tools |= replay.changes.followed
        for cause in outcome.usual:
            self.events.pop(cause, None)
        main = self.contacts.get(MEASURED) or self.contacts.get(ESTIMATED)
        for kind, place, words in main.doubts() if main else ():
            if not self.is_in_doubt(place, place):
                self.events[kind].add_one(place, place, words)
        self.notes = [each for each in outcome.reasons() if each != AT_THE_ENDS] + outcome.warnings

    @property
    def withheld(self) -> dict[str, Stretches]:
        """The events during which the contact is not known."""
        kinds = (kind for kind in self.events if isinstance(kind, Cause) or kind == IN_DOUBT)
        return {kind: self.events[kind] for kind in kinds}

    def is_in_doubt(self, start: float, end: float) -> bool:
        """Tell whether the true contact may have been larger at some time between these."""
        kinds = self.events.keys() & {*self.withheld, FLAT, SHARP}
        return any(self.events[kind].overlaps(start, end) for kind in kinds)

    def _replay_of(self, source: Source) -> NodeReplay:
        changes = ToolChanges(source, self.nodes, ignore_tool=self._ignore_tool)
        if not source.has_wrenches:
            return NodeReplay(source, self.nodes, changes)
        tools = (c.message for c in changes.coming if isinstance(c.message, ToolMessage))
        frame = next((each.present.frame for each in tools if each.present.payload), "")
        nodes = _with_contact_output(self.nodes, "" if self._ignore_tool else frame)
        return NodeReplay(source, nodes, changes, transformer_lists=stages.transformer)

    def _keep(self, batch: Batch, replay: NodeReplay) -> None:
        series, force = series_of(batch, replay), np.full(len(batch.places), np.nan)
        known = np.isfinite(force)
        self.traces.add(DRIFT, COMPONENTS, wrenches_of(batch, DRIFT).values)
        for each in reversed(series):  # so that the force is the sensor's, if there is one
            if isinstance(each, Efforts):
                self.traces.add(each.name, each.joints, each.values)
            elif isinstance(each, Wrenches) and (each.node == STATICS or each.name == MEASURED):
                force, known = self._keep_contact(batch, each), each.known
                self.is_inertia_removed &= "inertia_faded" not in each.notes
        self._keep_events(batch, replay, np.flatnonzero(~known).tolist(), force)
        for each in (each for each in series if isinstance(each, Touches)):
            self.touches.add(batch.places, each.values[:, 0], force, {})

    def _keep_contact(self, batch: Batch, wrenches: Wrenches) -> Array:
        """Return the size of the force in each row. A clipped reading counts with what it shows."""
        curve, parts = ESTIMATED, [wrenches]
        if wrenches.name == MEASURED:
            curve, parts = MEASURED, [wrenches, wrenches_of(batch, CLIPPED)]
        values = np.fmax.reduce([each.values for each in parts])
        sizes = np.linalg.norm(values.reshape(-1, 2, 3), axis=2)
        for each in (each for each in parts if each.known.any()):
            self.contacts.setdefault(curve, Contact(curve, each.convention))
        if contact := self.contacts.get(curve):
            to_si = np.repeat(self.input.scales, 3) * self.nodes.first.input.scale
            readings = batch.wrenches * to_si if curve == MEASURED else values
            contact.add(np.column_stack([batch.places, sizes, values, readings]))
        self.traces.add(curve, ("force", "torque", *COMPONENTS), np.hstack([sizes, values]))
        return np.asarray(sizes[:, 0])

    def _keep_events(
        self, batch: Batch, replay: NodeReplay, missing: list[int], force: Array
    ) -> None:
        """The `missing` rows have no contact. Each counts under its cause."""
        node = TRANSFORMER if replay.source.has_wrenches else STATICS
        causes: dict[int, str] = dict.fromkeys(missing, "")
        words = defaultdict[str, dict[int, str]](dict)  # by the kind and the row
        for row, kind, text, of_node, drop in batch.events:
            k = row - batch.first_row
            if not drop:
                words[kind][k] = text
            elif of_node == node and causes.get(k) == "":
                causes[k], words[kind][k] = kind, ""
                if isinstance(drop.error, Saturated):
                    clipped, first = drop.error.components, k
                    column = batch.wrenches[:, clipped[0]]
                    while first and first - 1 not in causes and column[first - 1] == column[k]:
                        first -= 1  # the first readings at the range passed
                    names = "\n".join(COMPONENTS[j] for j in clipped)
                    words[kind] |= dict.fromkeys(range(first, k + 1), names)
                least = stages.least_force(drop.sample, replay.cores[0].cell)
                self.hidden.add(batch.places[[k]], np.array([least]))
        if replay.source.has_wrenches and (others := [k for k in causes if not causes[k]]):
            words[IN_DOUBT] = dict.fromkeys(others, "")
        for kind in [*self.events, *(kind for kind in words if kind not in self.events)]:
            flags = np.isin(np.arange(len(force)), list(words[kind])).astype(float)
            self.events[kind].add(batch.places, flags, force, words[kind])

    def _keep_gaps(self, batch: Batch) -> None:
        goes_on = batch.first_row and self.traces.rows
        places = np.append(self.traces.end, batch.places) if goes_on else batch.places
        steps = np.diff(places)
        longest = max(_SILENCE, _SILENT_PERIODS * float(np.median(steps))) if len(steps) else 0
        for k in np.flatnonzero(steps > longest):
            self.events[Cause.NO_INPUT].add_one(*places[k : k + 2])


def _with_contact_output(nodes: Nodes, frame: str) -> Nodes:
    """Add an output at the sensor: a user's outputs may have a dead band or a far point."""
    first = nodes.first
    own = first.payload.frame if first.payload else first.input.declared.get("acts_on", "")
    frame = frame or own
    transformer = replace(first, outputs=(*first.outputs, Output(MEASURED, frame, frame)))
    if not nodes.transformer:
        poses = replace(first.poses, source="model", arm_file="")
        transformer = replace(transformer, node=TRANSFORMER, estimate=None, poses=poses)
    return nodes._replace(transformer=transformer)
