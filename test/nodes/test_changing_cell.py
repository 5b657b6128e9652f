"""A pick, a release, a tool change and a tare on running nodes, with every sample judged."""

import json
import re
from math import nan

import numpy as np
import pytest

from support import ROOT, close, require
from support.wrist import (
    BIAS,
    BOX,
    DRILL,
    GRIPPER,
    URDF,
    holding_torque,
    push,
    save_tool,
)
from wrench_tools import process, read_recording

require("rclpy", "rosbags")
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from rcl_interfaces.srv import ListParameters
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from support.bags import START, Recorder
from support.cell import STATICS, TRANSFORMER
from support.rig import (
    LATCHED,
    MS,
    six,
    stamp_of,
)
from support.shift import Shift, part_message
from wrench_tools.nodes.topics import latched


@pytest.fixture(params=["model", "tf2"])
def shift(request, rig):
    require(*["tf2"] * (request.param == "tf2"))
    return Shift(rig, request.param)


@pytest.fixture
def on_model(rig):
    return Shift(rig, "model")


def test_no_sample_is_lost_or_wrong_across_the_changes_and_process_agrees(shift, tmp_path):
    rig, heard = shift.rig, (shift.wrenches, shift.external)
    holding = rig.collect_fast(JointState, f"{STATICS}/holding")
    tools = []
    rig.node.create_subscription(
        String, f"{TRANSFORMER}/tool", lambda m: tools.append((shift.time, m.data)), latched(100)
    )
    shift.start("statics", drift={"rate": 0.01})
    shift.start("transformer", drift={"rate": 0.01})
    publisher = rig.publisher(InertiaStamped, "held_part", LATCHED)
    shift.until_statics_follows()
    shift.until(lambda: publisher.get_subscription_count() == 4)
    shift.catch_up(*heard)
    start, shift.speed, unsure = shift.flow(*heard), 1.0, []

    def change(bodies, zero, announce):
        """The samples between a change of the cell and the nodes' knowing of it cannot be right."""
        begin, shift.bodies, shift.zero = shift.time, bodies, zero
        assert announce()
        unsure.append(range(begin, shift.flow(*heard) + 1))
        shift.flow(*heard)

    publisher.publish(part_message(picked := shift.time + 501 * MS))
    shift.until(lambda: shift.time + MS == picked)
    shift.bodies, shift.contact = [GRIPPER, BOX], push(0, 0, -10)
    shift.flow(*heard)
    change([GRIPPER], BIAS, lambda: "0.5000 kg" in shift.call("release").message)
    shift.speed, shift.contact = 0.0, push(0)
    shift.flow(*heard)
    change([GRIPPER], BIAS + push(3, 4), lambda: "5.00 N" in shift.tare(*heard).message)
    shift.speed, drill = -1.0, save_tool(tmp_path / "drill.yaml", DRILL, push(9))
    shift.contact = push(0, 0, -10)
    change([DRILL], shift.zero, lambda: shift.set(payload_file=drill).successful)
    change([DRILL], push(9), lambda: shift.call("clear_tare").success)
    end = shift.time
    shift.flow(*heard, holding)

    stamps = range(start + MS, end, MS)
    wrenches, external, holds = ({stamp_of(m): m for m in each} for each in (*heard, holding))
    assert [s for s in stamps if s not in wrenches or s not in external] == []
    for stamp in (s for s in stamps if not any(s in each for each in unsure)):
        angle, _, contact, bodies = shift.sent[stamp]
        close(six(wrenches[stamp]), contact, 1e-6)
        close(external[stamp].effort, [-0.5 * contact[2]], 1e-6)
        close(holds[stamp].effort, [holding_torque(angle, *bodies) + 0.5 * contact[2]], 1e-6)

    config = {"/**": {"ros__parameters": shift.parameters}}
    offline = process(read_recording(recorded(shift, tools, tmp_path)), config)["tool"]
    numbers = dict(
        zip(offline.stamp.tolist(), offline.wrench.as_vector("force_torque"), strict=True)
    )
    close([numbers[s] for s in stamps], [six(wrenches[s]) for s in stamps], 1e-6)


def recorded(shift, tools, folder):
    bag, times = Recorder(), [(stamp - START) / 1e9 for stamp in shift.sent]
    angles, readings, *_ = zip(*shift.sent.values(), strict=True)
    bag.text("/robot_description", URDF, times[0])
    bag.joint_states(times, ["tilt"], np.array(angles)[:, None])
    bag.wrenches(times, readings, "tool")
    for logged, text in tools:
        bag.text(f"{TRANSFORMER}/tool", text, (logged - START) / 1e9)
    return bag.save(folder)


