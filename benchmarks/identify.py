"""`identify` on a minute of 1 kHz on seven joints, beside Pinocchio's regressors of that minute.

The verb runs in a process of its own, so its time includes the start and the reading of the table.
Both times are CPU time on one thread, which other work on the machine disturbs least.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pinocchio as pin
from process import measured

from wrench_tools.cli.common import table

JOINTS, RATE, SECONDS = 7, 1000, 60
MOST_RATIO, MOST_MB = 20, 400


def urdf(mass):
    parts = ['<link name="link0"/>']
    for k in range(1, JOINTS + 1):
        parts.append(
            f'<link name="link{k}"><inertial><origin xyz="0.02 0.01 0.1"/>'
            f'<mass value="{mass / k}"/>'
            '<inertia ixx="0.01" iyy="0.01" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial></link>'
            f'<joint name="joint{k}" type="revolute"><parent link="link{k - 1}"/>'
            f'<child link="link{k}"/><origin xyz="0.03 0 0.2"/><axis xyz="0 {1 - k % 2} {k % 2}"/>'
            '<limit lower="-3" upper="3" effort="100" velocity="3"/></joint>'
        )
    return f'<robot name="seven">{"".join(parts)}</robot>'


def record(path):
    """Write the table, and return the least time that Pinocchio needs for its regressors."""
    rng, times = np.random.default_rng(0), np.arange(RATE * SECONDS) / RATE
    rates = rng.uniform(0.5, 3, (2, 1, JOINTS))
    angles = rates * times[:, None]
    waves = np.sin(angles), rates * np.cos(angles), -(rates**2) * np.sin(angles)
    q, v, a = (0.6 * wave.sum(axis=0) for wave in waves)
    model = pin.buildModelFromXML(urdf(6.5))
    data = model.createData()
    effort = np.array([pin.rnea(model, data, *x).copy() for x in zip(q, v, a, strict=True)])
    effort += np.sign(v) + 0.5 * v + 0.1 * a + rng.normal(0, 0.1, q.shape)
    fields = "position", "velocity", "effort"
    header = ",".join(["t", *(f"joint{k + 1}/{f}" for f in fields for k in range(JOINTS))])
    np.savetxt(
        path, np.column_stack([times, q, v, effort]), "%.8g", ",", header=header, comments=""
    )

    def build_regressors():
        start = time.process_time()
        for state in zip(q, v, a, strict=True):
            pin.computeJointTorqueRegressor(model, data, *state)
        return time.process_time() - start

    return min(build_regressors() for _ in range(3))


def cost_of(*arguments):
    """Return a Python process's CPU seconds and its peak memory in MB."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    before = os.times()
    _, memory = measured(*arguments)
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system, memory


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        log, robot, arm = (Path(name, each) for each in ("log.csv", "arm.urdf", "arm.yaml"))
        robot.write_text(urdf(5))
        regressors = record(log)
        verb = "-m", "wrench_tools", "identify", log, "--urdf", robot, "-o", arm
        seconds, memory = min(cost_of(*verb) for _ in range(3))
    row = regressors, seconds, seconds / regressors, memory
    print(table([("regressors s", "identify s", "ratio", "MB"), row], 2))
    sys.exit(0 if seconds < MOST_RATIO * regressors and memory < MOST_MB else "over the budget")
