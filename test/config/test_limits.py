"""Input past a stated limit gets a short refusal, and its healthy look-alike passes."""

import pytest

from support import urdfs
from wrench_tools import Payload, Pipeline, Robot, Rod, Wrench, WrenchToolsError
from wrench_tools.config.parameter_file import read_nodes
from wrench_tools.robot import xacro_files
from wrench_tools.robot.arm import Arm

LISTS = "a0: &a0 [1, 1]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{k + 1}: &a{k + 1} {{<<: [*a{k}, *a{k}]}}\n" for k in range(40)
)
TEXTS = f"a: &a {'x' * 20_000}\nb: [{'*a, ' * 2000}]"
DOUBLING = (
    '<xacro:macro name="m" params="n"><xacro:if value="${n}"><xacro:m n="${n-1}"/>'
    '<xacro:m n="${n-1}"/></xacro:if></xacro:macro><xacro:m n="DEPTH"/>'
)


def cell(folder, line):
    file = folder / "cell.yaml"
    file.write_text(f"/**:\n  ros__parameters:\n    target_frames: [base]\n    {line}\n")
    return file


def xacro(folder, body):
    head = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"'
    text = urdfs.seesaw().replace("<robot", head).replace("</robot>", f"{body}</robot>")
    (folder / "arm.xacro").write_text(text)
    return folder / "arm.xacro"


@pytest.mark.parametrize("read", [read_nodes, Payload.from_file, Rod.from_file, Arm.from_file])
def test_aliases_count_as_what_they_stand_for(tmp_path, read):
    for text in (LISTS, MERGES, TEXTS, "a: &a [*a]"):
        (tmp_path / "file.yaml").write_text(text)
        with pytest.raises(WrenchToolsError, match=r"100,000 values|its own anchor"):
            read(tmp_path / "file.yaml")


def test_a_few_aliases_and_a_frame_named_like_a_date_are_read(tmp_path):
    line = "outputs: {a: &a {axes: 2025-13-45}, b: *a, c: {<<: *a, sign: by_robot}}"
    outputs = read_nodes(cell(tmp_path, line)).transformer.outputs
    assert [each.axes for each in outputs] == ["base", *["2025-13-45"] * 3]


@pytest.mark.parametrize(
    "value", ["2025-13-45", "9" * 400, "0x" + "f" * 5000, "0x_", "!!bool x", "a b " * 9000], ids=len
)
def test_an_odd_value_gives_a_short_message(tmp_path, value):
    with pytest.raises(WrenchToolsError, match=r"must be a number|not valid YAML") as refusal:
        read_nodes(cell(tmp_path, f"low_pass_hz: {value}"))
    assert len(str(refusal.value)) < 1800


def test_the_outputs_and_the_sections_are_limited():
    frames = [f"f{k}" for k in range(20_000)]
    assert len(read_nodes({"target_frames": frames[:256]}).transformer.outputs) == 256
    for config in ({"target_frames": frames}, {"outputs": {f: {"axes": f} for f in frames[:257]}}):
        with pytest.raises(WrenchToolsError, match="the limit is 256"):
            Pipeline(config)
    with pytest.raises(WrenchToolsError, match="256 sections"):
        read_nodes({f"/{f}/**": {"ros__parameters": {"low_pass_hz": 1}} for f in frames})


def test_a_long_frame_id_is_cut_short_in_the_problems():
    pipeline = Pipeline({"target_frames": ["base"], "pose_time": "latest", "tf_timeout": 0})
    pipeline.add_wrench(10**9, "x" * 100_000, Wrench(force=(1, 0, 0)))
    problems = pipeline.take_problems()
    assert problems
    assert max(map(len, problems)) < 1000


@pytest.mark.parametrize(
    "body", [DOUBLING.replace("DEPTH", "40"), "<a b=\"${'x' * 10**9}\"/>", '<a b="${9**9**9}"/>']
)
def test_a_xacro_that_never_ends_is_stopped(tmp_path, monkeypatch, body):
    monkeypatch.setattr(xacro_files, "_MOST_SECONDS", 0.3)
    with pytest.raises(WrenchToolsError, match=r"did not finish within 0\.3 s"):
        Robot.from_file(xacro(tmp_path, body))


def test_a_macro_may_call_itself(tmp_path):
    assert Robot.from_file(xacro(tmp_path, DOUBLING.replace("DEPTH", "6"))).joints == ("tilt",)
