"""Held parts, weighing, tool changes and the tare, against the closed form of a tilting wrist."""

import re
from math import nan, sin
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import close
from support.wrist import (
    BIAS,
    BOX,
    BOX_IN_TCP,
    DRILL,
    GRIPPER,
    MS,
    URDF,
    Wrist,
    holding_torque,
    push,
    save_tool,
    weight,
)
from wrench_tools import Payload, Pipeline, Wrench, WrenchToolsError
from wrench_tools.tool.state import Body

NOTHING = np.zeros(6)


@pytest.fixture
def wrist(tmp_path):
    wrist = Wrist(tmp_path)
    close(wrist.step(), NOTHING)
    return wrist


def inertia_message(mass, frame="tcp", ixx=0.0, x=0.0):
    header = SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id=frame)
    tensor = dict.fromkeys(("ixy", "ixz", "iyy", "iyz", "izz"), 0.0)
    inertia = SimpleNamespace(m=mass, com=SimpleNamespace(x=x, y=0, z=0), ixx=ixx, **tensor)
    return SimpleNamespace(header=header, inertia=inertia)


def test_a_part_holds_from_its_stamp_and_in_every_pose(wrist):
    picked, placed = wrist.time + 20 * MS, wrist.time + 50 * MS
    wrist.pipeline.hold(BOX_IN_TCP, picked)
    wrist.pipeline.hold(Payload("tcp", 0, (0, 0, 0)), placed)
    assert (wrist.pipeline.tool["part"], len(wrist.pipeline.tool["upcoming"])) == (None, 2)
    for _ in range(15):
        wrist.angle += 0.3
        is_held = picked <= wrist.time + wrist.period < placed
        wrist.bodies = [GRIPPER, BOX] if is_held else [GRIPPER]
        close(wrist.step(), NOTHING)
        assert ("part_removed" in wrist.results[0].label.notes) == is_held


def test_a_part_with_a_past_stamp_reaches_the_samples_that_still_wait(tmp_path):
    wrist = Wrist(tmp_path, tf_timeout=60)
    wrist.step()
    for k, bodies in enumerate([[GRIPPER], [GRIPPER, BOX]], 1):
        reading = Wrench.from_vector(BIAS + weight(0, *bodies), "force_torque")
        assert not wrist.pipeline.add_wrench(wrist.time + k * MS, "tool", reading)
    wrist.pipeline.hold(BOX_IN_TCP, wrist.time + 2 * MS)
    results = wrist.pipeline.add_joint_state(wrist.time + 5 * MS, {"tilt": 0})
    close([each.wrench.as_vector("force_torque") for each in results], [NOTHING] * 2)


def test_a_part_needs_no_payload_where_the_driver_removes_the_tool(tmp_path):
    wrist = Wrist(tmp_path, payload_file="", input={"weight": "removed"})
    wrist.bodies, wrist.zero, wrist.angle = [BOX], NOTHING, 1.0
    wrist.pipeline.hold(BOX_IN_TCP)
    close(wrist.step(), NOTHING)


@pytest.mark.parametrize("has_payload", [False, True])
def test_statics_carries_the_part_and_takes_it_for_no_contact(tmp_path, has_payload):
    (tmp_path / "arm.urdf").write_text(URDF)
    config = {"payload_file": save_tool(tmp_path / "t.yaml", GRIPPER) if has_payload else ""}
    pipeline = Pipeline(config, node="wrench_statics", urdf=tmp_path / "arm.urdf")
    tool, zero = (GRIPPER, BIAS) if has_payload else ((1, (0, 0, 0)), NOTHING)
    pipeline.hold(BOX_IN_TCP)
    results = pipeline.add_joint_state(MS, {"tilt": 0.4})
    reading = Wrench.from_vector(zero + weight(0.4, tool, BOX), "force_torque")
    results += pipeline.add_wrench(MS, "tool", reading)
    load = holding_torque(0.4, tool, BOX)
    close([each.torques[0] for each in results], [load, 0, load])


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (inertia_message(-1), "negative"),
        (inertia_message(nan), "mass"),
        (inertia_message(1, x=nan), "com"),
        (inertia_message(1, ixx=1), "principal inertias"),
        (inertia_message(1, ""), "frame_id is empty"),
        (inertia_message(1, "base"), "not fixed"),
        (inertia_message(0, "base"), "not fixed"),
        (inertia_message(1, "tpc"), "Did you mean 'tcp'"),
    ],
)
def test_a_bad_part_changes_nothing_and_is_reported(wrist, message, words):
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.bodies.append(BOX)
    wrist.pipeline.add_message(message)
    close(wrist.step(), NOTHING)
    assert words in wrist.pipeline.take_problems()[0]


