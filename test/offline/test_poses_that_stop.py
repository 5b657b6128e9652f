"""A bag in which the poses stop while the wrenches go on."""

import gc

import numpy as np
import pytest

from support.bags import Recorder
from wrench_tools import process, read_recording
from wrench_tools.offline import replay
from wrench_tools.stages.base.sample import Sample

TIMES = np.arange(0, 12, 0.02)
each_pose_time = pytest.mark.parametrize("pose_time", ["stamp", "latest", "predict"])


@pytest.fixture
def recording(tmp_path):
    recorder = Recorder()
    recorder.transforms(TIMES[:10], [np.eye(3)] * 10, [(0, 0, 1)] * 10)
    recorder.wrenches(TIMES, np.ones((len(TIMES), 6)), late=0.001)
    return read_recording(recorder.save(tmp_path))


@each_pose_time
def test_the_note_asks_about_the_publisher_and_not_for_a_parameter_of_the_nodes(
    recording, pose_time
):
    done = process(recording, {"target_frames": ["base"], "pose_time": pose_time})
    (note,) = [each for each in done.notes if "stale pose" in each]
    assert "Has its publisher stopped" in note
    assert "tf_timeout" not in note


@each_pose_time
def test_dropped_batches_are_freed_at_once(recording, pose_time, monkeypatch):
    """The collector of cycles runs too seldom: memory would grow by hundreds of megabytes."""
    monkeypatch.setattr(replay, "_MOST_MESSAGES", 20)
    gc.collect()
    before = sum(isinstance(each, Sample) for each in gc.get_objects())
    gc.disable()
    try:
        done = process(recording, {"target_frames": ["base"], "pose_time": pose_time})
        kept = sum(isinstance(each, Sample) for each in gc.get_objects())
    finally:
        gc.enable()
    assert done.dropped > 500
    assert kept - before < 10  # of 30 batches
