"""A wrong unit is refused, and a healthy cell with such large numbers is not."""

import numpy as np
import pytest

from support import DATA, close, require
from support.verbs import json_of, refusal_of
from wrench_tools import Payload

DEFAULTS = DATA.parent / "inputs" / "defaults"


@pytest.fixture(autouse=True)
def _needs_data():
    require("data")


def changed(folder, name, factors=1, shifts=0):
    header, *lines = (DEFAULTS / name).read_text().splitlines()
    rows = np.loadtxt(lines, delimiter=",") * factors + shifts
    np.savetxt(folder / name, rows, delimiter=",", header=header, comments="")
    return folder / name


@pytest.mark.parametrize("flag", ["--force-unit N", "--units N"])
def test_a_tool_of_a_tonne_needs_its_unit_and_then_its_file_opens(tmp_path, flag):
    table, tool = changed(tmp_path, "poses.csv", [1] * 4 + [1000] * 6), tmp_path / "tool.yaml"
    assert "mN" in refusal_of("calibrate", table, "-o", tool)
    assert not tool.exists()
    json_of("calibrate", table, "-o", tool, flag)
    close(Payload.from_file(tool).mass, 1200, 3)


def test_one_continuous_joint_may_have_turned_often(tmp_path):
    urdf = tmp_path / "endless.urdf"
    urdf.write_text((DEFAULTS / "arm.urdf").read_text().replace("revolute", "continuous"))
    flags = "--urdf", urdf, "--frame sensor"
    turned = changed(tmp_path, "gain.csv", shifts=200 * np.pi * np.eye(12)[5])
    close(json_of("calibrate", turned, *flags)["mass"], 4.2, 0.01)
    degrees = changed(tmp_path, "gain.csv", [180 / np.pi] * 6 + [1] * 6)
    config = "--config", DEFAULTS.parent / "base.yaml", "-o", tmp_path / "out.csv"
    assert "degrees" in refusal_of("process", degrees, *flags, *config)


@pytest.mark.parametrize("verb", ["statics", "dynamics"])
def test_typed_degrees_are_refused(verb):
    words = verb, DEFAULTS / "arm.urdf", "--joints j1=0 j2=45 j3=0 j4=0 j5=0 j6=0"
    assert "j2=45 is far past" in refusal_of(*words)
