import pytest

from support import ROOT
from wrench_tools import WrenchToolsError
from wrench_tools.config import parameters
from wrench_tools.config.settings import outputs_of, topic_name


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"tf_timout": 1}, "no parameter 'tf_timout'. Did you mean 'tf_timeout'"),
        ({"outputs.a.axis": "b"}, "Did you mean 'outputs.a.axes'"),
        ({"outputs": "b"}, "outputs.<name>.axes"),
        ({"effort_warning": 1}, "belongs to wrench_statics"),
        ({"input.sign": "up"}, "input.sign is 'up'; choose one of 'on_robot', 'by_robot'"),
        ({"input.axes": 3}, "input.axes is 3; it must be text"),
        ({"tf_timeout": -1}, "tf_timeout is -1; it must be a number from 0"),
        ({"tf_timeout": True}, "tf_timeout is True"),
        ({"gravity": [0, 9.81]}, "three numbers"),
        ({"target_frames": [1]}, "list of names"),
        ({}, "there is no output"),
        ({"target_frames": ["a-b", "a.b"]}, "'a-b' and 'a.b' would share the topic ~/a_b/wrench"),
        ({"target_frames": ["a"], "outputs.a.axes": "b"}, "would share"),
    ],
)
def test_bad_parameters_are_named(given, words):
    with pytest.raises(WrenchToolsError, match=words):
        outputs_of(parameters.read("wrench_transformer", given))


@pytest.mark.parametrize(
    ("frame", "name"),
    [("/tool0", "tool0"), ("left/tcp", "left/tcp"), ("3d cam", "frame_3d_cam"), ("a::b", "a_b")],
)
def test_frame_names_become_topic_names(frame, name):
    assert topic_name(frame) == name


@pytest.mark.parametrize("node", ["wrench_transformer", "wrench_statics", "flexible_tool"])
def test_the_manual_has_every_parameter(node):
    manual = (ROOT / "docs" / "nodes.md").read_text()
    assert [name for name in parameters.table(node, {}) if f"`{name}`" not in manual] == []
