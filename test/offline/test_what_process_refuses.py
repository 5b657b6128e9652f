"""Values that cannot be SI are refused, and so is what `process` cannot do."""

from contextlib import nullcontext

import numpy as np
import pytest

from support import close, urdfs
from support.bags import Recorder
from support.simulated import Tool, tour
from support.verbs import refusal_of
from wrench_tools import Payload, WrenchToolsError, process, read_recording

TIMES = np.arange(20) / 50
BASE = {"target_frames": ["base"]}
ONE_JOINT = """<robot name="r"><link name="base"/><link name="sensor"/>
<joint name="j" type="{}"><parent link="base"/><child link="sensor"/><origin xyz="{} 0 0"/>
<limit lower="{}" upper="{}" effort="10" velocity="1"/></joint></robot>"""


def sections(**nodes):
    return {f"wrench_{node}": {"ros__parameters": given} for node, given in nodes.items()}


def pushed(force=10.0, frame="sensor"):
    recorder = Recorder()
    recorder.wrenches(TIMES, np.tile([0, 0, -force, 0, 0, 0], (20, 1)), frame)
    return recorder


def place(recorder, x, parent="base", child="sensor"):
    recorder.transforms(TIMES, [np.eye(3)] * 20, [(x, 0, 0)] * 20, parent, child)
    return recorder


def warnings(tmp_path, recorder, config=BASE):
    return process(read_recording(recorder.save(tmp_path)), config).warnings


def test_positions_in_millimetres_are_refused_until_their_unit_is_given(tmp_path):
    bag = place(pushed(), 400).save(tmp_path)
    with pytest.raises(WrenchToolsError, match=r"'sensor' is 400 m from 'base'.*--units mm"):
        process(read_recording(bag), BASE)
    for unit, torque in ("mm", 4), ("m", 4000):
        close(process(read_recording(bag, units=unit), BASE)["base"].wrench.torque[:, 1], torque)


def test_far_frames_that_are_no_arm_get_no_warning(tmp_path):
    recorder = place(place(place(pushed(), 0.4), 400, "odom", "base"), 90, "base", "landmark")
    assert warnings(tmp_path, recorder, {"target_frames": ["odom"]}) == []


@pytest.mark.parametrize("verb", ["calibrate", "doctor"])
def test_the_other_verbs_refuse_too(tmp_path, verb):
    rng, times, recorder = np.random.default_rng(0), np.arange(0, 15, 0.04), Recorder()
    tool, path = Tool.random(rng), tour(rng, 8)
    rotations, positions = path(times)
    recorder.wrenches(times, tool.reading(path, times))
    recorder.transforms(times, rotations, 1000 * positions)
    assert "probably in mm" in refusal_of(verb, recorder.save(tmp_path))


@pytest.mark.parametrize(
    ("joint", "position", "unit"),
    [
        (("revolute", 0.1, -3, 3), -90, "degrees"),
        (("revolute", 0.1, -3, 3), 20000, "encoder counts"),
        (("continuous", 0.1, 0, 0), 90, "degrees"),
        (("prismatic", 0.1, 0, 0.04), 20, "mm"),
        (("revolute", 400, -3, 3), 1, "mm"),
        (("revolute", 0.1, -3, 3), 6, None),
        (("continuous", 0.1, 0, 0), 9, None),
        (("prismatic", 0.1, 0, 0.04), 0.08, None),
    ],
)
def test_joints_far_past_their_limits(tmp_path, joint, position, unit):
    recorder = pushed()
    recorder.text("/robot_description", ONE_JOINT.format(*joint))
    recorder.joint_states(TIMES, ["j"], [[position]] * 20)
    bag = recorder.save(tmp_path)
    with pytest.raises(WrenchToolsError, match=f"probably in {unit}") if unit else nullcontext():
        assert process(read_recording(bag), BASE).warnings == []
    assert process(read_recording(bag, units="m rad"), BASE).warnings == []


def test_joints_in_degrees_in_a_bag(tmp_path):
    recorder = pushed()
    recorder.text("/robot_description", ONE_JOINT.format("revolute", 0, -3, 3))
    recorder.joint_states(TIMES, ["j"], [[90]] * 20)
    bag = recorder.save(tmp_path)
    assert "--units deg" in refusal_of("identify", bag)
    close(process(read_recording(bag, units="deg"), BASE)["base"].wrench.force, [(0, 10, 0)] * 20)


def test_a_force_in_counts_is_refused_unless_it_is_scaled(tmp_path):
    recording = read_recording(place(pushed(9.81e6), 0.4).save(tmp_path))
    with pytest.raises(WrenchToolsError, match="probably counts"):
        process(recording, BASE)
    assert process(recording, {**BASE, "input.scale": [1e-6] * 6}).warnings == []


