import json

import numpy as np
import pytest

from support import close
from support.simulated import save
from support.verbs import json_of
from wrench_tools import Pipeline, Robot, Wrench, demo


def filtered(hertz, times, forces):
    pipeline = Pipeline({"outputs": {"same": {"sign": "on_robot"}}, "low_pass_hz": hertz})
    pairs = zip(times, forces, strict=True)
    results = [pipeline.add_wrench(round(t * 1e9) + 1, "s", Wrench((f, 0, 0))) for t, f in pairs]
    return [each.wrench.force[0] for (each,) in results]


@pytest.mark.parametrize("rate", [500, 4000])
def test_the_low_pass_halves_the_power_at_its_corner_at_any_rate(rate):
    times = np.arange(3 * rate) / rate
    out = filtered(5, times, np.sin(10 * np.pi * times))
    close(2 * np.mean(np.square(out[rate:])), 0.5, 0.002)


def test_the_low_pass_starts_again_when_time_goes_back():
    assert filtered(1, [100, 0], [5, 1]) == [5, 1]


def test_on_a_fast_mujoco_arm_calibration_finds_the_inertia_and_compensation_removes_it(tmp_path):
    from support.judge import fast_swing

    times = np.arange(0, 8, 0.001)
    q, wrenches, _ = fast_swing(times)
    files = [
        save(tmp_path / "wrench.csv", "t fx fy fz tx ty tz", times, wrenches),
        save(
            tmp_path / "q.csv",
            " ".join(["t", *Robot.from_file(demo.URDF).joints]),
            times[::4],
            q[::4],
        ),
        "--frame sensor --urdf",
        demo.URDF,
    ]
    found = json_of("calibrate", *files, "-o", tmp_path / "tool.yaml")
    close([found["mass"], *found["com"]], (1.2, 0.02, -0.01, 0.06), 0.005)
    close(list(found["inertia"].values()), (0.0022, 0, 0, 0.0025, 0, 0.0009), 1e-4)

    left = []
    for inertia in (False, True):
        parameters = {"payload_file": str(tmp_path / "tool.yaml"), "compensate_inertia": inertia}
        config = {"/**": {"ros__parameters": parameters | {"target_frames": ["sensor"]}}}
        (tmp_path / "cell.yaml").write_text(json.dumps(config))
        json_of("process", *files, "--config", tmp_path / "cell.yaml", "-o", tmp_path / "out.csv")
        out = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=range(1, 7))
        out = out[60:]  # the recording starts in full swing, and the estimate needs a past
        left.append(np.sqrt(np.mean(out.reshape(-1, 2, 3) ** 2, axis=(0, 2))))

    assert (left[1] < 0.1 * left[0]).all()
