"""A wait set in place of rclpy's executor, which alone costs more than a 1 kHz budget.

This is the only file that uses rclpy beyond its public API. The calls are the ones that rclpy's own
`executors.py` makes; docs/performance.md lists the distributions they were read against.
"""

from collections import Counter
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from functools import partial
from time import monotonic_ns, sleep
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription

from wrench_tools.nodes.topics import DEPTH

_TURN = range(100)  # messages from one topic before the others get their turn
_LONG_TURN = range(DEPTH)  # for poses, so that a backlog of wrenches finds all of its own
_NEVER = 2**63
_FAST = 2_500_000  # ns between two messages
_OVERLOAD = 4  # turns in a row that do not empty a queue: it is about full


class Loop:
    """Serves a node's subscriptions at once, and its services at each tick. It has no timers."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._subscriptions: list[Subscription] = []
        self._readers: list[tuple[Any, Any, bool, Callable[[Any], None], str, range]] = []
        self._wait_set: Any = None
        self._answering_later: set[Any] = set()
        self._full_turns: Counter[str] = Counter()
        self._tick_at, self._last_served, self._is_fast = 0, 0, False
        self._overloading = ""
        self._taken: tuple[Any, dict[str, int]] = None, {}
        self.served_last: Subscription | None = None  # the wrenches, which need their poses first
        self.queues: Sequence[Sized] = ()  # while a sample waits in one, poses are urgent

    def serve_later(
        self, kind: Any, name: str, begin: Callable[[Callable[[Any], None]], None]
    ) -> None:
        """Offer a service without arguments. `begin` gets the function that sends the answer."""
        self._answering_later.add(self._node.create_service(kind, name, begin))

    def overloaded_by(self) -> str:
        """Return a topic whose queue was full since the last call, if there is one."""
        topic, self._overloading = self._overloading, ""
        return topic

    def received_at(self) -> int:
        """Return the system's time when DDS got the present message, or 0 if it does not say."""
        return self._taken[1].get("received_timestamp", 0)

    def refresh(self) -> None:
        """Notice subscriptions that were made or destroyed."""
        current = sorted(self._node.subscriptions, key=lambda each: each is self.served_last)
        if current != self._subscriptions:
            self._subscriptions = current
            self._readers = [
                (s.handle, s.msg_type, s.raw, s.callback, s.topic_name, turn)
                for s in current
                for turn in [_TURN if s is self.served_last else _LONG_TURN]
            ]
            self._wait_set = _rclpy.WaitSet(len(current), 0, 0, 0, 0, 0, self._node.context.handle)

    def run(self, tick: Callable[[], float | None]) -> None:
        """Call `tick` after as many seconds as it last returned, until it returns None."""
        self._tick_at = _NEVER
        while (seconds := tick()) is not None:
            self.tick_within(seconds)
            self._answer_requests()
            self.refresh()
            self.take_messages(max(0, self._tick_at - monotonic_ns()))  # even after a long tick
            while (left := self._tick_at - monotonic_ns()) > 0:
                self.take_messages(left)
            self._tick_at = _NEVER

    def tick_within(self, seconds: float) -> None:
        self._tick_at = min(self._tick_at, monotonic_ns() + int(seconds * 1e9))

    def take_messages(self, timeout: int) -> None:
        """Wait for at most this many nanoseconds, and serve what has come."""
        wait_set, readers = self._wait_set, self._readers
        if not readers:
            sleep(timeout / 1e9)  # rcl refuses to wait on nothing
            return
        wait_set.clear_entities()
        # Waking up costs more than the work. So a fast stream alone wakes the node, for all topics.
        if self._is_fast and self.queues and not any(self.queues):
            wait_set.add_subscription(readers[-1][0])
            wait_set.wait(min(timeout, _FAST))
            self._is_fast = wait_set.is_ready("subscription", 0)
        else:
            for reader in readers:
                wait_set.add_subscription(reader[0])
            wait_set.wait(timeout)
            readers = [r for k, r in enumerate(readers) if wait_set.is_ready("subscription", k)]
            if self.served_last and readers and readers[-1] is self._readers[-1]:
                before, self._last_served = self._last_served, monotonic_ns()
                self._is_fast = self._last_served - before < _FAST
        for handle, kind, raw, callback, topic, turn in readers:
            for _ in turn:
                taken = handle.take_message(kind, raw)
                if taken is None:
                    if self._full_turns:
                        self._full_turns.pop(topic, 0)
                    break
                self._taken = taken
                callback(taken[0])
            else:
                self._full_turns[topic] += 1
                if self._full_turns[topic] >= _OVERLOAD:
                    self._overloading = topic

    def _answer_requests(self) -> None:
        for service in self._node.services:
            for _ in _TURN:
                request, header = service.handle.service_take_request(service.srv_type.Request)
                if header is None:
                    break
                answer = partial(_answer, service, header)
                if service in self._answering_later:
                    service.callback(answer)
                else:
                    answer(service.callback(request, service.srv_type.Response()))


def _answer(service: Any, header: Any, response: Any) -> None:
    with suppress(_rclpy.RCLError):  # the client has gone
        service.send_response(response, header)


def given_parameters(node: Node) -> dict[str, object]:
    """Return what files and arguments set, declared or not. rcl gives an empty list no value."""
    given = node._parameter_overrides
    return {name: [] if each.value is None else each.value for name, each in given.items()}


def raw_sender(publisher: Publisher) -> Callable[[bytes], None]:
    """Return `publisher.publish` for bytes, without its guard against other threads."""
    return publisher.handle.publish_raw
