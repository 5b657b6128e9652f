import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import close
from support.simulated import NOISE, Tool, at_rest, readings, swing, tour
from wrench_tools import WrenchToolsError
from wrench_tools.sensor.calibration import calibrate


def errors_and_margins(payload, tool):
    margins = payload.uncertainty
    found = [payload.mass, *payload.com, *payload.bias.as_vector("force_torque")]
    stated = [
        margins["mass"],
        *margins["com"],
        *margins["bias"]["force"],
        *margins["bias"]["torque"],
    ]
    return abs(np.array(found) - [tool.mass, *tool.com, *tool.bias]), np.array(stated)


@pytest.mark.parametrize("moving", [False, True], ids=["at rest", "in slow motion"])
def test_the_uncertainties_cover_the_truth_as_often_as_they_claim(moving):
    covered, times = [], np.arange(0, 8, 0.01)
    for seed in range(200):
        rng = np.random.default_rng(seed)
        tool = Tool.random(rng)
        if moving:
            path = swing(rng, 0.15)
            wrenches = tool.reading(path, times) + rng.normal(0, NOISE, (len(times), 6))
            given = readings(times, wrenches, *path(times))
        else:
            given = readings(None, *at_rest(rng, tool, rng.integers(8, 30)))
        covered.append(np.less(*errors_and_margins(calibrate(given).payload, tool)))
    assert 0.93 < np.mean(covered) < 0.975
    assert np.mean(covered, axis=0).min() > 0.9


def test_outliers_among_static_poses_are_set_aside():
    tool = Tool.random(rng := np.random.default_rng(1))
    wrenches, R, p = at_rest(rng, tool, 16)
    wrenches[[2, 7, 11]] += [(9, 0, 0, 0, 1, 0), (0, 0, -20, 0, 0, 0), (0, 0, 0, 0.4, 0, 0)]
    result = calibrate(readings(None, wrenches, R, p))
    assert np.flatnonzero(~result.used).tolist() == [2, 7, 11]
    close(result.payload.mass, tool.mass, 0.005)


def test_rests_are_found_in_an_ordinary_recording_with_contacts():
    tool = Tool.random(rng := np.random.default_rng(2))
    path, times = tour(rng, 12, 4.0), np.arange(0, 46, 0.005)
    wrenches = tool.reading(path, times) + rng.normal(0, NOISE, (len(times), 6))
    wrenches[(times > 4.5) & (times < 5)] += (15, 0, 0, 0, 2, 0)  # a knock
    wrenches[(times > 11.5) & (times < 14.5)] += (0, 5, 5, 1, 0, 0)  # a whole rest, leant on
    result = calibrate(readings(times, wrenches, *path(times)))
    assert (result.at_rest, len(result.used), result.used.sum()) == (True, 12, 11)
    close([result.payload.mass, *result.payload.com], [tool.mass, *tool.com], 1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_lively_recording_gives_a_possible_inertia(seed):
    tool = Tool.random(rng := np.random.default_rng(seed))
    if seed == 0:  # a thin rod, which noise alone would make impossible
        tool.inertia = np.diag([0.02, 0.02, 0])
    path, times = swing(rng, 0.7), np.arange(0, 20, 0.002)
    wrenches = tool.reading(path, times) + rng.normal(0, NOISE, (len(times), 6))
    payload = calibrate(readings(times, wrenches, *path(times))).payload
    close(payload.inertia, tool.inertia, 0.03 * tool.inertia.max())
    close([payload.mass, *payload.com], [tool.mass, *tool.com], 5e-3)
    least, middle, most = np.linalg.eigvalsh(payload.inertia)
    assert least + middle >= most - 1e-12


@pytest.mark.parametrize("yaws", [np.zeros(12), np.linspace(0, 6, 12)], ids=["alike", "yaw only"])
def test_case_22_poses_that_determine_nothing(yaws):
    R, p = Rotation.from_rotvec(np.outer(yaws, (0, 0, 1))).as_matrix(), np.zeros((12, 3))
    wrenches = Tool.random(np.random.default_rng(0)).reading(lambda _: (R, p), yaws)
    with pytest.raises(WrenchToolsError, match=r"do not determine.*pointing down: .*[xy]"):
        calibrate(readings(None, wrenches, R, p))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda wrenches, _: -wrenches, "sign is by_robot.*--sign by_robot"),
        (lambda wrenches, rng: rng.normal(0, NOISE, wrenches.shape), "no weight shows"),
        (lambda wrenches, _: wrenches * np.repeat([1, 1000], 3), r"N\*mm"),
        (lambda wrenches, _: wrenches * (1, -1, 1, 1, -1, 1), "doctor"),
    ],
    ids=["case 23, the other sign", "weight removed", "N*mm", "one axis negated"],
)
def test_a_fit_that_would_mislead_is_refused(spoil, words):
    rng = np.random.default_rng(3)
    wrenches, R, p = at_rest(rng, Tool.random(rng), 20)
    with pytest.raises(WrenchToolsError, match=words):
        calibrate(readings(None, spoil(wrenches, rng), R, p))
