"""The bags of ../shared/inputs. The force is (10, 0, 0) in the base throughout."""

import numpy as np
import pytest

from support import DATA, close, require
from wrench_tools import process, read_recording

require("data", "rosbags")
INPUTS = DATA.parent / "inputs"


@pytest.mark.parametrize(
    ("name", "torque", "most_dropped"),
    [
        ("step_back", lambda t: 0 * t, 2),
        ("reparent_and_back", lambda t: np.where((t > 0.8) & (t < 1), 21, 11), 3),
        ("static_then_moving", lambda t: np.where(t > 1, 15, 11), 1),
        ("retool_badquat", lambda t: 0 * t + 11, 1),
    ],
)
def test_the_force_and_the_torque_in_the_base(name, torque, most_dropped):
    done = process(read_recording(INPUTS / "bags" / f"{name}.mcap"), INPUTS / "base.yaml")
    wrench, seconds = done["base"].wrench, done["base"].stamp % 10**11 / 1e9
    close(wrench.force, [(10, 0, 0)] * len(seconds), 1e-6)
    close(wrench.torque[:, 1], torque(seconds))
    assert done.dropped <= most_dropped
    assert any("bad transform" in note for note in done.notes) == (name == "retool_badquat")
