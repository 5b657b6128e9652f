"""What a tare does to the stages after it, and how it ends without samples."""

import numpy as np
import pytest

from support import close
from support.wrist import DRILL, MS, Wrist, push, save_tool
from wrench_tools import Wrench
from wrench_tools.stages.base import answer as answers


@pytest.mark.parametrize("tool", [None, DRILL], ids=["the same file", "another tool"])
def test_setting_the_payload_after_a_tare_does_not_reset_the_low_pass(tmp_path, tool):
    wrist = Wrist(tmp_path, MS, low_pass_hz=1.0, touch={"force": 10.0})
    wrist.zero = wrist.zero + push(0.1, 0.7, 0.3)
    assert wrist.ask(wrist.pipeline.tare).success
    wrist.contact = push(20)
    wrist.run(3)
    file = save_tool(tmp_path / "other.yaml", tool, push(0.3, 0.1)) if tool else wrist.file
    wrist.bodies = [tool] if tool else wrist.bodies
    wrist.pipeline.set_parameters({"payload_file": file})
    for _ in range(200):
        close(wrist.step(), push(20), 1e-6)
        assert wrist.pipeline.touch


def test_a_caller_may_pause_between_a_tare_and_its_samples(tmp_path, monkeypatch):
    clock = [0]
    monkeypatch.setattr(answers, "monotonic_ns", lambda: clock[0])
    wrist = Wrist(tmp_path)
    answer = wrist.pipeline.tare()
    clock[0] += 60_000 * MS
    assert wrist.ask(lambda: answer).success


def nothing(wrist, clock):
    clock[0] += 10 * MS


def only_poses(wrist, clock):
    wrist.time += 10 * MS
    wrist.pipeline.add_joint_state(wrist.time, {"tilt": 0})


def unusable_wrenches(wrist, clock):
    wrist.time += 10 * MS
    wrist.pipeline.add_wrench(wrist.time, "tool", Wrench((1, 0, 0)) * 1e40)


@pytest.mark.parametrize("measure", ["tare", "weigh"])
@pytest.mark.parametrize("comes", [nothing, only_poses, unusable_wrenches])
def test_a_measurement_without_usable_samples_ends_and_blocks_no_later_one(
    tmp_path, monkeypatch, measure, comes
):
    clock = [0]
    monkeypatch.setattr(answers, "monotonic_ns", lambda: clock[0])
    wrist = Wrist(tmp_path)
    answer = getattr(wrist.pipeline, measure)()
    for _ in range(100):
        comes(wrist, clock)
        assert not answer.done
    for _ in range(100):
        comes(wrist, clock)
    assert (answer.done, answer.success) == (True, False)
    assert "0 usable samples came" in answer.message
    wrist.zero = wrist.zero + push(3)
    assert wrist.ask(wrist.pipeline.tare).success
    close(wrist.step(), np.zeros(6))
