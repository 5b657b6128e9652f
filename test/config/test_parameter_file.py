import pytest

from wrench_tools import WrenchToolsError
from wrench_tools.config.parameter_file import read_nodes


def with_section(name):
    return {
        "/**": {"ros__parameters": {"target_frames": ["base"]}},
        name: {"ros__parameters": {"low_pass_hz": 5.0}},
    }


@pytest.mark.parametrize(
    "name",
    [
        "/**/wrench_transfomer",
        "wrench_transform",
        "wrench_transformers",
        "wrench-transformer",
        "/left/wrench_static",
        "Wrench_Statics",
    ],
)
def test_a_misspelt_section_is_refused(name):
    with pytest.raises(WrenchToolsError, match="Did you mean 'wrench_"):
        read_nodes(with_section(name))


@pytest.mark.parametrize(
    "name",
    [
        "/**/flexible_tool",
        "robot_state_publisher",
        "wrench_transformer_2",
        "left_wrench_statics",
        "wrench_stats_logger",
        "fts_wrench_transformer",
    ],
)
def test_another_nodes_section_is_passed_over(name):
    assert read_nodes(with_section(name)).transformer.low_pass_hz == 0


def test_aliases_that_multiply_a_list_are_refused(tmp_path):
    value = "&a0 [1, 1]"
    for level in range(1, 40):
        value = f"&a{level} [{value}, *a{level - 1}]"
    (tmp_path / "cell.yaml").write_text(f"/**: {{ros__parameters: {{target_frames: {value}}}}}")
    with pytest.raises(WrenchToolsError, match="100,000 values, with its aliases"):
        read_nodes(tmp_path / "cell.yaml")
    with pytest.raises(WrenchToolsError, match="'target_frames' is a nested list"):
        read_nodes({"target_frames": [["a"]]})
