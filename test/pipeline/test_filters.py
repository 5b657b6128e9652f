"""Users' own filters: what they see, when they are reset, and that `process` runs them too."""

import numpy as np
import pytest

from support import close, require
from support.wrist import BIAS, GRIPPER, MS, URDF, Wrist, holding_torque, push, weight
from wrench_tools import Filter, Pipeline, Wrench, WrenchToolsError, process, read_recording


class RunningSum(Filter):
    """Its output tells how many samples it has seen since the last reset."""

    def reset(self):
        self.total, self.stamps = Wrench(), []

    def update(self, stamp_ns, wrench):
        self.total += wrench
        self.stamps.append(stamp_ns)
        return self.total


class Returns(Filter):
    def __init__(self, value):
        self.value = value

    def update(self, stamp_ns, wrench):
        return self.value


def wrist_with(folder, *filters, **parameters):
    wrist = Wrist(folder, **parameters)
    wrist.pipeline = Pipeline(wrist.config, urdf=folder / "arm.urdf", filters=filters)
    wrist.contact = push(1)
    return wrist


def test_filters_see_the_contact_in_their_order(tmp_path):
    wrist = wrist_with(tmp_path, RunningSum(), RunningSum())
    close(wrist.run(0.02), [push(each) for each in (1, 3, 6, 10)])


def test_a_filter_sees_si_on_the_robot_in_the_inputs_axes():
    config = {"outputs": {"out": {"sign": "by_robot"}}, "input": {"sign": "by_robot"}}
    pipeline = Pipeline(config | {"input.scale": [2.0] * 6}, filters=[seen := RunningSum()])
    (result,) = pipeline.add_wrench(MS, "sensor", Wrench((1, 0, 0)))
    close([seen.total.force[0], result.wrench.force[0]], [-2, 2])


def test_a_withheld_sample_does_not_reach_a_filter(tmp_path):
    wrist = wrist_with(tmp_path, RunningSum(), input={"force_range": [100.0] * 3})
    wrist.step()
    wrist.contact = push(500)
    assert wrist.step() is None
    wrist.contact = push(1)
    close(wrist.step(), push(2))


@pytest.mark.parametrize(("jump_ms", "is_reset"), [(20, False), (200, True), (-5000, True)])
def test_a_gap_or_a_step_in_time_resets_a_filter(tmp_path, jump_ms, is_reset):
    wrist = wrist_with(tmp_path, seen := RunningSum())
    wrist.run(0.1)
    before = list(seen.stamps)
    wrist.time += jump_ms * MS
    wrist.run(0.5)
    assert (seen.stamps[0] != before[0]) == is_reset


def test_a_tare_resets_a_filter_and_does_not_see_it(tmp_path):
    wrist = wrist_with(tmp_path, RunningSum())
    assert wrist.ask(wrist.pipeline.tare).success
    close(wrist.pipeline.tool["tare"], push(1))
    close(wrist.run(0.1), 0)


def test_what_is_not_a_filter_or_not_a_wrench_is_refused(tmp_path):
    with pytest.raises(WrenchToolsError, match="whose class is a Filter"):
        wrist_with(tmp_path, RunningSum)
    with pytest.raises(WrenchToolsError, match=r"Returns\.update must return one Wrench"):
        wrist_with(tmp_path, Returns(None)).step()


def test_an_unstable_filter_is_withheld(tmp_path):
    wrist = wrist_with(tmp_path, Returns(Wrench((1, 0, 0)) * 1e40))
    assert wrist.step() is None
    assert "one of your filters is unstable" in wrist.pipeline.take_problems()[0]


@pytest.mark.parametrize("of_statics", [{}, {"drift.limit": 9.0}], ids=["one owner", "apart"])
def test_process_runs_a_filter_once_for_both_nodes(tmp_path, of_statics):
    require("rosbags")
    from support.bags import Recorder

    bag, times, counts = Recorder(), np.arange(1, 21) * 0.01, np.arange(1, 21)
    bag.text("/robot_description", URDF)
    bag.joint_states(times, ["tilt"], np.zeros((20, 1)))
    bag.wrenches(times, [weight(0, GRIPPER) + BIAS + push(0, 0, 1)] * 20, "tool", late=0.001)
    sections = {"/**": {"payload_file": Wrist(tmp_path).file}, "wrench_statics": of_statics}
    sections["wrench_transformer"] = {"target_frames": ["tool"]}
    config = {name: {"ros__parameters": each} for name, each in sections.items()}
    done = process(read_recording(bag.save(tmp_path)), config, filters=[RunningSum()])
    close(done["tool"].wrench.force[:, 2], counts)
    close(done["holding"].torques[:, 0], holding_torque(0, GRIPPER) + 0.5 * counts)
