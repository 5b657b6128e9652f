"""`~/tare`. The answer follows once the window is over, so that no callback blocks."""

from collections.abc import Callable
from time import monotonic

from rclpy.node import Node
from std_srvs.srv import Trigger

from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.nodes.loop import Loop
from wrench_tools.pipeline.compensation import Compensator
from wrench_tools.pipeline.tare import Tare

_PATIENCE = 1.0  # seconds past the window, for slow sensors and slow poses


class TareService:
    def __init__(
        self, node: Node, loop: Loop, compensator: Compensator, poses: PoseSource, window: float
    ) -> None:
        self._compensator, self._poses, self._window = compensator, poses, window
        self._running: tuple[Tare, Callable[[Trigger.Response], None], float] | None = None
        self._log = node.get_logger()
        loop.serve_later(Trigger, "~/tare", self._on_request)

    def tick(self) -> None:
        if self._running is None:
            return
        tare, answer, ends = self._running
        tare.lane.flush(expire=True)
        now = monotonic()
        if now >= ends and tare.lane.tally.received >= 2:
            self._compensator.tap = None
        if now < ends + _PATIENCE and (self._compensator.tap or tare.lane.waiting):
            return
        self._running = self._compensator.tap = None
        try:
            frame, offset = tare.result()
        except WrenchToolsError as error:
            answer(Trigger.Response(success=False, message=f"not tared: {error}"))
            return
        self._compensator.set_tare((frame, offset))
        force, torque = (", ".join(f"{x:.4f}" for x in part) for part in (offset[:3], offset[3:]))
        words = f"tared by ({force}) N and ({torque}) N*m in {frame!r}"
        self._log.info(words)
        answer(Trigger.Response(success=True, message=words))

    def rewind(self) -> None:
        if self._running:
            self._running[1](Trigger.Response(message="not tared: the clock went back"))
            self._running = self._compensator.tap = None

    def _on_request(self, answer: Callable[[Trigger.Response], None]) -> None:
        if self._running:
            answer(Trigger.Response(success=False, message="not tared: a tare is under way"))
            return
        tare = Tare(self._compensator.settings, self._poses)
        self._running, self._compensator.tap = (
            (tare, answer, monotonic() + self._window),
            tare.lane.push,
        )
