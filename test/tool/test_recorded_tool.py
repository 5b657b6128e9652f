"""A bag with `~/tool` gives the live numbers, however the changes fall between the node's ticks."""

import numpy as np
import pytest

from support import close, require
from support.wrist import BOX_IN_TCP, DRILL, MS, URDF, Wrist, push, save_tool
from wrench_tools import process, read_recording
from wrench_tools.pipeline.tool.text import ToolMessage

require("rosbags")
from support.bags import START, Recorder


class RecordedWrist(Wrist):
    """`tick` sends the tool state as the transformer does."""

    def __init__(self, folder):
        super().__init__(folder, drift={"rate": 0.1})
        self.folder, self.time, self.rows, self.texts = folder, START, [], []
        self.tick()

    def step(self):
        output = super().step()
        self.rows.append(((self.time - START) / 1e9, self.angle, self.reading, output))
        return output

    def tick(self):
        keeper = self.pipeline.keeper
        for entries in keeper.timeline.take_news(keeper.now):
            text = ToolMessage("/wrench", [], entries).to_json()
            self.texts.append((text, (self.time + MS - START) / 1e9))

    def check_the_bag(self):
        self.tick()
        bag, (times, angles, readings, live) = Recorder(), zip(*self.rows, strict=True)
        bag.text("/robot_description", URDF, 0)
        bag.joint_states(times, ["tilt"], np.array(angles)[:, None])
        bag.wrenches(times, readings, "tool")
        for text, logged in self.texts:
            bag.text("/wrench_transformer/tool", text, logged)
        outputs = process(read_recording(bag.save(self.folder)), self.config)
        close(outputs["tool"].wrench.as_vector("force_torque"), live)


def test_a_tare_keeps_its_time_when_a_step_of_the_drift_follows_it_at_once(tmp_path):
    wrist = RecordedWrist(tmp_path)
    wrist.zero = wrist.zero + push(3, 4)
    wrist.run(0.2)
    assert wrist.ask(wrist.pipeline.tare).success
    tared_at = wrist.pipeline.tool["stamp_ns"]
    while wrist.pipeline.tool["stamp_ns"] == tared_at:
        wrist.step()
    wrist.check_the_bag()


@pytest.mark.parametrize("seed", range(8))
def test_no_change_is_lost_between_two_ticks(tmp_path, seed):
    wrist, rng = RecordedWrist(tmp_path), np.random.default_rng(seed)
    pipeline, files = wrist.pipeline, [wrist.file, save_tool(tmp_path / "drill.yaml", DRILL)]
    changes = [
        pipeline.tare,
        pipeline.clear_tare,
        pipeline.release,
        lambda: pipeline.hold(BOX_IN_TCP, wrist.time + int(rng.integers(-50, 150)) * MS),
        lambda: pipeline.set_parameters({"payload_file": files[rng.integers(2)]}),
    ]
    wrist.zero = wrist.zero + push(0.2)
    for _ in range(20):
        for _ in range(4):
            wrist.run(rng.integers(1, 16) * 0.005)
            if rng.random() < 0.5:
                changes[rng.integers(len(changes))]()
        wrist.tick()
    wrist.check_the_bag()


def test_a_state_is_news_once_and_the_last_message_holds_the_present_state(tmp_path):
    wrist = Wrist(tmp_path)
    pipeline, keeper = wrist.pipeline, wrist.pipeline.keeper

    def parts_in_the_news():
        news = keeper.timeline.take_news(keeper.now)
        return [[state.part is not None for _, state in entries] for entries in news]

    wrist.run(0.1)
    pipeline.hold(BOX_IN_TCP, wrist.time + 20 * MS)
    assert parts_in_the_news() == [[False, True]]
    wrist.run(0.1)
    pipeline.release()
    assert parts_in_the_news() == [[True, False], [False]]
    assert parts_in_the_news() == [[False]]
