"""The notebook's functions, and a `Pipeline` in a loop of one's own."""

from math import cos, pi, sin

import numpy as np
import pytest

from support import close, urdfs
from support.simulated import Tool, at_rest, save_posed
from support.verbs import json_of, refusal_of
from wrench_tools import (
    Payload,
    Pipeline,
    Pose,
    Wrench,
    WrenchToolsError,
    calibrate,
    diagnose,
    process,
    read_recording,
)

MS = 10**6
RNG = np.random.default_rng(0)
TOOL = Tool.random(RNG)
WRENCHES, R, P = at_rest(RNG, TOOL, 12)
PUSH = Wrench((10, 0, 0))


@pytest.fixture
def file(tmp_path):
    return save_posed(tmp_path / "tour.csv", WRENCHES, R, P, np.arange(12.0))


@pytest.fixture
def urdf(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdfs.turntable())
    return tmp_path / "arm.urdf"


def test_a_recording_shows_its_wrenches(file):
    recording = read_recording(file)
    assert (len(recording), recording.times.tolist()) == (12, list(range(12)))
    close(recording.wrenches.as_vector("force_torque"), WRENCHES)


def test_each_result_has_its_verbs_json_keys_as_attributes(file, tmp_path, capfd):
    (config := tmp_path / "cell.yaml").write_text("/**: {ros__parameters: {target_frames: [base]}}")
    recording = read_recording(file)
    results = (
        calibrate(recording, frame="ft"),
        diagnose(recording, mass=1),
        process(recording, config),
    )
    assert capfd.readouterr() == ("", "")
    verbs = (
        json_of("calibrate", file, "--frame ft"),
        json_of("doctor", file, "--mass 1"),
        json_of("process", file, "--config", config, "-o", tmp_path / "out.csv"),
    )
    for result, keys in zip(results, verbs, strict=True):
        assert {key: getattr(result, key) for key in keys} == keys
    assert isinstance(results[0].payload, Payload)


@pytest.mark.parametrize(
    ("function", "flags", "words"),
    [
        (calibrate, {"sign": "by_robot"}, "calibrate --sign by_robot"),
        (calibrate, {"delay": 61.0}, "calibrate --delay 61"),
        (calibrate, {"gravity": (0, 0, 0)}, "calibrate --gravity 0 0 0"),
        (calibrate, {"frame": "base"}, "calibrate --frame base"),
        (diagnose, {"mass": -1.0}, "doctor --mass -1"),
    ],
)
def test_bad_input_raises_the_verbs_message_and_prints_nothing(file, capfd, function, flags, words):
    with pytest.raises(WrenchToolsError) as caught:
        function(read_recording(file), **flags)
    assert capfd.readouterr() == ("", "")
    verb, _, rest = words.partition(" ")
    assert refusal_of(verb, file, rest) == f"error: {caught.value}\n"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda file: read_recording(file, topc="a"), "Did you mean 'topic'"),
        (lambda file: read_recording(file, time_unit="days"), "choose one of"),
        (lambda file: read_recording([file]), "an argument of its own"),
        (lambda file: read_recording("absent.csv"), "No such file"),
        (lambda file: calibrate(file), "read_recording"),
        (lambda file: calibrate(read_recording(file), axes="world"), "choose one of"),
        (lambda file: calibrate(read_recording(file), output=file), "would overwrite"),
        (lambda file: process(read_recording(file), {"target_frames": 3}), "list of names"),
        (lambda file: process(read_recording(file), None), "parameter file"),
        (lambda file: process(read_recording(file), {"target_frames": "base"})["bas"], "'base'"),
        (lambda _: Pipeline({}), "there is no output"),
        (lambda _: Pipeline({}, node="wrench_statics"), "urdf=FILE"),
        (lambda _: Pipeline({"target_frames": "a"}).add_wrench(0.5, "a", PUSH), "nanoseconds"),
        (lambda _: Pipeline({"target_frames": "a"}).add_wrench(1, "a", [0] * 6), "one Wrench"),
        (lambda _: Pipeline({"target_frames": "a"}).add_joint_state(1, [0.3]), "joint's name"),
        (lambda _: Pipeline({"target_frames": "a"}).add_message(3), "WrenchStamped"),
    ],
)
def test_bad_arguments_are_named(file, call, words):
    with pytest.raises(WrenchToolsError, match=words):
        call(file)


