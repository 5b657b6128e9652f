"""Opt in with WRENCH_TOOLS_ROBOTS, the folder `robots` of example-robot-data (430 MB on PyPI)."""

import os
from pathlib import Path

import pytest

from support import absent
from wrench_tools import Robot, WrenchToolsError

if "WRENCH_TOOLS_ROBOTS" not in os.environ:
    absent("example-robot-data")
FILES = sorted(Path(os.environ["WRENCH_TOOLS_ROBOTS"]).rglob("*.urdf"))
MALFORMED = {"ur3.urdf": "No name given", "alex_psyonic_hands.urdf": "mimics"}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_it_loads_and_gets_a_verdict(file):
    if file.name in MALFORMED:
        with pytest.raises(WrenchToolsError, match=MALFORMED[file.name]):
            Robot.from_file(file)
        return
    checks = Robot.from_file(file).check()
    assert all("link '" in fault for check in checks for fault in check.faults)
    assert [check for check in checks[2:] if check.passed is False] == []
