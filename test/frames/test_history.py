from time import time_ns

import pytest

from wrench_tools.errors import SampleError
from wrench_tools.frames.clock import Clock
from wrench_tools.frames.history import History, Step
from wrench_tools.frames.lineage import branches
from wrench_tools.frames.rules import PoseRules

MS = 10**6


class Labels(History):
    """The values here are only labels, so none is near or far from another."""

    def distance(self, one, other):
        return 0


def history_of(*milliseconds, clock=None, **rules):
    if clock is None:
        clock = Clock()
        clock.stamp_now = time_ns
    history = Labels("it", PoseRules(history_length=4, **rules), clock, {})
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
    assert history.latest_stamp(120 * MS, 0) == history.latest_stamp(10 * MS, 0) == 20 * MS
    with pytest.raises(SampleError, match=r"0\.101 s old"):
        history.latest_stamp(121 * MS, 0)


def test_the_latest_pose_is_fresh_if_only_the_sensors_clock_runs_ahead():
    clock = Clock()
    clock.stamp_now = lambda: 30 * MS
    assert history_of(20, clock=clock).latest_stamp(9000 * MS, 0) == 20 * MS


@pytest.mark.parametrize("time", [0, 15])
def test_a_sample_that_was_held_back_gets_the_pose_that_was_the_latest_when_it_came(time):
    history = history_of(clock=(clock := Clock()))
    clock.now = 700
    history.add(10, "then")
    clock.now = 900
    history.add(20, "since")
    assert history.latest_stamp(time, 800) == 10


def test_a_loop_of_parents_is_an_error_and_no_hang():
    with pytest.raises(SampleError, match="loop"):
        branches({"a": "b", "b": "a"}, "a", "b")


def test_with_latest_a_backlog_gets_its_own_poses_but_a_slow_clock_the_newest():
    history = history_of(10, 200, 400, latest=True)
    assert history.latest_stamp(10 * MS, 0) == 400 * MS
    assert history.latest_stamp(390 * MS, 0) == 400 * MS
    assert history.latest_stamp(10 * MS, 0) == 10 * MS


def test_just_after_a_step_back_no_sample_is_trusted():
    with pytest.raises(SampleError, match="time went back"):
        history_of(100, 110, 120, 20, 30).around(25 * MS)


def test_of_equal_stamps_the_first_counts():
    history = history_of(10, 20)
    history.add(20 * MS, "second")
    history.add(10 * MS, "second")
    assert history.values == [10, 20]


@pytest.mark.parametrize("samples_first", [True, False])
def test_once_poses_and_samples_have_both_stepped_back_they_match_again(samples_first):
    history = history_of(100, 110, 120)
    if samples_first:
        history.note_step(Step.SAMPLES)
        with pytest.raises(SampleError, match="time went back"):
            history.around(115 * MS)
    history.add(20 * MS, 20)
    history.add(30 * MS, 30)
    if not samples_first:
        history.note_step(Step.SAMPLES)
    assert history.around(25 * MS) == (20, 30, 0.5)


def test_if_only_the_poses_step_back_they_count_again_after_a_while():
    assert history_of(900, 910, 920, 20, 200, 270).around(270 * MS)[0] == 270
