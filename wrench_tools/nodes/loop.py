"""A wait set in place of rclpy's executor, which alone costs more than a 1 kHz budget.

This is the only file that uses rclpy beyond its public API. The calls are the ones that rclpy's own
`executors.py` makes; docs/performance.md lists the distributions they were read against.
"""

from collections import Counter
from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from functools import partial
from time import monotonic_ns, sleep, time_ns
from typing import Any, NamedTuple

from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription

from wrench_tools.nodes.topics import DEPTH

_TURN = range(100)  # messages from one topic before the others get their turn
_LONG_TURN = range(DEPTH)  # for poses, so that a backlog of wrenches finds all of its own
_NEVER = 2**63
_FAST = 2_500_000  # ns between two messages
_NO_WAIT = 60_000  # ns: a wait that ends this soon found a message already there
_QUIET_TOPICS = 20_000_000  # ns between two looks at the topics that are not busy
_SELDOM = ("/tf_static", "/robot_description")
_OVERLOAD = 4  # turns in a row that do not empty a queue: it is about full


class _Reader(NamedTuple):
    handle: Any
    kind: Any
    raw: bool
    callback: Callable[[Any], None]
    topic: str
    turn: range


class Loop:
    """Serves a node's subscriptions at once, and its services at each tick. It has no timers."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._subscriptions: list[Subscription] = []
        self._readers: list[_Reader] = []
        self._busy_readers: list[_Reader] = []  # those that are read before each wrench
        self._waking_readers: list[_Reader] = []  # those that end a wait for poses
        self._wait_set: Any = None
        self._answering_later: set[Any] = set()
        self._full_turns: Counter[str] = Counter()
        self._tick_at = self._last_served = self._read_all_at = 0
        self._is_fast, self._overloading = False, ""
        self._taken: tuple[Any, dict[str, int]] = None, {}
        self.served_last: Subscription | None = None  # the wrenches, which need their poses first
        self.never_awaited: Subscription | None = None  # no sample waits for its messages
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

    def sent_and_received(self) -> tuple[int, int]:
        """Return DDS's times of the present message, each by its own computer's clock."""
        info = self._taken[1]
        received = info["received_timestamp"] or time_ns()  # Humble's Cyclone DDS gives 0
        return info["source_timestamp"], received

    def refresh(self) -> None:
        """Notice subscriptions that were made or destroyed, and which of them have a publisher."""
        current = sorted(
            self._node.subscriptions,
            key=lambda each: (each is self.served_last, each is not self.never_awaited),
        )
        if current != self._subscriptions:
            self._subscriptions = current
            self._readers = [
                _Reader(s.handle, s.msg_type, s.raw, s.callback, s.topic_name, turn)
                for s in current
                for turn in [_TURN if s is self.served_last else _LONG_TURN]
            ]
            self._wait_set = _rclpy.WaitSet(len(current), 0, 0, 0, 0, 0, self._node.context.handle)
        self._busy_readers = [
            each
            for each in self._readers[:-1]
            if not self._is_fast
            or (not each.topic.endswith(_SELDOM) and self._node.count_publishers(each.topic))
        ]
        unawaited = self.never_awaited and self.never_awaited.handle
        self._waking_readers = [each for each in self._busy_readers if each.handle is not unawaited]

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
        """Wait for about this many nanoseconds at most, and serve what has come."""
        wait_set, readers = self._wait_set, self._readers
        if self._is_fast and self.queues and not any(self.queues):
            self._follow_fast_stream(timeout)
            return
        if not readers:
            sleep(timeout / 1e9)  # rcl refuses to wait on nothing
            return
        if self._is_fast and (now := monotonic_ns()) < self._read_all_at:
            readers, timeout = [*self._waking_readers, readers[-1]], min(timeout, _QUIET_TOPICS)
        elif self._is_fast:
            self._read_all_at = now + _QUIET_TOPICS
        wait_set.clear_entities()
        for reader in readers:
            wait_set.add_subscription(reader.handle)
        wait_set.wait(timeout)
        ready = [each for k, each in enumerate(readers) if wait_set.is_ready("subscription", k)]
        if self.served_last and ready and ready[-1] is readers[-1]:
            before, self._last_served = self._last_served, monotonic_ns()
            self._is_fast = self._last_served - before < _FAST
        elif not ready:
            self._read_all_at = 0
        if self.never_awaited and ready and ready[0] is not readers[-1]:
            self._serve(self._busy_readers)  # the samples that a pose frees need those messages
        self._serve(ready)

    def _follow_fast_stream(self, timeout: int) -> None:
        """Waking up costs more than the work. So the wrenches alone wake the node, for all topics.

        The wait may outlast `timeout`, so that a tick comes just after a wrench and delays none.
        """
        wait_set, wrenches = self._wait_set, self._readers[-1]
        wait_set.clear_entities()
        wait_set.add_subscription(wrenches.handle)
        before = monotonic_ns()
        wait_set.wait(_FAST if timeout else 0)
        now = monotonic_ns()
        if self._busy_readers:
            self._serve(self._busy_readers)
        if now - before < _NO_WAIT:  # there may be a backlog
            self._serve([wrenches])
        elif taken := wrenches.handle.take_message(wrenches.kind, wrenches.raw):
            self._taken = taken
            wrenches.callback(taken[0])
        else:
            self._is_fast = False
        if now >= self._read_all_at:
            self._read_all_at = now + _QUIET_TOPICS
            self._serve(self._readers)

    def _serve(self, readers: Sequence[_Reader]) -> None:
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


class Caller:
    """Calls a service without arguments, and never waits for it."""

    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self._node, self._kind, self._client = node, kind, node.create_client(kind, name)
        self._waiting: dict[int, Callable[[Any], None]] = {}

    def call(self, on_response: Callable[[Any], None]) -> None:
        self._waiting[self._client.handle.send_request(self._kind.Request())] = on_response

    def take_responses(self) -> None:
        while (taken := self._client.handle.take_response(self._kind.Response))[0] is not None:
            header, response = taken
            if on_response := self._waiting.pop(header.request_id.sequence_number, None):
                on_response(response)

    def close(self) -> None:
        self._node.destroy_client(self._client)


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
