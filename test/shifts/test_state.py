"""After a restart or a tool change, the tool state that explains the readings wins."""

import json
import shutil

import numpy as np
import pytest

from support import close, require
from support.released import SAMPLES
from support.wrist import BIAS, BOX, BOX_IN_TCP, DRILL, GRIPPER, MS, Wrist, push, save_tool, weight
from wrench_tools import Pipeline, Wrench, WrenchToolsError, process, read_recording

ZERO = BIAS + push(3, 4, 0, 0.1)
FRESH = ZERO + push(0, 0, 12)


def busy(folder, kind=Wrist, **parameters):
    """A wrist after a tare, a tool change and a weighing."""
    wrist = kind(folder, **{"state_file": str(folder / "state.json"), **parameters})
    wrist.folder, wrist.zero = folder, ZERO
    assert wrist.ask(wrist.pipeline.tare).success
    wrist.pipeline.set_parameters({"payload_file": save_tool(folder / "drill.yaml", DRILL)})
    wrist.bodies = [DRILL, BOX]
    for wrist.angle in (0.0, 1.0):
        wrist.step()
        assert wrist.ask(wrist.pipeline.weigh).success
    return wrist


def restart(wrist, **changes):
    wrist.pipeline = Pipeline(wrist.config | changes, urdf=wrist.folder / "arm.urdf")
    return " ".join(wrist.pipeline.take_problems())


@pytest.fixture
def wrist(tmp_path):
    return busy(tmp_path)


@pytest.mark.parametrize(
    ("bodies", "zero", "words"),
    [
        ([DRILL, BOX], ZERO, "no other fits"),
        ([DRILL, BOX], BIAS, "without its tare"),
        ([GRIPPER], BIAS, "the configured state replaces"),
    ],
    ids=["nothing changed", "the sensor was switched off", "the first tool is back"],
)
@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_first_sample_after_a_restart_is_right(tmp_path, bodies, zero, words, noise):
    wrist = busy(tmp_path, noise=noise)
    wrist.bodies, wrist.zero, wrist.angle = bodies, zero, -0.5
    for expected in (words, "no other fits"):
        assert "the saved state holds" in restart(wrist)
        close(wrist.run(0.1), 0, 1e-6 + 4 * noise)
        assert expected in wrist.pipeline.take_problems()[0]


@pytest.mark.parametrize("zero", [ZERO, BIAS])
def test_a_contact_keeps_the_saved_state_until_the_tool_is_free(wrist, zero):
    restart(wrist)
    wrist.zero, wrist.contact = zero, push(0, 20)
    close(wrist.run(2) - (zero - ZERO), [push(0, 20)] * 400)
    wrist.contact = push(0)
    close(wrist.run(1.5)[-1], 0)


def test_a_sensor_that_zeroed_itself_while_the_node_was_down(tmp_path):
    restart(wrist := busy(tmp_path, noise=0.05))
    wrist.zero = -weight(wrist.angle, DRILL, BOX)
    outputs = [each for _ in range(200) if (each := wrist.step()) is not None]
    assert len(outputs) > 100
    close(outputs, 0, 0.5)


def test_a_contact_that_passes_through_the_other_zero_changes_nothing(wrist):
    restart(wrist)
    for share in np.linspace(4, 0, 800):
        wrist.contact = share * (BIAS - ZERO)
        close(wrist.step(), wrist.contact)


def test_a_tare_during_a_contact_is_obeyed(wrist):
    restart(wrist)
    wrist.zero, wrist.contact = BIAS, push(0, 20)
    assert wrist.ask(wrist.pipeline.tare).success
    wrist.contact = push(0)
    close(wrist.run(2)[-1], push(0, -20))


