"""`process`: what the nodes would have published, for a recording."""

import argparse
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from wrench_tools import files
from wrench_tools.cli.common import Result, table
from wrench_tools.cli.recording_arguments import add_recording, options_of, warn
from wrench_tools.config.parameter_file import read_parameter_file
from wrench_tools.errors import WrenchToolsError
from wrench_tools.pipeline.batch import Batch
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.writers import open_writer
from wrench_tools.robot import urdf


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    parser.add_argument("--config", required=True, metavar="YAML", help="the nodes' parameter file")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="a .csv, .mcap or .db3, or a new folder",
    )


def run(arguments: argparse.Namespace) -> Result:
    nodes = read_parameter_file(arguments.config)
    payloads = [values["payload_file"] for values in nodes.values()]
    files.check_output(
        arguments.output, [*arguments.files, arguments.config, arguments.urdf, *payloads]
    )
    with files.naming(arguments.config):
        batches = [Batch(node, values) for node, values in nodes.items()]
    options = _with_parameters(options_of(arguments), next(iter(nodes.values())), batches[0])
    read, written, outputs = 0, 0, Counter[str]()
    with Recording(arguments.files, options) as recording, open_writer(arguments.output) as writer:
        for scene in recording.scenes():
            scene = replace(scene, frame=options.frame) if arguments.frame else scene
            if not (scene.description and scene.joints) and len(batches) > 1 and not read:
                recording.notes.append(
                    "joint torques are left out: they need joint states and a URDF"
                )
                del batches[1:]
            results, whole = zip(*(batch.run(scene) for batch in batches), strict=True)
            if series := [each for some in results for each in some]:
                writer.write(scene, series)
            outputs.update({each.name: int(each.known.sum()) for each in series})
            read, written = read + len(scene.stamps), written + int(np.all(whole, axis=0).sum())
        warn(recording.notes)
        reasons = [
            f"{batch.tally.name} dropped {count}, {cause}: {batch.tally.news[cause]}"
            for batch in batches
            for cause, count in batch.tally.dropped.items()
        ]
        reasons += [f"{recording.unreadable} messages are unreadable"] * bool(recording.unreadable)
        if not outputs.total():
            raise WrenchToolsError(f"nothing came out of {read} samples. " + "; ".join(reasons))
    read += recording.unreadable
    counts = {"read": read, "written": written, "dropped": read - written}
    more = {"outputs": dict(outputs), "notes": reasons + recording.notes}
    return Result(counts | more, "\n".join([table(counts.items()), *reasons]))


def _with_parameters(options: Options, values: dict[str, Any], batch: Batch) -> Options:
    """A table's two frames take their names from the parameters, unless the flags name them."""
    payload, text = batch.settings.payload, values["robot_description"]
    return replace(
        options,
        joints_suffice=batch.tally.name == "wrench_statics",  # it is the first only if it is alone
        default_frame=payload.frame if payload else "",
        base=options.base or batch.settings.gravity.frame,
        description=options.description or (urdf.parse(text) if text else None),
        lead=max(options.lead, round((values["max_pose_gap"] + 2) * 1e9)),
    )
