"""Payloads, the tare and the live verbs, on running nodes."""

import json
import re
import sys
from math import cos, pi, sin

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import close, require, urdfs
from wrench_tools import Payload, Robot, Wrench, demo

require("rclpy")
from geometry_msgs.msg import WrenchStamped
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker

from support.bench import Bench
from support.cell import STATICS, TRANSFORMER, Cell
from support.rig import MS, joint_message, six, stamp_of, wrench_message
from support.simulated import Tool
from support.verbs import json_of

BIAS = np.array([1, 2, 3, 0.1, 0.2, 0.3])
WALL = {"gravity": [0.0, -10.0, 0.0], "gravity_frame": "base"}


@pytest.fixture
def payload_file(tmp_path):
    bias = Wrench.from_vector(BIAS, "force_torque")
    Payload("flange", 2, (0, 0, 0.1), bias, np.diag([0.02, 0.03, 0.04])).save(
        tmp_path / "tool.yaml"
    )
    return str(tmp_path / "tool.yaml")


def hanging(angle):
    """What that payload reads on the turntable, on a wall."""
    fx, fy = -20 * sin(angle), -20 * cos(angle)
    return BIAS + np.array([fx, fy, 0, -0.1 * fy, 0.1 * fx, 0])


def tare(cell, each):
    return cell.rig.call(Trigger, f"{TRANSFORMER}/tare", Trigger.Request(), each)


def test_case_24_a_tare_with_a_payload_holds_after_a_turn(cell, payload_file):
    cell.start(target_frames=["base"], payload_file=payload_file, **WALL)
    messages, drift = cell.output("base"), np.array([0.5, 0, 0, 0, 0, 0.2])
    close(six(cell.answer(messages, hanging(0.4), angle=0.4)), np.zeros(6))
    close(six(cell.answer(messages, hanging(0) + drift)), (0.5, 0, 0, 0, 0.15, 0.2))
    assert tare(cell, lambda: cell.step(hanging(0) + drift)).success
    close(six(cell.answer(messages, hanging(pi / 2) + drift, angle=pi / 2)), np.zeros(6))
    facts = cell.rig.convention(f"{TRANSFORMER}/base/wrench")
    assert (facts["weight"], facts["bias_removed"]) == ("removed", True)
    close(facts["tare"]["force_torque"], drift)


def test_a_tare_is_refused_in_motion_or_silence_and_else_says_tared(cell):
    cell.start(target_frames=["tcp"])
    messages = cell.output("tcp")

    def turn():
        cell.step(angle=cell.time / 1e10)

    cell.rig.until(lambda: messages, turn)  # never at rest, because a call can overtake samples
    refusal = tare(cell, turn)
    assert (refusal.success, "moving" in refusal.message) == (False, True)
    cell.rig.until(lambda: stamp_of(messages[-1]) == cell.time)
    assert "0 usable samples" in tare(cell, None).message
    close(six(cell.answer(messages)), (0, -10, 0, -2, 0, 0))
    assert tare(cell, cell.step).success
    close(six(cell.answer(messages)), np.zeros(6))
    assert cell.rig.convention(f"{TRANSFORMER}/tcp/wrench", weight="tared")


def test_on_tf2_gravity_is_in_the_urdfs_root_unless_it_is_named(rig, payload_file):
    require("tf2")
    cell = Cell(rig, "tf2")
    cell.start(target_frames=["base"], payload_file=payload_file, gravity=WALL["gravity"])
    rig.complaint(TRANSFORMER, "set gravity_frame", cell.step)
    rig.latch("robot_description", urdfs.turntable())
    close(six(cell.answer(cell.output("base"), hanging(0))), np.zeros(6))


def test_a_payload_is_refused_where_the_weight_is_already_removed(rig, payload_file):
    node = rig.start("statics", payload_file=payload_file, input={"preset": "franka_stiffness"})
    assert (node.wait(), "already removed" in node.log) == (2, True)


def test_in_statics_the_payload_replaces_the_urdfs_tool(rig, payload_file):
    urdf = urdfs.turntable().replace(urdfs.link("tcp"), urdfs.link("tcp", 7))
    reading = hanging(0) + np.array([0, 4, 0, 0, 0, 0])
    bench = Bench(rig, urdf, {"turn": 0}, "flange", reading, payload_file=payload_file, **WALL)
    close(bench.efforts("gravity", "external", "holding"), [[15], [2], [13]])


def test_a_saturated_sample_is_reported_and_not_published(rig):
    bench = Bench(rig, urdfs.seesaw(), {"tilt": 0}, "tool", (0, 0, -50), input={"force_range": 50})
    rig.complaint(STATICS, "saturated: fz reads 50", bench.step)
    assert not bench.heard["external"]


def test_the_line_of_action_passes_through_the_contact(rig):
    cell = Cell(rig, "model")
    cell.start(target_frames=["base"])
    markers = rig.collect(Marker, f"{TRANSFORMER}/line_of_action")
    marker = rig.until(lambda: markers, lambda: cell.step((10, 0, 0, 0, 2, 0)))[0]
    assert marker.header.frame_id == "flange"
    close([(p.x, p.y, p.z) for p in marker.points], [(-0.25, 0, 0.2), (0.25, 0, 0.2)])