def test_the_drift_and_an_announced_part_come_back(tmp_path):
    wrist = Wrist(tmp_path, state_file=str(tmp_path / "new" / "state.json"), drift={"rate": 0.5})
    wrist.folder, wrist.zero = tmp_path, BIAS + push(1.5)
    wrist.run(5)
    wrist.pipeline.hold(BOX_IN_TCP, wrist.time + 101 * MS)
    restart(wrist)
    close(wrist.run(0.1), 0, 0.05)
    wrist.bodies = [GRIPPER, BOX]
    close(wrist.run(0.1), 0, 0.05)


def test_the_state_belongs_to_the_content_of_the_payload_file_and_to_the_sensor(wrist, tmp_path):
    for name in ("gripper.yaml", "drill.yaml"):
        copy = shutil.copy(tmp_path / name, tmp_path / "copy.yaml")
        assert "the saved state holds" in restart(wrist, payload_file=str(copy))
    assert "another sensor" in restart(wrist, input={"sign": "by_robot"})
    save_tool(tmp_path / "gripper.yaml", GRIPPER, FRESH)
    assert "payload_file has changed" in restart(wrist)
    assert [wrist.pipeline.tool[key] for key in ("tare", "part")] == [None, None]


def test_a_sensor_in_another_frame_does_not_get_the_state(wrist):
    restart(wrist)
    wrist.pipeline.add_joint_state(wrist.time, {"tilt": 0})
    wrist.pipeline.add_wrench(wrist.time, "tcp", Wrench((50, 0, 0)))
    assert [wrist.pipeline.tool[key] for key in ("tare", "part")] == [None, None]


def test_a_saved_frame_that_the_robot_lacks_stops_the_samples_only_for_a_moment(wrist, tmp_path):
    (tmp_path / "drill.yaml").unlink()
    file = tmp_path / "state.json"
    file.write_text(file.read_text().replace('"frame": "tool"', '"frame": "gone"'))
    restart(wrist, tf_timeout=0.001)
    wrist.bodies, wrist.zero = [GRIPPER], BIAS
    for _ in range(2000):
        output = wrist.step()
    close(output, 0)


def test_a_changed_tool_that_was_calibrated_meanwhile_is_read_again(wrist, tmp_path):
    heavier = 2.7, DRILL[1]
    save_tool(tmp_path / "drill.yaml", heavier, FRESH)
    wrist.bodies, wrist.zero = [heavier, BOX], FRESH
    restart(wrist)
    close(wrist.run(0.05), 0)


@pytest.mark.parametrize(
    "data", [b"", b'{"schema": 1, "no', b"\xff\0", b"[]", b'{"schema": 2, "nodes": {}}']
)
def test_an_unreadable_file_stops_nothing_and_is_kept(tmp_path, data):
    (tmp_path / "state.json").write_bytes(data)
    wrist = busy(tmp_path)
    assert (tmp_path / "state.json.unreadable").read_bytes() == data
    restart(wrist)
    close(wrist.step(), 0)


def test_a_damaged_record_is_not_used(wrist, tmp_path):
    file = tmp_path / "state.json"
    whole = json.loads(file.read_text())
    [(node, record)] = whole["nodes"].items()
    for damaged in [7, *({k: v for k, v in record.items() if k != key} for key in record)]:
        file.write_text(json.dumps({**whole, "nodes": {node: damaged}}))
        assert "cannot be read" in restart(wrist)
        assert wrist.pipeline.tool["tare"] is None


def test_a_file_that_cannot_be_written_stops_nothing(tmp_path):
    wrist = busy(tmp_path, state_file=str(tmp_path / "arm.urdf" / "state.json"))
    close(wrist.run(0.05), 0)
    assert any(each.startswith("state not saved") for each in wrist.pipeline.take_problems())


def test_the_payload_file_is_not_overwritten(tmp_path):
    with pytest.raises(WrenchToolsError, match="would overwrite payload_file"):
        Wrist(tmp_path, state_file=str(tmp_path / "gripper.yaml"))


