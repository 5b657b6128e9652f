"""A running transformer removes the inertia, also when tf2 gives its poses at only 20 Hz."""

import json
from itertools import count
from math import cos, sin

import numpy as np

from support import require

require("rclpy")
from std_msgs.msg import String

from support import urdfs
from support.cell import TRANSFORMER
from support.rig import LATCHED, MS, joint_message, stamp_of
from wrench_tools import Payload


def test_a_swinging_tool_leaves_no_force(cell, tmp_path):
    Payload("flange", 2.0, (0, 0, 0)).save(tool := tmp_path / "tool.yaml")
    rig, start, ticks = cell.rig, cell.time, count()
    if cell.source == "tf2":
        rig.latch("robot_description", urdfs.turntable())
    cell.start(payload_file=str(tool), target_frames=["flange"], tf_timeout=5)
    messages = cell.output("flange")
    conventions = rig.collect(String, f"{TRANSFORMER}/flange/wrench/convention", LATCHED)

    def step():
        tick = next(ticks)
        cell.time, phase = start + tick * 5 * MS, 6 * tick * 0.005
        angle, speed = 0.5 * sin(phase), 3 * cos(phase)
        rig.send("joint_states", joint_message(cell.time, {"turn": angle}))
        if cell.source == "tf2" and tick % 10 == 0:
            cell.pose(angle)
        cell.push((speed**2, 36 * angle, -2 * 9.81))  # m r = 1 kg·m, so up to 18 N

    def forces():
        last = messages[-200:]
        return np.array([(each.wrench.force.x, each.wrench.force.y) for each in last])

    rig.until(lambda: len(messages) > 200 and abs(forces()).max() < 0.5, step)
    assert stamp_of(messages[-1]) - stamp_of(messages[-200]) > 900 * MS
    assert json.loads(conventions[-1].data)["inertia_removed"]
