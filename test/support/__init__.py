"""What the tests share. A test that needs a missing part skips and names it."""

import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).absolute().parents[2]
DATA = Path(os.environ.get("WRENCH_TOOLS_DATA", ROOT.parent / "shared" / "data"))
_MODULES = {
    "tf2": ["tf2_ros"],
    "launch": ["launch_ros", "launch_testing", "ros2cli", "colcon_core"],  # not our launch/ folder
}
_PACKAGES = {
    "ros_gz": ["ros_gz_sim"],
    "ros2_control": [
        "admittance_controller",
        "controller_manager",
        "force_torque_sensor_broadcaster",
        "joint_state_broadcaster",
        "kinematics_interface_kdl",
    ],
}


def require(*parts):
    """Skip without these parts, or fail if WRENCH_TOOLS_REQUIRE lists the missing one."""
    __tracebackhide__ = True
    for part in parts:
        found = DATA.is_dir() if part == "data" else all(map(find_spec, _MODULES.get(part, [part])))
        if part in _PACKAGES:
            prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
            found = all(
                any(Path(each, "share", name).is_dir() for each in prefixes)
                for name in _PACKAGES[part]
            )
        if not found:
            absent(part)


def absent(part):
    __tracebackhide__ = True
    if part in os.environ.get("WRENCH_TOOLS_REQUIRE", "").replace(",", " ").split():
        pytest.fail(f"{part} is required, but not installed", pytrace=False)
    pytest.skip(f"needs {part}", allow_module_level=True)


def close(actual, expected, atol=1e-9):
    __tracebackhide__ = True
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=False)
