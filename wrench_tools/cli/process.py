"""`process`: what the nodes would have published, for a recording."""

import argparse

from wrench_tools.cli.common import Result, add_output, table, values_of
from wrench_tools.cli.recording_arguments import add_config, add_recording, recording_of, warn
from wrench_tools.offline.processing import process


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser)
    add_config(parser, required=True)
    add_output(parser, "FILE", "a .csv, .mcap, .db3 or new folder", required=True)


def run(arguments: argparse.Namespace) -> Result:
    with recording_of(arguments) as recording:
        flags = values_of(arguments, "output", "force", "namespace", "ignore_tool", "start", "end")
        done = process(recording, arguments.config, **flags)
    warn(done.warnings)
    counts = {"read": done.read, "written": done.written, "dropped": done.dropped}
    reasons = [note for note in done.notes if note not in done.warnings]
    return Result(done.as_dict(), "\n".join([table(counts.items()), *reasons]))