def test_a_part_that_came_before_the_first_wrench_is_checked_then(tmp_path):
    wrist = Wrist(tmp_path, payload_file="")
    wrist.pipeline.add_message(inertia_message(1, "base"))
    close(wrist.step(), wrist.reading)
    assert "not fixed" in wrist.pipeline.take_problems()[0]


def test_a_part_from_another_clock_is_reported(wrist):
    wrist.pipeline.hold(BOX_IN_TCP, 1_700_000_000 * 10**9)
    assert "stamp 0" in wrist.pipeline.take_problems()[0]


def test_a_part_stays_when_time_goes_back(wrist):
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.bodies.append(BOX)
    wrist.run(0.1)
    wrist.time -= 50 * 10**9
    close(wrist.step(), NOTHING)


@given(st.lists(st.floats(-1, 1), min_size=6, max_size=6), st.floats(0, 5), st.floats(0.1, 5))
def test_two_bodies_join_as_in_pinocchio(points, first, second):
    import pinocchio

    bodies = [(first, points[:3], np.diag([1.0, 2, 2])), (second, points[3:], np.eye(3))]
    ours = Body.joined(*(Body(m, tuple(c), tuple(i.ravel())) for m, c, i in bodies))
    a, b = (pinocchio.Inertia(m, np.array(c), i) for m, c, i in bodies)
    close(
        [ours.mass, *ours.com, *ours.inertia], [(a + b).mass, *(a + b).lever, *(a + b).inertia.flat]
    )


def test_one_pose_weighs_the_part_and_a_second_completes_its_centre(wrist):
    wrist.bodies.append(BOX)
    first = wrist.ask(wrist.pipeline.weigh)
    assert first.success
    assert "0.5000 ± 0.0000 kg" in first.message
    assert "only two coordinates" in first.message
    close(wrist.step(), NOTHING)
    wrist.angle = 0.1
    assert "only two coordinates" in wrist.ask(wrist.pipeline.weigh).message
    wrist.angle = 1.0
    assert "All three" in wrist.ask(wrist.pipeline.weigh).message
    close(wrist.pipeline.tool["part"]["com"], BOX[1])
    wrist.angle = -2.0
    close(wrist.step(), NOTHING)
    wrist.pipeline.release()
    close(wrist.step(), weight(-2, BOX))


@pytest.mark.parametrize("is_released", [False, True])
def test_the_next_part_is_not_mixed_with_the_last(wrist, is_released):
    wrist.bodies = [GRIPPER, BOX]
    wrist.ask(wrist.pipeline.weigh)
    if is_released:
        wrist.pipeline.release()
    mass = 0.5 if is_released else 0.8
    wrist.bodies, wrist.angle = [GRIPPER, (mass, (0, 0, 0.1))], 1.0
    assert "only two" in wrist.ask(wrist.pipeline.weigh).message
    close(wrist.pipeline.tool["part"]["mass"], mass)


def test_under_noise_the_intervals_hold_the_part(tmp_path):
    wrist, hits = Wrist(tmp_path, noise=0.2), []
    wrist.bodies.append(BOX)
    for _ in range(40):
        wrist.pipeline.release()
        for wrist.angle in (0.2, 1.4):
            words = wrist.ask(wrist.pipeline.weigh).message
        mass, error, *com, com_error = map(float, re.findall(r"-?\d+\.\d+", words))
        hits.append([abs(mass - 0.5) <= error, np.abs(np.subtract(com, BOX[1])).max() <= com_error])
        assert error < 0.03
    assert np.mean(hits, axis=0).min() >= 0.95


@pytest.mark.parametrize(
    ("parameters", "bodies", "contact", "words"),
    [
        ({}, [], 0, "no part is found"),
        ({}, [BOX], 4, "across gravity"),
        ({"payload_file": ""}, [BOX], 0, "payload_file"),
        ({"gravity": [0, 0, 0]}, [BOX], 0, "gravity is zero"),
    ],
)
def test_a_weighing_that_cannot_be_right_is_refused(tmp_path, parameters, bodies, contact, words):
    wrist = Wrist(tmp_path, **parameters)
    wrist.bodies, wrist.contact = [GRIPPER, *bodies], push(contact)
    answer = wrist.ask(wrist.pipeline.weigh)
    assert (answer.success, wrist.pipeline.tool["part"]) == (False, None)
    assert words in answer.message


