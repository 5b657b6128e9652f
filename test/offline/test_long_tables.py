"""A long table without times is thinned for the fit, and its rows keep their numbers."""

import json
import re

import numpy as np

from support import close
from support.simulated import NOISE, Tool, at_rest, save_posed
from support.verbs import run


def test_a_step_in_a_long_table_is_found_at_its_row_in_the_file(tmp_path):
    rng = np.random.default_rng(0)
    tool = Tool.random(rng)
    _, R, p = (np.repeat(each, 500, axis=0) for each in at_rest(rng, tool, 24))
    wrenches = tool.reading(lambda _: (R, p), np.zeros(len(R)))
    wrenches += rng.normal(0, NOISE / 4, wrenches.shape)
    wrenches[6000:, 0] += 3.0
    _, out, warnings = run("calibrate", save_posed(tmp_path / "long.csv", wrenches, R, p), "--json")
    close(json.loads(out)["mass"], tool.mass, 0.002)
    assert "so it uses one row in 3" in warnings
    close(int(re.search(r"near row (\d+)", out)[1]), 6001, 3)
