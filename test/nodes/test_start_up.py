"""Parameters, refusals and Ctrl-C. The rig fails any test in which a node prints a traceback."""

import signal

import pytest

from support import ROOT, require, urdfs

require("rclpy")
from rcl_interfaces.srv import DescribeParameters, GetParameters

from support.cell import STATICS, TRANSFORMER

MODEL = {"pose_source": "model", "target_frames": ["base"]}


@pytest.mark.parametrize(
    ("arguments", "parameters", "words"),
    [
        ([], {"tf_timout": 1}, "Did you mean 'tf_timeout'"),
        (["-p", "input.sign:=up"], {}, "input.sign is 'up'; choose one of"),
        ([], {"gravity": [0, 0, -9.81]}, "write [0.0, 0.0, -9.81]"),
        ([], {"target_frames": []}, "target_frames"),
        ([], {"robot_description": "<robot"}, "not well-formed"),
        (
            [],
            {"robot_description": urdfs.seesaw(), "target_frames": ["tol"]},
            "Did you mean 'tool'",
        ),
        (["--params-file", "absent.yaml"], {}, "no parameter file absent.yaml"),
        (["-p", "qos_overrides./wrench.subscription.reliability:=sure"], {}, "qos_overrides"),
    ],
)
def test_bad_configuration_stops_the_node_with_the_reason(rig, arguments, parameters, words):
    node = rig.start("transformer", *arguments, **MODEL | parameters)
    assert node.wait() == 2
    assert words in node.log


def test_parameters_are_converted_described_and_read_only(rig):
    rig.start("transformer", tf_timeout=1, **MODEL)
    names = ["tf_timeout", "input.sign"]
    got = rig.call(
        GetParameters, f"{TRANSFORMER}/get_parameters", GetParameters.Request(names=names)
    )
    assert got.values[0].double_value == 1.0
    request = DescribeParameters.Request(names=names)
    described = rig.call(DescribeParameters, f"{TRANSFORMER}/describe_parameters", request)
    assert [bool(each.read_only and each.description) for each in described.descriptors] == [
        True
    ] * 2


def test_an_unbounded_queue_is_refused(rig):
    history = {"qos_overrides./wrench_statics/holding.publisher.history": "keep_all"}
    node = rig.start("statics", **history)
    assert node.wait() == 2
    assert "must be keep_last" in node.log


def test_a_qos_override_applies(rig):
    rig.start(
        "transformer", "-p", "qos_overrides./wrench.subscription.reliability:=reliable", **MODEL
    )
    (info,) = rig.until(lambda: rig.node.get_subscriptions_info_by_topic("/wrench"))
    assert info.qos_profile.reliability.name == "RELIABLE"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_node_without_input_says_so_and_stops_cleanly(rig, how):
    node = rig.start("statics")
    rig.complaint(STATICS, "nothing arrives on /wrench")
    assert node.stop(how) == 0


@pytest.mark.parametrize("name", ["cell", "ur", "franka"])
def test_the_shipped_parameter_files_start_both_nodes(rig, name):
    arguments = "--params-file", str(ROOT / "config" / f"{name}.yaml"), "-p", "pose_source:=model"
    nodes = [rig.start(entry, *arguments) for entry in ("transformer", "statics")]
    rig.until(lambda: rig.statuses[TRANSFORMER] and rig.statuses[STATICS])
    assert [node.stop() for node in nodes] == [0, 0]
