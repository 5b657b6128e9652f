import os
from pathlib import Path

import pytest

from support import absent, require


@pytest.fixture(scope="session")
def gazebo_prefix():
    """`make test-gazebo` names the environment that it has installed Gazebo into."""
    require("rclpy", "trajectory_msgs")
    if not os.environ.get("WRENCH_TOOLS_GAZEBO"):
        absent("gazebo")
    return Path(os.environ["WRENCH_TOOLS_GAZEBO"]).absolute()
