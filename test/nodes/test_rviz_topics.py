"""The topics that exist for rviz, and the file that shows them."""

import time

import numpy as np
import pytest
import yaml

from support import ROOT, close, require, urdfs

require("rclpy")
from geometry_msgs.msg import InertiaStamped
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from support.cell import STATICS, TRANSFORMER, Cell
from wrench_tools import Robot, Rod, demo
from wrench_tools.demo import program, story
from wrench_tools.nodes.torque_markers import arrows
from wrench_tools.robot import urdf
from wrench_tools.stages.base.results import TorqueResult

RVIZ = yaml.safe_load((ROOT / "config" / "cell.rviz").read_text())["Visualization Manager"]
DISPLAYS = RVIZ["Displays"]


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


def drawn(text, prefix="", **torques):
    values = np.array(list(torques.values()), dtype=float)
    result = TorqueResult("holding", 0, 0, "base", tuple(torques), 0 * values, values)
    return list(arrows(result, urdf.parse(text), prefix, 0.8))


def one_joint(kind="revolute", *more, **given):
    joint = urdfs.joint("j", kind, "base", "arm", (0.1, 0.2, 0.3), (0.4, 0.5, 0.6), **given)
    return urdfs.robot(urdfs.link("base"), urdfs.link("arm"), joint, *more)


def places_and_steps(line, *heads):
    """Of the line's pieces and of the heads. rviz puts a head's tip at its second point."""
    assert [each.type for each in (line, *heads)] == [Marker.LINE_STRIP, Marker.ARROW, Marker.ARROW]
    assert all(each.points[0] in line.points for each in heads)
    paths = [np.array([(p.x, p.y, p.z) for p in each.points]) for each in (line, *heads)]
    places, tips = (np.vstack([each[k] for each in paths]) for k in (np.s_[:-1], np.s_[1:]))
    return places, tips - places


def size(markers):
    length = np.linalg.norm(places_and_steps(*markers)[1], axis=1).sum()
    return np.array([length, markers[0].scale.x])


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


AXES = [*np.eye(3), *-np.eye(3), *np.random.default_rng(0).normal(size=(20, 3))]


@pytest.mark.parametrize("torque", [-500, -2, 2, 60])
@pytest.mark.parametrize("kind", ["revolute", "continuous", "prismatic"])
def test_a_force_along_the_arrow_would_cause_the_joints_torque(kind, torque):
    for axis in AXES:
        markers = drawn(one_joint(kind, axis=axis), j=torque)
        assert [each.header.frame_id for each in markers] == ["arm"] * 3  # the axis's frame
        places, steps = places_and_steps(*markers)
        effects = steps if kind == "prismatic" else np.cross(places, steps)
        close(unit(effects), [unit(torque * axis)] * len(effects))


def test_an_arrow_grows_from_nothing_to_the_limit_and_turns_red_near_it():
    robot = one_joint(effort=50)
    assert drawn(robot, j=0) == drawn(robot, j=-0.4) == drawn(robot, j=np.nan) == []
    every = [drawn(robot, j=torque) for torque in (0.6, -5, 39, -41, 50, 5000)]
    sizes = np.array([size(each) for each in every])
    assert (np.diff(sizes[:-1], axis=0) > 0).all()
    close(sizes[-1], sizes[-2])
    assert [line.color.r > line.color.b for line, *_ in every] == [False] * 3 + [True] * 3


def test_a_joint_without_a_limit_is_scaled_by_the_robots_mass_and_is_never_red():
    load = urdfs.link("load", 16), urdfs.joint("to_load", "fixed", "arm", "load")
    for more, limit in ((load, 80), ((), 5)):
        robot = one_joint("continuous", *more)
        close(size(drawn(robot, j=3)), size(drawn(one_joint(effort=limit), j=3)))
        assert drawn(robot, j=1e4)[0].color == drawn(robot, j=3)[0].color


def test_a_leader_has_the_arrow_for_its_mimic_joints():
    markers = drawn(urdfs.gripper(), "left/", tilt=0, grip=30)
    assert [(each.ns, each.header.frame_id) for each in markers] == [("grip", "left/left")] * 3
    assert len({each.id for each in markers}) == 3


def test_the_arrows_follow_the_push_at_a_low_rate_and_expire_when_the_torques_stop(rig):
    cell = Cell(rig, "model")
    rig.start("statics", pose_source="model", frame_prefix="left/")
    heard = [rig.collect(MarkerArray, topic_of(f"{x} torques")) for x in ("External", "Holding")]
    gravity = rig.collect(JointState, f"{STATICS}/gravity")

    def push(force):
        return lambda: cell.step((0, force, 0), "left/flange")

    rig.until(lambda: all(heard), push(10))  # at x = 0.5, so it turns the table about +z
    for messages, sign in zip(heard, (1, -1), strict=True):
        erase, line, *heads = messages[-1].markers
        assert erase.action == Marker.DELETEALL
        assert line.header.frame_id == "left/arm"
        assert (line.lifetime.sec, line.lifetime.nanosec) == (0, 500_000_000)
        close(unit(np.cross(*places_and_steps(line, *heads))[-1]), (0, 0, sign))

    start, count = time.monotonic(), len(heard[0])
    rig.until(lambda: len(heard[0]) >= count + 20, push(10))
    assert time.monotonic() - start > 1
    rig.until(lambda: all(len(each[-1].markers) == 1 for each in heard), push(0))

    def only_joints():
        cell.time += 5_000_000
        cell.pose(0.0)

    counts = []
    for _ in range(2):  # the first round lets the last picture arrive
        gravity.clear()
        rig.until(lambda: len(gravity) > 150, only_joints)
        counts.append([len(each) for each in heard])
    assert counts[0] == counts[1]


def in_the_pane(points):
    """Whether a square pane shows the points. rviz's camera sees 45° from top to bottom."""
    view = RVIZ["Views"]["Current"]
    yaw, pitch = view["Yaw"], view["Pitch"]
    back = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    right = unit(np.cross((0, 0, 1), back))
    rays = points - [view["Focal Point"][axis] for axis in "XYZ"] - view["Distance"] * back
    sideways = abs(rays @ np.array([right, np.cross(back, right)]).T).max(axis=1)
    return (sideways < np.tan(np.pi / 8) * (rays @ -back)).all()


def test_the_demos_rod_rests_above_the_tray_and_the_floor_and_in_the_pane():
    robot, rod = Robot.from_file(demo.URDF), Rod.from_file(demo.ROD)
    sensor = robot.pose(program.AT_PART, "sensor")
    part = sensor.position + sensor.rotation @ story.PART_COM
    pushed = [program.ABOVE_TRAY + story.wandering(time) for time in range(6)]
    for q in (program.AT_PART, program.TILTED, *program.CARRIED, *pushed):
        tcp = robot.pose(q, "tcp")
        shape = rod.sag(gravity=tcp.rotation.T @ (0, 0, -9.81)).shape
        points = tcp.position + shape @ tcp.rotation.T
        over_the_tray = (abs(points - part)[:, :2] < 0.1).all(axis=1)
        assert (points[:, 2] > np.where(over_the_tray, part[2] - 0.02, 0) + 0.005).all()
        assert in_the_pane(points)