@pytest.mark.parametrize(
    ("mass", "z", "inertia", "unit"),
    [(1.2, 60, 0, "mm"), (930, 0.06, 0, "grams"), (1.2, 0.06, 3000, "kg·mm²"), (300, 2, 400, "")],
)
def test_a_payload_and_a_held_part_that_cannot_be_si(tmp_path, mass, z, inertia, unit):
    Payload("sensor", mass, (0, 0, z), inertia=inertia * np.eye(3)).save(tmp_path / "tool.yaml")
    recorder = place(pushed(), 0.4)
    centre = recorder.make("geometry_msgs/Vector3", 0, 0, z)
    part = recorder.make("geometry_msgs/Inertia", mass, centre, inertia, 0, 0, inertia, 0, inertia)
    header = recorder.header(0.1, "sensor")
    recorder.add(0.1, "/held_part", recorder.make("geometry_msgs/InertiaStamped", header, part))
    for job in (
        lambda: Payload.from_file(tmp_path / "tool.yaml"),
        lambda: warnings(tmp_path, recorder),
    ):
        with (
            pytest.raises(WrenchToolsError, match=f"probably in {unit}") if unit else nullcontext()
        ):
            job()


@pytest.fixture
def without_times(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdfs.seesaw())
    (tmp_path / "rows.csv").write_text("tilt,fx,fy,fz,tx,ty,tz\n" + "0,0,0,-10,0,0,0\n" * 20)
    return read_recording(tmp_path / "rows.csv", urdf=tmp_path / "arm.urdf", frame="tool")


@pytest.mark.parametrize(
    "given",
    [{"low_pass_hz": 1}, {"input.delay": 0.1}, {"drift.rate": 0.1}],
)
def test_what_needs_time_is_refused_without_it(tmp_path, without_times, given):
    Payload("tool", 1.0, (0, 0, 0)).save(file := tmp_path / "tool.yaml")
    with pytest.raises(WrenchToolsError, match=f"{next(iter(given))} .*--columns.*--rate HZ"):
        process(without_times, {**BASE, "payload_file": file, **given})


def test_without_times_there_is_no_full_torque(without_times):
    done = process(without_times, sections(statics={"tare_window": 1.0, "use_sim_time": True}))
    assert (done.written, list(done)) == (20, ["gravity", "external", "holding"])
    assert any("full torque of the motion is left out" in note for note in done.warnings)


def test_effort_warning_is_honoured(tmp_path):
    recorder = pushed(9.0 - 0.981)
    text = ONE_JOINT.format("prismatic", 0, -1, 1).replace("<limit", '<axis xyz="0 0 1"/><limit')
    text = text.replace('<link name="sensor"/>', urdfs.link("sensor", 0.1))
    recorder.text("/robot_description", text)
    recorder.joint_states(TIMES, ["j"], [[0]] * 20)
    recording = read_recording(recorder.save(tmp_path))
    configs = ({"effort_warning": share, "input.weight": "removed"} for share in (0.8, 0.95))
    found = [process(recording, sections(statics=each)).notes for each in configs]
    assert found == [["near the effort limit: 'j' needs 9.0 of its 10 (90%)"], []]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({**BASE, "pose_source": "model"}, "pose_source is 'model', but .* no joints"),
        (sections(statics={"touch.force": 5}), "touch.force .* need the transformer"),
        (
            sections(
                transformer={**BASE, "robot_description": urdfs.seesaw()},
                statics={"robot_description": ONE_JOINT.format("revolute", 0, -1, 1)},
            ),
            "robot_description must be the same",
        ),
        (sections(statics={}), "nothing came out of 20 samples.*give --urdf"),
    ],
)
def test_a_parameter_that_cannot_be_honoured_is_refused(tmp_path, config, words):
    with pytest.raises(WrenchToolsError, match=words):
        warnings(tmp_path, place(pushed(), 0.4), config)


@pytest.mark.parametrize("nodes", [{"statics": {}}, {"transformer": BASE, "statics": {}}])
def test_no_whole_row_is_a_failure_with_its_cause(tmp_path, nodes):
    recorder = place(pushed(frame="tool"), 0.4, child="tool")
    recorder.text("/robot_description", urdfs.seesaw())
    recorder.joint_states(TIMES, ["other"], [[0]] * 20)
    recording = read_recording(recorder.save(tmp_path))
    with pytest.raises(WrenchToolsError, match=r"came out of 20 samples.*'tilt'"):
        process(recording, sections(**nodes), output=tmp_path / "out.csv")
    assert [each.name for each in tmp_path.iterdir()] == ["recording"]
