"""`~/tare`, `~/weigh`, `~/release` and `~/clear_tare`.

A measurement is answered once its window is over, so that no callback blocks.
"""

from collections.abc import Callable
from functools import partial
from time import monotonic_ns

from rclpy.node import Node
from std_srvs.srv import Trigger

from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.nodes.loop import Loop
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.tool.measurement import PATIENCE, Answer

Reply = Callable[[Trigger.Response], None]

_WHILE_MEASURING = 0.02  # seconds between two ticks


class ToolServices:
    """`on_change` is called before each reply, so that `~/tool` has gone out by then."""

    def __init__(
        self, node: Node, loop: Loop, pipeline: Pipeline, on_change: Callable[[], None]
    ) -> None:
        self._loop, self._pipeline, self._on_change = loop, pipeline, on_change
        self._log = node.get_logger()
        self._running: list[tuple[Answer, Reply, int]] = []
        loop.serve_later(Trigger, "~/tare", partial(self._measure, pipeline.tare))
        if pipeline.settings.node == TRANSFORMER:
            loop.serve_later(Trigger, "~/weigh", partial(self._measure, pipeline.weigh))
            loop.serve_later(Trigger, "~/release", self._release)
        if pipeline.settings.node == TRANSFORMER or pipeline.estimator:
            loop.serve_later(Trigger, "~/clear_tare", self._clear_tare)

    def tick(self) -> None:
        for answer, reply, deadline in self._running:
            if not answer.done and monotonic_ns() > deadline and self._pipeline.measurement:
                self._pipeline.measurement.finish()  # the samples have stopped, or come slowly
            if answer.done:
                self._reply(reply, answer.message, success=answer.success)
        self._running = [each for each in self._running if not each[0].done]
        if self._running:
            self._loop.tick_within(_WHILE_MEASURING)

    def _measure(self, start: Callable[[], Answer], reply: Reply) -> None:
        deadline = monotonic_ns() + self._pipeline.settings.tare_window + PATIENCE
        self._running.append((start(), reply, deadline))
        self._loop.tick_within(_WHILE_MEASURING)

    def _release(self, reply: Reply) -> None:
        part = self._pipeline.keeper.state.part
        self._pipeline.release()
        self._reply(reply, f"released a part of {part.mass:.4f} kg" if part else "no part was held")

    def _clear_tare(self, reply: Reply) -> None:
        state = self._pipeline.keeper.state
        self._pipeline.clear_tare()
        had_one = state.tare or state.drift or self._pipeline.estimator
        self._reply(reply, "the tare and the drift are cleared" if had_one else "there was no tare")

    def _reply(self, reply: Reply, words: str, *, success: bool = True) -> None:
        if success:
            self._on_change()
            self._log.info(words)
        reply(Trigger.Response(success=success, message=words))
