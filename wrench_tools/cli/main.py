"""`wrench-tools VERB`. A verb's module has `add_arguments(parser)` and `run(arguments)`."""

import argparse
import gc
import io
import json
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TextIO

from wrench_tools.cli.common import add_json
from wrench_tools.errors import WrenchToolsError

VERBS = {
    "commission": "turn one tour into a cell's parameter file and its payload file",
    "transform": "take a wrench, and a twist, from one frame to another",
    "statics": "the joint torques of gravity and of a contact",
    "dynamics": "M, C and g; torques from accelerations and back; a check of a URDF",
    "plan": "plan a tour for the sensor, or an excitation for `identify`, clear of the cell",
    "calibrate": "find a tool's mass and centre of mass, and the sensor's bias",
    "doctor": "find out which sign, axes, point, units and delay a sensor has",
    "identify": "find an arm's masses, friction and rotors from its joint states",
    "process": "run the nodes' pipeline over a recording",
    "report": "write one HTML page about a recording",
    "rod": "a flexible tool: its sag, its frequencies, its swing, and a move without swing",
    "demo": "run the nodes on a simulated arm, and check them against the known push",
}
_OBJECTS_BEFORE_COLLECTING = 50_000  # a recording makes millions of small ones, without cycles


def main(words: Sequence[str] | None = None, program: str = "wrench-tools") -> int:
    if sys.stderr is None:  # it was closed, as by `2>&-`
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    try:
        with _stopping_cleanly():
            return _run(sys.argv[1:] if words is None else words, program)
    except KeyboardInterrupt:
        return 130
    except WrenchToolsError as error:
        message = str(error)
    except MemoryError:
        message = "there is not enough memory. Close other programs, or give a smaller input"
    except ImportError as error:  # also how a lack of memory shows while a library loads
        reason = str(error).strip().rpartition("\n")[2]
        message = f"a library cannot be loaded: {reason}. Is it installed, and is memory free?"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    with suppress(OSError):
        _write(sys.stderr, f"error: {message}\n")
    return 2


def _run(words: Sequence[str], program: str) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal in ASCII has no ± and no ·
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(prog=program, description=sys.modules["wrench_tools"].__doc__)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    for name, summary in VERBS.items():
        verb = verbs.add_parser(name, help=summary, description=summary)
        if name in words[:1]:  # import only the verb that runs
            module = import_module(f"wrench_tools.cli.{name}")
            module.add_arguments(verb)
            add_json(verb)
    try:
        arguments = parser.parse_args(words)
    except SystemExit:
        _print("")  # the text of --help is still in the buffer
        raise
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    result = module.run(arguments)
    _print((json.dumps(result.data, allow_nan=False) if arguments.json else result.text) + "\n")
    return int(result.status)


def _print(text: str) -> None:
    if sys.stdout is None:
        raise WrenchToolsError("cannot print the result: the standard output is closed")
    try:
        _write(sys.stdout, text)
    except OSError as error:
        is_closed = isinstance(error, BrokenPipeError)
        reason = "the program that reads it has closed the pipe" if is_closed else error.strerror
        raise WrenchToolsError(f"cannot print the result: {reason}") from error


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError:  # Python would try again when it exits, and print an error of its own
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into an exit, so that an unfinished output is removed."""

    def stop(number: int, _frame: object) -> None:
        if not isinstance(sys.exc_info()[1], SystemExit):  # a second one must not stop the removal
            sys.exit(128 + number)

    numbers = []
    if threading.current_thread() is threading.main_thread():
        both = signal.SIGTERM, signal.SIGHUP
        numbers = [each for each in both if signal.getsignal(each) == signal.SIG_DFL]  # not nohup
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
