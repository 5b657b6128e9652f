"""The flags and the JSON keys of interface.yaml."""

import argparse
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from support import require, urdfs
from support.released import RELEASED, SAMPLES
from support.simulated import Tool, at_rest, save, save_posed
from support.verbs import json_of, run


def parser_of(verb, monkeypatch):
    """Return the parser that prints this verb's help."""
    parsers = []
    monkeypatch.setattr(argparse.ArgumentParser, "print_help", lambda self: parsers.append(self))
    assert run(verb, "--help")[0] == 0
    return parsers[0]


def has_key(data, dotted):
    for key in dotted.split("."):
        data = data[0] if isinstance(data, list) else data
        if key not in data:
            return False
        data = data[key]
    return True


@pytest.mark.parametrize("verb", RELEASED["flags"])
def test_a_verb_keeps_its_flags(verb, monkeypatch):
    actions = parser_of(verb, monkeypatch)._option_string_actions
    for flag, takes in RELEASED["flags"][verb].items():
        action = actions[flag]
        if isinstance(takes, list):
            assert set(takes) <= set(action.choices), flag
        else:
            assert (1 if action.nargs is None else action.nargs) == takes, flag


@pytest.fixture
def in_a_folder_of_inputs(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    save_posed(tmp_path / "poses.csv", *at_rest(rng, Tool.random(rng), 12))
    (tmp_path / "seesaw.urdf").write_text(urdfs.seesaw())
    (tmp_path / "cell.yaml").write_text("/**: {ros__parameters: {target_frames: [base]}}")
    t = np.arange(2000) / 100
    q = np.sin(t) + 0.3 * np.sin(3 * t)
    v = np.gradient(q, t)
    effort = 0.3 * np.gradient(v, t) - 6 * np.cos(q) + 0.5 * v + rng.normal(0, 0.01, t.shape)
    save(tmp_path / "joints.csv", "t tilt/position tilt/effort", t, np.column_stack([q, effort]))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", RELEASED["json"])
def test_a_verb_keeps_its_json_keys(command, request):
    if command.startswith("demo"):  # it takes over the signals and ROS, so it gets a process
        require("rclpy")
        words = [sys.executable, "-m", "wrench_tools", *command.split(), "--json"]
        data = json.loads(subprocess.run(words, stdout=subprocess.PIPE, timeout=120).stdout)
    else:
        if command.startswith("report"):
            require("matplotlib")
        if "--symbolic" in command:
            require("sympy")
        request.getfixturevalue("in_a_folder_of_inputs")
        data = json_of(command)
    assert [key for key in RELEASED["json"][command] if not has_key(data, key)] == []
