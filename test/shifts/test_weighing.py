"""A part that is weighed in one pose and then tilted, the next part, and an arm without a file."""

import json
import re

import numpy as np
import pytest

from support import close, require
from support.simulated import save
from support.verbs import json_of, refusal_of, text_of
from support.wrist import BIAS, BOX, BOX_IN_TCP, GRIPPER, MS, URDF, Wrist, push, tool_text, weight
from wrench_tools import Pipeline, WrenchToolsError, process, read_recording
from wrench_tools.tool.text import ToolMessage

TOUCH = {"force": 5.0, "torque": 0.2}


class Tilting(Wrist):
    """It has weighed a part at the angle 0. `errors` are what the outputs add to the contact."""

    def __init__(self, folder, part=BOX, period=5 * MS, noise=0.0, resolution=0.0, **parameters):
        super().__init__(folder, period, noise, **{"touch": TOUCH, **parameters})
        self.errors, self.touches, self._resolution = [], [], resolution
        self.answer = self.weigh(part)
        self.hold_still(0.2)
        self.errors, self.touches = [], []

    def step(self):
        if self._resolution:
            exact = weight(self.angle, *self.bodies)
            step = self._resolution * np.repeat([1, 0.05], 3)
            self.zero = BIAS + np.round(exact / step) * step - exact
        output = super().step()
        self.errors.append(output - self.contact)
        self.touches.append(self.pipeline.touch)
        return output

    def weigh(self, part):
        self.bodies = [GRIPPER, part]
        return self.ask(self.pipeline.weigh).message

    def hold_still(self, seconds=0.5):
        return self.run(seconds)[-1]

    def tilt(self, angle, seconds=1.0, contact=None):
        """`contact` is a function of the share of the time."""
        start = self.angle
        for share in np.linspace(0, 1, round(seconds * 1e9 / self.period) + 1)[1:]:
            self.angle = start + (angle - start) * (1 - np.cos(np.pi * share)) / 2
            self.contact = contact(share) if contact else self.contact
            self.step()

    @property
    def part(self):
        return self.pipeline.tool["part"]

    @property
    def worst_torque(self):
        return np.linalg.norm(np.array(self.errors)[:, 3:], axis=1).max()


def test_a_guess_has_no_interval_and_is_in_the_tool_state(tmp_path):
    wrist = Tilting(tmp_path)
    assert "guess" in wrist.answer
    assert re.findall(r"± \S+ (\w+)", wrist.answer) == ["kg"]
    part = ToolMessage.from_json(tool_text(wrist.pipeline)).present.part
    close(np.abs(part.guess), (0, 0, 1))


@pytest.mark.parametrize(
    ("sensor", "seconds", "most"),
    [
        ({}, 1, 0.012),
        ({}, 0.005, 0.012),
        ({}, 15, 0.012),
        ({"noise": 0.05}, 1, 0.03),
        ({"noise": 0.05, "period": MS}, 0.3, 0.03),
        ({"noise": 0.05, "period": 100 * MS}, 2, 0.03),
        ({"noise": 0.5}, 1, 0.12),
        ({"resolution": 0.25}, 1, 0.08),
        ({"noise": 0.05, "part": (8.0, (0.1, 0.05, 0.4))}, 1, 0.12),
        ({"noise": 0.05, "part": (0.1, (0, 0.02, -0.2))}, 1, 0.03),
        ({"noise": 0.05, "drift": {"rate": 0.05}, "low_pass_hz": 30}, 1, 0.03),
    ],
    ids=str,
)
def test_the_first_free_tilt_completes_the_centre(tmp_path, sensor, seconds, most):
    wrist = Tilting(tmp_path, **sensor)
    wrist.tilt(1.2, seconds)
    wrist.hold_still()
    assert "guess" not in wrist.part
    close(wrist.part["com"], sensor.get("part", BOX)[1], 0.005)
    assert "part completed" in " ".join(wrist.pipeline.take_problems())
    wrist.tilt(-1.5)
    assert wrist.worst_torque < most
    assert (any(wrist.touches), wrist.pipeline.dropped) == (False, {})
    assert "part's centre" not in [stage.name for stage in wrist.pipeline.stages]


