"""The sample files open whole. The release wrote the payload and the convention itself."""

import csv
import json
from dataclasses import asdict

import numpy as np
import yaml

from support import ROOT, close, urdfs
from support.released import SAMPLES
from support.simulated import save
from support.verbs import json_of
from wrench_tools import Convention, Payload, Robot, Rod
from wrench_tools.robot.arm import Arm
from wrench_tools.tool.text import ToolMessage


def test_a_payload_of_schema_1(tmp_path):
    written = yaml.safe_load((SAMPLES / "payload.yaml").read_text())
    payload = Payload.from_file(SAMPLES / "payload.yaml")
    assert written.items() <= payload.as_dict().items()
    assert (payload.frame, payload.mass) == ("left/flange", written["mass"])
    assert payload.bias.torque.tolist() == written["bias"]["torque"]
    assert payload.inertia[2].tolist() == [written["inertia"][key] for key in ("ixz", "iyz", "izz")]
    payload.save(tmp_path / "again.yaml")
    assert written.items() <= yaml.safe_load((tmp_path / "again.yaml").read_text()).items()


def test_a_rod_of_schema_1():
    written = {
        "length": 0.6, "radius": (0.003, 0.0025, 0.002), "youngs_modulus": 200e9,
        "shear_modulus": 79e9, "density": 7850, "damping": 0.002, "gravity": (0, -1.5, -9.7),
        "tip_force": (0, 0.25, 0), "tip_torque": (0.01, 0, 0), "tip_mass": 0.02,
    }  # fmt: skip
    assert written.items() <= asdict(Rod.from_file(SAMPLES / "rod.yaml")).items()


def test_a_convention_of_schema_1():
    text = (SAMPLES / "convention.json").read_text()
    convention = Convention.from_json(text)
    facts = "world", "tcp", "gripper", "by_robot", "lbf", "lbf*in", "tared", ("sign", "weight")
    assert convention == Convention(*facts)
    again = convention.to_json(delay=0.012, provisional=True)
    assert json.loads(text).items() <= json.loads(again).items()


def test_an_arm_of_schema_1():
    written = yaml.safe_load((SAMPLES / "arm.yaml").read_text())
    assert written.items() <= Arm.from_file(SAMPLES / "arm.yaml").as_dict().items()
    robot = Robot.from_urdf(urdfs.seesaw(), arm_file=SAMPLES / "arm.yaml")
    close(robot.gravity_torques([0]), [-1.2 * 9.81 * 0.5])


def test_a_tool_state_of_schema_1():
    text = (SAMPLES / "tool_state.json").read_text()
    stored, read = json.loads(text), json.loads(ToolMessage.from_json(text).to_json())
    for old, new in zip(stored.pop("upcoming"), read["upcoming"], strict=True):
        assert old.items() <= new.items()  # a later release may add keys to each state
    assert stored.items() <= read.items()


def test_process_obeys_a_file_with_every_parameter(tmp_path, monkeypatch):
    """The turntable stands at 90°, and 10 N push along the flange's x."""
    payload = Payload.from_file(SAMPLES / "payload.yaml")
    at_rest = (payload.weight((0, 0, -9.8)) + payload.bias).as_vector("force_torque")
    reading = -np.add(at_rest, (10, 0, 0, 0, 0, 0)) * np.repeat([1e-3, 1e3], 3)  # kN and N*mm
    times = 100 + np.arange(100) / 100
    rows = np.tile([np.pi / 2, *reading], (len(times), 1))
    table = save(tmp_path / "in.csv", "t turn fx fy fz tx ty tz", times, rows)
    monkeypatch.chdir(ROOT)
    upgrade = "/**/wrench_statics: {ros__parameters: {arm_file: urdf}}"
    (config := tmp_path / "cell.yaml").write_text(
        (SAMPLES / "parameters.yaml").read_text() + upgrade
    )
    json_of("process", table, "--config", config, "-o", tmp_path / "out.csv")
    row = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))[50]
    outputs = {"left/base": (0, 10, 0, 0, 0, 5), "contact": (0, -10, 0, 0, 0, 0)}
    for output, expected in outputs.items():
        found = [float(row[f"{output}/{each}"]) for each in ("fx", "fy", "fz", "tx", "ty", "tz")]
        close(found, expected, 1e-6)
