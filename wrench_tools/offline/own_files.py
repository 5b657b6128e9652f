"""Telling a file that `process` wrote from a recording, which `process` must not replace."""

from contextlib import suppress
from pathlib import Path

from wrench_tools.config.parameters import NODES
from wrench_tools.files import Kind, starts_with
from wrench_tools.recordings.bag_parts import rosbags

# The header has a convention's columns or the joint torques', and the time has nine decimals.
_is_own_table = starts_with(
    rb"t(?=.*[,\t/]about[,\t]|[,\t](gravity|external|holding|torque|estimated)/)"
    rb"[,\t].*\n-?\d+\.\d{9}[,\t]"
)
# A recorder may have taken only the nodes' topics, but it does not sign as the library rosbags.
_is_by_rosbags = starts_with(rb"(?s)(\x89MCAP.{,40}|SQLite.{,16384})rosbags")


def _is_own_bag(file: Path) -> bool:
    with suppress(Exception), rosbags("rosbag2").Reader(file) as bag:  # the file may be damaged
        nodes = {each.topic.split("/")[1] for each in bag.connections if each.topic != "/tf"}
        return bool(nodes) and nodes <= set(NODES)
    return False


PROCESSED = Kind(
    "an output of `process`",
    lambda file: _is_own_table(file) or (_is_by_rosbags(file) and _is_own_bag(file)),
)
