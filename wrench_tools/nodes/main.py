"""The nodes' executables: start, run until Ctrl-C, and never show a traceback for bad input."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from wrench_tools.errors import WrenchToolsError, import_optional

if TYPE_CHECKING:
    from wrench_tools.nodes.loop import Loop


class Runnable(Protocol):
    loop: Loop

    def tick(self) -> float: ...

    def stop(self) -> None: ...


# Each node is imported inside `ros`, which first says what to do if ROS is missing.
def transformer() -> int:
    def start() -> Runnable:
        from wrench_tools.nodes.transformer import TransformerNode

        return TransformerNode()

    return run(start)


def statics() -> int:
    def start() -> Runnable:
        from wrench_tools.nodes.statics import StaticsNode

        return StaticsNode()

    return run(start)


def flexible_tool() -> int:
    def start() -> Runnable:
        from wrench_tools.nodes.flexible_tool import FlexibleToolNode

        return FlexibleToolNode()

    return run(start)


def run(start: Callable[[], Runnable]) -> int:
    stop = stop_requests()
    try:
        with ros(sys.argv):
            running = start()
            gc.freeze()  # or each full collection walks all the imports, for milliseconds
            try:
                running.loop.run(lambda: None if stop else running.tick())
            finally:  # also after a bug, a controller must get its zeros
                running.stop()
    except WrenchToolsError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # ros2 launch repeats the terminal's Ctrl-C
    return 0


def stop_requests() -> list[int]:
    """Return a list that fills with Ctrl-C and SIGTERM, so that neither interrupts a sample."""
    requests: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # a terminal that closes, without nohup
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda number, _: requests.append(number))
    return requests


@contextmanager
def ros(arguments: Sequence[str]) -> Iterator[None]:
    rclpy = import_optional("rclpy", 'source ROS 2, or pip install ".[ros-wheels]"')
    from rclpy.exceptions import NameValidationException, ParameterException
    from rclpy.signals import SignalHandlerOptions

    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise WrenchToolsError(_why_not_started(str(error), arguments)) from error
    try:
        yield
    except (NameValidationException, ParameterException) as error:
        raise WrenchToolsError(f"ROS refused a name or a parameter: {error}") from error
    finally:
        rclpy.try_shutdown()


def _why_not_started(reason: str, arguments: Sequence[str]) -> str:
    files = [path for flag, path in pairwise(arguments) if flag == "--params-file"]
    if missing := [path for path in files if not Path(path).is_file()]:
        return f"there is no parameter file {missing[0]}"
    if files or "-p" in arguments:
        return (
            f"{reason}\nParameters stand under '<node>:' and 'ros__parameters:'. A list may not be "
            "empty, nor mix whole numbers with others: write [0.0, 0.0, -9.81]."
        )
    return reason
