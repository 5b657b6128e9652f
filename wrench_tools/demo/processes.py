"""Starting and stopping the demo's processes."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from wrench_tools import demo
from wrench_tools.errors import WrenchToolsError


def node_command(entry: str, *ros_arguments: str) -> list[str]:
    """Return the command for a function of `wrench_tools.nodes.main`, however it was installed."""
    code = f"import sys; from wrench_tools.nodes.main import {entry}; sys.exit({entry}())"
    return [sys.executable, "-c", code, "--ros-args", *ros_arguments]


def commands(*, rod: bool = False) -> dict[str, list[str]]:
    parameters = ("--params-file", str(demo.PARAMETERS))
    flexible = node_command("flexible_tool", *parameters, "-p", f"rod_file:={demo.ROD}")
    return {
        **({"flexible_tool": flexible} if rod else {}),
        "the arm": [sys.executable, "-m", "wrench_tools.demo.arm"],
        "wrench_transformer": node_command("transformer", *parameters),
        "wrench_statics": node_command("statics", *parameters),
    }


@contextmanager
def running(commands: Mapping[str, Sequence[str]]) -> Iterator[Callable[[], None]]:
    """Run the commands, and yield a function that raises if one of them has failed."""
    with tempfile.TemporaryFile("w+") as log:
        processes = {
            name: subprocess.Popen(command, stdout=log, stderr=log)
            for name, command in commands.items()
        }

        def check() -> None:
            for name, process in processes.items():
                if process.poll():
                    log.seek(0)
                    raise WrenchToolsError(f"{name} stopped:\n{log.read()}")

        try:
            yield check
        finally:
            for process in processes.values():
                process.send_signal(signal.SIGINT)
            for process in processes.values():
                try:
                    process.wait(timeout=10)
                except subprocess.TimeoutExpired:
                    process.kill()
