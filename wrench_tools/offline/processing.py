"""`process`: what the nodes would have published for a recording."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import numpy as np

from wrench_tools import files
from wrench_tools.config.parameter_file import Config, read_nodes
from wrench_tools.config.parameters import STATICS
from wrench_tools.config.settings import Nodes
from wrench_tools.errors import WrenchToolsError, shortened, suggestion
from wrench_tools.offline.batches import Batch
from wrench_tools.offline.node_replay import NodeReplay
from wrench_tools.offline.outcome import Outcome
from wrench_tools.offline.own_files import PROCESSED
from wrench_tools.offline.refusals import shared_description
from wrench_tools.offline.series import series_of, whole_result
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.offline.window import Window
from wrench_tools.pipeline import arguments
from wrench_tools.recordings.recording import Recording, as_recording
from wrench_tools.recordings.series import AnySeries, Efforts, Wrenches
from wrench_tools.recordings.source import Source
from wrench_tools.recordings.writers import open_writer
from wrench_tools.robot import urdf
from wrench_tools.stages.base.filter import Filter
from wrench_tools.stages.base.results import Result
from wrench_tools.stages.torques.estimate import TORQUES

_IN_THE_FILE = "The numbers are in the file."
_NO_FULL_TORQUE = (
    "the full torque of the motion is left out, because the table has no times. Name its time "
    "column with --columns, or give --rate HZ"
)


@dataclass
class Processed:
    """The counts of `process`. Without a file, `processed[name]` has an output's numbers."""

    read: int = 0
    written: int = 0
    dropped: int = 0
    outputs: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # those of the notes that are about the files
    _parts: dict[str, list[tuple[Batch, AnySeries]]] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> Result:
        if name not in self._parts:
            hint = suggestion(str(name), self._parts) if self._parts else _IN_THE_FILE
            raise WrenchToolsError(f"no output {name!r} was kept. {hint}")
        return whole_result(self._parts[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def as_dict(self) -> dict[str, object]:
        keys = "read", "written", "dropped", "outputs", "notes"
        return {key: getattr(self, key) for key in keys}


def process(
    recording: Recording,
    config: Config,
    *,
    output: str | PathLike[str] | None = None,
    force: bool = False,
    namespace: str | None = None,
    ignore_tool: bool = False,
    start: float | None = None,
    end: float | None = None,
    filters: Iterable[Filter] = (),
    **flags: object,
) -> Processed:
    """Run the nodes' pipeline over a recording. `config` is their parameter file, or a dict.

    Only the rows from `start` to `end` come out. Both are seconds after the first wrench.
    """
    filters = arguments.filters(filters)
    recording = as_recording(recording, **flags)
    nodes = read_nodes(config, namespace=namespace, topics=recording.namespace_topics)
    recording = with_parameters(recording, nodes)
    if output is not None:
        inputs: list[str | Path] = [*recording.files, recording.options.urdf_file]
        inputs += [file for n in nodes.present for file in (n.payload_file, n.poses.arm_file)]
        config_file = str(config) if isinstance(config, str | PathLike) else None
        files.check_output(str(output), [*inputs, config_file], PROCESSED, force=force)
    outcome = Outcome(recording.sources, nodes, Window(recording, start, end))
    nodes, notes, done, counts = outcome.nodes, outcome.warnings, Processed(), Counter[str]()
    if nodes.statics and not all(source.has_times for source in recording.sources):
        notes.append(_NO_FULL_TORQUE)

    def replay_of(source: Source) -> NodeReplay:
        changes = ToolChanges(source, nodes, ignore_tool=ignore_tool)
        return NodeReplay(source, nodes, changes, filters)

    with open_writer(str(output)) if output else nullcontext() as writer:
        for replay, batch in outcome.play(replay_of):
            series = series_of(batch, replay)
            if not replay.source.has_times:
                series = [each for each in series if not _is_full_torque(each)]
            done.written += _count_whole_rows(series)
            if writer:
                writer.write(batch.stamps, batch.logged, series)
            else:
                batch.results, batch.events = {}, []
                for each in series:
                    if each.known.any():
                        done._parts.setdefault(each.name, []).append((batch, each))
            counts.update({each.name: int(each.measured.sum()) for each in series})
            done.read += len(batch.stamps)
        reasons = outcome.reasons()
        if not done.written:
            raise WrenchToolsError(
                f"{_why_no_row(counts, done.read)} " + "; ".join(reasons + notes)
            )
    done.read += outcome.unreadable
    done.dropped, done.outputs = done.read - done.written, dict(counts)
    done.warnings = [shortened(each) for each in recording.notes + notes]
    done.notes = reasons + done.warnings
    return done


def _is_full_torque(series: AnySeries) -> bool:
    return isinstance(series, Efforts) and series.name == "torque"


def _is_estimate(series: AnySeries) -> bool:
    return series.name == TORQUES or (isinstance(series, Wrenches) and series.node == STATICS)


def _why_no_row(counts: Counter[str], read: int) -> str:
    if not any(counts.values()):
        return f"nothing came out of {read} samples."
    if empty := [name for name, count in counts.items() if not count]:
        return f"nothing for {empty[0]!r} came out of {read} samples."
    return f"none of {read} samples reached every output."


def _count_whole_rows(series: Sequence[AnySeries]) -> int:
    """The full torque has no value at either end, nor an estimate at its start. That is no loss."""
    needed = [each for each in series if not (_is_full_torque(each) or _is_estimate(each))]
    needed = needed or list(series[:1])  # without masses, there may be only an estimate
    if not needed:
        return 0
    return int(np.all([each.measured for each in needed], axis=0).sum())


def with_parameters(recording: Recording, nodes: Nodes) -> Recording:
    """A table's two frames take their names from the parameters, unless the flags name them."""
    options, settings, text = recording.options, nodes.first, shared_description(nodes)
    topic = settings.values["input.topic"]
    options = replace(
        options,
        joints_suffice=not nodes.transformer or bool(nodes.estimate),
        default_topic="" if topic == "wrench" else topic,
        default_frame=settings.payload.frame if settings.payload else "",
        base=options.base or settings.poses.gravity_frame,
        description=options.description or (urdf.parse(text) if text else None),
    )
    return recording.with_options(options)