@pytest.mark.parametrize("source", ["joints", "transforms"])
def test_a_wrench_waits_for_its_pose_in_a_loop_of_ones_own(urdf, source):
    config = {"target_frames": ["base"], "tf_timeout": 60}
    pipeline = Pipeline(config, urdf=urdf if source == "joints" else None)

    def turn(stamp, angle):
        if source == "joints":
            return pipeline.add_joint_state(stamp, {"turn": angle})
        pipeline.add_transform(0, "arm", "flange", Pose(position=(0.5, 0, 0.3)), static=True)
        return pipeline.add_transform(stamp, "base", "arm", Pose.from_xyz_rpy(rpy=(0, 0, angle)))

    assert turn(10 * MS, 0) == pipeline.add_wrench(15 * MS, "flange", PUSH) == []
    (result,) = turn(20 * MS, pi / 3)
    close(result.wrench.force, (10 * cos(pi / 6), 10 * sin(pi / 6), 0))
    assert (result.name, result.stamp, result.convention.about) == ("base", 15 * MS, "base")
    names = [stage.name for stage in pipeline.stages]
    assert names.index("input") < names.index("compensation") < names.index("base")
    assert pipeline.add_wrench(16 * MS, "flange", PUSH * 1e40) == []
    assert pipeline.dropped == {"not finite": 1}
    assert ["not finite" in line for line in pipeline.take_problems()] == [True]
    assert pipeline.take_problems() == []


def test_statics_in_a_loop_of_ones_own(urdf):
    pipeline = Pipeline(
        {"gravity": [0, -9.81, 0], "input": {"weight": "removed"}}, node="wrench_statics", urdf=urdf
    )
    results = pipeline.add_joint_state(MS, {"turn": 0}, {"turn": 1})
    results += pipeline.add_wrench(MS, "flange", Wrench((0, 4, 0)))
    found = {each.name: each.torques[0] for each in results}
    assert found == pytest.approx(
        {"gravity": 4.905, "coriolis": 0, "external": 2, "holding": 2.905}
    )


def test_a_sample_that_waits_keeps_the_tool_of_its_own_time(urdf, tmp_path):
    Payload("flange", 2, (0, 0, 0)).save(tmp_path / "tool.yaml")
    config = {"target_frames": ["flange"], "tf_timeout": 60, "payload_file": tmp_path / "tool.yaml"}
    pipeline = Pipeline(config, urdf=urdf)
    pipeline.add_joint_state(MS, {"turn": 0})
    pipeline.add_wrench(2 * MS, "flange", Wrench((0, 0, -10)))
    Payload("flange", 2, (0, 0, 0), Wrench((1, 0, 0))).save(tmp_path / "tool.yaml")
    pipeline.set_parameters({"payload_file": tmp_path / "tool.yaml"})
    pipeline.add_wrench(3 * MS, "flange", Wrench((0, 0, -10)))
    forces = [each.wrench.force for each in pipeline.add_joint_state(4 * MS, {"turn": 0})]
    close(forces, [(0, 0, 9.62), (-1, 0, 9.62)])


def test_a_row_at_the_time_0_gets_its_own_joint_positions(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdfs.two_links())
    (tmp_path / "joints.csv").write_text("t,shoulder,elbow\n0,0,0\n0.1,0.5,0\n0.2,1,0\n")
    recording = read_recording(tmp_path / "joints.csv", urdf=tmp_path / "arm.urdf")
    done = process(recording, {"wrench_statics": {"ros__parameters": {"gravity": [0, -10, 0]}}})
    close(done["gravity"].torques[:, 0], 30 * np.cos([0, 0.5, 1]))


def test_a_loop_may_start_at_the_time_0(urdf):
    pipeline, results = Pipeline({"target_frames": ["base"]}, urdf=urdf), []
    for k in range(5):
        pipeline.add_joint_state(k * MS, {"turn": k})
        results += pipeline.add_wrench(k * MS, "flange", PUSH)
    close([each.wrench.force[0] for each in results], 10 * np.cos(range(5)))


@pytest.mark.parametrize("pose_time", ["stamp", "latest"])
def test_the_full_torque_has_the_motion_beside_a_slow_gripper(tmp_path, pose_time):
    from support.bags import Recorder

    bag, times = Recorder(), np.arange(0, 5, 0.01)
    bag.text("/robot_description", urdfs.gripper())
    bag.joint_states(times, ["tilt"], 0.1 * times[:, None] ** 2)
    bag.joint_states(range(6), ["grip"], np.zeros((6, 1)))
    bag.wrenches(times, np.zeros((len(times), 6)), "tool", late=0.001)
    config = {"pose_time": pose_time, "gravity": np.zeros(3), "input": {"weight": "removed"}}
    done = process(
        read_recording(bag.save(tmp_path)), {"wrench_statics": {"ros__parameters": config}}
    )
    assert (done.dropped, "torque" in done, done.outputs["torque"]) == (0, True, 490)
    close(done["torque"].torques[:, 0], 0.2 * (1.1 * 0.5**2 + 0.1 * 0.51**2))
