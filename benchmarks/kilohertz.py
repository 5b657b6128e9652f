"""Does each node hold 1 kHz with no loss, in under 200 MB? Usage: kilohertz.py [SECONDS]"""

import sys
from importlib.util import find_spec

from traffic import FIXED, Traffic, isolated_ros, measure, statics, transformer

from wrench_tools.cli.common import table

FRAMES = [*FIXED[:2], "link0", "link3"]
RUNS = {
    "transformer, 2 fixed and 2 moving, model at 500 Hz": (
        transformer(FRAMES, pose_source="model"),
        Traffic(joint_states=500, joints=7),
    ),
    "statics, 7 joints at 500 Hz": (statics(), Traffic(joint_states=500, joints=7)),
    "statics, 32 joints at 1 kHz": (statics(), Traffic(joint_states=1000, joints=32)),
}
if find_spec("tf2_ros"):
    RUNS["transformer, 2 fixed and 2 moving, tf2 at 500 Hz"] = (
        transformer(FRAMES),
        Traffic(tf=500, joints=7),
    )

if __name__ == "__main__":
    seconds = float(sys.argv[1]) if sys.argv[1:] else 20.0
    with isolated_ros():
        results = {name: measure(*run, seconds) for name, run in RUNS.items()}
    rows = [(name, r.rate, r.loss, r.cores, r.memory) for name, r in results.items()]
    print(table([("", "Hz", "lost %", "cores", "MB"), *rows], 2))
    sys.exit(any(r.loss or r.memory >= 200 or r.cores >= 1 for r in results.values()))
