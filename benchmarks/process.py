"""`process` with one moving output, beside a plain copy of the same bag by rosbags.

Usage: process.py [MINUTES…]. The bag has wrenches at 1 kHz, and six joints in tf at 100 Hz.
In two more bags, one of the streams ends after the first second.
"""

import os
import subprocess
import sys
import tempfile
import time
from math import cos, inf, sin
from pathlib import Path
from struct import pack

from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from wrench_tools import cdr
from wrench_tools.cli.common import table
from wrench_tools.recordings.bags import TF, WRENCH, message_types

CONFIG = "wrench_transformer:\n  ros__parameters:\n    target_frames: [link0]\n"
CASES = {  # the last millisecond of the wrenches and of tf, and the milliseconds between two tf
    "both go on": (inf, inf, 10),
    "wrenches end": (1000, inf, 2),
    "tf ends": (inf, 1000, 10),
}


def new_bag(path):
    return Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)


def record(path, minutes, last_wrench, last_tf, tf_period):
    write, types = cdr.WrenchWriter("link6").write, message_types()
    with new_bag(path) as bag:
        wrenches = bag.add_connection("/wrench", WRENCH, typestore=types)
        tf = bag.add_connection("/tf", TF, typestore=types)
        for k in range(round(minutes * 60_000) + 1):
            stamp = 10**18 + k * 10**6
            if k % tf_period == 0 and k <= last_tf:
                half = sin(k / 3000) / 2
                pose = (0, 0.1, 0.2, 0, sin(half), 0, cos(half))
                data = b"\0\1\0\0" + pack("<I", 6)
                for joint in range(6):
                    data += pack("<iI", *divmod(stamp, cdr.SECOND))
                    data += b"".join(
                        pack("<I8s", 6, b"link%d" % each) for each in (joint, joint + 1)
                    )
                    data += bytes((4 - len(data)) % 8) + pack("<7d", *pose)
                bag.write(tf, stamp, data)
            if k <= last_wrench:
                bag.write(wrenches, stamp, write(stamp, (sin(k / 70), 2, 3, 0.1, 0.2, 0.3)))


def copy(source, target):
    with Reader(source) as reader, new_bag(target) as writer:
        types = message_types()
        twins = {
            c.id: writer.add_connection(c.topic, c.msgtype, typestore=types)
            for c in reader.connections
        }
        for connection, stamp, data in reader.messages():
            writer.write(twins[connection.id], stamp, data)


def measured(*arguments):
    """Return a Python process's seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def compare(case, minutes):
    with tempfile.TemporaryDirectory() as name:
        bag, twin, out, config = (Path(name, each) for each in ("in", "copy", "out", "cell.yaml"))
        config.write_text(CONFIG)
        record(bag, minutes, *CASES[case])
        copying, _ = measured(__file__, "--copy", bag, twin)
        seconds, memory = measured(
            "-m", "wrench_tools", "process", bag, "--config", config, "-o", out
        )
    return case, minutes, copying, seconds, seconds / copying, memory


if __name__ == "__main__":
    if sys.argv[1:2] == ["--copy"]:
        copy(*sys.argv[2:])
    else:
        lengths = [float(minutes) for minutes in sys.argv[1:] or (6, 60)]
        rows = [compare(case, minutes) for case in CASES for minutes in lengths]
        print(table([("bag", "minutes", "copy s", "process s", "ratio", "MB"), *rows], 2))
