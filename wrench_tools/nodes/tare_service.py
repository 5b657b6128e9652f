"""`~/tare`. The answer follows once the window is over, so that no callback blocks."""

from collections.abc import Callable
from time import monotonic

from rclpy.node import Node
from std_srvs.srv import Trigger

from wrench_tools.errors import WrenchToolsError
from wrench_tools.nodes.loop import Loop
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.pipeline.rest import Rest
from wrench_tools.pipeline.stage import PoseQueue

Answer = Callable[[Trigger.Response], None]

_PATIENCE = 1.0  # seconds past the window, for slow sensors and slow poses


class TareService:
    def __init__(self, node: Node, loop: Loop, pipeline: Pipeline, window: float) -> None:
        self._pipeline, self._window, self._log = pipeline, window, node.get_logger()
        self._running: tuple[Rest, Answer, float] | None = None
        loop.serve_later(Trigger, "~/tare", self._on_request)

    def tick(self) -> None:
        pipeline, now = self._pipeline, monotonic()
        if self._running is None or pipeline.rest is None:
            return
        (rest, answer, ends), tally = self._running, pipeline.rest.tally
        if now < ends or (now < ends + _PATIENCE and tally.published < max(2, tally.received / 2)):
            return
        self._running = pipeline.rest = None
        try:
            frame, wrench = tare = rest.mean(tally)
        except WrenchToolsError as error:
            answer(Trigger.Response(success=False, message=f"not tared: {error}"))
            return
        pipeline.set_tool(pipeline.context.tool._replace(tare=tare))
        force, torque = (", ".join(f"{x:.4f}" for x in part) for part in (wrench[:3], wrench[3:]))
        words = f"tared by ({force}) N and ({torque}) N*m in {frame!r}"
        self._log.info(words)
        answer(Trigger.Response(success=True, message=words))

    def rewind(self) -> None:
        if self._running:
            self._running[1](Trigger.Response(message="not tared: the clock went back"))
            self._running = self._pipeline.rest = None

    def _on_request(self, answer: Answer) -> None:
        if self._running:
            answer(Trigger.Response(success=False, message="not tared: a tare is under way"))
            return
        rest = Rest(self._pipeline.poses.source)
        self._pipeline.rest = PoseQueue(rest, self._pipeline.poses.source)
        self._running = rest, answer, monotonic() + self._window
