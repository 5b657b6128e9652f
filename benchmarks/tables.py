"""The time and the memory of `process` on a table, with one moving output.

Usage: tables.py [MINUTES…]. Each row has a time, a wrench and a pose, at 1 kHz.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from process import measured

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


def measure(minutes):
    with tempfile.TemporaryDirectory() as name:
        file, out, config = (Path(name, each) for each in ("in.csv", "out.csv", "cell.yaml"))
        config.write_text(CONFIG)
        record(file, minutes)
        cost = measured("-m", "wrench_tools", "process", file, "--config", config, "-o", out)
        return minutes, file.stat().st_size / 1e6, *cost


if __name__ == "__main__":
    rows = [measure(float(minutes)) for minutes in sys.argv[1:] or (6, 60)]
    print(table([("minutes", "file MB", "process s", "MB"), *rows], 1))
