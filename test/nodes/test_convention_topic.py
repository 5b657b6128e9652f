"""An input's convention topic, which no sample may get ahead of."""

import pytest

from support import close, require
from wrench_tools import Convention

require("rclpy")
from std_msgs.msg import String

from support.cell import TRANSFORMER, Cell, in_base
from support.rig import LATCHED, six, wrench_message

BY_ROBOT = Convention("flange", "flange", "arm", "by_robot", weight="removed").to_json()


@pytest.fixture
def cell(rig):
    return Cell(rig, "model")


def test_the_convention_of_the_remapped_topic_is_obeyed(cell):
    cell.rig.latch("/ft/raw/convention", BY_ROBOT)
    cell.start("-r", "wrench:=/ft/raw", target_frames=["tcp"])
    messages = cell.output("tcp")
    cell.rig.until(
        lambda: messages, lambda: cell.rig.send("/ft/raw", wrench_message(1, "", (-10, 0, 0)))
    )
    close(six(messages[0]), (0, -10, 0, -2, 0, 0))
    facts = cell.rig.convention(f"{TRANSFORMER}/tcp/wrench")
    assert (facts["acts_on"], facts["weight"], facts["assumed"]) == ("arm", "removed", [])


@pytest.mark.parametrize("mode", ["auto", "required"])
def test_no_sample_is_converted_before_a_late_convention(cell, mode):
    if mode == "auto":
        cell.rig.publisher(String, "wrench/convention", LATCHED)
    cell.start(target_frames=["base"], input={"convention": mode})
    messages = cell.output("base")
    cell.rig.complaint(TRANSFORMER, "nothing has arrived on", lambda: cell.step((-10, 0, 0)))
    cell.rig.latch("wrench/convention", BY_ROBOT)
    cell.answer(messages, (-10, 0, 0))
    close([six(each) for each in messages], [in_base(0)] * len(messages))


@pytest.mark.parametrize(
    ("text", "words"),
    [(BY_ROBOT, "input.sign says that sign is 'on_robot'"), ("by_robot", "cannot be read")],
    ids=["contradicted", "unreadable"],
)
def test_a_bad_convention_stops_every_sample_until_it_is_mended(cell, text, words):
    cell.rig.latch("wrench/convention", text)
    cell.start(target_frames=["base"], input={"sign": "on_robot"})
    messages = cell.output("base")
    assert cell.rig.complaint(TRANSFORMER, words, cell.step).level == b"\2"
    assert not messages
    cell.rig.latch("wrench/convention", Convention("flange", "flange").to_json())
    close(six(cell.answer(messages)), in_base(0))


def test_a_convention_topic_can_be_ignored(cell):
    cell.rig.latch("wrench/convention", BY_ROBOT)
    cell.start(target_frames=["base"], input={"convention": "ignore"})
    close(six(cell.answer(cell.output("base"))), in_base(0))