@pytest.mark.parametrize("contact", [push(8, 0, 0, 0, 2), push(0, 0, 5.5), push(0, 0, 0, 0, -0.4)])
@pytest.mark.parametrize("start", [0, 0.3])
@pytest.mark.parametrize("rise", [0.001, 0.1])
def test_a_contact_during_the_tilt_is_not_taken_for_the_centre(tmp_path, contact, start, rise):
    wrist = Tilting(tmp_path, noise=0.05)
    guess = wrist.part["com"]
    wrist.tilt(0.001, 0.5, lambda share: contact * (start == 0) * min(share / rise, 1))
    wrist.tilt(1.0, 1, lambda share: contact * np.clip((share - start) / rise + (not start), 0, 1))
    output = wrist.hold_still()
    assert "guess" in wrist.part
    if start:
        assert wrist.pipeline.touch
        # A pure torque shows as a contact from 0.03 N·m on, and the lever then grows fourfold.
        close(output[3:], contact[3:], 0.06 if any(contact[:3]) else 4 * 0.03)
    else:
        assert wrist.part["com"] == guess
    wrist.tilt(1.0, 0.3, lambda share: contact * (1 - share))
    if not any(contact[:3]):  # only another tilt can tell that a pure torque has ended
        wrist.tilt(0)
        wrist.tilt(1.0)
    close(wrist.hold_still()[3:], 0, 0.02)
    close(wrist.part["com"], BOX[1], 0.003)


def test_a_contact_at_rest_changes_nothing(tmp_path):
    wrist = Tilting(tmp_path, noise=0.05)
    part = wrist.part
    for contact in (push(0.8, 0, 0, 0, 0.2), push(0, 0, 0, 0.1), push(20, 0, 0, 0, 4)):
        wrist.tilt(0, 2, lambda share, most=contact: most * np.sin(np.pi * share))
    assert wrist.part == part


def test_the_part_that_is_announced_for_later_is_not_completed(tmp_path):
    wrist = Tilting(tmp_path)
    wrist.pipeline.hold(BOX_IN_TCP, wrist.time + 5000 * MS)
    upcoming = wrist.pipeline.tool["upcoming"]
    wrist.tilt(1.0)
    assert wrist.pipeline.tool["upcoming"] == upcoming


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("com", [(0.02, 0.08, 0.23), (0.07, -0.01, 0.23), (0.02, -0.01, 0.15)])
@pytest.mark.parametrize("way", ["swap, then tilt", "tilt, then swap", "tilt without a part"])
def test_a_second_part_of_equal_mass_is_not_mixed_with_the_first(tmp_path, way, com, noise):
    wrist, second = Tilting(tmp_path, noise=noise), (BOX[0], com)
    held = {"swap, then tilt": [second], "tilt, then swap": [BOX], "tilt without a part": []}[way]
    wrist.bodies = [GRIPPER, *held]
    wrist.hold_still(0.1)
    wrist.tilt(1.0)
    answer = wrist.weigh(second)
    if held == [second] and com[:2] == BOX[1][:2]:  # the first weighing holds for this part too
        assert "All three" in answer
    else:
        assert ("new part" in answer, "All three" in answer) == (True, False)
        wrist.tilt(0)
    close(wrist.hold_still()[3:], 0, 0.02)
    close(wrist.part["com"], com, 0.003)


@pytest.mark.parametrize("noise", [0.05, 0.5])
def test_the_same_part_is_never_new(tmp_path, noise):
    wrist = Tilting(tmp_path, noise=noise)
    for angle in wrist.rng.uniform(-2, 2, 10):
        wrist.tilt(angle, 0.3)
        assert "new part" not in wrist.weigh(BOX)
    close(wrist.part["com"], BOX[1], 0.003)