def test_process_gives_the_live_nodes_numbers(cell, payload_file, tmp_path):
    from support.bags import START, Recorder

    cell.time, rng, recorder = START, np.random.default_rng(0), Recorder()
    parameters = {
        "payload_file": payload_file,
        "compensate_inertia": True,
        "low_pass_hz": 30,
        **WALL,
    }
    parameters |= {"input": {"delay": 0.003}, "outputs": {"out": {"axes": "base", "about": "tcp"}}}
    cell.start(tf_timeout=5, **parameters)
    config, messages = tmp_path / "0.yaml", cell.output("out")
    cell.answer(messages)
    start, samples = cell.time + 1000 * MS, []  # long after, so that the filter has forgotten

    def step():
        cell.time = start + len(samples) * 5 * MS
        samples.append(((cell.time - START) / 1e9, sin(len(samples) / 30), rng.normal(0, 5, 6)))
        cell.pose(samples[-1][1])
        if 10 < len(samples) <= 110:
            cell.push(samples[-1][2], stamp=cell.time + MS)

    cell.rig.until(lambda: sum(stamp_of(each) > start for each in messages) == 100, step)
    times, angles, wrenches = map(np.array, zip(*samples, strict=True))
    recorder.text("/robot_description", urdfs.turntable())
    if cell.source == "model":
        recorder.joint_states(times, ["turn"], angles[:, None])
    else:  # the motion comes from tf then, so the recording needs what the node had
        turns = Rotation.from_euler("z", np.append(angles, pi / 2)[:, None]).as_matrix()
        recorder.transforms([0], [np.eye(3)], [(0.5, 0, 0.3)], "arm", "flange", "/tf_static")
        recorder.transforms([0], turns[-1:], [(0, 0, 0.2)], "flange", "tcp", "/tf_static")
        recorder.transforms(times, turns[:-1], np.zeros((len(times), 3)), "base", "arm")
    recorder.wrenches(times[10:110] + 0.001, wrenches[10:110], "flange")
    json_of("process", recorder.save(tmp_path), "--config", config, "-o", tmp_path / "out.csv")
    offline = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=range(1, 7))
    close(offline, [six(each) for each in messages[-100:]], 1e-8)


def test_a_live_commission_ends_at_a_rest_and_its_file_runs_as_it_is(rig, tmp_path):
    robot, rng = Robot.from_file(demo.URDF), np.random.default_rng(0)
    tool, postures, count = Tool.random(rng), rng.uniform(-2.5, 2.5, (10, 6)), iter(range(10**6))
    turn, push = Rotation.from_euler("z", 0.5).as_matrix(), np.zeros(3)
    rig.latch("robot_description", demo.URDF.read_text())
    words = ["commission", "--live", "--mass", str(tool.mass), "-o", str(tmp_path / "my cell")]
    process = rig.run([sys.executable, "-m", "wrench_tools", *words])

    def step():
        tick = next(count)
        visit = min(tick // 50, 10**6 if "That is enough" not in process.log else step.visit)
        step.visit, step.time = visit, step.time + (20 + 1000 * (visit != step.visit)) * MS
        q = postures[visit % 10]
        pose = robot.pose(q, "sensor")
        reading = tool.reading(lambda _: (pose.rotation[None], pose.position[None]), np.zeros(1))[0]
        reading[:3] += push @ pose.rotation
        rig.send("joint_states", joint_message(step.time, dict(zip(robot.joints, q, strict=True))))
        raw = -(reading.reshape(2, 3) @ turn).ravel()
        rig.send("/ati/raw", wrench_message(step.time, "sensor", raw))

    step.visit = step.time = 0
    rig.until(lambda: process.popen.poll() is not None, step)
    assert process.popen.returncode == 0, process.log
    rig.start("transformer", "--params-file", str(tmp_path / "my cell" / "cell.yaml"))
    contacts, push[:] = rig.collect(WrenchStamped, f"{TRANSFORMER}/contact/wrench"), (3, -2, 5)
    rig.until(lambda: len(contacts) > 20, step)
    close(six(contacts[-1]), (3, -2, 5, 0, 0, 0), 0.01)


@pytest.mark.parametrize("verb", ["calibrate", "doctor"])
def test_the_live_verbs_end_when_the_poses_suffice(rig, verb):
    robot, rng = Robot.from_file(demo.URDF), np.random.default_rng(0)
    tool, postures, count = Tool.random(rng), rng.uniform(-2.5, 2.5, (12, 6)), iter(range(10**6))
    rig.latch("robot_description", demo.URDF.read_text())
    rig.start("transformer", pose_source="model", target_frames=["tcp"])  # its output is no sensor
    rig.until(lambda: rig.node.count_publishers(f"{TRANSFORMER}/tcp/wrench"))
    process = rig.run([sys.executable, "-m", "wrench_tools", verb, "--live", "--json"])

    def step():
        tick = next(count)
        q, stamp = postures[tick // 50 % 12], (1 + tick + 50 * (tick // 50)) * 20 * MS
        pose = robot.pose(q, "sensor")
        reading = tool.reading(lambda _: (pose.rotation[None], pose.position[None]), np.zeros(1))[0]
        rig.send("joint_states", joint_message(stamp, dict(zip(robot.joints, q, strict=True))))
        reading[0] += 8 * (tick // 50 % 12 == 8)  # a snag in one pose
        rig.send("ft", wrench_message(stamp, "sensor", reading))

    rig.until(lambda: process.popen.poll() is not None, step)
    # The verb looks twice a second, so it may see the eighth pose and the ninth at once.
    assert int(re.findall(r"% from (\d+) poses", process.log)[-1]) >= 8
    close(json.loads(process.log.splitlines()[-1])["mass"], tool.mass, 1e-6)
