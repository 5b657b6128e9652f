"""The expected values are those that rclpy gives a node of that full name."""

import pytest
import yaml

from wrench_tools import Pipeline, Wrench, WrenchToolsError
from wrench_tools.config.parameter_file import read_nodes

TWO_ARMS = """
/**: {ros__parameters: {target_frames: [sensor]}}
/left/wrench_transformer: {ros__parameters: {low_pass_hz: 5.0}}
/right/**: {ros__parameters: {input: {sign: by_robot}}}
"""


def corner(folder, sections, **options):
    """Each section sets `low_pass_hz` to its own number. Return the one that holds."""
    lines = ["/**: {ros__parameters: {target_frames: [base]}}"]
    for number, section in enumerate(sections, 1):
        keys = section.split()
        start = "".join(f"{key}: {{" for key in keys)
        lines.append(f"{start}ros__parameters: {{low_pass_hz: {number}}}{'}' * len(keys)}")
    (folder / "cell.yaml").write_text("\n".join(lines))
    return read_nodes(folder / "cell.yaml", **options).transformer.low_pass_hz


AS_IN_ROS = [
    (["wrench_transformer"], "/", 1),
    (["wrench_transformer"], "/left", 0),
    (["/*"], "/", 1),
    (["/*"], "/left", 0),
    (["/*/wrench_transformer"], "/", 0),
    (["/*/wrench_transformer"], "/left", 1),
    (["/*/wrench_transformer"], "/cell/left", 0),
    (["/**/wrench_transformer"], "/", 1),
    (["/**/wrench_transformer"], "/cell/left", 1),
    (["/cell/**"], "/cell/left", 1),
    (["/cell/*"], "/cell/left", 0),
    (["/**/left/*"], "/cell/left", 1),
    (["/left/**"], "/left_2", 0),
    (["/left/wrench_transformer/**"], "/left", 1),
    (["cell left wrench_transformer"], "/cell/left", 1),
    (["/** wrench_transformer"], "/left", 1),
    (["/left/wrench_transformer", "/left/**"], "/left", 2),
    (["/left/**", "/left/wrench_transformer"], "/left", 2),
    (["/left/**", "/left/*", "/left/**"], "/left", 2),
    (["/left/**", "/**"], "/left", 1),  # the second `/**` joins the file's first line
]


@pytest.mark.parametrize(("sections", "namespace", "number"), AS_IN_ROS)
def test_sections_match_a_full_name_as_in_ros(tmp_path, sections, namespace, number):
    assert corner(tmp_path, sections, namespace=namespace) == number


@pytest.mark.parametrize(
    "sections",
    [
        ["/left/wrench_transformer"],
        ["/*/wrench_transformer"],
        ["/camera/driver", "/left/**"],
        ["/cell/**", "/cell/left/wrench_transformer"],
        ["/*/wrench_transformer", "/left/*"],
        ["/**/wrench_transformer", "wrench_transformer"],
    ],
)
def test_one_namespace_needs_no_option(tmp_path, sections):
    assert corner(tmp_path, sections) == len(sections)


@pytest.mark.parametrize(
    ("topics", "number"),
    [(["/left/ft/wrench"], 1), (["/left/hand/wrench"], 2), (["/wrench"], 3), (["left/a"] * 2, 1)],
)
def test_the_topics_tell_the_namespace(tmp_path, topics, number):
    assert corner(tmp_path, ["/left/*", "/left/hand/*", "/*"], topics=lambda: topics) == number


@pytest.mark.parametrize("topics", [[], [""], ["/ft/wrench"], ["/left/wrench", "/wrench"]])
def test_a_namespace_in_doubt_is_asked_for(tmp_path, topics):
    with pytest.raises(WrenchToolsError, match=r"'/', '/left'\. Choose one with --namespace"):
        corner(tmp_path, ["/left/**", "wrench_transformer"], topics=lambda: topics)


@pytest.mark.parametrize(("namespace", "fx"), [("left", 1), ("/right/", -1), ("/", 1)])
def test_a_pipeline_takes_its_own_arms_sections(namespace, fx):
    pipeline = Pipeline(yaml.safe_load(TWO_ARMS), namespace=namespace)
    (result,) = pipeline.add_wrench(1, "sensor", Wrench([1, 0, 0]))
    assert result.wrench.force[0] == fx


@pytest.mark.parametrize("namespace", [None, "rihgt"])
def test_a_pipeline_names_the_choices(namespace):
    with pytest.raises(WrenchToolsError, match="'/left', '/right'"):
        Pipeline(yaml.safe_load(TWO_ARMS), namespace=namespace)
