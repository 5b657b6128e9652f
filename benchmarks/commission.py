"""`commission` on seeded sensors of unknown conventions: commission.py [FIRST_SEED [COUNT]]."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support.unknown_sensor import Sensor
from wrench_tools import WrenchToolsError


def main(first: int = 0, count: int = 100) -> None:
    errors = []
    for seed in range(first, first + count):
        rng = np.random.default_rng(seed)
        sensor = Sensor.random(rng)
        with TemporaryDirectory() as name:
            try:
                sensor.commissioned(Path(name), rng, mass=sensor.tool.mass * rng.uniform(0.9, 1.1))
            except WrenchToolsError as error:
                print(f"seed {seed} is refused: {error}", flush=True)
                continue
            errors.append(sensor.errors(Path(name), rng))
        if errors[-1][0] > 0.4:
            print(f"seed {seed} leaves {errors[-1][0]:.2f} N: {sensor}", flush=True)
    print(f"{len(errors)} of {count} are written. N and N·m rms:")
    print(f"median {np.median(errors, axis=0).round(3)}, most {np.max(errors, axis=0).round(3)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
