"""The tours of ../shared/inputs. The tool weighs 1 kg."""

import numpy as np
import pytest
import yaml

from support import DATA, close, require
from support.verbs import json_of, refusal_of, text_of
from wrench_tools import demo

require("data")
TOURS = DATA.parent / "inputs" / "tours"
CENTRE = (0.01, 0.02, 0.06)


def pair(name):
    return TOURS / f"{name}_wrench.csv", TOURS / f"{name}_poses.csv"


def parameters(block):
    return yaml.safe_load(block)["/**"]["ros__parameters"]


def test_the_block_for_a_flipped_axis_recovers_the_push(tmp_path):
    block = json_of("doctor", TOURS / "x_flipped.csv", "--mass 1")["parameters"]
    (config := tmp_path / "cell.yaml").write_text(block + "    target_frames: [base]\n")
    robot = "--frame sensor --urdf", TOURS.parent / "robots" / "mounted.urdf"
    out = tmp_path / "out.csv"
    json_of("process", TOURS / "x_flipped_push.csv", *robot, "--config", config, "-o", out)
    close(np.loadtxt(out, delimiter=",", skiprows=1, usecols=(1, 2, 3)), [(3, 0, -10)] * 2)


def test_one_negated_component_is_named_and_undone():
    file = TOURS / "fx_flipped.csv"
    assert "The driver negates fx:" in text_of("doctor", file, "--mass 1")
    found = json_of("doctor", file, "--mass 1")
    assert found["scale"] == parameters(found["parameters"])["input"]["scale"] == [-1] + [1] * 5
    assert "negates single axes" in refusal_of("calibrate", file)
    close(json_of("calibrate", file, "--scale -1 1 1 1 1 1")["com"], CENTRE, 1e-3)


def test_a_left_handed_frame_leaves_the_centre_open():
    found = json_of("doctor", TOURS / "left_handed.csv", "--mass 1")
    assert (found["com"], found["parameters"]) == (None, "")
    (right,) = [each for each in found["alternatives"] if "at 0.01 0.02 0.06" in each["when"]]
    assert parameters(right["parameters"])["input"]["scale"] == [-1, 1, 1, 1, -1, -1]


def test_a_removed_weight_is_not_taken_for_a_unit():
    found = json_of("doctor", TOURS / "weight_removed.csv", "--mass 1")
    assert (found["sign"], found["force_unit"], found["parameters"]) == (None, None, "")
    assert all(words in found["doubts"][0] for words in ("kgf", "removes a payload of 1.1 kg"))
    assert not json_of("doctor", TOURS / "weight_removed.csv")["parameters"]


def test_joints_in_degrees():
    words = TOURS / "degrees.csv", "--frame sensor --urdf", demo.URDF
    found = json_of("doctor", *words)
    assert (found["joints_in_degrees"], found["parameters"]) == (True, "")
    assert "in degrees" in refusal_of("calibrate", *words)


def test_a_percent_sign_does_not_negate_a_table():
    assert json_of("doctor", TOURS / "percent_comment.csv")["sign"] == "on_robot"


def test_a_clock_offset():
    close(json_of("doctor", *pair("clock_offset"))["delay"], 0.3, 0.002)


def test_drift():
    found, before = (json_of("calibrate", TOURS / name) for name in ("drift.csv", "good.csv"))
    close([found["mass"], *found["com"]], (1, *CENTRE), 1e-3)
    close(np.subtract(found["bias"]["force"], before["bias"]["force"]), (0, 0, 4), 0.05)
    assert "drifts during the tour: fz by" in found["notes"][0]


def test_a_late_tare():
    found = json_of("calibrate", *pair("late_tare"))
    assert "at 132.2 s" in found["notes"][0]
    close(found["bias"]["force"], (-6.34, 6.70, 3.63), 0.05)


def test_a_cable():
    found = json_of("calibrate", *pair("cable"))
    assert found["mass"] == pytest.approx(1, abs=found["uncertainty"]["mass"])
    assert "causes are a cable" in found["notes"][0]


def test_slow_poses():
    found = json_of("calibrate", *pair("slow_poses"))
    assert found["inertia"]["ixx"] == pytest.approx(
        0.003, abs=found["uncertainty"]["inertia"]["ixx"]
    )
