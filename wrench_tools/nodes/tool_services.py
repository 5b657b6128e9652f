"""`~/tare`, `~/clear_tare`, `~/weigh` and `~/release`.

A measurement is answered once its window is over, so that no callback blocks.
"""

from collections.abc import Callable
from functools import partial
from time import monotonic

from std_srvs.srv import Trigger

from wrench_tools.nodes.loop import Caller
from wrench_tools.nodes.wrench_node import WrenchNode
from wrench_tools.stages.base.answer import Answer
from wrench_tools.stages.base.events import ClearTare, Release, Tare, TareEstimate, Weigh

Reply = Callable[[Trigger.Response], None]

_WHILE_MEASURING = 0.02  # seconds between two ticks
_LONGEST_FORWARD = 10_000_000_000
_WHILE_SAVING, _LONGEST_SAVE = 0.002, 0.2  # seconds


class ToolServices:
    """A statics node that follows a transformer passes a tare on to it: the tare has one owner."""

    def __init__(self, node: WrenchNode) -> None:
        self._node, self._cell = node, node.cell
        self._running: list[tuple[Answer, Reply]] = []
        self._replies: list[tuple[float, Reply, Trigger.Response]] = []
        self._tare_answer: Answer | None = None
        self._owner, self._callers = "", dict[str, Caller]()
        node.loop.serve_later(Trigger, "~/tare", self._tare)
        node.loop.serve_later(Trigger, "~/clear_tare", self._clear_tare)

    def offer_parts(self) -> None:
        self._node.loop.serve_later(Trigger, "~/weigh", self._weigh)
        self._node.loop.serve_later(Trigger, "~/release", self._release)

    def forward_to(self, owner: str) -> None:
        """Take the full name of the transformer that owns the tare, or "" for none."""
        if owner == self._owner:
            return
        for caller in self._callers.values():
            caller.close()
        self._owner, names = owner, ("tare", "clear_tare") if owner else ()
        self._callers = {
            name: Caller(self._node.node, Trigger, f"{owner}/{name}") for name in names
        }

    def tick(self) -> None:
        for caller in self._callers.values() if self._running else ():
            caller.take_responses()
        running, self._running = self._running, []
        for answer, reply in running:
            if answer.done:
                self._reply(reply, answer.message, success=answer.success)
            else:
                self._wait_for(answer, reply)
        self._send_replies()

    def _tare(self, reply: Reply) -> None:
        """A second call during a tare gets the same answer, so that the tare counts once."""
        if self._tare_answer is None or self._tare_answer.done:
            if self._owner and not self._cell.only_estimates:
                self._tare_answer = self._forward("tare", "not tared", self._after_tare)
            else:
                self._tare_answer = Answer(self._cell.settings.tare_window, "not tared")
                self._node.add(Tare(self._tare_answer))
        self._wait_for(self._tare_answer, reply)

    def _after_tare(self, answer: Answer, words: str) -> None:
        if self._cell.settings.estimate:
            answer.add_words(words)
            self._node.add(TareEstimate(answer))
        else:
            answer.succeed(words)

    def _clear_tare(self, reply: Reply) -> None:
        if self._owner:
            self._wait_for(self._forward("clear_tare", "not cleared", self._after_clearing), reply)
        else:
            self._reply(reply, self._clear())

    def _after_clearing(self, answer: Answer, words: str) -> None:
        has_estimate_tare, own_words = self._cell.tool.state.estimate_tare, self._clear()
        answer.succeed(own_words if has_estimate_tare else words)

    def _clear(self) -> str:
        state = self._cell.tool.state
        self._node.add(ClearTare())
        had_one = state.tare or state.drift or state.estimate_tare
        return "the tare and the drift are cleared" if had_one else "there was no tare"

    def _weigh(self, reply: Reply) -> None:
        answer = Answer(self._cell.settings.tare_window, "not weighed")
        self._node.add(Weigh(answer))
        self._wait_for(answer, reply)

    def _release(self, reply: Reply) -> None:
        part = self._cell.tool.state.part
        self._node.add(Release())
        self._reply(reply, f"released a part of {part.mass:.4f} kg" if part else "no part was held")

    def _forward(self, service: str, refusal: str, then: Callable[[Answer, str], None]) -> Answer:
        """Ask the owner, whose own window may be longer than ours."""
        answer = Answer(self._cell.settings.tare_window + _LONGEST_FORWARD, refusal)
        answer.why_unusable = f"{self._owner} owns the tare, and does not answer"
        if self._cell.tool.is_following:
            self._callers[service].call(partial(_pass_on, answer, refusal, then))
        else:
            answer.refuse(f"{self._owner} owns the tare, and has stopped")
        return answer

    def _wait_for(self, answer: Answer, reply: Reply) -> None:
        self._running.append((answer, reply))
        self._node.loop.tick_within(_WHILE_MEASURING)

    def _reply(self, reply: Reply, words: str, *, success: bool = True) -> None:
        """`~/tool` goes out before the reply, and the state is saved."""
        if success:
            self._node.publish_tool()
            self._node.node.get_logger().info(words)
        response = Trigger.Response(success=success, message=words)
        self._replies.append((monotonic() + _LONGEST_SAVE, reply, response))
        self._send_replies()

    def _send_replies(self) -> None:
        while self._replies and (self._node.is_saved() or monotonic() > self._replies[0][0]):
            _, reply, response = self._replies.pop(0)
            reply(response)
        if self._replies:
            self._node.loop.tick_within(_WHILE_SAVING)


def _pass_on(
    answer: Answer, refusal: str, then: Callable[[Answer, str], None], response: Trigger.Response
) -> None:
    if not response.success:
        answer.refuse(response.message.removeprefix(f"{refusal}: "))
    elif not answer.done:
        then(answer, response.message)
