"""A bag of a cell at work: the tool points down and hardly turns, and the transformer runs."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from support.bags import START, Recorder
from support.simulated import NOISE, Tool

TOOL = Tool(1.5, np.array([0.01, 0, 0.06]), np.array([3, -2, 5, 0.1, 0, -0.1]), np.zeros((3, 3)))
TARE = [0.0, 6.0, 0.0, 0.0, 0.0, 0.0]


def path(times):
    turn = np.outer(np.sin(times), [0, 0, 0.5])
    R = (Rotation.from_rotvec(turn) * Rotation.from_rotvec([np.pi, 0, 0])).as_matrix()
    return R, np.outer(np.sin(times), [0.2, 0.1, 0.05]) + np.array([0.4, 0, 0.5])


def hit(times, at, newtons, seconds=0.06):
    """Half a sine along -z, and a tenth of it along x."""
    size = np.cos(np.pi * (times - at) / seconds) * (abs(times - at) < seconds / 2)
    return np.outer(newtons * size, [0.1, 0, -1, 0, 0.01, 0])


def tool_state(since=None, tare=None, **parameters):
    """Without `since`, the state is that of a node that has just started."""
    state = {
        "schema": 1, "input": "/wrench", "outputs": [], "node": "/wrench_transformer",
        "kind": "wrench_transformer", "parameters": {"gravity_frame": "base", **parameters},
        "frame": "sensor", "stamp_ns": 0, "payload_file": "/cell/tool.yaml",
        "bias": TOOL.bias.tolist(),
        "payload": {"mass": TOOL.mass, "com": TOOL.com.tolist(), "inertia": [0.0] * 9},
        "part": None, "tare": None, "tare_id": 0, "drift": None, "upcoming": [],
    }  # fmt: skip
    if since is None:
        return json.dumps(state | {"tare": tare})
    stamp = START + round(since * 1e9)
    news = {"stamp_ns": stamp, "tare": tare, "tare_id": stamp, "earlier": [state]}
    return json.dumps(state | news)


def readings(times, contact=0.0, force_range=400.0):
    noise = np.random.default_rng(0).normal(0, NOISE / 2, (len(times), 6))
    return np.clip(TOOL.reading(path, times) + contact + noise, -force_range, force_range)


def recorder(times, wrenches, has_pose=None, **parameters):
    """As in any bag, the poses start a little after the wrenches, and end before them."""
    bag, at = Recorder(), times[3:-3:2]
    at = at[has_pose(at)] if has_pose else at
    bag.text("/wrench_transformer/tool", tool_state(**parameters))
    bag.transforms(at, *path(at), late=0.001)
    bag.wrenches(times, wrenches, late=0.001)
    return bag
