"""The same spoiled streams go to the live node's callbacks and, as a bag, to `process`."""

import json
from math import cos, sin

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import close, require, urdfs
from wrench_tools import Payload, Wrench, process, read_recording

require("rclpy", "rosbags")
from support.bags import START, Recorder
from wrench_tools.nodes.main import ros
from wrench_tools.nodes.statics import StaticsNode
from wrench_tools.nodes.transformer import TransformerNode
from wrench_tools.offline import replay

STREAMS = st.sampled_from(["wrench", "pose"])
FAULTS = st.one_of(
    st.tuples(st.just("late"), STREAMS, st.sampled_from([0, 0.004, 0.025, 0.2, -1000])),
    st.tuples(st.just("step"), st.sampled_from([-0.03, -0.08, -0.3, -50, 0.4]), st.integers(-3, 3)),
    st.tuples(st.just("own clock"), STREAMS, st.sampled_from([-0.3, 0.02])),
    st.tuples(st.just("parent"), st.sampled_from(["arm", "rack"]), st.booleans()),
    st.tuples(st.just("bad pose")),
    st.tuples(st.just("nan")),
)
STORIES = st.lists(st.tuples(FAULTS, st.integers(1, 40)), min_size=2, max_size=8)


class Story:
    """A turntable that swings, so that any other pair of poses gives other numbers."""

    def __init__(self, source, faults):
        self.bag, self.source, self.ticks, self.logged = Recorder(), source, 0, 0
        self.clocks, self.mount = {"wrench": 100.003, "pose": 100.0}, ("arm", True)
        self.bag.text("/robot_description", urdfs.turntable())
        self.place(100.0)
        self.run(5)
        for (kind, *details), ticks in faults:
            getattr(self, kind.replace(" ", "_"))(*details)
            self.run(ticks)

    def run(self, ticks, streams=("pose", "wrench")):
        for _ in range(ticks):
            self.ticks += 1
            for stream in streams:
                self.clocks[stream] += 0.01
                if stream == "wrench" or self.ticks % 2:
                    getattr(self, stream)(self.clocks[stream])

    def late(self, stream, seconds):
        getattr(self, stream)(self.clocks[stream] - seconds)

    def step(self, seconds, lag):
        first, second = ("pose", "wrench") if lag > 0 else ("wrench", "pose")
        self.clocks[first] += seconds
        self.run(abs(lag))
        self.clocks[second] += seconds

    def own_clock(self, stream, seconds):
        self.clocks[stream] += seconds

    def parent(self, parent, static):
        self.mount = parent, static
        self.place(self.clocks["pose"])

    def bad_pose(self):
        self.pose(self.clocks["pose"] + 0.001, np.nan)

    def nan(self):
        self.wrench(self.clocks["wrench"] + 0.001, np.nan)

    def wrench(self, time, fx=10.0):
        values = [(fx, sin(self.logged), 3.0, 0.1, 0.2, cos(self.logged))]
        self.bag.wrenches([time], values, "flange", late=self._delay(time))

    def pose(self, time, spoil=0.0):
        angle = sin(9 * time) + self.logged / 300
        if self.source == "model":
            self.bag.joint_states([time], ["turn"], [[angle + spoil]], late=self._delay(time))
            return
        self._transform(time, "base", "arm", angle, spoil)
        self._transform(time, "base", "rack", -angle, 2.0)
        if not self.mount[1]:
            self.place(time)

    def place(self, time):
        if self.source == "tf2":
            topic = "/tf_static" if self.mount[1] else "/tf"
            self._transform(time, self.mount[0], "flange", 0.3, 0.5 + self.logged / 999, topic)

    def _transform(self, time, parent, child, yaw, x, topic="/tf"):
        R = [[cos(yaw), -sin(yaw), 0], [sin(yaw), cos(yaw), 0], [0, 0, 1]]
        self.bag.transforms([time], [R], [(x, 0.0, 0.3)], parent, child, topic, self._delay(time))

    def _delay(self, time):
        self.logged += 1
        return self.logged / 1000 - time


def live(kind, config, bag):
    """Return what the node would publish. Only DDS and the wall clock are left out."""
    with ros(["--ros-args", "--params-file", str(config)]):
        node, results = kind(), []
        node.publish, node.read_clock = results.extend, lambda: None
        node.cell.tool.is_awaited = False
        callbacks = {each.topic_name: each for each in node.node.subscriptions}
        for node.clock.now, topic, message in bag.messages:
            if subscription := callbacks.get(topic):
                data = bytes(bag.store.serialize_cdr(message, message.__msgtype__))
                subscription.callback(data if subscription.raw else message)
        node.clock.now += 10**12
        node.work()
        node.node.destroy_node()
    return results


@pytest.mark.parametrize("pose_time", ["stamp", "latest"])
@pytest.mark.parametrize(
    ("kind", "source"),
    [(TransformerNode, "tf2"), (TransformerNode, "model"), (StaticsNode, "model")],
    ids=["tf2", "model", "statics"],
)
def test_no_output_differs(tmp_path_factory, monkeypatch, kind, source, pose_time):
    require(*["tf2"] * (source == "tf2"))
    monkeypatch.setattr(replay, "_MOST_MESSAGES", 37)
    folder = tmp_path_factory.mktemp("cell")
    Payload("flange", 2, (0, 0.1, 0.1), Wrench((1, 2, 3))).save(folder / "tool.yaml")
    parameters = {"pose_source": source, "pose_time": pose_time, "low_pass_hz": 20.0}
    parameters |= {"payload_file": str(folder / "tool.yaml"), "gravity": [0.0, -9.0, 0.0]}
    parameters |= {"input": {"convention": "ignore", "delay": 0.001}}
    name, outputs = "wrench_statics", ["external", "holding"]
    if kind is TransformerNode:
        name, outputs = "wrench_transformer", ["base", "flange", "turned"]
        parameters |= {"target_frames": outputs[:2], "outputs": {"turned": {"axes": "base"}}}
    (config := folder / "cell.yaml").write_text(json.dumps({name: {"ros__parameters": parameters}}))
    monkeypatch.setattr("wrench_tools.nodes.clock.NodeClock.stamp_now", lambda clock: clock.now)

    @settings(max_examples=25)
    @given(STORIES)
    def check(faults):
        bag = Story(source, faults).bag
        results = live(kind, config, bag)
        done = process(read_recording(bag.save(tmp_path_factory.mktemp("bag"))), config)
        for output in outputs:
            ours, theirs = [each for each in results if each.name == output], done[output]
            assert [each.stamp - START for each in ours] == (theirs.stamp - START).tolist()
            close([numbers(each) for each in ours], numbers(theirs), 1e-6)

    check()


def numbers(result):
    return result.torques if hasattr(result, "torques") else result.wrench.as_vector("force_torque")