@pytest.mark.parametrize("frame", ["tool", "tcp"])
@pytest.mark.parametrize("is_tared", [False, True])
def test_a_tool_change_keeps_a_measured_zero_and_else_takes_the_files(
    wrist, tmp_path, is_tared, frame
):
    wrist.pipeline.hold(BOX_IN_TCP)
    wrist.bodies.append(BOX)
    drill, bias = DRILL, push(0, 0, 7)
    if frame == "tcp":
        drill = 2.5, (0, -0.03, -0.1)
    wrist.zero = BIAS + push(3, 4)
    if is_tared:
        assert "5.00 N" in wrist.ask(wrist.pipeline.tare).message
    else:
        wrist.zero = bias
    wrist.pipeline.set_parameters(
        {"payload_file": save_tool(tmp_path / "d.yaml", drill, bias, frame)}
    )
    wrist.bodies, wrist.angle = [DRILL, BOX], 2.0
    close(wrist.step(), NOTHING)
    wrist.pipeline.clear_tare()
    close(wrist.step(), wrist.zero - bias)


def test_a_tare_that_holds_the_tools_weight_does_not_outlast_the_first_payload(tmp_path):
    wrist = Wrist(tmp_path, payload_file="")
    wrist.ask(wrist.pipeline.tare)
    wrist.pipeline.set_parameters({"payload_file": wrist.file})
    wrist.angle = 1.0
    close(wrist.step(), NOTHING)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        ("mass: [", "not valid YAML"),
        ("{schema: 1, frame: tol, mass: 1, com: [0, 0, 0]}", "Did you mean 'tool'"),
        ("{schema: 1, frame: base, mass: 1, com: [0, 0, 0]}", "not fixed"),
    ],
)
def test_a_bad_payload_file_changes_nothing(wrist, tmp_path, content, words):
    if content:
        (tmp_path / "new.yaml").write_text(content)
    with pytest.raises(WrenchToolsError, match=words):
        wrist.pipeline.set_parameters({"payload_file": tmp_path / "new.yaml", "low_pass_hz": 1})
    wrist.step()
    wrist.contact = push(1)
    close(wrist.step(), push(1))


@pytest.mark.parametrize(
    "contact",
    [
        lambda t: push(8 * t),
        lambda t: push(0, 3 * sin(20 * t)),
        lambda t: push(0, 0, 5 * (t > 0.2)),
        lambda t: push(0, 0, 0, t),
    ],
    ids=["ramp", "swing", "step", "torque"],
)
def test_a_tare_is_refused_while_the_force_is_unsteady(tmp_path, contact):
    wrist = Wrist(tmp_path, noise=0.1)
    start = wrist.time

    def press():
        wrist.contact = contact((wrist.time - start) / 1e9)

    assert "unsteady" in wrist.ask(wrist.pipeline.tare, press).message
    assert wrist.pipeline.tool["tare"] is None


@pytest.mark.parametrize(("period", "noise"), [(2 * MS, 1.5), (10 * MS, 0.3), (100 * MS, 0.05)])
def test_noise_alone_does_not_stop_a_tare(tmp_path, period, noise):
    wrist = Wrist(tmp_path, period, noise)
    assert all(wrist.ask(wrist.pipeline.tare).success for _ in range(20))


def test_only_one_measurement_runs_at_a_time(wrist):
    first, second = wrist.pipeline.tare(), wrist.pipeline.weigh()
    assert (first.done, second.done, "under way" in second.message) == (False, True, True)


def test_an_announced_part_outlasts_a_wrong_stamp_and_a_message_out_of_order(wrist):
    picked, placed = wrist.time + 100 * MS, wrist.time + 200 * MS
    wrist.pipeline.hold(Payload("tcp", 0, (0, 0, 0)), placed)
    wrist.pipeline.hold(BOX_IN_TCP, picked)
    wrist.pipeline.add_wrench(wrist.time + 3600 * 10**9, "tool", Wrench())
    for _ in range(50):
        is_held = picked <= wrist.time + wrist.period < placed
        wrist.bodies = [GRIPPER, BOX] if is_held else [GRIPPER]
        close(wrist.step(), NOTHING)


def test_a_stamped_part_holds_for_wrenches_without_stamps(wrist):
    wrist.pipeline.hold(BOX_IN_TCP, wrist.time + MS)
    wrist.pipeline.add_wrench(0, "tool", Wrench())
    assert wrist.pipeline.tool["part"]["mass"] == 0.5


def test_a_first_payload_must_be_on_the_tool_too(tmp_path):
    wrist = Wrist(tmp_path, payload_file="")
    wrist.step()
    with pytest.raises(WrenchToolsError, match="not fixed"):
        wrist.pipeline.set_parameters(
            {"payload_file": save_tool(tmp_path / "d.yaml", DRILL, frame="base")}
        )


def test_a_tare_is_refused_if_the_sensor_saturates(tmp_path):
    wrist = Wrist(tmp_path, input={"force_range": 100})
    wrist.contact = push(300)
    assert "saturated" in wrist.ask(wrist.pipeline.tare).message
