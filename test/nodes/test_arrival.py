"""The time of arrival, where DDS gives only the time at which the node took a message."""

from wrench_tools.nodes import arrival
from wrench_tools.nodes.arrival import Arrivals

MS = 1_000_000
HOUR = 3_600_000 * MS


def stamps_of(messages, monkeypatch):
    """Each message has its times of sending and of taking. The node ticks before each."""
    arrivals, stamps = Arrivals(), []
    for sent, taken in messages:
        monkeypatch.setattr(arrival, "monotonic", lambda now=taken / 1e9: now)
        arrivals.tick()
        stamps.append(arrivals.stamp(sent, taken))
    return stamps


def test_messages_that_waited_keep_their_times(monkeypatch):
    times = range(0, 5000 * MS, 10 * MS)
    for start in range(1000 * MS, 1300 * MS, 10 * MS):
        end = start + 2000 * MS
        messages = [(HOUR + t, end if start < t < end else t) for t in times]
        assert stamps_of(messages, monkeypatch) == list(times)


def test_a_step_of_the_senders_clock_changes_nothing(monkeypatch):
    times = range(0, 2000 * MS, 10 * MS)
    for step in (-HOUR, HOUR):
        messages = [(2 * HOUR + t + step * (t > 1000 * MS), t) for t in times]
        assert stamps_of(messages, monkeypatch) == list(times)


def test_a_sender_whose_clock_is_slow_is_followed(monkeypatch):
    times = range(0, 60_000 * MS, 10 * MS)
    stamps = stamps_of([(HOUR + t - t // 2000, t) for t in times], monkeypatch)
    assert max(abs(stamp - t) for stamp, t in zip(stamps, times, strict=True)) < MS / 2


def test_without_a_time_of_sending_the_time_of_taking_holds(monkeypatch):
    assert stamps_of([(0, 5 * MS), (0, 9 * MS)], monkeypatch) == [5 * MS, 9 * MS]
