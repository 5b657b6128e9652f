"""One parameter file for two arms, of which the right one has the other sign."""

import numpy as np
import pytest

from support.bags import Recorder
from support.verbs import refusal_of, text_of
from wrench_tools import Payload, WrenchToolsError, process, read_recording

ARMS = """
/**: {ros__parameters: {target_frames: [sensor]}}
/left/wrench_transformer: {ros__parameters: {touch: {force: 100.0}}}
/right/**: {ros__parameters: {input: {sign: by_robot}}}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "arms.yaml").write_text(ARMS)
    (tmp_path / "push.csv").write_text("t,fx,fy,fz,tx,ty,tz\n0,1,2,3,0,0,0\n0.1,1,2,3,0,0,0\n")


def bag(folder, *topics):
    recorder, times = Recorder(), np.arange(20) / 100
    recorder.transforms(times, [np.eye(3)] * 20, np.zeros((20, 3)))
    for topic in topics:
        recorder.wrenches(times, [[1.0, 2.0, 3.0, 0.0, 0.0, 0.0]] * 20, topic=topic)
    return recorder.save(folder)


def force(file, topic=None, namespace=None):
    done = process(read_recording(file, topic=topic), "arms.yaml", namespace=namespace)
    return done["sensor"].wrench.force[0]


@pytest.mark.parametrize(("namespace", "sign"), [("left", 1), ("/right", -1)])
def test_a_table_takes_the_given_namespace(namespace, sign):
    text_of("process push.csv --config arms.yaml -o out.csv --namespace", namespace)
    written = np.loadtxt("out.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    assert written.tolist() == [[sign, 2 * sign, 3 * sign]] * 2


@pytest.mark.parametrize("command", ["process -o out.csv", "report -o out.html"])
def test_a_table_does_not_tell_the_namespace(command):
    errors = refusal_of(command, "push.csv --config arms.yaml")
    assert "'/left', '/right'. Choose one with --namespace" in errors


@pytest.mark.parametrize(("topic", "fx"), [("/left/ft/wrench", 1), ("/right/wrench", -1)])
def test_a_bags_wrench_topic_tells_the_namespace(tmp_path, topic, fx):
    assert force(bag(tmp_path, "/left/ft/wrench", "/right/wrench"), topic=topic)[0] == fx


def test_a_topic_outside_both_namespaces_needs_the_option(tmp_path):
    file = bag(tmp_path, "/ft/wrench")
    with pytest.raises(WrenchToolsError, match="'/left', '/right'"):
        force(file)
    assert force(file, namespace="right")[0] == -1


@pytest.mark.parametrize(("option", "has_touches"), [("", True), ("--namespace right", False)])
def test_the_reports_payload_overrides_any_namespaces_file(tmp_path, option, has_touches):
    (tmp_path / "arms.yaml").write_text(ARMS + "/*/*: {ros__parameters: {payload_file: gone.yaml}}")
    Payload("sensor", 0.5, [0, 0, 0]).save("tool.yaml")
    file = bag(tmp_path, "/left/wrench")
    flags = "--config arms.yaml --payload tool.yaml --gravity 0 0 -9.81 --base base -o out.html"
    text_of("report", file, flags, option)
    page = (tmp_path / "out.html").read_text()
    assert "0.500 kg" in page
    assert ("<dt>Touches" in page) == has_touches
