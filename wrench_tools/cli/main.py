"""`wrench-tools VERB`. A verb's module has `add_arguments(parser)` and `run(arguments)`."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from wrench_tools.cli.common import add_json
from wrench_tools.errors import WrenchToolsError

VERBS = {
    "transform": "take a wrench, and a twist, from one frame to another",
    "statics": "the joint torques of gravity and of a contact",
    "dynamics": "M, C and g; torques from accelerations and back; a check of a URDF",
    "calibrate": "find a tool's mass and centre of mass, and the sensor's bias",
    "doctor": "find out which sign, axes, point, units and delay a sensor has",
    "process": "run the nodes' pipeline over a recording",
    "report": "write one HTML page about a recording",
    "rod": "a flexible tool: its sag, its frequencies, its swing, and a move without swing",
    "demo": "run the nodes on a simulated arm, and check them against the known push",
}


def main(words: Sequence[str] | None = None, program: str = "wrench-tools") -> int:
    words = sys.argv[1:] if words is None else words
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal in ASCII has no ± and no ·
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(prog=program, description=sys.modules["wrench_tools"].__doc__)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    try:
        for name, summary in VERBS.items():
            verb = verbs.add_parser(name, help=summary, description=summary)
            if name in words[:1]:  # import only the verb that runs
                module = import_module(f"wrench_tools.cli.{name}")
                module.add_arguments(verb)
                add_json(verb)
        arguments = parser.parse_args(words)
        result = module.run(arguments)
        text = json.dumps(result.data, allow_nan=False) if arguments.json else result.text
        print(text, flush=True)
    except WrenchToolsError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return int(result.status)
