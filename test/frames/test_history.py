import pytest

from wrench_tools.errors import SampleError
from wrench_tools.frames.history import History
from wrench_tools.frames.source import Timing, branches

MS = 10**6


def history_of(*milliseconds, **rules):
    history = History("it", Timing(**rules), length=4)
    for each in milliseconds:
        history.add(each * MS, each)
    return history


def test_stamps_out_of_order_are_sorted_and_duplicates_stored_once():
    assert history_of(10, 30, 20, 30).values == [10, 20, 30]


def test_memory_is_bounded():
    assert 4 <= len(history_of(*range(1000)).values) <= 8


def test_a_stamp_from_the_future_is_forgotten_at_the_next_true_one():
    assert history_of(10, 20, 99_000, 30).values == [10, 20, 30]


@pytest.mark.parametrize(
    ("time", "words", "may_arrive"),
    [(5, "older than the first", False), (300, "silent for 0.480 s", True), (501, "stopped", True)],
)
def test_no_pose_is_invented(time, words, may_arrive):
    with pytest.raises(SampleError, match=words) as caught:
        history_of(10, 20, 500).around(time * MS)
    assert caught.value.may_arrive == may_arrive


def test_the_latest_pose_ages_by_its_stamp():
    history = history_of(10, 20, latest=True)
    assert history.time_for(120 * MS) == history.time_for(10 * MS) == 20 * MS
    with pytest.raises(SampleError, match=r"0\.101 s old"):
        history.time_for(121 * MS)


def test_the_latest_pose_is_fresh_if_only_the_sensors_clock_runs_ahead():
    assert history_of(20, latest=True, stamp_now=lambda: 30 * MS).time_for(9000 * MS) == 20 * MS


@pytest.mark.parametrize("time", [0, 15])
def test_a_sample_that_was_held_back_gets_the_pose_that_was_the_latest_when_it_came(time):
    timing = Timing(latest=True, now=700)
    history = History("it", timing)
    history.add(10, "then")
    timing.now = 900
    history.add(20, "since")
    timing.now = 800
    assert history.time_for(time) == 10


def test_a_loop_of_parents_is_an_error_and_no_hang():
    with pytest.raises(SampleError, match="loop"):
        branches({"a": "b", "b": "a"}, "a", "b")


def test_with_latest_a_backlog_gets_its_own_poses_but_a_slow_clock_the_newest():
    history = history_of(10, 200, 400, latest=True)
    assert history.time_for(10 * MS) == 400 * MS
    assert history.time_for(390 * MS) == 400 * MS
    assert history.time_for(10 * MS) == 10 * MS


def test_just_after_a_step_back_no_sample_is_trusted():
    with pytest.raises(SampleError, match="time went back"):
        history_of(100, 110, 120, 20, 30).around(25 * MS)
