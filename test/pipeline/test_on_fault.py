"""`on_fault: zero`: each withheld sample gives zeros, in its turn."""

from math import nan

import numpy as np
import pytest

from support import close
from support.simulated import save
from support.wrist import MS, URDF
from wrench_tools import Pipeline, Wrench, process, read_recording

CONFIG = {
    "input": {"force_range": 100},
    "outputs": {
        "banded": {"axes": "base", "dead_band": [1, 0]},
        "stated": {"axes": "tool", "on_fault": "zero"},
        "plain": {"axes": "base"},
        "kept_silent": {"axes": "base", "dead_band": [1, 0], "on_fault": "silent"},
    },
}
FORCES = [10] * 23 + [nan] + [11] * 12 + [100] * 17 + [12] * 28
EXPECTED = np.array([each if each < 100 else 0 for each in FORCES])


@pytest.fixture
def urdf(tmp_path):
    (tmp_path / "arm.urdf").write_text(URDF)
    return tmp_path / "arm.urdf"


def test_zeros_come_after_the_samples_that_wait_for_their_poses(urdf):
    pipeline, results = Pipeline(CONFIG, urdf=urdf), []
    for k, force in enumerate(FORCES):
        if k % 10 == 0:
            results += pipeline.add_joint_state((1000 + 2 * k) * MS, {"tilt": 0})
        wrench = Wrench._of(np.array([force, 0, 0, 0, 0, 0.0]))
        results += pipeline.add_wrench((1000 + 2 * k) * MS, "tool", wrench)
    named = {name: [each for each in results if each.name == name] for name in CONFIG["outputs"]}
    close([each.values[0] for each in named["stated"]], EXPECTED)
    close([each.values[0] for each in named["banded"]], np.maximum(EXPECTED - 1, 0))
    assert len(named["plain"]) == len(named["kept_silent"]) == np.count_nonzero(EXPECTED)
    says = [each[0].label.notes.get("on_fault") for each in named.values()]
    assert says == ["zero", "zero", None, None]


def test_process_writes_the_same_zeros_and_counts_them_as_dropped(urdf, tmp_path):
    rows = [(1 + 0.002 * k, 0, force, 0, 0, 0, 0, 0) for k, force in enumerate(FORCES)]
    file = save(tmp_path / "in.csv", "t tilt fx fy fz tx ty tz", np.array(rows))
    config = CONFIG | {"outputs": {"stated": CONFIG["outputs"]["stated"]}}
    done = process(read_recording(file, frame="tool", urdf=urdf), config)
    close(done["stated"].wrench.force[:, 0], EXPECTED)
    assert done.dropped == 18
