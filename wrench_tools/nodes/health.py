"""What a node says about itself, on /diagnostics and in its log."""

import json
from collections.abc import Collection
from contextlib import suppress
from math import inf
from time import monotonic
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from wrench_tools.errors import Cause
from wrench_tools.problems import Tally

_PERIOD = 1.0
_LINGER = 0.7  # seconds a problem stays on show after it was last seen
_LOG_PERIOD = 10.0
_HARMLESS = {
    Cause.NO_VELOCITY,
    Cause.SETTLING,
    Cause.CLOCK_WENT_BACK,
    Cause.CLOCK_JUMPED,
    Cause.NEW_ZERO,
    Cause.CHOSEN_ZERO,
    Cause.SAVED_STATE,
    Cause.PART_COMPLETED,
    Cause.REPEATED_STAMP,
    Cause.OUT_OF_ORDER,
}

_START_UP = 4.0  # seconds for the first input to come, and again for all the rest
_USUAL_AT_THE_START = {
    Cause.NO_INPUT,
    Cause.NO_POSE,
    Cause.STALE_POSE,
    Cause.GAP_IN_THE_POSES,
    Cause.UNKNOWN_FRAME,
    Cause.FRAMES_NOT_CONNECTED,
    Cause.NO_ROBOT_MODEL,
    Cause.MISSING_JOINT,
    Cause.SILENT_JOINT,
    Cause.PART_WAITS,
    Cause.CLOCK_STANDS_STILL,
    Cause.BEHIND,
}


class _Problem(NamedTuple):
    words: object
    until: float
    level: bytes
    tally: Tally | None  # that dropped samples for it


class Health:
    """One status for the node: its present problems, and the count of every sample."""

    def __init__(self, node: Node) -> None:
        self.tallies: list[Tally] = []
        self.details: dict[str, str] = {}
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._problems: dict[Cause, _Problem] = {}
        self._shown: dict[Cause, bytes] = {}
        self._logged: dict[Cause, float] = {}
        self._last_passed: dict[Tally, tuple[int, float]] = {}
        self.more_words: dict[Cause, str] = {}
        self._next, self._started, self._first_input = 0.0, monotonic(), 0.0

    def report(
        self,
        cause: Cause,
        words: object,
        level: bytes = DiagnosticStatus.WARN,
        *,
        seconds: float = _LINGER,
        tally: Tally | None = None,
    ) -> None:
        """Show a problem for a moment. Report it again at each tick for as long as it lasts."""
        level = DiagnosticStatus.OK if cause in _HARMLESS else level
        self._problems[cause] = _Problem(words, monotonic() + seconds, level, tally)

    def has(self, cause: Cause) -> bool:
        return cause in self._problems

    def problems_to_json(self, left_out: Collection[Tally]) -> str:
        """Return the present problems, except the drops of some tallies, for `repeat`."""
        problems = [
            (cause, problem)
            for cause, problem in self._problems.items()
            if problem.tally not in left_out or cause in (Cause.CLOCK_WENT_BACK, Cause.CLOCK_OFFSET)
        ]
        return json.dumps([(c.value, self._words(c, p), p.level[0]) for c, p in problems])

    def repeat(self, text: str, node: str) -> None:
        """Show the problems of a node that this one depends on."""
        with suppress(ValueError, TypeError):  # that node may be of another version
            for cause, words, level in json.loads(text):
                self.report(Cause(cause), f"{words} (from {node})", bytes([level]), seconds=0.1)

    def update(self) -> None:
        now = monotonic()
        if not self._first_input and self.tallies and self.tallies[0].received:
            self._first_input = now
        for tally in self.tallies:
            self._collect(tally, now)
        if len(self._last_passed) > len(self.tallies):  # an output was removed
            self._last_passed = {t: e for t, e in self._last_passed.items() if t in self.tallies}
        self._problems = {cause: each for cause, each in self._problems.items() if each.until > now}
        for cause, problem in self._problems.items():
            if now >= self._logged.get(cause, 0.0):
                self._log(cause, problem, now)
        levels = {cause: problem.level for cause, problem in self._problems.items()}
        if levels != self._shown or now >= self._next:
            self._shown, self._next = levels, now + _PERIOD
            self._publish()

    def _log(self, cause: Cause, problem: _Problem, now: float) -> None:
        """While the cell is still coming up, something that is missing is no reason to warn."""
        text, logger = self._text(cause, problem), self._node.get_logger()
        is_starting = now < (self._first_input or self._started) + _START_UP
        if cause in _HARMLESS:
            self._logged[cause] = inf
            logger.info(text)
        elif is_starting and cause in _USUAL_AT_THE_START:
            if cause not in self._logged:
                self._logged[cause] = 0.0
                logger.info(f"still starting, {text}")
        else:
            self._logged[cause] = now + _LOG_PERIOD
            logger.warning(text)

    def _text(self, cause: Cause, problem: _Problem) -> str:
        return f"{cause}: {self._words(cause, problem)}"

    def _words(self, cause: Cause, problem: _Problem) -> str:
        return f"{problem.words}{self.more_words.get(cause, '')}"

    def _collect(self, tally: Tally, now: float) -> None:
        count, when = self._last_passed.get(tally, (0, -inf))
        if tally.published != count:
            when = now
            self._last_passed[tally] = tally.published, now
        level = DiagnosticStatus.WARN if now - when < _LINGER else DiagnosticStatus.ERROR
        for cause, error in tally.errors.items():
            self.report(cause, error, level, tally=tally)
        tally.errors.clear()

    def _publish(self) -> None:
        values = dict(self.details)
        for tally in self.tallies:
            values |= {
                f"{tally.name}: received": str(tally.received),
                f"{tally.name}: published": str(tally.published),
                f"{tally.name}: waiting": str(len(tally.waiting)),
                f"{tally.name}: dropped": str(tally.dropped.total()),
            }
            values |= {f"{tally.name}: dropped, {c}": str(n) for c, n in tally.dropped.items()}
        problems = sorted(self._problems.items(), key=lambda item: item[1].level, reverse=True)
        name = self._node.get_fully_qualified_name()
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        message.status = [
            DiagnosticStatus(
                level=problems[0][1].level if problems else DiagnosticStatus.OK,
                name=name,
                hardware_id=name,
                message=" | ".join(self._text(*each) for each in problems) or "OK",
                values=[KeyValue(key=key, value=value) for key, value in values.items()],
            )
        ]
        self._publisher.publish(message)
