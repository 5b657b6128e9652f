"""The parameters, topics and services of interface.yaml, on the running nodes."""

import pytest
import yaml

from support import ROOT, require
from support.released import RELEASED, SAMPLES

require("rclpy")
from rcl_interfaces.msg import ParameterType
from rcl_interfaces.srv import GetParameters

ENTRIES = {
    "wrench_transformer": "transformer",
    "wrench_statics": "statics",
    "flexible_tool": "flexible_tool",
}
# The least with which each node starts. The transformer runs twice, to show each output's default.
LEAST = [
    ("wrench_transformer", {"outputs.contact.axes": "base"}),
    ("wrench_transformer", {"outputs.contact.about": "base"}),
    ("wrench_statics", {}),
    ("flexible_tool", {"rod_file": str(SAMPLES / "rod.yaml"), "mount_frame": "flange"}),
]
FILES = ["parameters.yaml", "parameters_0.2.0.yaml", "parameters_0.3.0.yaml"]
FIELDS = {
    ParameterType.PARAMETER_BOOL: "bool_value",
    ParameterType.PARAMETER_DOUBLE: "double_value",
    ParameterType.PARAMETER_STRING: "string_value",
    ParameterType.PARAMETER_DOUBLE_ARRAY: "double_array_value",
    ParameterType.PARAMETER_STRING_ARRAY: "string_array_value",
}


def parameters_of(rig, node):
    names = list(RELEASED["nodes"][node]["parameters"])
    request = GetParameters.Request(names=names)
    values = rig.call(GetParameters, f"/{node}/get_parameters", request).values
    found = {}
    for name, value in zip(names, values, strict=True):
        field = FIELDS[value.type]
        found[name] = list(getattr(value, field)) if "array" in field else getattr(value, field)
    return found


def missing_connections(rig, node, released):
    queries = {
        "subscribes": rig.node.get_subscriber_names_and_types_by_node,
        "publishes": rig.node.get_publisher_names_and_types_by_node,
        "serves": rig.node.get_service_names_and_types_by_node,
    }
    return [
        (role, name, kind)
        for role, query in queries.items()
        for name, kind in released.get(role, {}).items()
        if name not in released.get("replaced", ())
        and (name.replace("~", f"/{node}"), [kind]) not in query(node, "/")
    ]


def check_connections(rig, node, released):
    rig.until(lambda: node in rig.node.get_node_names())
    try:
        rig.until(lambda: not missing_connections(rig, node, released))
    finally:  # after a timeout, this names what is missing
        assert missing_connections(rig, node, released) == []


def dotted(values, prefix=""):
    flat = {}
    for key, each in values.items():
        flat |= dotted(each, f"{prefix}{key}.") if isinstance(each, dict) else {prefix + key: each}
    return flat


@pytest.mark.parametrize(("node", "given"), LEAST)
def test_the_parameters_keep_their_defaults(rig, node, given):
    given = given | {"pose_source": "model"}
    rig.start(ENTRIES[node], **given)
    assert parameters_of(rig, node) == RELEASED["nodes"][node]["parameters"] | given


@pytest.mark.parametrize(("node", "given"), LEAST[1:])
def test_the_poses_come_from_tf2_by_default(rig, node, given):
    require("tf2")
    released = RELEASED["nodes"][node]
    rig.start(ENTRIES[node], **given)
    assert parameters_of(rig, node)["pose_source"] == released["parameters"]["pose_source"]
    check_connections(rig, node, released.get("with_tf2", {}))


def given_in(file, node):
    sections = yaml.safe_load((SAMPLES / file).read_text())
    given = dotted(sections["/**"]["ros__parameters"] | sections[f"/**/{node}"]["ros__parameters"])
    return {name: given[name] for name in RELEASED["nodes"][node]["parameters"] if name in given}


@pytest.mark.parametrize("node", RELEASED["nodes"])
def test_the_sample_files_change_every_parameter(node):
    for name, default in RELEASED["nodes"][node]["parameters"].items():
        assert any(given_in(file, node).get(name, default) != default for file in FILES), name


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("node", RELEASED["nodes"])
def test_a_parameter_file_opens_whole(rig, node, file, monkeypatch):
    monkeypatch.chdir(ROOT)
    expected = RELEASED["nodes"][node]["parameters"] | given_in(file, node)
    upgrade = {"arm_file": "urdf"} if expected.get("arm_file") == "" else {}
    rig.start(ENTRIES[node], "--params-file", str(SAMPLES / file), **upgrade)
    assert parameters_of(rig, node) == expected | upgrade


@pytest.mark.parametrize("node", RELEASED["nodes"])
def test_a_node_keeps_its_topics_and_services(rig, node, monkeypatch):
    monkeypatch.chdir(ROOT)
    # The file's values of these two parameters would each turn a subscription off.
    listen = "-p", 'robot_description:=""', "-p", "input.convention:=auto"
    upgrade = {"arm_file": "urdf"} if node == "wrench_statics" else {}
    rig.start(ENTRIES[node], "--params-file", str(SAMPLES / "parameters.yaml"), *listen, **upgrade)
    check_connections(rig, node, RELEASED["nodes"][node])
