"""The package needs no more than a plain install brings, and no more than each rclpy has."""

import ast
import subprocess
import sys

import numpy as np
import pytest

from support import ROOT, urdfs
from support.simulated import Tool, at_rest, save, save_posed

# Add a name only after you have found it in the source of Humble, Jazzy, Kilted and Lyrical.
IN_EVERY_RCLPY = {
    "rclpy",
    "rclpy.duration.Duration",
    "rclpy.exceptions.NameValidationException",
    "rclpy.exceptions.ParameterException",
    "rclpy.executors.ExternalShutdownException",
    "rclpy.executors.SingleThreadedExecutor",
    "rclpy.impl.implementation_singleton.rclpy_implementation",
    "rclpy.node.Node",
    "rclpy.parameter.Parameter",
    "rclpy.publisher.Publisher",
    "rclpy.qos.DurabilityPolicy",
    "rclpy.qos.HistoryPolicy",
    "rclpy.qos.QoSProfile",
    "rclpy.qos.ReliabilityPolicy",
    "rclpy.qos_overriding_options.QoSOverridingOptions",
    "rclpy.qos_overriding_options.QosCallbackResult",
    "rclpy.signals.SignalHandlerOptions",
    "rclpy.subscription.Subscription",
    "rclpy.time.Time",
}


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)


def optional_libraries():
    for node in ast.walk(ast.parse((ROOT / "setup.py").read_text())):
        if isinstance(node, ast.Assign) and node.targets[0].id == "OPTIONAL":
            return [each.partition(">")[0] for each in ast.literal_eval(node.value)]


def test_only_what_every_rclpy_has_is_imported():
    files = [*(ROOT / "wrench_tools").rglob("*.py"), *(ROOT / "launch").glob("*.py")]
    names = {name for file in files for name in imported_names(file)}
    assert {name for name in names if name.startswith("rclpy")} - IN_EVERY_RCLPY == set()


@pytest.mark.parametrize(
    "command",
    [
        "calibrate poses.csv",
        "doctor poses.csv",
        "process poses.csv --config cell.yaml -o out.csv",
        "report poses.csv -o out.html",
        "identify joints.csv --urdf seesaw.urdf",
    ],
)
def test_a_plain_install_runs_a_verb_on_a_table(command, tmp_path):
    rng = np.random.default_rng(0)
    save_posed(tmp_path / "poses.csv", *at_rest(rng, Tool.random(rng), 12))
    (tmp_path / "cell.yaml").write_text("/**: {ros__parameters: {target_frames: [base]}}")
    (tmp_path / "seesaw.urdf").write_text(urdfs.seesaw())
    t = np.arange(2000) / 100
    q = np.sin(t) + 0.3 * np.sin(3 * t)
    effort = 0.5 * np.gradient(q, t) - 6 * np.cos(q) + rng.normal(0, 0.01, t.shape)
    save(tmp_path / "joints.csv", "t tilt/position tilt/effort", t, np.column_stack([q, effort]))

    absent = dict.fromkeys(["rclpy", *optional_libraries()])  # None makes the import fail
    code = f"import runpy, sys; sys.modules.update({absent}); runpy.run_module('wrench_tools')"
    words = [sys.executable, "-c", code, *command.split()]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert done.stdout