def test_statics_that_starts_late_is_right_from_its_first_sample(shift):
    shift.zero = BIAS + push(0, 0, 4)
    shift.start("transformer")
    shift.catch_up(shift.wrenches)
    assert shift.tare(shift.wrenches).success
    shift.bodies = [GRIPPER, BOX]
    for shift.angle in (0.3, 1.3):
        shift.flow(shift.wrenches)
        assert shift.call("weigh").success
    gravity = shift.rig.collect_fast(JointState, f"{STATICS}/gravity")
    shift.start("statics")
    shift.until_statics_follows()
    shift.flow(shift.external, gravity)
    close([each.effort for each in shift.external], 0)
    close([each.effort for each in gravity], holding_torque(1.3, GRIPPER, BOX))
    assert "set payload_file there" in shift.set(STATICS, payload_file=shift.file).reason

    shift.zero = shift.zero + push(0, 0, 1)
    assert shift.tare(shift.external, node=STATICS).success
    shift.bodies = [GRIPPER]
    assert shift.call("release").success
    shift.flow(shift.external, seconds=0.2)
    close(shift.external[-1].effort, 0)


@pytest.mark.parametrize("reads", ["an output", "another sensor", "with its own payload"])
def test_statics_removes_nothing_twice_and_nothing_of_another_sensor(on_model, reads):
    shift, rig = on_model, on_model.rig
    gravity = rig.collect_fast(JointState, f"{STATICS}/gravity")
    if reads == "an output":
        shift.start("transformer")
        shift.start("statics", "-r", f"wrench:={TRANSFORMER}/tool/wrench", payload_file="")
    else:
        is_other = reads == "another sensor"
        drill = save_tool(rig.folder / "drill.yaml", DRILL) if is_other else ""
        shift.start("transformer", *["-r", "wrench:=other"] * is_other, payload_file=drill)
        shift.start("statics")
    shift.bodies, tool = [GRIPPER, BOX], (1, (0, 0, 0)) if reads == "an output" else GRIPPER
    rig.publisher(InertiaStamped, "held_part", LATCHED).publish(part_message(0))
    shift.until(lambda: shift.tools and json.loads(shift.tools[-1].data)["part"])
    shift.until(lambda: shift.external and abs(shift.external[-1].effort[0]) < 1e-6)  # statics too
    shift.flow(shift.external, gravity, seconds=0.2)
    close([shift.external[-1].effort, gravity[-1].effort], [[0], [holding_torque(0.3, tool, BOX)]])


def test_a_plain_publisher_is_heard_and_bad_input_changes_nothing(shift):
    shift.start("transformer", payload_file="", input={"weight": "removed"})
    shift.bodies, shift.zero = [BOX], push(0)
    publisher = shift.rig.publisher(InertiaStamped, "held_part", 10)
    shift.until(publisher.get_subscription_count)
    shift.flow(shift.wrenches)
    publisher.publish(part_message(0))
    for message, words in [
        (part_message(0, -1), "negative"),
        (part_message(0, nan), "mass"),
        (part_message(0, 1, "base"), "not fixed"),
    ]:
        publisher.publish(message)
        assert shift.rig.complaint(TRANSFORMER, words, shift.step).level == b"\1"
    assert "already removed" in shift.set(payload_file=shift.file).reason
    shift.flow(shift.wrenches)
    close(six(shift.wrenches[-1]), 0)


def test_touch_and_ready_follow_the_contact_the_sensor_and_the_poses(shift):
    touch, ready = shift.flag("touch"), shift.flag("ready")

    def says(flag, value, each=shift.step):
        shift.rig.until(lambda: flag and flag[-1].data == value, each, period=0.01)

    node = shift.start("transformer", touch={"force": 5}, input={"force_range": 200})
    says(ready, False, None)
    says(ready, True)
    for contact in (push(6), push(0, 0, 250)):
        shift.contact = contact
        says(touch, True)
        shift.contact = push(0)
        says(touch, False)
    assert [each.data for each in touch] == [False, True, False, True, False]
    says(ready, False, None)
    says(ready, True)
    shift.has_poses = False
    says(ready, False)
    shift.has_poses = True
    says(ready, True)
    assert node.stop() == 0
    says(ready, False, None)


def test_a_touch_that_outlasts_its_push_is_explained_in_the_diagnostics(shift):
    touch = shift.flag("touch")
    shift.start("transformer", touch={"force": 5})
    shift.flow(shift.wrenches)
    shift.contact = push(40)
    shift.rig.until(lambda: touch and touch[-1].data, shift.step)
    shift.contact = push(4)
    shift.rig.complaint(TRANSFORMER, "If the tool is free, tare", shift.step)


