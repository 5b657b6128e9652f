"""The wait of statics for `~/tool`. The test makes the time and calls the callbacks itself."""

import json

import pytest

from support import close, require
from support.wrist import (
    BIAS,
    BOX,
    BOX_IN_TCP,
    GRIPPER,
    URDF,
    Wrist,
    holding_torque,
    tool_text,
    weight,
)

require("rclpy")
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from support.rig import MS, joint_message, wrench_message
from wrench_tools.nodes import tool_follower
from wrench_tools.nodes.main import ros
from wrench_tools.nodes.statics import StaticsNode

ANGLE, SAMPLES = 0.3, 20


class Statics:
    """A new node with the gripper's payload file. Its first samples have the box in them too."""

    def __init__(self, monkeypatch):
        self.seconds, self.results = 0.0, []
        monkeypatch.setattr(tool_follower, "monotonic", lambda: self.seconds)
        self.node = StaticsNode()
        self.node.publish = self.results.extend
        self.give("/robot_description", String(data=URDF))
        reading = weight(ANGLE, GRIPPER, BOX) + BIAS
        for stamp in range(200_000 * MS, (200_000 + SAMPLES) * MS, MS):
            self.give("/joint_states", joint_message(stamp, {"tilt": ANGLE}))
            self.give("/wrench", wrench_message(stamp, "tool", reading))

        self.node.work()

    def give(self, topic, message):
        [reader] = [each for each in self.node.node.subscriptions if each.topic_name == topic]
        reader.callback(serialize_message(message) if reader.raw else message)

    def external_torques_at(self, seconds):
        self.seconds = seconds
        self.node.work()
        return [each.torques[0] for each in self.results if each.name == "external"]


@pytest.fixture
def wrist(tmp_path):
    return Wrist(tmp_path)


@pytest.fixture
def statics(wrist, monkeypatch):
    parameters = f"payload_file:={wrist.file}", "pose_source:=model", "input.convention:=ignore"
    with ros(["--ros-args", *(word for each in parameters for word in ("-p", each))]):
        statics = Statics(monkeypatch)
        yield statics
        statics.node.node.destroy_node()


def test_the_first_samples_wait_for_the_tool_state(statics, wrist):
    assert statics.external_torques_at(1.4) == []
    wrist.pipeline.hold(BOX_IN_TCP)
    state = json.loads(tool_text(wrist.pipeline)) | {"node": ""}  # so it shares no contact
    statics.give("/wrench_transformer/tool", String(data=json.dumps(state)))
    close(statics.external_torques_at(1.4), [0] * SAMPLES)


@pytest.mark.parametrize(("has_publisher", "wait"), [(False, 1.5), (True, 2.5)])
def test_the_wait_ends_if_no_tool_state_comes(statics, monkeypatch, has_publisher, wait):
    monkeypatch.setattr(statics.node.node, "count_publishers", lambda topic: int(has_publisher))
    assert statics.external_torques_at(wait - 0.1) == []
    close(statics.external_torques_at(wait + 0.1), [-holding_torque(ANGLE, BOX)] * SAMPLES)
