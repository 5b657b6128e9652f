"""`process`: what the nodes would have published for a recording."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from os import PathLike

import numpy as np

from wrench_tools import files
from wrench_tools.config.parameter_file import Config, read_config
from wrench_tools.config.parameters import STATICS
from wrench_tools.config.settings import Settings
from wrench_tools.errors import Cause, WrenchToolsError, suggestion
from wrench_tools.offline.joining import series_of, whole_result
from wrench_tools.offline.motion_torques import MotionTorques
from wrench_tools.offline.replay import Batch, Replay
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.pipeline.results import Result
from wrench_tools.pipeline.stage import PoseQueue
from wrench_tools.problems import Tally
from wrench_tools.recordings.recording import Recording, as_recording
from wrench_tools.recordings.series import AnySeries, Wrenches
from wrench_tools.recordings.source import Source
from wrench_tools.recordings.writers import open_writer
from wrench_tools.robot import urdf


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
            hint = (
                suggestion(str(name), self._parts)
                if self._parts
                else "The numbers are in the file."
            )
            raise WrenchToolsError(f"no output {name!r} was kept. {hint}")
        return whole_result(self._parts[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def as_dict(self) -> dict[str, object]:
        return {
            key: getattr(self, key) for key in ("read", "written", "dropped", "outputs", "notes")
        }


def process(
    recording: Recording,
    config: Config,
    *,
    output: str | PathLike[str] | None = None,
    ignore_tool: bool = False,
    **flags: object,
) -> Processed:
    """Run the nodes' pipeline over a recording. `config` is their parameter file, or a dict."""
    nodes = list(read_config(config).values())
    recording = _with_parameters(as_recording(recording, **flags), nodes[0])
    if output:
        inputs = [
            *map(str, recording.files),
            recording.options.urdf_file,
            *(n.payload_file for n in nodes),
        ]
        config_file = str(config) if isinstance(config, str | PathLike) else None
        files.check_output(str(output), [*inputs, config_file])
    first, done, notes = recording.sources[0], Processed(), []
    if len(nodes) > 1 and not (first.description and first.has_joints):
        nodes, notes = nodes[:1], ["joint torques are left out: they need joint states and a URDF"]
    counts, tallies = Counter[str](), defaultdict[str, list[Tally]](list)
    with open_writer(str(output)) if output else nullcontext() as writer:
        for source in recording.sources:
            changes = ToolChanges(source, ignore_tool=ignore_tool)
            replay = _replay(source, nodes, changes)
            for batch in replay.batches():
                series = series_of(batch, replay)
                if writer:
                    writer.write(batch.stamps, batch.logged, series)
                else:
                    batch.results.clear()
                    for each in series:
                        if each.known.any():
                            done._parts.setdefault(each.name, []).append((batch, each))
                counts.update({each.name: int(each.known.sum()) for each in series})
                done.read += len(batch.stamps)
                done.written += _count_whole_rows(series)
                recording.show_progress(len(batch.stamps))
            warnings = (f"{cause}: {words}" for cause, words in replay.warnings.items())
            notes += [each for each in (changes.note, *warnings) if each and each not in notes]
            for pipeline in replay.pipelines:
                tallies[pipeline.settings.node].append(pipeline.held_parts.tally)
                queues = (q for q in pipeline.main_queues if not isinstance(q.stage, MotionTorques))
                tallies[pipeline.settings.node] += [queue.tally for queue in queues]
            tallies["the recording"] += replay.pipelines[-1].poses.tallies.values()
        reasons = [line for name, each in tallies.items() for line in _reasons(name, each)]
        if unreadable := sum(source.unreadable for source in recording.sources):
            reasons.append(f"{unreadable} messages are unreadable")
        needed = [each.name for each in nodes[0].outputs] or ["gravity"]
        if empty := [name for name in needed if not counts[name]]:
            what = "nothing" if len(empty) == len(needed) else f"nothing for {empty[0]!r}"
            raise WrenchToolsError(f"{what} came out of {done.read} samples. " + "; ".join(reasons))
    done.read += unreadable
    done.dropped, done.outputs = done.read - done.written, dict(counts)
    done.warnings = recording.notes + notes
    done.notes = reasons + done.warnings
    return done


def _replay(source: Source, nodes: Sequence[Settings], changes: ToolChanges) -> Replay:
    replay = Replay(source, nodes, changes=changes)
    last = replay.pipelines[-1]
    if last.settings.node == STATICS:
        stage = MotionTorques(
            last.poses, last.settings.inertia_step, has_wrenches=source.has_wrenches
        )
        outputs = last.outputs if source.has_wrenches else last.joint_outputs
        outputs.append(PoseQueue(stage, last.poses.source))
    return replay


def _count_whole_rows(series: Sequence[AnySeries]) -> int:
    """The full torque has no value at either end, which does not count as a loss."""
    needed = [each for each in series if each.name != "torque" or isinstance(each, Wrenches)]
    return int(np.all([each.known for each in needed], axis=0).sum()) if needed else 0


def _reasons(name: str, tallies: Sequence[Tally]) -> list[str]:
    errors = {cause: error for tally in tallies for cause, error in tally.errors.items()}
    by_stage = Counter[tuple[str, Cause]]()
    for tally in tallies:
        by_stage.update({(tally.name, cause): count for cause, count in tally.dropped.items()})
    return [
        f"{name} dropped {count} at {stage!r}, {cause}: {errors[cause]}"
        for (stage, cause), count in by_stage.items()
    ]


def _with_parameters(recording: Recording, settings: Settings) -> Recording:
    """A table's two frames take their names from the parameters, unless the flags name them."""
    options, text = recording.options, settings.poses.robot_description
    options = replace(
        options,
        joints_suffice=settings.node == STATICS,  # statics is the first only if it is alone
        default_frame=settings.payload.frame if settings.payload else "",
        base=options.base or settings.poses.gravity_frame,
        description=options.description or (urdf.parse(text) if text else None),
    )
    return recording.with_options(options)