def test_outputs_come_and_go_and_their_conventions_follow(shift):
    rig, topic = shift.rig, f"{TRANSFORMER}/far/wrench"
    shift.start("transformer")
    shift.contact, shift.angle, far = push(0, 0, 2), 0.0, rig.collect_fast(WrenchStamped, topic)
    shift.flow(shift.wrenches)
    refusal = shift.set(**{"outputs.far.about": "bsae", "low_pass_hz": 10})
    assert (refusal.successful, "Did you mean 'base'" in refusal.reason) == (False, True)
    assert "read-only" in shift.set(tf_timeout=1.0).reason
    assert "No such file" in shift.set(payload_file="absent.yaml").reason
    assert shift.set(**{"outputs.far.about": "base", "outputs.far.dead_band": [1, 0]}).successful
    shift.flow(far)
    close(six(far[0]), push(0, 0, 1, 0, -1))
    assert "low_pass_hz" not in rig.convention(topic, about="base", dead_band=[1, 0])
    assert shift.set(low_pass_hz=10).successful
    assert rig.convention(topic, shift.step, low_pass_hz=10)
    assert shift.set(**{"outputs.far.about": None, "outputs.far.dead_band": None}).successful
    shift.until(lambda: not rig.node.count_publishers(topic))
    names = shift.call("list_parameters", ListParameters).result.names
    assert not [name for name in names if name.startswith("outputs.")]
    assert shift.set(target_frames=["tool", "tcp"], **{"outputs.far.axes": "base"}).successful
    shift.flow(far, rig.collect_fast(WrenchStamped, f"{TRANSFORMER}/tcp/wrench"))


def test_statics_follows_the_drift_sample_for_sample(on_model):
    shift = on_model
    shift.zero = BIAS + push(0, 0, 1.5)
    shift.start("transformer", drift={"rate": 0.5, "limit": 1})
    shift.start("statics")
    shift.until_statics_follows()
    shift.catch_up(shift.wrenches, shift.external)
    start = shift.flow(shift.wrenches, shift.external)
    shift.until(
        lambda: "drift limit" in "".join(s.message for s in shift.rig.statuses[TRANSFORMER])
    )
    shift.flow(shift.wrenches, shift.external, seconds=1.1)
    forces = {stamp_of(each): each.wrench.force.z for each in shift.wrenches}
    pairs = [
        (forces[s], m.effort[0]) for m in shift.external if start < (s := stamp_of(m)) in forces
    ]
    close([torque for _, torque in pairs], [-0.5 * force for force, _ in pairs])
    close(pairs[-1][0], 0.5)


def test_no_step_of_the_drift_waits_for_a_tick_in_a_fast_simulation(rig):
    shift, tools = Shift(rig, "model", wrenches_a_pose=1), []
    rig.node.create_subscription(String, f"{TRANSFORMER}/tool", tools.append, latched(100))
    shift.zero = BIAS + push(0, 0, 1.5)
    shift.start("transformer", drift={"rate": 0.01})
    shift.until(lambda: tools and json.loads(tools[-1].data)["drift"])
    start = shift.flow(shift.wrenches)
    for _ in range(20):  # two seconds each, as fast as the node answers
        for _ in range(10):
            shift.time += 190 * MS
            shift.step()
        rig.until(lambda: stamp_of(shift.wrenches[-1]) == shift.time, period=0.001)
    rig.until(lambda: json.loads(tools[-1].data)["stamp_ns"] > shift.time - 1000 * MS)
    messages = [json.loads(each.data) for each in tools]
    stamps = {state["stamp_ns"] for each in messages for state in (each, *each["earlier"])}
    assert np.diff(sorted(stamp for stamp in stamps if stamp > start)).max() < 700 * MS


def test_the_manuals_file_for_two_arms_keeps_them_apart(rig):
    manual = (ROOT / "docs" / "changing_cell.md").read_text()
    (file := rig.folder / "arms.yaml").write_text(
        re.search(r"yaml two arms\n(.*?)```", manual, re.S)[1]
    )
    tools = {}
    for side in ("left", "right"):
        rig.latch(f"/{side}/robot_description", URDF)
        rig.start(
            "transformer", "--params-file", str(file), "-r", f"__ns:=/{side}", pose_source="model"
        )
        tools[side] = rig.collect(String, f"/{side}/wrench_transformer/tool", LATCHED)
    rig.publisher(InertiaStamped, "/left/held_part", LATCHED).publish(
        part_message(0, 1, "left/tcp")
    )
    rig.until(lambda: all(tools.values()) and json.loads(tools["left"][-1].data)["part"])
    right = json.loads(tools["right"][-1].data)
    assert (right["part"], right["outputs"]) == (
        None,
        ["/right/wrench_transformer/right/base/wrench"],
    )


def test_predicted_poses_need_no_wait_and_their_error_is_shown(shift):
    shift.speed = 1.0
    for entry in ("transformer", "statics"):
        shift.start(entry, pose_time="predict")
    shift.flow(shift.wrenches, shift.external, seconds=0.2)

    def errors():
        statuses = (shift.rig.statuses[node][-1:] for node in (TRANSFORMER, STATICS))
        shown = [
            v.value for each in statuses for s in each for v in s.values if "prediction" in v.key
        ]
        return len(shown) == 2 and all(shown) and shown

    assert all(float(each.split()[0]) < 1e-6 for each in shift.until(errors))
    shift.has_poses = False
    shift.step()
    heard = shift.wrenches, shift.external
    shift.rig.until(lambda: all(stamp_of(each[-1]) == shift.time for each in heard))
    close([*six(shift.wrenches[-1]), *shift.external[-1].effort], 0, 1e-6)
    assert shift.rig.convention(f"{TRANSFORMER}/tool/wrench", pose_predicted=True)
