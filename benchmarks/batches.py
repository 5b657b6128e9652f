"""A million wrenches through `Pose`, beside a NumPy copy of the same inputs."""

import timeit

import numpy as np

from wrench_tools import Pose, Wrench
from wrench_tools.cli.common import table

COUNT = 10**6

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    numbers, (xyz, rpy) = rng.normal(size=(COUNT, 6)), rng.normal(size=(2, COUNT, 3))
    wrenches, poses = Wrench.from_vector(numbers, "force_torque"), Pose.from_xyz_rpy(xyz, rpy)
    one, rotations = poses[0], np.ascontiguousarray(poses.rotation)
    pairs = {
        "one pose": (lambda: one @ wrenches, numbers.copy),
        "a pose each": (
            lambda: poses @ wrenches,
            lambda: (numbers.copy(), rotations.copy(), xyz.copy()),
        ),
    }
    rows = []
    for name, calls in pairs.items():
        times = np.array(
            [[1e3 * timeit.timeit(call, number=1) for call in calls] for _ in range(15)]
        )
        rows.append((name, *np.median(times, axis=0), np.median(times[:, 0] / times[:, 1])))
    print(table([("", "Pose ms", "copy ms", "ratio"), *rows], 2))
