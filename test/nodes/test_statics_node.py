"""The running statics node."""

import json
import re
from itertools import count
from math import cos, nan, sin

import numpy as np
import pytest

from support import DATA, ROOT, close, require, urdfs
from support.urdfs import joint, link
from wrench_tools import Payload, Robot, Wrench, demo

require("rclpy")
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from support.bench import Bench
from support.cell import STATICS, TRANSFORMER, send_tf, yawed
from support.rig import LATCHED, MS, SECOND, joint_message, six


def test_case_21_the_tools_weight_is_counted_once(rig):
    bench = Bench(rig, urdfs.seesaw(), {"tilt": 0}, "tool", (0, 0, -19.81))
    close(bench.efforts("gravity", "external", "holding"), [[-4.905], [5], [-9.905]])
    assert bench.heard["holding"][-1].header.frame_id == "base"


@pytest.mark.parametrize(("gravity", "torque"), [([0, 0, -10], 0), ([0.0, -9.81, 0.0], 4.905)])
def test_case_19_a_base_on_the_wall(rig, gravity, torque):
    close(
        Bench(rig, urdfs.turntable(), {"turn": 0}, gravity=gravity).efforts("gravity"), [[torque]]
    )


def test_a_urdf_without_masses_gives_only_external_torques(rig):
    massless = re.sub("(?s)<inertial>.*?</inertial>", "", urdfs.seesaw())
    bench = Bench(rig, massless, {"tilt": 0}, "tool", (0, 0, -10))
    close(bench.efforts("external"), [[5]])
    rig.complaint(STATICS, "gives no mass", bench.step)
    assert not bench.heard["gravity"] + bench.heard["holding"]


def test_case_15_joints_in_any_order_with_nan_velocity_and_effort(rig):
    robot, q = Robot.from_file(demo.URDF), np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    shuffled = {robot.joints[k]: q[k] for k in (0, 1, 3, 4, 2, 5)}
    bench = Bench(
        rig, demo.URDF.read_text(), shuffled, "tcp", (1, 2, 3), input={"weight": "removed"}
    )
    bench.velocities = bench.measured = [nan] * 6
    external = robot.external_torques(q, Wrench((1, 2, 3)), "tcp")
    close(bench.efforts("gravity", "external"), [robot.gravity_torques(q), external])
    rig.until(lambda: rig.complaint(STATICS, "no velocity", bench.step).level == b"\0")
    assert not bench.heard["coriolis"]
    bench.velocities = list(shuffled.values())
    close(bench.efforts("coriolis"), [robot.coriolis_torques(q, q)])


def test_cases_16_18_a_slow_gripper_with_a_follower_in_messages_of_its_own(rig):
    weight = 1.2 * 9.81
    reading = (weight * sin(0.3), 0, -weight * cos(0.3) - 10, 0, 0.981 * cos(0.3) * -0.03, 0)
    bench = Bench(rig, urdfs.gripper(), {"tilt": 0.3}, "tool", reading)
    rig.complaint(STATICS, "joint_states has not named 'grip'", bench.step)
    close(rig.until(lambda: bench.heard["gravity"], bench.step)[-1].position, (0.3, 0))

    def with_gripper():
        bench.step()
        if bench.time % 100_000_000 == 0:
            rig.send("joint_states", joint_message(bench.time, {"grip": 0.04}))

    heard = bench.heard["external"], bench.heard["gravity"]
    rig.until(lambda: all(each and each[-1].position[1] for each in heard), with_gripper)
    assert bench.heard["gravity"][-1].name == ["tilt", "grip"]
    close(bench.heard["gravity"][-1].effort, (-9.81 * 0.597 * cos(0.3), 0.981 * sin(0.3)))
    close(bench.heard["external"][-1].effort, (5, 0))
    rig.complaint(STATICS, "joint 'grip' has been silent", bench.step)


