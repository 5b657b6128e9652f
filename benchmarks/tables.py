"""The time and the memory of `process` on a table, and of `doctor` on a table without times.

Usage: tables.py [MINUTES…]. The rows come at 1 kHz, each with a wrench and a pose.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from process import measured
from scipy.spatial.transform import Rotation

from wrench_tools.cli.common import table

CONFIG = "wrench_transformer:\n  ros__parameters:\n    target_frames: [base]\n"


def record(path, minutes):
    with path.open("w") as file:
        file.write("t,fx,fy,fz,tx,ty,tz,x,y,z,qx,qy,qz,qw\n")
        for start in range(0, round(minutes * 60), 6):
            t = start + np.arange(6000) / 1000
            half = np.sin(t / 3) / 2
            wrench = np.sin(t * 14), 2, 3, 0.1, 0.2, 0.3
            pose = 0, 0.1, 0.2, 0, np.sin(half), 0, np.cos(half)
            np.savetxt(file, np.column_stack(np.broadcast_arrays(t, *wrench, *pose)), "%.7f", ",")


def record_without_times(path, minutes):
    """A tool of 1 kg on a noisy sensor, in a new pose every six seconds."""
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write("fx,fy,fz,tx,ty,tz,qx,qy,qz,qw\n")
        for turn in Rotation.random(round(minutes * 10), rng):
            force = turn.inv().apply([0, 0, -9.81])
            row = np.r_[force, np.cross([0.01, 0.02, 0.08], force), turn.as_quat()]
            noise = rng.normal(0, np.repeat([0.05, 0.002, 1e-5], [3, 3, 4]), (6000, 10))
            np.savetxt(file, row + noise, "%.7f", ",")


def measure(verb, minutes):
    with tempfile.TemporaryDirectory() as name:
        file, out, config = (Path(name, each) for each in ("in.csv", "out.csv", "cell.yaml"))
        config.write_text(CONFIG)
        (record if verb == "process" else record_without_times)(file, minutes)
        flags = ("--config", config, "-o", out) if verb == "process" else ()
        cost = measured("-m", "wrench_tools", verb, file, *flags)
        return verb, minutes, file.stat().st_size / 1e6, *cost


if __name__ == "__main__":
    lengths = [float(minutes) for minutes in sys.argv[1:] or (6, 60)]
    rows = [measure(verb, minutes) for verb in ("process", "doctor") for minutes in lengths]
    print(table([("verb", "minutes", "file MB", "seconds", "MB"), *rows], 1))
