"""A typed value in the wrong unit is refused, and a right one that is as large can be stated."""

import numpy as np
import pytest

from support import close, simulated
from support.unknown_sensor import Sensor
from support.verbs import json_of, refusal_of
from wrench_tools import Payload, Pipeline, WrenchToolsError
from wrench_tools.recordings.columns import meaning


def payload_file(folder, mass, z, more=""):
    (folder / "tool.yaml").write_text(
        f"schema: 1\nframe: ft\nmass: {mass}\ncom: [0, 0, {z}]\n{more}"
    )
    return folder / "tool.yaml"


def ball(inertia):
    return f"inertia: {(inertia * np.eye(3)).tolist()}\n"


@pytest.mark.parametrize(("mass", "z"), [(2300, 0.8), (4, 3.2)])
def test_a_large_tool_opens_with_the_line_that_the_refusal_names(tmp_path, mass, z):
    assert "'units: SI'" in refusal_of("calibrate", payload_file(tmp_path, mass, z))
    json_of("calibrate", payload_file(tmp_path, mass, z, "units: SI"), "-o", tmp_path / "copy.yaml")
    payload = Payload.from_file(tmp_path / "copy.yaml")
    assert (payload.mass, payload.com[2]) == (mass, z)


def test_a_heavy_tool_with_its_inertia_opens_unchanged(tmp_path):
    assert Payload.from_file(payload_file(tmp_path, 900, 0.5, ball(120))).mass == 900


@pytest.mark.parametrize(
    ("mass", "z", "more", "words"),
    [
        (900, 0.05, ball(0.004), "grams"),
        (900, 0.05, ball(0.004) + "uncertainty: {mass: 0.01}", "grams"),  # an edited calibration
        (0.9, 50, ball(0.004), "mm"),
        (900, 50, "units: g", "choose one of 'SI'"),
    ],
)
def test_grams_and_mm_stay_refused(tmp_path, mass, z, more, words):
    assert words in refusal_of("calibrate", payload_file(tmp_path, mass, z, more))


def test_force_torque_tools_result_is_in_the_units_of_its_readings(tmp_path):
    (file := tmp_path / "ft_calib_data.yaml").write_text(
        "bias: [1, 2, 3, 400, 500, 600]\ngripper_com_frame_id: ft\n"
        "gripper_com_pose: [10, 20, 60, 0, 0, 0]\ngripper_mass: -0.8\n"
    )
    assert "--torque-unit" in refusal_of("calibrate", file, "--sign by_robot")
    assert "--scale" in refusal_of("calibrate", file, "--scale -1 1 1 1 1 1")
    found = json_of("calibrate", file, "--sign by_robot --torque-unit N*mm")
    close([found["mass"], *found["com"]], [0.8, 0.01, 0.02, 0.06])
    close(found["bias"]["force"] + found["bias"]["torque"], [-1, -2, -3, -0.4, -0.5, -0.6])


@pytest.mark.parametrize("z", [-1.0, -32.17, -9810.0])
def test_gravity_in_another_unit_is_refused(z):
    assert "m/s²" in refusal_of("calibrate tour.csv --gravity 0 0", str(z))
    with pytest.raises(WrenchToolsError, match="m/s²"):
        Pipeline({"target_frames": ["base"], "gravity": [0.0, 0.0, z]})


def test_typed_degrees_are_refused():
    assert "degrees" in refusal_of("transform --force 1 0 0 --rpy 0 0 90")
    with pytest.raises(WrenchToolsError, match=r"input\.rpy.*degrees"):
        Pipeline({"target_frames": ["base"], "input": {"rpy": [0.0, 0.0, 90.0]}})


@pytest.mark.parametrize("name", ["q01", "q(1)", "joint_01", "q[1]"])
def test_a_joints_number_may_be_padded_or_in_brackets(name):
    assert meaning(name, {})[1:4] == ("position", "", "1")


def test_a_heavy_tool_is_commissioned_once_its_unit_is_stated(tmp_path):
    rng = np.random.default_rng(5)
    sensor = Sensor(simulated.Tool.random(rng))
    sensor.tool.mass = 400
    rests = simulated.tour(rng, 9, 1.0)
    poses = sensor.record(tmp_path / "a.csv", rng, lambda t: rests(t.round() + 0.9), 9, rate=1)
    words = "commission", poses, "-o", tmp_path / "cell"
    assert "300 kg needs --force-unit" in refusal_of(*words)
    close(json_of(*words, "--force-unit N")["payload"]["mass"], 400, 0.5)


@pytest.mark.parametrize("words", ["calibrate ~$run.csv", "calibrate ~my/a.yaml", "statics ~my/a"])
def test_a_tilde_that_names_no_user_is_part_of_the_name(words):
    assert "No such file" in refusal_of(words)
