"""Drift tracking, live on a wrist that moves, and in `process`."""

from math import sin

import numpy as np
import pytest

from support import close
from support.simulated import save
from support.wrist import BIAS, DRILL, MS, Wrist, push, save_tool
from wrench_tools import process, read_recording

DIRECTION = push(0.6, 0, -0.8, 0, 0.03)


def shift(wrist, seconds, zero, contact=lambda t: push(0)):
    """Return the times, the readings, and how wrong the output's force is at each."""
    rows, start = [], wrist.time
    while (t := (wrist.time - start) / 1e9) < seconds:
        wrist.angle, wrist.zero, wrist.contact = sin(t / 5), BIAS + zero(t), contact(t)
        output = wrist.step()
        rows.append([wrist.time / 1e9, wrist.angle, *wrist.reading, *output - wrist.contact])
    return np.array(rows)


def errors(rows, samples=25):
    """The length of the force's error, averaged over a few samples to leave out the noise."""
    return np.linalg.norm(rows[:, 8:11].reshape(-1, samples, 3).mean(axis=1), axis=1)


@pytest.mark.parametrize("touch", [0, 5])
def test_ten_minutes_of_drift_leave_little_and_no_contact_fades(tmp_path, touch):
    wrist = Wrist(tmp_path, 40 * MS, 0.2, drift={"rate": 0.03}, touch={"force": touch})
    rows = shift(wrist, 600, lambda t: 0.013 * t * DIRECTION, lambda t: push(0, 10 * (t % 60 > 45)))
    assert errors(rows).max() < 0.4

    names = "t tilt fx fy fz tx ty tz"
    table = read_recording(save(tmp_path / "shift.csv", names, rows[:, :8]), frame="tool")
    offline = process(table, wrist.config, urdf=tmp_path / "arm.urdf")["tool"].wrench
    close(offline.force[:, [0, 2]], rows[:, [8, 10]], 1e-6)


def test_without_tracking_the_drift_stays(tmp_path):
    rows = shift(Wrist(tmp_path, 100 * MS), 60, lambda t: 0.013 * t * DIRECTION)
    close(rows[:, 8:], np.outer(0.013 * 0.1 * np.arange(len(rows)), DIRECTION))


def test_it_learns_at_the_rate_and_stops_at_the_limit(tmp_path):
    wrist = Wrist(tmp_path, 20 * MS, drift={"rate": 0.1, "limit": 1})
    rows = shift(wrist, 8, lambda t: 1.5 * DIRECTION)
    speeds = np.linalg.norm(np.diff(rows[:, 8:11], axis=0), axis=1) / 0.02
    close(speeds.max(), 0.1)
    assert not wrist.pipeline.take_problems()
    close(shift(wrist, 8, lambda t: 1.5 * DIRECTION)[-1, 8:11], 0.5 * DIRECTION[:3])
    assert "drift.limit" in wrist.pipeline.take_problems()[0]
    assert "1.50 N" in wrist.ask(wrist.pipeline.tare).message
    close(shift(wrist, 3, lambda t: 1.5 * DIRECTION)[:, 8:], 0)
    assert not wrist.pipeline.take_problems()


@pytest.mark.parametrize(
    ("contact", "seconds"),
    [
        (lambda t: push(6 * (t > 5)), 300),
        (lambda t: push(2 * (t > 5)), 30),
        (lambda t: push(0, 0, 0, 0.6 * (t > 5)), 100),
    ],
    ids=["long", "light", "torque"],
)
def test_a_contact_is_not_learnt(tmp_path, contact, seconds):
    wrist = Wrist(tmp_path, 100 * MS, drift={"rate": 0.05}, touch={"force": 5})
    close(shift(wrist, seconds, lambda t: push(0), contact)[:, 8:], 0)


def test_a_tracked_zero_outlasts_a_tool_change_and_a_step_in_time(tmp_path):
    wrist = Wrist(tmp_path, 50 * MS, drift={"rate": 0.2})
    shift(wrist, 10, lambda t: DIRECTION)
    wrist.pipeline.set_parameters({"payload_file": save_tool(tmp_path / "d.yaml", DRILL, push(9))})
    wrist.bodies = [DRILL]
    close(shift(wrist, 2, lambda t: DIRECTION)[:, 8:], 0)
    wrist.time -= 50 * 10**9
    close(shift(wrist, 2, lambda t: DIRECTION)[:, 8:], 0)
    close(shift(wrist, 20, lambda t: DIRECTION * (1 + min(t, 10) / 20))[-1, 8:], 0)


def test_a_contact_at_the_start_is_not_learnt(tmp_path):
    wrist = Wrist(tmp_path, 100 * MS, drift={"rate": 0.05}, touch={"force": 20})
    close(shift(wrist, 60, lambda t: push(0), lambda t: push(10))[:, 8:], 0)