def test_a_pipeline_keeps_no_state_by_default(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    restart(wrist := busy(tmp_path, state_file="auto"))
    assert wrist.pipeline.tool["tare"] is None
    assert {each.suffix for each in tmp_path.iterdir()} == {".yaml", ".urdf"}


def test_two_nodes_share_a_file_and_statics_keeps_the_tare_of_its_estimate(wrist, tmp_path):
    config = {"state_file": wrist.config["state_file"]}
    config["estimate"] = {"link": "tool", "effort": "external"}

    def torque(statics):
        for _ in range(200):
            wrist.time += 5 * MS
            results = statics.add_joint_state(wrist.time, {"tilt": 0}, {"tilt": 0}, {"tilt": 2})
        return next(each.torques[0] for each in results if each.name == "estimated/torques")

    statics = Pipeline(config, node="wrench_statics", urdf=tmp_path / "arm.urdf")
    close(abs(torque(statics)), 2)
    statics.tare()
    close(torque(statics), 0)
    close(torque(Pipeline(config, node="wrench_statics", urdf=tmp_path / "arm.urdf")), 0)
    restart(wrist)
    close(wrist.step(), 0)


def test_a_state_file_of_schema_1(tmp_path):
    wrist = Wrist(tmp_path, state_file=str(shutil.copy(SAMPLES / "saved_state.json", tmp_path)))
    wrist.bodies, wrist.zero, wrist.angle = [DRILL, BOX], ZERO, 2.0
    close(wrist.step(), 0)


@pytest.mark.parametrize("is_tared", [False, True])
@pytest.mark.parametrize(
    ("bias", "zero"), [(FRESH, FRESH), (FRESH, BIAS)], ids=["fresh file", "old file"]
)
def test_the_zero_that_explains_the_reading_wins_after_a_tool_change(
    tmp_path, is_tared, bias, zero
):
    wrist = Wrist(tmp_path, noise=0.1)
    wrist.run(0.05)
    assert not is_tared or wrist.ask(wrist.pipeline.tare).success
    wrist.pipeline.set_parameters({"payload_file": save_tool(tmp_path / "new.yaml", DRILL, bias)})
    wrist.bodies, wrist.zero = [DRILL], zero
    close(wrist.run(0.1), 0, 0.5)
    wrist.contact = FRESH - BIAS if zero is BIAS else BIAS - FRESH
    close(wrist.run(2) - wrist.contact, 0, 0.5)


@pytest.mark.parametrize("force", [-10, 3, 8, 30])
def test_a_contact_at_a_tool_change_keeps_the_measured_zero(wrist, tmp_path, force):
    wrist.pipeline.set_parameters({"payload_file": save_tool(tmp_path / "new.yaml", DRILL, FRESH)})
    wrist.contact = push(0, 0, force)
    close(wrist.run(2) - wrist.contact, 0)


@pytest.mark.parametrize("zero", [ZERO, BIAS])
def test_process_gives_the_same_and_leaves_the_file_alone(tmp_path, zero):
    require("rosbags")
    from support.recorded_wrist import RecordedWrist

    wrist = busy(tmp_path, RecordedWrist, drift_rate=0)
    wrist.send()
    wrist.run(0.1)
    restart(wrist)
    wrist.send()
    wrist.zero = zero
    wrist.run_and_send(0.3)
    wrist.pipeline.set_parameters({"payload_file": save_tool(tmp_path / "new.yaml", DRILL, FRESH)})
    wrist.send()
    wrist.zero = FRESH
    wrist.run_and_send(0.3)
    close([output for *_, output in wrist.rows[-120:]], 0)
    before = (tmp_path / "state.json").read_bytes()
    wrist.check_the_bag()
    assert (tmp_path / "state.json").read_bytes() == before


def test_process_does_not_read_the_file(wrist, tmp_path):
    require("rosbags")
    from support.script import Script, record

    done = process(
        read_recording(record(Script(0.3, noise=0, contact=lambda t: push(9)), tmp_path)),
        wrist.config,
    )
    close(done["tool"].wrench.force - (9, 0, 0), 0)
