"""Plans on the vendors' own descriptions, from random starts, judged by MuJoCo.

    WRENCH_TOOLS_VENDORS=FOLDER python benchmarks/plans.py tour|excitation [STARTS [ROUNDS [ARM…]]]

A start is up to 0.6 rad from a usual working pose in each joint. One that is refused as a
collision is drawn again. ROUNDS shortens the excitation's search; 0 leaves it as it is.
"""

import os
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.plans import Cell, Goal
from wrench_tools import Robot, WrenchToolsError, plans
from wrench_tools.robot.planning import excitation
from wrench_tools.robot.xacro_files import run_xacro

TOOL = 0.05, 0.15
UR = 0, -1.57, 1.57, -1.57, -1.57, 0
FRANKA = 0, -0.785, 0, -2.356, 0, 1.571, 0.785
KUKA = 0, 0.5, 0, -1.4, 0, 1.2, 0
ARMS = {
    "ur5e": ("ur.urdf.xacro", {"name": "ur", "ur_type": "ur5e"}, "tool0", UR),
    "ur10e": ("ur.urdf.xacro", {"name": "ur", "ur_type": "ur10e"}, "tool0", UR),
    "fr3": ("fr3.urdf.xacro", {}, "fr3_link8", FRANKA),
    "fer": ("fer.urdf.xacro", {}, "fer_link8", FRANKA),
    "iiwa14": ("iiwa14.xacro", {"mode": "mock"}, "lbr_link_ee", KUKA),
}


def measure(task, starts, arm, folder):
    name, arguments, frame, usual = ARMS[arm]
    source = min(Path(os.environ["WRENCH_TOOLS_VENDORS"]).rglob(name))
    package = next(each for each in source.parents if (each / "package.xml").exists())
    packages = dict.fromkeys(("ur_description", "franka_description", "lbr_description"), package)
    urdf, output = folder / "arm.urdf", folder / "goal.yaml"
    urdf.write_text(run_xacro(source, arguments))
    names = Robot.from_file(urdf).joints[: len(usual)]
    cell = Cell(urdf.read_text(), names, frame, TOOL, packages=packages)
    os.environ["ROS_PACKAGE_PATH"] = str(package)
    random, rows, refusals = np.random.default_rng(1), [], []
    while len(rows) < starts:
        start = dict(zip(names, usual + random.uniform(-0.6, 0.6, len(usual)), strict=True))
        before = process_time()
        try:
            plan = plans.plan(task, urdf, frame=frame, joints=start, tool=TOOL, output=output)
        except WrenchToolsError as error:
            refusals.append(str(error))
            if "the start is in collision" not in str(error) or len(refusals) > starts + 5:
                raise
            continue
        row = {"CPU s": process_time() - before, "runs s": plan.seconds}
        goal = Goal(output)
        row["gap mm"], row["near gap mm"] = np.multiply(cell.gaps(goal.q[::2]), 1000)
        if task == "tour":
            row["uncertainty"] = cell.uncertainty(goal)
            row["large joints rad"] = np.ptp(goal.q[:, :-3], axis=0).max()
        else:
            row["condition"] = plan.quality["condition_number"]
            row["poor joints"] = len(cell.identified(goal, urdf).needs_motion)
        rows.append(row)
    print(f"{arm}: {starts} plans, and {len(refusals)} starts refused", *refusals, sep="\n  ")
    for key in rows[0]:
        least, median, most = np.percentile([row[key] for row in rows], [0, 50, 100])
        print(f"  {key:17}{least:8.2f}{median:8.2f}{most:8.2f}", flush=True)


def main(task, starts=20, rounds=0, *arms):
    excitation.ROUNDS = int(rounds) or excitation.ROUNDS
    print("The least, the median and the most. MuJoCo looks for gaps of up to 30 mm.")
    with tempfile.TemporaryDirectory() as folder:
        for arm in arms or ARMS:
            measure(task, int(starts), arm, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
