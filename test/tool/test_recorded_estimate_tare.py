"""`process` applies the tare of the estimated torques from the sample at which statics did."""

import numpy as np
import pytest

from support import close, require
from support.wrist import BIAS, GRIPPER, MS, URDF, holding_torque, save_tool, tool_text, weight
from wrench_tools import Pipeline, Wrench, process, read_recording
from wrench_tools.stages.torques.estimate import TORQUES

require("rosbags")
from support.bags import START, Recorder

ANGLE, EFFORT_ERROR, PERIOD = 0.3, 0.5, 10 * MS


class RecordedStatics:
    """An arm at rest. `live` has the estimated torque of each stamp."""

    def __init__(self, folder, has_sensor):
        (folder / "arm.urdf").write_text(URDF)
        parameters = {
            "payload_file": save_tool(folder / "tool.yaml", GRIPPER),
            "estimate": {"link": "tool", "effort": "whole", "force_only": True},
            "arm_file": "urdf",
        }
        self.config = {"wrench_statics": {"ros__parameters": parameters}}
        self.pipeline = Pipeline(self.config, node="wrench_statics", urdf=folder / "arm.urdf")
        self.bag, self.live, self.has_sensor = Recorder(), {}, has_sensor
        self.stamp, self.text = START, ""
        self.bag.text("/robot_description", URDF)

    def run(self, steps):
        effort, reading = (
            holding_torque(ANGLE, GRIPPER) + EFFORT_ERROR,
            weight(ANGLE, GRIPPER) + BIAS,
        )
        for _ in range(steps):
            time = (self.stamp - START) / 1e9
            if (text := tool_text(self.pipeline)) != self.text:
                self.text = text
                self.bag.text("/wrench_statics/tool", text, time + 0.025)  # it comes late
            self.stamp, time = self.stamp + PERIOD, time + PERIOD / 1e9
            columns = (np.array([each]) for each in (ANGLE, 0.0, effort))
            header = self.bag.header(time, "")
            state = self.bag.make("sensor_msgs/JointState", header, ["tilt"], *columns)
            self.bag.add(time, "/joint_states", state)
            results = self.pipeline.add_message(state)
            self.live |= {each.stamp: each.torques[0] for each in results if each.name == TORQUES}
            if self.has_sensor:
                self.bag.wrenches([time], [reading], "tool", late=1e-4)
                wrench = Wrench.from_vector(reading, "force_torque")
                self.pipeline.add_wrench(self.stamp, "tool", wrench)


@pytest.mark.parametrize("has_sensor", [False, True])
def test_a_tare_and_its_clearing_are_replayed(tmp_path, has_sensor):
    statics = RecordedStatics(tmp_path, has_sensor)
    statics.run(60)
    answer = statics.pipeline.tare()
    statics.run(100)
    assert answer.success
    close(statics.live[statics.stamp], 0)
    statics.pipeline.clear_tare()
    statics.run(30)
    close(statics.live[statics.stamp], -EFFORT_ERROR)

    recording = read_recording(statics.bag.save(tmp_path))
    offline = process(recording, statics.config)[TORQUES]
    assert offline.stamp.tolist() == list(statics.live)
    close(offline.torques[:, 0], list(statics.live.values()))
    ignored = process(recording, statics.config, ignore_tool=True)[TORQUES]
    close(ignored.torques, -EFFORT_ERROR)
