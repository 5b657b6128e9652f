"""The real nodes beside a made-up arm, on a network of their own."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

URDF = Path(__file__).with_name("arm.urdf")
PARAMETERS = Path(__file__).with_name("demo.yaml")
WORLD = Path(__file__).with_name("world.sdf")
PAYLOAD = Path(__file__).with_name("tool.yaml")
ROD = Path(__file__).with_name("rod.yaml")

_MARK = "WRENCH_TOOLS_ISOLATED"
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "CYCLONEDDS_URI",
)


def isolation(domain: int) -> dict[str, str]:
    """Return the variables that keep ROS and Gazebo on this host, in a domain of its own.

    The logs and the saved tool state go to a new folder, which is removed when this process ends.
    """
    home = tempfile.mkdtemp(prefix="wrench_tools_")
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    changes = {name: "" for name in _WAYS_OUT if os.environ.get(name)}
    if os.environ.get("ROS_DISTRO") == "humble":  # which has only the older switch
        changes["ROS_LOCALHOST_ONLY"] = "1"
    if "zenoh" in os.environ.get("RMW_IMPLEMENTATION", ""):  # neither switch confines its router
        changes["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_DOMAIN_ID": str(domain)}
    gazebo = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"wrench_tools_{domain}"}
    return {**changes, **local, **gazebo, "ROS_HOME": home, _MARK: "1"}


def is_isolated() -> bool:
    return os.environ.get(_MARK) == "1"


def spare_domain(seed: int) -> int:
    """Return one of the domains from 60 to 99, but never the user's own."""
    domains = [each for each in range(60, 100) if str(each) != os.environ.get("ROS_DOMAIN_ID")]
    return domains[seed % len(domains)]
