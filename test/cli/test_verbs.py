import json
import subprocess
import sys

import pytest

from support import close, require, urdfs
from support.verbs import json_of, refusal_of, text_of


@pytest.fixture
def seesaw(tmp_path):
    (tmp_path / "seesaw.urdf").write_text(urdfs.seesaw())
    return tmp_path / "seesaw.urdf"


@pytest.mark.parametrize("turn", ["--rpy 0 0 1.5707963267948966", "--quat 0 0 0.7071 0.7071"])
def test_transform(turn):
    pose = f"--xyz 0.2 0 0 {turn}"
    there = json_of("transform --force 10 0 0 --angular 0 0 3 --linear 1 0 0", pose)
    close([*there["force"], *there["torque"], *there["linear"]], (0, 10, 0, 0, 0, 2, 0, 0.4, 0))
    close(there["power"], 10)
    back = json_of("transform --force 0 10 0 --torque 0 0 2 --inverse", pose)
    assert list(back) == ["force", "torque"]
    close([back["force"], back["torque"]], [(10, 0, 0), (0, 0, 0)])


def test_transform_prints_units_and_takes_negative_exponents():
    assert "force   -0.0010  0.0000  0.0000  N\n" in text_of("transform --force -1e-3 0 0")


@pytest.mark.parametrize(
    "contact", ["--force 0 0 -10", "--force 0 0 10 --sign by_robot", "--torque 0 5 0 --axes base"]
)
def test_statics(seesaw, contact):
    result = json_of("statics", seesaw, "--joints tilt=0 --frame tool", contact)
    assert result["joints"] == ["tilt"]
    close([result[key] for key in ("gravity", "external", "holding")], [[-4.905], [5], [-9.905]])


def test_statics_prints_the_share_of_the_limit(seesaw):
    assert "N·m  1% of 100" in text_of("statics", seesaw, "--joints tilt=0 --gravity 0 0 -2")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("", "no position is given for 'tilt'"),
        ("--joints tlit=0", "Did you mean 'tilt'"),
        ("--joints tilt", "NAME=VALUE"),
        ("--joints tilt=0 tilt=1", "twice"),
        ("--joints tilt=0,5", "decimal point"),
        ("--joints tilt=0 --force 1 0 0", "needs --frame"),
        ("--joints tilt=0 --frame tool --force nan 0 0", "not a finite number"),
        ("--joints tilt=0 --frame tool --axes bass", "Did you mean 'base'"),
    ],
)
def test_bad_input_gives_a_message_and_status_2(seesaw, words, reason):
    assert reason in refusal_of("statics", seesaw, words)


def test_a_missing_file(tmp_path):
    assert "No such file" in refusal_of("statics", tmp_path / "absent.urdf")


def test_the_demo_ends_by_itself_and_agrees_with_the_known_push():
    require("rclpy")
    command = [sys.executable, "-m", "wrench_tools", "demo", "--duration", "1", "--rod", "--json"]
    result = json.loads(
        subprocess.run(command, capture_output=True, timeout=120, check=True).stdout
    )
    assert result["passed"]
    assert min(result["messages"].values()) > 20
    assert "rod" in result["messages"]


def test_the_whole_demo_weighs_the_part_and_stops_on_the_tray():
    require("rclpy")
    command = [sys.executable, "-m", "wrench_tools", "demo", "--json"]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=180).stdout)
    assert result["passed"], result
    assert max(result["errors"]["part_mass"], result["errors"]["part_com"]) < 1e-6
    assert 5 <= result["touch"]["stopped_at"] < 20  # without the guard: 22 N


def test_the_demo_arm_refuses_an_open_network(monkeypatch):
    require("rclpy")
    monkeypatch.delenv("WRENCH_TOOLS_ISOLATED")
    command = [sys.executable, "-m", "wrench_tools.demo.arm"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, "real robot" in result.stderr) == (2, True)
