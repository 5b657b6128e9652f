"""`demo`: the real nodes, over real DDS, beside an arm that is pushed and carries a part."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

from wrench_tools import demo
from wrench_tools.cli.common import Result, number, table
from wrench_tools.demo import story
from wrench_tools.demo.processes import commands, running
from wrench_tools.demo.story import Step
from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes.main import ros, stop_requests

if TYPE_CHECKING:
    from wrench_tools.demo.checker import Checker

# In a wrench, what is left is the error of a straight line between two joint states.
_TOLERANCES = {
    "force": ("force", 0.05, "N"),
    "torque": ("torque", 0.05, "N·m"),
    "joint_torque": ("joint torque", 0.05, "N·m"),
    "part_mass": ("the part's mass", 0.01 * story.PART_MASS, "kg"),
    "part_com": ("the part's centre", 0.002, "m"),
}
_START_UP, _LONGEST_STEP = 60.0, 60.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--duration", type=number, metavar="S", help="by default, until the part is put down: 20 s"
    )
    parser.add_argument("--rod", action="store_true", help="also predict a flexible probe's load")
    parser.add_argument("--play", metavar="GOAL", help="only play this file on the arm in Gazebo")


def run(arguments: argparse.Namespace) -> Result:
    if arguments.play is not None:
        return _play(arguments.play)
    if arguments.duration is not None and arguments.duration <= 0:
        raise WrenchToolsError(f"--duration is {arguments.duration}; it must be above 0")
    os.environ.update(demo.isolation(demo.spare_domain(os.getpid())))
    stop = stop_requests()
    with ros([]), running(commands(rod=arguments.rod)) as check:
        from wrench_tools.demo.checker import Checker  # it needs ROS

        checker = Checker(rod=arguments.rod)
        display = _Display(checker, arguments.duration, quiet=arguments.json, check=check)
        checker.loop.run(lambda: None if stop else display.tick())
        checker.node.destroy_node()
    if not checker.has_heard_all:
        return Result({"passed": None}, "Stopped before the nodes were up.")
    return _verdict(checker)


def _play(path: str) -> Result:
    os.environ.update(demo.isolation(0), ROS_DOMAIN_ID=os.environ.get("ROS_DOMAIN_ID", "0"))
    stop = stop_requests()
    with ros([]):
        from wrench_tools.demo.play import play, read_goal  # it needs ROS

        play(read_goal(path), stop)
    return Result({"finished": not stop}, "Stopped." if stop else "The arm has played the goal.")


def _verdict(checker: Checker) -> Result:
    part = checker.part
    errors, passed = checker.errors | part.errors, part.is_touch_right
    rows = []
    for kind, error in errors.items():
        name, most, unit = _TOLERANCES[kind]
        passed &= error <= most
        rows.append((name, error, unit, "" if error <= most else f"but the limit is {most:g}"))
    lines = [
        f"\nThe nodes published {checker.counts.total()} messages. "
        "The largest differences from the truth:",
        table(rows, 6),
    ]
    if part.stopped_at is None:
        lines.append("The demo was ended before the part touched down.")
    else:
        lines.append(
            f"The guarded move stopped at {part.stopped_at:.1f} N; "
            f"touch.force is {part.threshold:g} N."
        )
    if not part.is_touch_right:
        lines.append("~/touch was true too early.")
    lines.append("The nodes agree with the truth." if passed else "The nodes DISAGREE with it.")
    data = {"passed": passed, "errors": errors, "messages": dict(checker.counts)}
    data["touch"] = {"right": part.is_touch_right, "stopped_at": part.stopped_at}
    return Result(data, "\n".join(lines), 0 if passed else 1)


class _Display:
    """Prints the outputs: in place on a terminal, and once a second into a log."""

    def __init__(
        self, checker: Checker, duration: float | None, *, quiet: bool, check: Callable[[], None]
    ) -> None:
        self._checker, self._duration, self._quiet, self._check = checker, duration, quiet, check
        self._made, self._started, self._next, self._lines = monotonic(), 0.0, 0.0, 0
        self._step, self._step_ends = Step.START, inf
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
        self._watch_step(now)
        if not self._quiet and now >= self._next:
            text = self._screen(now - self._started)
            erase_last_table = f"\x1b[{self._lines}F\x1b[J" if self._lines else ""
            print(erase_last_table + text, flush=True)
            if sys.stdout.isatty():
                self._lines = text.count("\n") + 1
            else:
                self._next = now + 1
        if self._duration is None:
            return None if self._checker.part.is_finished else 0.1
        return 0.1 if now - self._started < self._duration else None

    def _watch_step(self, now: float) -> None:
        if self._checker.part.step != self._step or self._step_ends == inf:
            self._step, self._step_ends = self._checker.part.step, now + _LONGEST_STEP
        elif now > self._step_ends:
            raise WrenchToolsError(f"the arm is stuck in the step {self._step.value!r}")

    def _screen(self, time: float) -> str:
        latest, truth, part = self._checker.latest, self._checker.truth, self._checker.part
        if truth is None:
            return ""
        note = "the same, from the sensor" if truth.is_part_known else "off by the part's weight"
        wrenches = [
            ("", "fx", "fy", "fz", "tx", "ty", "tz"),
            ("the true contact", *truth.contact, "base axes, about the tcp"),
            ("contact", *latest["contact"], note),
            *((name, *latest[name], "its own axes and origin") for name in self._checker.FRAMES),
        ]
        if "rod" in latest:
            wrenches += [("rod", *latest["rod"], "predicted at the tcp; the sensor is spared it")]
        torques: list[tuple[object, ...]] = [("", *self._checker.robot.joints)]
        torques += [(name, *latest[name]) for name in self._checker.TORQUES]
        parts = [
            ("", "mass", "x", "y", "z"),
            ("the true part", story.PART_MASS, *story.PART_COM),
            ("weighed", part.held.mass, *part.held.com) if part.held else ("none is held",),
        ]
        return (
            f"\n{time:4.1f} s: {truth.step.value:36}touch: {part.touch!s:7}ready: {part.ready}\n"
            f"Wrench on the robot, in N and N·m\n{table(wrenches, 2)}\n"
            f"Joint torques, in N·m\n{table(torques, 2)}\n"
            f"The part, in kg and in m from the sensor\n{table(parts, 4)}"
        )
