"""What the doctor says when no whole hypothesis fits. The readings come from the closed form."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import urdfs
from support.simulated import save
from support.verbs import json_of, refusal_of, text_of

AXES = np.eye(3)[[2, 1, 1, 0, 1, 0]]
JOINTS = np.random.default_rng(0).uniform(-2, 2, (16, 6))
NOISE = np.random.default_rng(1).normal(size=(16, 6)) * np.repeat([0.03, 0.002], 3)
TURNS = Rotation.identity(16)
for axis, angles in zip(AXES, JOINTS.T, strict=True):
    TURNS *= Rotation.from_rotvec(np.outer(angles, axis))
WEIGHT = TURNS.inv().apply([0, 0, -1.2 * 9.81])
FORCE = WEIGHT + (3, -2, 5) + NOISE[:, :3]
TORQUE = np.cross([0.01, -0.02, 0.06], WEIGHT) + (0.2, -0.1, 0.05) + NOISE[:, 3:]


def tour(folder, force=FORCE, torque=TORQUE, joints=JOINTS):
    links = [urdfs.link(f"l{k}", 1) for k in range(7)]
    chain = [
        urdfs.joint(f"j{k + 1}", "revolute", f"l{k}", f"l{k + 1}", xyz=(0.1, 0, 0.2), axis=axis)
        for k, axis in enumerate(AXES)
    ]
    (folder / "arm.urdf").write_text(urdfs.robot(*links, *chain))
    rows = np.hstack([joints, force, torque])
    file = save(folder / "tour.csv", "j1 j2 j3 j4 j5 j6 fx fy fz tx ty tz", rows)
    return file, "--frame l6 --urdf", folder / "arm.urdf"


def coupled(joint, sign):
    joints = JOINTS.copy()
    joints[:, joint - 1] += sign * joints[:, joint - 2]
    return {"joints": joints}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"force": TURNS.apply(FORCE)}, "base's axes, but the torque fits it in the sensor's"),
        ({"torque": TURNS.apply(TORQUE)}, "sensor's axes, but the torque fits it in the base's"),
        ({"force": NOISE[:, :3]}, "The torque fits the tool's weight in the sensor's axes, but"),
        ({"torque": TORQUE[::-1]}, "The force fits the tool's weight in the sensor's axes, but"),
        ({"force": 0 * FORCE, "torque": 0 * TORQUE}, "Every reading is zero"),
        ({"force": FORCE[[0] * 16], "torque": TORQUE[[0] * 16]}, "Every reading is the same"),
        (coupled(3, 1), "j3 holds j2 + j3"),
        (coupled(3, -1), "j3 holds j3 - j2"),
        (coupled(6, 1), "j6 holds j5 + j6"),
    ],
)
def test_the_fault_is_named_and_nothing_is_pasted_or_saved(tmp_path, change, words):
    given = tour(tmp_path, **change)
    found = json_of("doctor", *given)
    assert words in (found["fault"] or found["doubts"][0])
    assert not found["parameters"]
    assert "No hypothesis" not in str(found["doubts"])
    refusal = refusal_of("calibrate", *given)
    assert words in refusal or not found["fault"]


def test_healthy_tours_and_a_removed_weight_have_no_fault(tmp_path):
    tilt = Rotation.from_euler("y", 0.5)
    on_a_slope = TURNS.inv().apply(tilt.apply([0, 0, -12]))
    for change in (
        {},
        {"force": TURNS.apply(FORCE), "torque": TURNS.apply(TORQUE)},
        {"force": on_a_slope, "torque": np.cross([0, 0.02, 0.06], on_a_slope)},
        {"force": NOISE[:, :3] + (0.1, 0, 8), "torque": NOISE[:, 3:]},
    ):
        assert json_of("doctor", *tour(tmp_path, **change))["fault"] is None


def test_a_single_cause_is_a_whole_sentence(tmp_path):
    text = text_of("doctor", *tour(tmp_path, 3.5 * FORCE, 3.5 * TORQUE), "--mass 1.2")
    assert "It may be that the driver sends counts." in " ".join(text.split())


def test_no_payload_is_saved_from_a_tilted_base(tmp_path):
    weight = TURNS.inv().apply(Rotation.from_euler("y", 0.15).apply([0, 0, -12]))
    given = tour(tmp_path, weight + NOISE[:, :3], np.cross([0, 0.02, 0.06], weight) + NOISE[:, 3:])
    assert "The base is tilted" in refusal_of("calibrate", *given)
