"""benchmarks/tours.py runs more of the mixed tours."""

import re
from dataclasses import replace

import numpy as np
import pytest

from support import close
from support.faulty_tours import STAY, Tour, judge_the_doctor, judge_the_mass
from support.simulated import Tool, at_rest, readings
from wrench_tools import WrenchToolsError
from wrench_tools.sensor.calibration import calibrate
from wrench_tools.sensor.doctor import diagnose


def test_mixed_tours_give_no_confident_wrong_verdict():
    wrong, has_block = zip(*map(judge_the_doctor, [*range(8), 89, 109]), strict=True)
    assert wrong == ([],) * 10
    assert sum(has_block) >= 5


def test_the_mass_of_a_mixed_tour_is_within_its_interval_or_has_a_note():
    outcomes = [judge_the_mass(seed) for seed in range(50)]
    assert outcomes.count("within") + outcomes.count("named") >= 45


def test_clean_tours_seldom_get_a_note():
    notes = [" ".join(calibrate(Tour.random(seed, []).readings()).notes) for seed in range(40)]
    assert sum(bool(re.search("cable|drift|step", each)) for each in notes) <= 2


@pytest.mark.parametrize("seed", range(12))
def test_under_3_newtons_of_drift_the_mass_and_the_last_bias_are_right(seed):
    tour = Tour.random(seed, ["drift"], size=3)
    found = calibrate(tour.readings())
    assert found.payload.mass == pytest.approx(tour.tool.mass, rel=0.005)
    close(found.payload.bias.force, tour.last_bias[:3], 0.15)
    assert "drifts" in found.notes[0]


@pytest.mark.parametrize("seed", range(6))
def test_a_cable_is_named_and_the_convention_is_not_blamed(seed):
    tour = Tour.random(seed, ["cable"], size=1)
    found = calibrate(tour.readings())
    assert abs(found.payload.mass - tour.tool.mass) < found.payload.uncertainty["mass"]
    assert "cable" in found.notes[0]
    assert "doctor" not in found.notes[0]


@pytest.mark.parametrize("seed", range(1, 9))
def test_after_a_tare_the_new_bias_is_saved(seed):
    tour = Tour.random(seed, ["tare"])
    close(calibrate(tour.readings()).payload.bias.force, tour.last_bias[:3], 0.15)


def test_a_tare_on_the_way_to_the_last_pose_is_refused():
    with pytest.raises(WrenchToolsError, match="tared too late"):
        calibrate(Tour.random(0, ["tare"]).readings())


def test_a_tare_in_the_last_pose_is_refused_and_a_contact_there_is_named():
    tour = Tour.random(0, [])
    is_late = (tour.times > tour.times[-1] - 0.15 * STAY)[:, None]
    tared = replace(tour, wrenches=tour.wrenches - is_late * tour.wrenches[-20:].mean(axis=0))
    with pytest.raises(WrenchToolsError, match="tared too late"):
        calibrate(tared.readings())
    touched = replace(tour, wrenches=tour.wrenches + is_late * np.array([4, 0, 0, 0, 0, 0]))
    found = calibrate(touched.readings())
    close(found.payload.bias.force, tour.last_bias[:3], 0.05)
    assert "The tour ends with" in found.notes[0]


def test_a_step_is_told_from_a_contact_in_a_table():
    tool = Tool.random(rng := np.random.default_rng(0))
    wrenches, R, p = at_rest(rng, tool, 16)
    wrenches[10:, 2] += 2
    wrenches[3, 0] += 20
    found = calibrate(readings(None, wrenches, R, p))
    assert np.flatnonzero(~found.used).tolist() == [3]
    assert "at row 11" in found.notes[0]
    close(found.payload.bias.force, np.add(tool.bias[:3], (0, 0, 2)), 0.1)


def test_a_tour_that_repeats_leaves_a_large_delay_open():
    tour = Tour.random(1, [])
    cycle = 4 * STAY

    def path(times):
        return tour.path(abs(times % (2 * cycle) - cycle) + 0.5)

    times = np.arange(0, 40, 0.02)
    wrenches = tour.tool.reading(lambda t: path(2 * t), times - 6)
    found = diagnose(readings(times, wrenches, *path(2 * times)))
    assert found.delay is None
    close([each.facts["delay"] for each in found.choices[-1].options], (6, -8), 0.02)


@pytest.mark.parametrize("seed", [2007, 2069])
def test_a_tare_during_a_swing_widens_the_margin_of_a_clock_offset(seed):
    assert judge_the_doctor(seed)[0] == []
