"""The exports, judged by the formulas of the programs that they are for."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from support import close, pasted, simulated
from support.pasted import SENSORS, TOOL
from support.unknown_sensor import Sensor
from support.verbs import json_of, text_of
from wrench_tools import Payload, Wrench

CONTACT = np.array([3, -2, 5, 0.2, 0.1, -0.3])
R = Rotation.random(5, random_state=1).as_matrix()
TURN, SHIFT = Rotation.from_rotvec((0.3, -0.5, 0.8)).as_matrix(), np.array([0.01, -0.02, 0.04])
each_sensor = pytest.mark.parametrize("sensor", SENSORS.values(), ids=SENSORS)


def parameters(text, node):
    return yaml.safe_load(text)[f"/**/{node}"]["ros__parameters"]


def filtered(exports, sensor):
    """The broadcaster gives (reading + offset) × multiplier. Its filter subtracts the weight."""
    block = parameters(exports["control_toolbox"], "force_torque_sensor_broadcaster")
    offset, multiplier = (
        [block[f"{name}.{part}"][axis] for part in ("force", "torque") for axis in "xyz"]
        for name in ("offset", "multiplier")
    )
    tool = block["sensor_filter_chain.filter1"]["params"]["tool"]
    numbers = *offset, *multiplier, tool["mass"], *tool["CoG"], *tool["gravity_field"]
    assert {type(each) for each in numbers} == {float}, "ROS refuses a whole number"
    weight = tool["mass"] * np.array(tool["gravity_field"]) @ R
    wrenches = (pasted.raw(sensor, R, CONTACT) + offset) * multiplier
    return wrenches - np.hstack([weight, np.cross(tool["CoG"], weight)])


def requests(text):
    lines = [shlex.split(each, comments=True) for each in text.replace("\\\n", "").splitlines()]
    return [yaml.safe_load(words[-1]) for words in lines if words]


@each_sensor
def test_the_broadcasters_block_leaves_the_contact(sensor, tmp_path):
    close(filtered(pasted.exports(sensor, tmp_path), sensor), [CONTACT] * 5, 1e-3)


@each_sensor
def test_an_imported_file_takes_the_convention_from_the_flags(sensor, tmp_path):
    bias = Wrench.from_vector(TOOL.bias, "force_torque")
    Payload("sensor", TOOL.mass, TOOL.com, bias).save(file := tmp_path / "tool.yaml")
    exports = json_of("calibrate", file, pasted.flags(sensor))["exports"]
    close(filtered(exports, sensor), [CONTACT] * 5, 1e-3)


def test_the_printed_blocks_can_be_appended_as_they_are(tmp_path):
    exports = pasted.exports(SENSORS["on_robot"], tmp_path)
    text = text_of("calibrate", tmp_path / "tour.csv", pasted.flags(SENSORS["on_robot"]))
    assert all(f"\n{each}" in text for each in exports.values())


def test_the_units_in_a_tables_header_count(tmp_path):
    sensor = Sensor(TOOL, force_unit="lbf", torque_unit="N*mm")
    turns = Rotation.random(12, random_state=0)
    header = "fx[lbf] fy[lbf] fz[lbf] tx[Nmm] ty[Nmm] tz[Nmm] qx qy qz qw"
    columns = pasted.raw(sensor, turns.as_matrix()), turns.as_quat()
    file = simulated.save(tmp_path / "tour.csv", header, *columns)
    close(filtered(json_of("calibrate", file)["exports"], sensor), [CONTACT] * 5, 1e-3)


def test_commission_gives_blocks_for_the_convention_that_it_finds(tmp_path):
    gravity = SENSORS["tilted_lbf"].gravity
    sensor = Sensor(TOOL, "by_robot", torque_unit="N*mm", gravity=gravity)
    found = sensor.commissioned(tmp_path, np.random.default_rng(0))
    close(filtered(found.as_dict()["exports"], sensor), [CONTACT] * 5, 0.1)
    assert "ros__parameters" not in text_of("commission", tmp_path / "tour.csv", "-o", tmp_path)


def test_the_admittance_block_removes_nothing_twice(tmp_path):
    exports = pasted.exports(SENSORS["by_robot"], tmp_path, frame="on")
    block = parameters(exports["admittance_controller"], "admittance_controller")
    source = parameters(exports["control_toolbox"], "force_torque_sensor_broadcaster")
    assert block["ft_sensor"] == {"name": "zero_sensor", "frame": {"id": source["frame_id"]}}
    assert (source["frame_id"], block["gravity_compensation"]["CoG"]["force"]) == ("on", 0)


@pytest.mark.parametrize(("fact", "words"), [("axes", "base's axes"), ("about", "another point")])
def test_a_wrench_in_the_base_gets_no_block(fact, words, tmp_path):
    exports = pasted.exports(replace(SENSORS["on_robot"], **{fact: "base"}), tmp_path)
    for name in ("control_toolbox", "admittance_controller"):
        assert yaml.safe_load(exports[name]) is None
        assert words in exports[name]


def test_a_turned_mount_gets_no_block(tmp_path):
    found = Sensor(TOOL, rpy=(0, 0, np.pi / 4)).commissioned(tmp_path, np.random.default_rng(0))
    assert yaml.safe_load(found.exports["control_toolbox"]) is None
    assert "a turned mount" in found.exports["control_toolbox"]


def exports_of_a_bag(folder, flange, *, parent=None, convention=None):
    """The flange swings, and the sensor is turned and shifted against it."""
    from support.bags import Recorder

    times, recorder = np.arange(0, 8, 0.01), Recorder()
    path = simulated.swing(np.random.default_rng(0), 0.6)
    sensor_R, sensor_p = path(times)
    flange_R = sensor_R @ TURN.T
    recorder.transforms(times, flange_R, sensor_p - flange_R @ SHIFT, child=flange)
    if parent:
        recorder.transforms(times, sensor_R, sensor_p, parent)
    else:
        recorder.transforms([0], [TURN], [SHIFT], flange, topic="/tf_static")
    recorder.transforms([0], [TURN], [SHIFT], "other_tree", f"a_{flange}", topic="/tf_static")
    if convention:
        recorder.text("/wrench/convention", convention.to_json())
    recorder.wrenches(times, TOOL.reading(path, times) * (-1 if convention else 1))
    return json_of("calibrate", recorder.save(folder))["exports"]


def test_a_recorded_convention_counts(tmp_path):
    from wrench_tools import Convention

    convention = Convention("sensor", "sensor", sign="by_robot")
    exports = exports_of_a_bag(tmp_path, "tool0", convention=convention)
    close(filtered(exports, SENSORS["by_robot"]), [CONTACT] * 5, 0.05)


def test_a_ur_gets_the_tool_at_its_flange(tmp_path):
    exports = exports_of_a_bag(tmp_path, "left_tool0")
    old, new = requests(exports["ur_set_payload"])
    new, inertia = new.pop("payload"), TURN @ TOOL.inertia @ TURN.T
    assert old == {"mass": new.pop("m"), "center_of_gravity": new.pop("com")}
    close(old["mass"], TOOL.mass, 1e-3)
    close([old["center_of_gravity"][axis] for axis in "xyz"], SHIFT + TURN @ TOOL.com, 1e-4)
    assert list(new) == ["ixx", "ixy", "ixz", "iyy", "iyz", "izz"]
    close(list(new.values()), inertia[np.triu_indices(3)], 5e-5)
    assert requests(exports["franka_set_load"]) == []


def test_a_franka_gets_the_tool_at_its_flange(tmp_path):
    exports = exports_of_a_bag(tmp_path, "fr3_link8")
    (request,) = requests(exports["franka_set_load"])
    close(request["mass"], TOOL.mass, 1e-3)
    close(request["center_of_mass"], SHIFT + TURN @ TOOL.com, 1e-4)
    close(request["load_inertia"], (TURN @ TOOL.inertia @ TURN.T).ravel(), 5e-5)
    assert requests(exports["ur_set_payload"]) == []


@pytest.mark.parametrize(("flange", "parent"), [("flange", None), ("tool0", "base")])
def test_there_is_no_call_without_a_fixed_flange(flange, parent, tmp_path):
    text = exports_of_a_bag(tmp_path, flange, parent=parent)["ur_set_payload"]
    assert text.startswith("# No call")
    assert requests(text) == []


def test_a_table_at_the_flange_gets_a_call_that_names_its_guess(tmp_path):
    text = pasted.exports(SENSORS["by_robot"], tmp_path, "panda_link8")["franka_set_load"]
    close(requests(text)[0]["center_of_mass"], TOOL.com, 1e-5)
    assert "The inertia is a guess" in text
