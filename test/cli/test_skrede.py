"""A real ATI Gamma on a KUKA LBR: A. Skrede, doi:10.5281/zenodo.11096791, CC BY 4.0."""

from itertools import product

import numpy as np
import pytest

from support import DATA, close, require
from support.simulated import rewritten, save_posed
from support.verbs import json_of

require("data")
STATIC = DATA / "skrede" / "0-calibration_fts-accel.csv"
TURN, CONTACT = (sorted((DATA / "skrede").glob(f"{k}-*.csv")) for k in (1, 3))


def test_the_static_poses_give_the_known_payload():
    found = json_of("calibrate", STATIC)
    close(found["mass"], 0.93231, 1e-5)
    close(found["com"], (0.0003, 0.0001, 0.0439), 1e-4)
    close(found["bias"]["force"], (9.0765, -1.0182, 9.9848), 1e-4)
    close(found["bias"]["torque"], (0.4325, -0.6916, -0.1570), 1e-4)
    close(list(found["residual"].values()), (0.087, 0.003), 1e-3)


def test_the_turn_alone_gives_a_payload_but_no_inertia_and_no_delay():
    found = json_of("calibrate", *TURN, "--time-unit us")
    close(found["mass"], 0.95, 0.01)
    close(found["com"][2], 0.044, 1e-3)
    assert "inertia" not in found
    verdict = json_of("doctor", *TURN, "--time-unit us")
    assert (verdict["sign"], verdict["axes"], verdict["delay"]) == ("on_robot", "sensor", None)


def test_microseconds_are_not_taken_for_seconds():
    assert json_of("calibrate", *TURN) == json_of("calibrate", *TURN, "--time-unit us")


@pytest.mark.parametrize(
    ("files", "measure", "known"),
    [(TURN, lambda norms: np.sqrt(np.mean(norms**2)), 1.42), (CONTACT, np.max, 24.7)],
    ids=["the rms without contact", "the contact's peak"],
)
def test_process_leaves_the_contact(tmp_path, files, measure, known):
    json_of("calibrate", STATIC, "-o", tmp_path / "tool.yaml")
    (tmp_path / "cell.yaml").write_text(
        "wrench_transformer:\n  ros__parameters:\n    target_frames: [sensor]\n"
        f"    payload_file: {tmp_path}/tool.yaml\n    gravity: [0.0, 0.0, -9.82085]\n"
    )
    config = "--config", tmp_path / "cell.yaml"
    counts = json_of("process", *files, "--time-unit us", *config, "-o", tmp_path / "out.csv")
    forces = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    assert (
        len(forces)
        == counts["written"]
        == counts["read"] - counts["dropped"]
        > 0.99 * counts["read"]
    )
    assert measure(np.linalg.norm(forces, axis=1)) == pytest.approx(known, rel=0.004)


@pytest.mark.parametrize(
    "truth",
    list(product(("on_robot", "by_robot"), ("sensor", "base"), ("sensor", "base"))),
    ids="-".join,
)
def test_every_convention_is_diagnosed_and_then_calibrated(tmp_path, truth):
    rows = np.loadtxt(STATIC, delimiter=",", skiprows=1)
    R, p = rows[:, 12:].reshape(-1, 3, 3), np.random.default_rng(0).uniform(-0.6, 0.6, (24, 3))
    file = save_posed(tmp_path / "poses.csv", rewritten(rows[:, :6], R, p, *truth), R, p)
    verdict = json_of("doctor", file)
    assert (verdict["sign"], verdict["axes"], verdict["about"]) == truth
    flags = "--sign {} --axes {} --about {} --gravity 0 0 -9.82085".format(*truth)
    close(json_of("calibrate", file, flags)["mass"], 0.93231, 1e-4)
