"""A sensor with a known tool, and the exports that `calibrate` gives for it."""

import numpy as np
from scipy.spatial.transform import Rotation

from support.simulated import GRAVITY, Tool, rewritten, save_posed
from support.unknown_sensor import NEWTON_METRES, NEWTONS, Sensor
from support.verbs import json_of

TOOL = Tool.random(np.random.default_rng(3))
TILT = 0.6  # rad, about x
SENSORS = {
    "on_robot": Sensor(TOOL),
    "by_robot": Sensor(TOOL, "by_robot"),
    "tilted_lbf": Sensor(
        TOOL,
        "by_robot",
        force_unit="lbf",
        torque_unit="N*mm",
        scale=(1e-6, -2e-6, 1e-6, 0.5, -0.5, 2),
        gravity=GRAVITY @ Rotation.from_rotvec((TILT, 0, 0)).as_matrix(),
    ),
}


def raw(sensor, R, contact=0.0):
    """Return what the sensor reads at rest in these orientations, under a contact in its axes."""
    p = np.ones((len(R), 3))
    wrenches = sensor.tool.reading(lambda _: (R, p), np.zeros(len(R)), sensor.gravity) + contact
    units = np.repeat([NEWTONS[sensor.force_unit], NEWTON_METRES[sensor.torque_unit]], 3)
    return rewritten(wrenches, R, p, sensor.sign, sensor.axes, sensor.about) / units / sensor.scale


def flags(sensor):
    return (
        f"--sign {sensor.sign} --axes {sensor.axes} --about {sensor.about} --base base_link "
        f"--force-unit {sensor.force_unit} --torque-unit {sensor.torque_unit} "
        f"--scale {' '.join(f'{each:f}' for each in sensor.scale)} "
        f"--gravity {' '.join(f'{each:f}' for each in sensor.gravity)}"
    )


def exports(sensor, folder, frame="sensor"):
    R = Rotation.random(12, random_state=0).as_matrix()
    file = save_posed(folder / "tour.csv", raw(sensor, R), R, np.ones((12, 3)))
    return json_of("calibrate", file, flags(sensor), "--frame", frame)["exports"]
