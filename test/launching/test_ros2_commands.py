import json
import re
import subprocess

import pytest

from support import close, require


@pytest.fixture
def ros2():
    require("launch")
    from support import installed

    installed.share()
    return lambda words: subprocess.run(
        ["ros2", *words.split()], capture_output=True, text=True, timeout=60
    )


def test_ros2_wrench(ros2):
    result = ros2("wrench transform --force 10 0 0 --xyz 0 0 -1e-1 --json")
    close(json.loads(result.stdout)["torque"], (0, -1, 0))
    assert "statics" in ros2("wrench --help").stdout
    assert ros2("wrench statics absent.urdf").returncode == 2


def test_a_missing_parameter_file_stops_the_launch(ros2):
    result = ros2("launch wrench_tools cell.launch.py params_file:=absent.yaml")
    assert result.returncode
    assert "there is no file absent.yaml" in result.stdout + result.stderr


def test_a_bad_parameter_stops_the_whole_cell(ros2, tmp_path):
    (tmp_path / "bad.yaml").write_text("/**/wrench_statics:\n  ros__parameters:\n    gravty: 1\n")
    result = ros2(f"launch wrench_tools cell.launch.py params_file:={tmp_path}/bad.yaml")
    assert "there is no output" in result.stdout or "Did you mean 'gravity'" in result.stdout


def test_the_arm_file_reaches_statics(ros2):
    result = ros2("launch wrench_tools cell.launch.py arm_file:=absent_arm.yaml")
    assert re.search(r"wrench_statics.*arm_file.*absent_arm\.yaml", result.stdout)