@pytest.mark.parametrize("source", ["model", "tf2"])
def test_running_nodes_and_process_complete_the_centre_and_notice_the_next_part(
    rig, tmp_path, source
):
    require("rosbags", *["tf2"] * (source == "tf2"))
    from support.bags import START, Recorder
    from support.cell import TRANSFORMER
    from support.rig import six, stamp_of
    from support.shift import Shift

    shift = Shift(rig, source, wrenches_a_pose=2)
    shift.bodies = [GRIPPER, BOX]
    shift.start("transformer", touch=TOUCH)
    shift.start("statics")
    shift.until_statics_follows()
    touch = shift.flag("touch")
    shift.catch_up(shift.wrenches, shift.external)
    assert "guess" in shift.call("weigh").message
    start = shift.flow(shift.wrenches, seconds=0.3)
    shift.until(lambda: touch and not touch[-1].data)
    changes, shift.speed = len(touch), 1.0
    shift.until(lambda: shift.angle > 1.2)
    shift.speed = 0.0
    shift.until(lambda: "guess" not in json.loads(shift.tools[-1].data)["part"])
    end = shift.flow(shift.wrenches, shift.external)
    live = {stamp_of(each): six(each) for each in shift.wrenches if start < stamp_of(each) < end}
    close(list(live.values()), 0, 0.012)
    close([each.effort for each in shift.external if stamp_of(each) > start], 0, 0.012)
    assert len(touch) == changes

    bag, times = Recorder(), [(stamp - START) / 1e9 for stamp in shift.sent]
    angles, readings, *_ = zip(*shift.sent.values(), strict=True)
    bag.text("/robot_description", URDF, times[0])
    bag.joint_states(times, ["tilt"], np.array(angles)[:, None])
    bag.wrenches(times, readings, "tool")
    for each in shift.tools:
        since = (json.loads(each.data)["stamp_ns"] - START) / 1e9
        bag.text(f"{TRANSFORMER}/tool", each.data, max(since + 0.02, times[0]))
    config = {"payload_file": shift.file, "target_frames": ["tool"], "compensate_inertia": False}
    done = process(read_recording(bag.save(tmp_path)), config)["tool"]
    offline = dict(zip(done.stamp.tolist(), done.wrench.as_vector("force_torque"), strict=True))
    close([offline[stamp] for stamp in live], list(live.values()), 1e-6)

    shift.bodies = [GRIPPER, (BOX[0], (0.02, 0.08, 0.23))]
    shift.flow(shift.wrenches)
    assert "new part" in shift.call("weigh").message


@pytest.fixture
def joints(tmp_path):
    """The seesaw stands level, and its motor holds 2 N·m more than its weight."""
    (urdf := tmp_path / "arm.urdf").write_text(URDF)
    holding = json_of("statics", urdf, "--arm-file urdf --joints tilt=0")["holding"]
    rows = np.tile([0, holding[0] + 2], (50, 1))
    names = "t tilt/position tilt/effort"
    return save(tmp_path / "joints.csv", names, np.arange(50) / 100, rows), urdf


def statics(arm_file="", **estimate):
    estimate = {"link": "tool", "force_only": True, **estimate}
    return {"wrench_statics": {"ros__parameters": {"estimate": estimate, "arm_file": arm_file}}}


@pytest.mark.parametrize(
    "estimate", [{}, {"effort": "whole"}, {"effort_is_torque": True}, {"effort_scale": 2.0}]
)
def test_whole_efforts_need_an_arm_file(joints, tmp_path, estimate):
    (table, urdf), config = joints, statics(**estimate)
    with pytest.raises(WrenchToolsError, match=r"arm_file is not.*'urdf'"):
        Pipeline(config, node="wrench_statics", urdf=urdf)
    (file := tmp_path / "cell.yaml").write_text(json.dumps(config))
    for verb, output in (("process", "out.csv"), ("report", "out.html")):
        arguments = verb, table, "--urdf", urdf, "--config", file, "-o", tmp_path / output
        assert "arm_file is not" in refusal_of(*arguments)


def test_an_exact_urdf_and_external_torques_need_none(joints, tmp_path):
    table, urdf = joints
    done = process(read_recording(table, urdf=urdf), statics("urdf"))
    close(done["estimated"].wrench.force[-1], (0, 0, 2 / 0.5), 1e-6)
    assert process(read_recording(table, urdf=urdf), statics(effort="external"))["estimated"]
    (file := tmp_path / "cell.yaml").write_text(json.dumps(statics("urdf")))
    text_of("report", table, "--urdf", urdf, "--config", file, "-o", tmp_path / "out.html")
    assert "estimated" in (tmp_path / "out.html").read_text()