@pytest.mark.parametrize("output", ["base", "mixed"])
def test_case_20_any_output_of_the_transformer_gives_the_same_torques(rig, output):
    outputs = {"mixed": {"axes": "base", "about": "arm", "sign": "by_robot"}}
    rig.start("transformer", pose_source="model", target_frames=["base"], outputs=outputs)
    remap = f"wrench:={TRANSFORMER}/{output}/wrench"
    reading = (9.81 * sin(0.4), 0, -9.81 * cos(0.4) - 10)
    bench = Bench(rig, urdfs.seesaw(), {"tilt": 0.4}, "tool", reading, ["-r", remap])
    bench.efforts("external")
    close([each.effort[0] for each in bench.heard["external"]], 5)


@pytest.mark.parametrize(
    ("frame", "facts", "words"),
    [
        ("base", {}, "which no joint moves"),
        ("leaf", {}, "'leaf' has no mass, but 'tool' beside it has"),
        ("base", {"preset": "franka_base"}, "does not say which link"),
    ],
)
def test_it_asks_for_the_link_where_the_default_would_be_wrong(rig, frame, facts, words):
    urdf = urdfs.seesaw(link("leaf"), joint("to_leaf", "fixed", "arm", "leaf"))
    bench = Bench(rig, urdf, {"tilt": 0}, frame, input=facts or {"convention": "auto"})
    assert "input.acts_on" in rig.complaint(STATICS, words, bench.step).message
    assert not bench.heard["external"]


def test_case_8_a_sensor_frame_that_only_tf_knows(rig):
    require("tf2")
    send_tf(rig, yawed(0, "tool", "ft", (0.1, 0, 0), 1.0), static=True)
    bench = Bench(rig, urdfs.seesaw(), {"tilt": 0}, "ft", (0, 0, -10), input={"weight": "removed"})
    close(bench.efforts("external"), [[6]])


def test_a_frame_that_hangs_from_the_base_as_on_a_ur(rig):
    require("tf2")
    facts = {"preset": "ur", "weight": "removed", "acts_on": "tool"}
    bench = Bench(rig, urdfs.seesaw(), {"tilt": 0}, "tool0_controller", (0, 0, -10), input=facts)

    def step():
        bench.step()
        send_tf(rig, yawed(bench.time, "base", "tool0_controller", (0.7, 0, 0), 0))

    close(rig.until(lambda: bench.heard["external"], step)[0].effort, [7])


def test_a_namespace_and_a_frame_prefix(rig):
    heard = rig.collect(JointState, f"/left{STATICS}/external")
    arguments = ["-r", "__ns:=/left"]
    arguments += [
        w for t in ("wrench", "joint_states", "robot_description") for w in ("-r", f"{t}:=/{t}")
    ]
    bench = Bench(
        rig,
        urdfs.seesaw(),
        {"tilt": 0},
        "left/tool",
        (0, 0, -19.81),
        arguments,
        frame_prefix="left/",
    )
    message = rig.until(lambda: heard, bench.step)[0]
    assert message.header.frame_id == "left/base"
    close(message.effort, [5])


def test_it_warns_as_a_joint_nears_its_limit(rig):
    bench = Bench(rig, urdfs.seesaw(effort=11), {"tilt": 0}, "tool", (0, 0, -19.81))
    words = "'tilt' needs 9.9 of its 11 (90%)"  # an error from the start may still stand beside it
    rig.until(lambda: rig.complaint(STATICS, words, bench.step).level == b"\1")
    bench.reading = (0, 0, -9.81)
    rig.until(lambda: rig.statuses[STATICS][-1].level == b"\0", bench.step)


def test_a_real_panda_through_both_nodes_with_the_shipped_parameters(rig):
    require("data")
    state = json.loads((DATA / "franka" / "panda_state.json").read_text())
    file = ["--params-file", str(ROOT / "config" / "panda.yaml")]
    rig.start(
        "transformer", *file, "-p", "pose_source:=model",
        outputs={"franka": {"axes": "panda_link0", "about": "panda_link0", "sign": "by_robot"}},
    )  # fmt: skip
    in_base = rig.collect(WrenchStamped, f"{TRANSFORMER}/franka/wrench")
    q = {f"panda_joint{k + 1}": angle for k, angle in enumerate(state["q"])}
    bench = Bench(rig, urdfs.panda(), q, "panda_link8", state["K_F_ext_hat_K"], file)
    close(-bench.efforts("external")[0], state["tau_ext_hat_filtered"], 0.12)
    close(six(rig.until(lambda: in_base, bench.step)[0]), state["O_F_ext_hat_K"], 1e-4)


