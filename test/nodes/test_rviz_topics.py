"""The topics that exist for rviz, and the file that shows them."""

import yaml

from support import ROOT, close, require

require("rclpy")
from geometry_msgs.msg import InertiaStamped
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from support.cell import STATICS, TRANSFORMER, Cell
from support.rig import stamp_of

DISPLAYS = yaml.safe_load((ROOT / "config" / "cell.rviz").read_text())["Visualization Manager"][
    "Displays"
]


def topic_of(name):
    return "/" + next(each["Topic"]["Value"] for each in DISPLAYS if each["Name"] == name)


def test_the_part_and_the_touch_appear_and_go(rig):
    cell = Cell(rig, "model")
    cell.start(target_frames=["base"], touch={"force": 20.0}, input={"weight": "removed"})
    assert topic_of("Held part and touch") == f"{TRANSFORMER}/tool_markers"
    heard = rig.collect(MarkerArray, f"{TRANSFORMER}/tool_markers")
    part = InertiaStamped()
    part.header.frame_id, part.inertia.com.z = "tcp", 0.03  # the tcp is 0.2 above the flange

    def shown(names, mass, force):
        def step():
            part.inertia.m = mass
            rig.send("held_part", part)
            cell.step((force, 0, 0))

        def drawn():
            return [each for each in heard[-1].markers if each.action == Marker.ADD]

        rig.until(lambda: heard and [each.ns for each in drawn()] == names, step, period=0.02)
        return drawn()

    ball, label, touch = shown(["held_part", "held_part", "touch"], 0.5, 30)
    centre = ball.pose.position
    height = {"flange": 0.23, "tcp": 0.03}[ball.header.frame_id]
    close((centre.x, centre.y, centre.z), (0, 0, height))
    assert touch.header.frame_id == "flange"
    assert label.text == "0.50kg"
    assert shown([], 0.0, 0) == []


def test_rviz_gets_the_torques_without_a_stamp_and_programs_get_them_with_one(rig):
    cell = Cell(rig, "model")
    rig.start("statics", pose_source="model")
    stamped = rig.collect(JointState, f"{STATICS}/external")
    heard = [rig.collect(JointState, topic_of(f"{x} torques")) for x in ("External", "Holding")]
    rig.until(lambda: stamped and all(heard), lambda: cell.step((0, 10, 0)))
    close([each[-1].effort for each in heard], [[5], [-5]])
    assert [stamp_of(each[-1]) for each in heard] == [0, 0]
    assert stamp_of(stamped[-1]) > 0


def test_each_effort_display_has_the_key_that_makes_it_subscribe():
    assert [each.get("Value") for each in DISPLAYS if "Effort" in each["Class"]] == [True, True]
