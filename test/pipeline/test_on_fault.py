"""`on_fault: zero`: each withheld sample gives zeros, in its turn."""

from math import nan

import numpy as np
import pytest

from support import close, require
from support.simulated import save
from support.wrist import MS, URDF
from wrench_tools import Convention, Pipeline, Wrench, WrenchToolsError, process, read_recording

CONFIG = {
    "input": {"force_range": 100},
    "outputs": {
        "banded": {"axes": "base", "dead_band": [1, 0]},
        "stated": {"axes": "tool", "on_fault": "zero"},
        "plain": {"axes": "base"},
        "kept_silent": {"axes": "base", "dead_band": [1, 0], "on_fault": "silent"},
    },
}
FORCES = [10] * 23 + [nan] + [11] * 12 + [100] * 17 + [12] * 28
EXPECTED = np.array([each if each < 100 else 0 for each in FORCES])


@pytest.fixture
def urdf(tmp_path):
    (tmp_path / "arm.urdf").write_text(URDF)
    return tmp_path / "arm.urdf"


def test_zeros_come_after_the_samples_that_wait_for_their_poses(urdf):
    pipeline, results = Pipeline(CONFIG, urdf=urdf), []
    for k, force in enumerate(FORCES):
        if k % 10 == 0:
            results += pipeline.add_joint_state((1000 + 2 * k) * MS, {"tilt": 0})
        wrench = Wrench._of(np.array([force, 0, 0, 0, 0, 0.0]))
        results += pipeline.add_wrench((1000 + 2 * k) * MS, "tool", wrench)
    named = {name: [each for each in results if each.name == name] for name in CONFIG["outputs"]}
    close([each.values[0] for each in named["stated"]], EXPECTED)
    close([each.values[0] for each in named["banded"]], np.maximum(EXPECTED - 1, 0))
    assert len(named["plain"]) == len(named["kept_silent"]) == np.count_nonzero(EXPECTED)
    says = [each[0].label.notes.get("on_fault") for each in named.values()]
    assert says == ["zero", "zero", None, None]


def test_process_writes_the_same_zeros_and_counts_them_as_dropped(urdf, tmp_path):
    rows = [(1 + 0.002 * k, 0, force, 0, 0, 0, 0, 0) for k, force in enumerate(FORCES)]
    file = save(tmp_path / "in.csv", "t tilt fx fy fz tx ty tz", np.array(rows))
    config = CONFIG | {"outputs": {"stated": CONFIG["outputs"]["stated"]}}
    done = process(read_recording(file, frame="tool", urdf=urdf), config)
    close(done["stated"].wrench.force[:, 0], EXPECTED)
    assert done.dropped == 18
    assert np.array_equal(done["stated"].is_withheld, EXPECTED == 0)


@pytest.fixture
def recording(urdf, tmp_path):
    """The first rows lie within the dead band."""
    rows = [(1 + 0.002 * k, 0, f, 0, 0, 0, 0, 0) for k, f in enumerate([0.5] * 3 + FORCES)]
    file = save(tmp_path / "in.csv", "t tilt fx fy fz tx ty tz", np.array(rows))
    return read_recording(file, frame="tool", urdf=urdf)


def test_a_table_tells_the_zeros_of_a_fault_by_their_sign(recording, tmp_path):
    config = CONFIG | {"outputs": {"banded": CONFIG["outputs"]["banded"]}}
    process(recording, config, output=tmp_path / "out.csv")
    forces = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=1)
    close(forces, [0, 0, 0, *np.maximum(EXPECTED - 1, 0)])
    assert np.array_equal(np.signbit(forces), [False] * 3 + [*(EXPECTED == 0)])


@pytest.mark.parametrize("sign", ["on_robot", "by_robot"])
def test_a_second_node_withholds_only_the_zeros_of_a_fault(recording, tmp_path, sign):
    require("rosbags")
    banded = {"axes": "tool", "dead_band": [1, 1], "sign": sign}
    process(recording, CONFIG | {"outputs": {"banded": banded}}, output=tmp_path / "out.mcap")
    done = process(read_recording(tmp_path / "out.mcap"), {"target_frames": ["tool"]})
    close(done["tool"].wrench.force[:, 0], [0, 0, 0, *(EXPECTED[EXPECTED > 0] - 1)])
    assert done.dropped == 18
    assert "no input" in done.notes[0]


def test_an_output_that_is_made_silent_during_a_fault_sends_no_more_zeros(urdf):
    pipeline = Pipeline(CONFIG | {"outputs": {"stated": CONFIG["outputs"]["stated"]}}, urdf=urdf)

    def send(k, force):
        results = pipeline.add_wrench(k * MS, "tool", Wrench([force, 0, 0], [0, 0, 0]))
        return [each for each in results if each.name == "stated"]

    assert [each.is_withheld for each in send(1, 10) + send(2, 100)] == [False, True]
    pipeline.set_parameters({"outputs.stated.on_fault": "silent"})
    assert not send(3, 100)


def test_a_pipeline_that_starts_with_a_saturated_sensor_sends_zeros(urdf):
    results = Pipeline(CONFIG, urdf=urdf).add_wrench(MS, "tool", Wrench([100, 0, 0], [0, 0, 0]))
    zeros = {each.name: each.frame for each in results if each.name != "touch" and each.is_withheld}
    assert zeros == {"banded": "wrench_transformer/banded", "stated": "tool"}


def test_with_two_publishers_of_joints_only_the_zeros_stay(urdf, tmp_path):
    from support.bags import Recorder

    bag, times = Recorder(), np.arange(0, 2, 0.01)
    bag.wrenches(times + 0.002, np.tile([10.0, 0, 0, 0, 0, 0], (len(times), 1)), "tool")
    bag.joint_states(times, ["tilt"], np.ones((len(times), 1)))
    bag.joint_states(times[50::10] + 0.005, ["tilt"], np.zeros((15, 1)))
    outputs = {name: {"axes": "base", "on_fault": name} for name in ("zero", "silent")}
    done = process(read_recording(bag.save(tmp_path), urdf=urdf), {"outputs": outputs})
    assert "two publishers" in " ".join(done.notes)
    assert done["zero"].is_withheld[-100:].all()
    assert done["zero"].row[~done["zero"].is_withheld].tolist() == done["silent"].row.tolist()


def test_recorded_zeros_from_before_the_first_good_sample_are_no_readings(tmp_path):
    from support.bags import Recorder

    bag, times, config = Recorder(), np.arange(10) / 100, {"target_frames": ["tool"]}
    bag.wrenches(times, np.full((10, 6), -0.0), "")
    early = Convention("?", "?").to_json(on_fault="zero", provisional=True)
    bag.text("/wrench/convention", early, logged=0.11)  # a latched message can be logged late
    with pytest.raises(WrenchToolsError, match="the zeros of its on_fault"):
        process(read_recording(bag.save(tmp_path / "only_zeros"), frame="tool"), config)

    bag.wrenches(times + 0.1, np.ones((10, 6)), "tool")
    final = Convention("tool", "tool", sign="by_robot").to_json(on_fault="zero")
    bag.text("/wrench/convention", final, logged=0.15)
    done = process(read_recording(bag.save(tmp_path)), config)
    assert done.dropped == 10
    close(done["tool"].wrench.force, -np.ones((10, 3)))
