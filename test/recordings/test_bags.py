import json
import re

import numpy as np
import pytest

from support import close, urdfs
from support.bags import Recorder, read_bag
from support.simulated import Tool, tour
from support.verbs import json_of, refusal_of, run
from wrench_tools import Convention
from wrench_tools.offline import replay

RNG = np.random.default_rng(0)
TOOL, PATH = Tool.random(RNG), tour(RNG, 8)
TIMES = np.arange(0.005, 15, 0.01)


def toured(kind="mcap", factor=1):
    """The sensor hangs from a moving flange by a static transform that is logged late."""
    recorder, slow = Recorder(kind), np.arange(0, 15.1, 0.02)
    recorder.wrenches(TIMES, factor * TOOL.reading(PATH, TIMES))
    recorder.transforms(slow, *PATH(slow), child="flange")
    recorder.transforms([14], [np.eye(3)], [(0, 0, 0)], "flange", "sensor", "/tf_static")
    return recorder


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(replay, "_MOST_MESSAGES", 70)


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_each_kind_of_bag(tmp_path, kind):
    found = json_of("calibrate", toured(kind).save(tmp_path))
    close([found["mass"], *found["com"]], [TOOL.mass, *TOOL.com], 1e-3)


def test_a_recorded_convention_is_obeyed(tmp_path):
    recorder = toured(factor=-1e-3 * np.repeat([1, 1e6], 3))
    convention = Convention("sensor", "sensor", None, "by_robot", "kN", "N*mm")
    recorder.text("/wrench/convention", convention.to_json(), logged=9)
    bag = recorder.save(tmp_path)
    close(json_of("calibrate", bag)["mass"], TOOL.mass, 1e-3)
    assert "says 'by_robot'" in refusal_of("calibrate", bag, "--sign on_robot")


def test_several_wrench_topics_are_listed(tmp_path):
    recorder = toured()
    recorder.wrenches([1], [np.zeros(6)], topic="/other")
    bag = recorder.save(tmp_path)
    assert "'/other', '/wrench'. Choose one with --topic" in refusal_of("doctor", bag)
    assert json_of("doctor", bag, "--topic wrench")["sign"] == "on_robot"


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1"])
def test_a_cut_off_bag_says_how_far_it_could_be_read(tmp_path, kind):
    recorder = toured(kind)
    recorder.transforms([0], [np.eye(3)], [(0, 0, 0)], "flange", "sensor", "/tf_static")
    bag = recorder.save(tmp_path)
    file = bag if bag.is_file() else next(bag.glob("recording*"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    status, _, errors = run("calibrate", bag)
    assert re.search(r"cut off.*\d+ messages", errors)
    assert status == (0 if kind == "mcap" else 2)


def process(tmp_path, recorder, output="out", statics=False, **parameters):
    nodes = ["wrench_transformer", "wrench_statics"][: 1 + statics]
    config = {
        node: {"ros__parameters": parameters if node == nodes[0] else {"gravity": [0, 0, -9.81]}}
        for node in nodes
    }
    (tmp_path / "cell.yaml").write_text(json.dumps(config))
    words = "process", recorder.save(tmp_path), "--config", tmp_path / "cell.yaml"
    return words, json_of(*words, "-o", tmp_path / output)


def turning(recorder, times, angles, **more):
    c, s, zero = np.cos(angles), np.sin(angles), 0 * angles
    R = np.stack([c, -s, zero, s, c, zero, zero, zero, zero + 1], axis=1).reshape(-1, 3, 3)
    recorder.transforms(times, R, np.zeros((len(times), 3)), **more)


@pytest.mark.usefixtures("small_batches")
def test_process_loses_nothing_between_batches_and_invents_nothing_in_a_gap(tmp_path):
    recorder, slow = Recorder(), np.r_[0:200, 220:301] / 20
    recorder.wrenches(TIMES, np.tile([10.0, 0, 0, 0, 0, 0], (len(TIMES), 1)))
    turning(recorder, slow, slow, late=0.3)
    only_late = {"target_frames": ["base"], "input": {"stamp": "header"}}
    _, counts = process(tmp_path, recorder, "out.csv", **only_late)
    assert (counts["read"], counts["written"], counts["dropped"]) == (1500, 1395, 105)
    t, fx, fy = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2)).T
    close([fx, fy], 10 * np.array([np.cos(t - 1.7e9), np.sin(t - 1.7e9)]), 1e-5)


def test_process_starts_afresh_when_the_stamps_go_back(tmp_path):
    recorder, times = Recorder(), np.arange(0, 3, 0.05)
    for late, angle in ((0, 0.0), (10, np.pi / 2)):
        turning(recorder, times, 0 * times + angle, late=late)
        recorder.wrenches(times[:-1] + 0.01, np.tile([10.0, 0, 0, 0, 0, 0], (59, 1)), late=late)
    process(tmp_path, recorder, "out.csv", target_frames=["base"])
    close(
        np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=2), [0] * 59 + [10] * 59
    )


@pytest.mark.parametrize("output", ["out", "out.mcap", "out.db3"])
def test_process_writes_the_nodes_topics(tmp_path, output):
    recorder = Recorder()
    recorder.text("/robot_description", urdfs.seesaw())
    recorder.joint_states([0, 0.2], ["tilt"], [[0], [0]])
    recorder.wrenches([0.1], [(0, 0, -19.81, 0, 0, 0)], "tool")
    process(tmp_path, recorder, output, statics=True, outputs={"contact": {"axes": "base"}})
    topics = {name: messages[0] for name, messages in read_bag(tmp_path / output).items()}
    assert topics["/wrench_transformer/contact/wrench"].wrench.force.z == -19.81
    assert (
        json.loads(topics["/wrench_transformer/contact/wrench/convention"].data)["about"] == "tool"
    )
    assert topics["/tf"].transforms[0].child_frame_id == "wrench_transformer/contact"
    close(
        [topics[f"/wrench_statics/{name}"].effort for name in ("external", "holding")],
        [[5], [-9.905]],
    )


def test_process_never_overwrites_an_input_and_leaves_nothing_when_it_fails(tmp_path):
    words, _ = process(tmp_path, toured(), "out.csv", target_frames=["base"])
    for output in ("recording", "recording/out.csv", "cell.yaml", "."):
        assert "would overwrite" in refusal_of(*words, "-o", tmp_path / output)
    before = {each: each.is_file() and each.read_bytes() for each in tmp_path.iterdir()}
    assert "Did you mean 'sensor'" in refusal_of(*words, "--frame censor -o", tmp_path / "out.csv")
    assert before == {each: each.is_file() and each.read_bytes() for each in tmp_path.iterdir()}


def test_names_stay_text_in_the_table_and_the_page(tmp_path):
    recorder, name = Recorder(), '=1+1,"<script>$\\x$'
    recorder.wrenches(TIMES, TOOL.reading(PATH, TIMES), name)
    recorder.transforms(TIMES, *PATH(TIMES), child=name)
    words, _ = process(tmp_path, recorder, "out.csv", target_frames=[name])
    assert ""","'=1+1,""<script>""" in (tmp_path / "out.csv").read_text()
    json_of("report", words[1], "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert ("<script>" in page, "&lt;script&gt;" in page) == (False, True)
    assert page.count('src="data:image/png') == page.count("src=") == 4
