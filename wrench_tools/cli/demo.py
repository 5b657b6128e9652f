"""`demo`: the real nodes, over real DDS, beside an arm that moves and is pushed."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING

from wrench_tools import demo
from wrench_tools.cli.common import Result, number, table
from wrench_tools.demo.processes import commands, running
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes.main import ros, stop_requests

if TYPE_CHECKING:
    from wrench_tools.demo.checker import Checker

# What is left is the error of a straight line between two joint states.
_TOLERANCES = {"force": (0.05, "N"), "torque": (0.05, "N·m"), "joint_torque": (0.05, "N·m")}
_START_UP = 60.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--duration", type=number, default=8.0, metavar="S", help="by default 8 s")
    parser.add_argument("--rod", action="store_true", help="also predict a flexible probe's load")


def run(arguments: argparse.Namespace) -> Result:
    if arguments.duration <= 0:
        raise WrenchToolsError(f"--duration is {arguments.duration}; it must be above 0")
    os.environ.update(demo.isolation(demo.spare_domain(os.getpid())))
    stop = stop_requests()
    with ros([]), running(commands(rod=arguments.rod)) as check:
        from wrench_tools.demo.checker import Checker  # it needs ROS

        checker = Checker(rod=arguments.rod)
        show = _Show(checker, arguments.duration, quiet=arguments.json, check=check)
        checker.loop.run(lambda: None if stop else show.tick())
        checker.node.destroy_node()
    if not checker.has_heard_all:
        return Result({"passed": None}, "Stopped before the nodes were up.")
    errors = checker.errors
    passed = all(errors[kind] <= most for kind, (most, _) in _TOLERANCES.items())
    rows = [(kind.replace("_", " "), errors[kind], unit) for kind, (_, unit) in _TOLERANCES.items()]
    text = (
        f"\nThe nodes published {checker.counts.total()} messages. "
        f"The largest differences from the known push:\n{table(rows, 6)}\n"
        + ("They agree." if passed else "They DISAGREE: the limit is 0.05.")
    )
    data = {"passed": passed, "errors": errors, "messages": dict(checker.counts)}
    return Result(data, text, 0 if passed else 1)


class _Show:
    """Prints the outputs: in place on a terminal, and once a second into a log."""

    def __init__(
        self, checker: Checker, duration: float, *, quiet: bool, check: Callable[[], None]
    ) -> None:
        self._checker, self._duration, self._quiet, self._check = checker, duration, quiet, check
        self._made, self._started, self._next, self._lines = monotonic(), 0.0, 0.0, 0
        if not quiet:
            print("Starting the arm and the nodes…", flush=True)

    def tick(self) -> float | None:
        self._check()
        now = monotonic()
        if not self._checker.has_heard_all:
            if now - self._made > _START_UP:
                raise WrenchToolsError("the nodes stay silent. Is the loopback interface up?")
            return 0.1
        self._started = self._started or now
        if not self._quiet and now >= self._next:
            text = self._screen(now - self._started)
            print(f"\x1b[{self._lines}F\x1b[J" * bool(self._lines) + text, flush=True)
            if sys.stdout.isatty():
                self._lines = text.count("\n") + 1
            else:
                self._next = now + 1
        return 0.1 if now - self._started < self._duration else None

    def _screen(self, time: float) -> str:
        latest = self._checker.latest
        wrenches = [
            (f"t = {time:4.1f} s", "fx", "fy", "fz", "tx", "ty", "tz"),
            ("the known push", *self._checker.push, 0.0, 0.0, 0.0, "base axes, about the tcp"),
            ("contact", *latest["contact"], "the same, from the sensor"),
            *((name, *latest[name], "its own axes and origin") for name in self._checker.FRAMES),
        ]
        if "rod" in latest:
            wrenches += [("rod", *latest["rod"], "predicted at the tcp; the sensor is spared it")]
        torques: list[tuple[object, ...]] = [("", *self._checker.robot.joints)]
        torques += [(name, *latest[name]) for name in self._checker.TORQUES]
        return (
            f"\nWrench on the robot, in N and N·m\n{table(wrenches, 2)}\n"
            f"Joint torques, in N·m\n{table(torques, 2)}"
        )
