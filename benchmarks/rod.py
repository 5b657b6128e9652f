"""The steel rod beside PyElastica: its sag, and one second of a quarter turn with a lift."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = "1"

import sys
import time
from importlib import import_module
from math import pi
from pathlib import Path
from statistics import median

import numpy as np
import psutil

from wrench_tools.cli.common import table

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.rods import STEEL, move, scipy_sag

ELEMENTS = 25  # about the fewest with which PyElastica's sag is right to 1e-4 of the length
TOLERANCE = 1e-4
YAW, LIFT, DURATION = pi / 2, 0.2, 0.5


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def simulate(step=None, settle=0.5):
    return STEEL.simulate(*move((0, 0, YAW), (0, 0, LIFT), DURATION), settle=settle, step=step)


def tips_at(times, swing):
    return np.transpose([np.interp(times, swing.times, column) for column in swing.tips.T])


def ours():
    return [median(timed(call)[1] for _ in range(5)) for call in (STEEL.sag, simulate)]


if __name__ == "__main__":
    sag, swing, before = STEEL.sag(), simulate(), ours()
    memory = psutil.Process().memory_info().rss / 1e6
    resting = scipy_sag(STEEL, (0, 0, -9.81))[0][-1]
    moving = tips_at(swing.times, simulate(swing.times[1] / 8, 0.6))

    peer = import_module("support.elastica_peer").Peer(STEEL, ELEMENTS)
    hertz, settling = STEEL.frequencies()[0], 0.0
    while np.linalg.norm(peer.tip - resting) > TOLERANCE and peer.time < 2:
        settling += timed(lambda: peer.settle(hertz, 0.01))[1]
    settled, between = peer.tip, ours()
    tips, swinging = timed(lambda: peer.tips(YAW, LIFT, DURATION, swing.times))

    sagging, simulating = np.median([before, between, ours()], axis=0)
    rows = [("", "ours s", "PyElastica s", "times faster", "our error mm", "its error mm")]
    for name, own, its, *errors in (
        ("sag", sagging, settling, sag.tip - resting, settled - resting),
        ("1 s of motion", simulating, swinging, swing.tips - moving, tips - moving),
    ):
        largest = (1e3 * np.linalg.norm(error, axis=-1).max() for error in errors)
        rows.append((name, own, its, its / own, *largest))
    print(f"{table(rows)}\nOurs took {memory:.0f} MB.")