def test_a_delay_reaches_statics_through_the_convention(rig):
    rig.start("transformer", pose_source="model", target_frames=["base"], input={"delay": 0.05})
    remap = ["-r", f"wrench:={TRANSFORMER}/base/wrench"]
    bench = Bench(rig, urdfs.turntable(), {}, "flange", (0, 10, 0), remap)

    def step():
        bench.positions = {"turn": bench.time / 1e9}
        bench.step()

    close(rig.until(lambda: bench.heard["external"], step)[0].effort, [5])


def test_the_wrench_estimated_from_joint_torques(rig):
    robot, q = Robot.from_file(demo.URDF), [0.3, 0.5, 1, 0.2, 0.8, 0]
    estimate = {"link": "tcp", "effort_is_torque": True}
    bench = Bench(
        rig,
        demo.URDF.read_text(),
        dict(zip(robot.joints, q, strict=True)),
        "tcp",
        estimate=estimate,
        arm_file="urdf",
    )
    heard = rig.collect(WrenchStamped, f"{STATICS}/estimated/wrench")
    rig.complaint(STATICS, "no effort for 'shoulder_pan'", bench.step)
    bench.velocities = q
    bench.measured = robot.inverse_dynamics(q, q, [0] * 6, {"tcp": Wrench((1, 2, 3), (4, 5, 6))})
    close(six(rig.until(lambda: heard, bench.step)[0]), (1, 2, 3, 4, 5, 6))
    assert rig.convention(f"{STATICS}/estimated/wrench", about="tcp", weight="removed")
    bench.positions["wrist_2"] = 0
    rig.complaint(STATICS, "the joints cannot feel", bench.step)
    close([six(each) for each in heard], [(1, 2, 3, 4, 5, 6)] * len(heard))


def test_an_estimate_from_whole_efforts_needs_an_arm_file(rig):
    node = rig.start("statics", estimate={"link": "tcp", "effort_is_torque": True})
    assert (node.wait(), "arm_file is not" in node.log) == (2, True)


def test_a_cell_without_a_sensor_is_healthy_and_feels_a_touch(rig, tmp_path):
    robot, q = Robot.from_file(demo.URDF), [0.3, 0.5, 1, 0.2, 0.8, 0]
    Payload("sensor", 1.2, (0.02, -0.01, 0.06)).save(file := tmp_path / "tool.yaml")
    shared = {"pose_source": "model", "payload_file": str(file), "touch": {"force": 5}}
    remap = "-r", f"wrench:={STATICS}/estimated/wrench"
    rig.latch("robot_description", demo.URDF.read_text())
    rig.start("transformer", *remap, outputs={"contact": {"axes": "base_link"}}, **shared)
    statics = rig.start("statics", estimate={"link": "tcp"}, arm_file="urdf", **shared)
    contact = rig.collect(WrenchStamped, f"{TRANSFORMER}/contact/wrench")
    touch, stamps = rig.collect(Bool, f"{TRANSFORMER}/touch", LATCHED), count(SECOND, 5 * MS)

    def step(force=0):
        state = joint_message(next(stamps), dict(zip(robot.joints, q, strict=True)), [0] * 6)
        push = Wrench((0, 0, force))
        state.effort = robot.holding_torques(q, push, "tcp", axes="base_link").tolist()
        rig.send("joint_states", state)

    rig.until(lambda: len(contact) > 250, step)
    assert [rig.complaint(node, "OK", step).level for node in (TRANSFORMER, STATICS)] == [b"\0"] * 2
    assert "no input" not in statics.log
    rig.until(lambda: touch[-1].data and abs(six(contact[-1])[2] - 8) < 1e-6, lambda: step(8))
    close(six(contact[-1]), (0, 0, 8, 0, 0, 0), 1e-6)
    assert rig.call(Trigger, f"{STATICS}/tare", Trigger.Request(), lambda: step(8)).success
    rig.until(lambda: not touch[-1].data, lambda: step(8))
