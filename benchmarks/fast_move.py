"""Draw the README's plot: a commissioned 2 kg tool, pushed during a fast simulated move."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from matplotlib.figure import Figure

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support import ROOT, simulated
from support.unknown_sensor import Sensor
from wrench_tools import process, read_recording

SECONDS, RATE = 4, 500


def main() -> None:
    rng, times = np.random.default_rng(3), np.arange(0, SECONDS, 1 / RATE)
    sensor, push = Sensor(simulated.Tool.random(rng)), np.zeros((len(times), 3))
    sensor.tool.mass, push[(times > 2) & (times < 2.8), 2] = 2.0, 5.0
    figure = Figure((8, 2.8), layout="constrained")
    axes = figure.subplots()
    with TemporaryDirectory() as name:
        folder = Path(name)
        sensor.commissioned(folder, rng)
        move = simulated.swing(rng, 1.1)
        file = sensor.record(folder / "move.csv", rng, move, SECONDS, RATE, push)
        cell = yaml.safe_load((folder / "cell" / "cell.yaml").read_text())
        for label, colour, changes in (
            ("the raw reading", "0.65", {"payload_file": ""}),
            ("the weight alone removed", "tab:orange", {"compensate_inertia": False}),
            ("our contact", "tab:blue", {}),
        ):
            config = cell | {"/**": {"ros__parameters": cell["/**"]["ros__parameters"] | changes}}
            contact = process(read_recording(file), config)["contact"]
            rows = contact.row[contact.row > RATE // 2]
            force = contact.wrench.force[-len(rows) :]
            axes.plot(times[rows], force[:, 2], color=colour, linewidth=1, label=label)
            error = np.sqrt(np.mean(np.sum((force - push[rows]) ** 2, axis=1)))
            print(f"{label}: {error:.2f} N rms")
    axes.axvspan(2, 2.8, color="tab:blue", alpha=0.08, linewidth=0, label="a push of 5 N")
    axes.set(xlabel="time (s)", ylabel="vertical force (N)", xlim=(0.5, SECONDS))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(ROOT / "docs" / "fast_move.png", dpi=110)


if __name__ == "__main__":
    main()
