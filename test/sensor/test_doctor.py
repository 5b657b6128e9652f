from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation

from support import close
from support.simulated import GRAVITY, NOISE, Tool, at_rest, readings, rewritten, swing, tour
from wrench_tools.sensor.doctor import diagnose
from wrench_tools.sensor.verdict import parameter_block

CHOICES = {
    "sign": ("on_robot", "by_robot"),
    "axes": ("sensor", "base"),
    "about": ("sensor", "base"),
}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def tool(rng):
    return Tool.random(rng)


def facts(diagnosis):
    return diagnosis.sign, diagnosis.axes, diagnosis.about


def turned(wrenches, rotation):
    """Return what a sensor reads that is turned like this against its frame."""
    return (wrenches.reshape(-1, 3) @ rotation.as_matrix()).reshape(-1, 6)


def test_200_noisy_simulations_give_no_confident_wrong_verdict():
    answered, delays = 0, []
    for seed in range(200):
        rng = np.random.default_rng(seed)
        tool, truth = Tool.random(rng), {fact: rng.choice(each) for fact, each in CHOICES.items()}
        times, delay = None, 0.012
        if seed % 4 < 2:
            wrenches, R, p = at_rest(rng, tool, rng.integers(4, 25))
            wrenches += rng.normal(0, NOISE * rng.uniform(0, 3), wrenches.shape)
            wrenches = rewritten(wrenches, R, p, **truth)
        else:
            path, times = swing(rng) if seed % 4 == 2 else tour(rng, 6, 3.0), np.arange(0, 15, 0.01)
            wrenches = tool.reading(path, times - delay) + rng.normal(0, NOISE, (len(times), 6))
            wrenches, (R, p) = rewritten(wrenches, *path(times - delay), **truth), path(times)
        if seed % 3 == 0 and len(wrenches) > 10:
            touched = len(wrenches) // 3 + np.arange(len(wrenches) // 10)
            wrenches[touched] += rng.normal(0, [10] * 3 + [1] * 3)
        found = diagnose(readings(times, wrenches, R, p))

        assert all(getattr(found, fact) in (None, truth[fact]) for fact in truth), seed
        assert not any([found.swapped, found.mount_rpy, found.gravity]), seed
        assert found.delay is None or abs(found.delay - delay) < 0.002, seed
        answered += None not in facts(found)
        delays += [found.delay] * (times is not None and truth["axes"] == "sensor")
    assert answered >= 180
    assert None not in delays


@pytest.mark.parametrize("about", CHOICES["about"])
@pytest.mark.parametrize(
    ("sizes", "units"),
    [((1, 1e-3), ("N", "N*mm")), ((4.44822, 0.112985), ("lbf", "lbf*in"))],
)
def test_units_are_found_in_a_tour_that_holds_the_moves(rng, tool, sizes, units, about):
    path, times = tour(rng, 9, 4.0), np.arange(0, 36, 0.02)
    wrenches = tool.reading(path, times) + rng.normal(0, NOISE / 4, (len(times), 6))
    raw = rewritten(wrenches, *path(times), about=about) / np.repeat(sizes, 3)
    found = diagnose(readings(times, raw, *path(times)), tool.mass)
    assert facts(found) == ("on_robot", "sensor", about)
    offered = [(e.facts["force_unit"], e.facts["torque_unit"]) for e in found.choices[1].options]
    # About the sensor, only a ruler tells lbf·in from lbf·ft.
    assert units in offered if (about, units[0]) == ("sensor", "lbf") else offered == [units]
    close(found.mass, tool.mass, 0.005)
    assert not any("unexplained" in each for each in found.doubts)


def test_force_and_torque_swapped(rng, tool):
    wrenches, R, p = at_rest(rng, tool, 12)
    found = diagnose(readings(None, np.roll(wrenches, 3, axis=1), R, p))
    assert (found.swapped, found.sign) == (True, "on_robot")
    assert not parameter_block(found, "sensor", "base")


@pytest.mark.parametrize("rpy", [(0, 0, 0.785), (0.1, 0, 0), (0, np.pi / 2, 0), (1, -0.4, 2)])
@pytest.mark.parametrize("sign", CHOICES["sign"])
def test_a_mounting_rotation(rng, tool, rpy, sign):
    wrenches, R, p = at_rest(rng, tool, 14)
    mount = Rotation.from_euler("xyz", rpy)
    found = diagnose(readings(None, turned(rewritten(wrenches, R, p, sign), mount), R, p))
    assert (*facts(found), found.gravity) == (sign, "sensor", "sensor", None)
    assert (Rotation.from_euler("xyz", found.mount_rpy).inv() * mount).magnitude() < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_mounting_rotation_is_right_in_brisk_motion(seed):
    rng, mount = np.random.default_rng(seed), Rotation.from_rotvec((0, 0, 0.7854))
    tool, times = replace(Tool.random(rng), com=np.array([0, 0, 0.2])), np.arange(0, 18, 0.004)
    path = tour(rng, 9)
    found = diagnose(readings(times, turned(tool.reading(path, times), mount), *path(times)))
    assert (Rotation.from_euler("xyz", found.mount_rpy).inv() * mount).magnitude() < 0.003


def test_inverted_poses_get_no_verdict(rng, tool):
    wrenches, R, p = at_rest(rng, tool, 14)
    found = diagnose(readings(None, wrenches, R.transpose(0, 2, 1), -np.einsum("nji,nj->ni", R, p)))
    assert facts(found) == (None, None, None)
    assert "inverted" in found.doubts[0]


@pytest.mark.parametrize("known_mass", [None, 1.7])
def test_the_error_of_a_drivers_payload_gives_no_sign(rng, tool, known_mass):
    found = diagnose(readings(None, *at_rest(rng, replace(tool, mass=-0.05), 20)), known_mass)
    assert (found.sign, found.mass) == (None, None)


@pytest.mark.parametrize(("axes", "mounted"), [("sensor", 0), ("base", 0), ("sensor", 0.5)])
def test_a_tilted_base(rng, tool, axes, mounted):
    gravity = Rotation.from_rotvec((0.3, 0.1, 0)).apply(GRAVITY)
    wrenches, R, p = at_rest(rng, tool, 16, gravity)
    wrenches = turned(rewritten(wrenches, R, p, axes=axes), Rotation.from_rotvec((0, 0, mounted)))
    found = diagnose(readings(None, wrenches, R, p))
    assert (found.sign, found.axes, bool(found.mount_rpy)) == ("on_robot", axes, bool(mounted))
    block = yaml.safe_load(parameter_block(found, "ft", "base_link"))["/**"]["ros__parameters"]
    close(block["gravity"], gravity, 0.05)


@pytest.mark.parametrize(
    ("sizes", "about", "units"),
    [
        ((1, 1e-3), "sensor", ("N", "N*mm")),
        ((4.44822, 0.112985), "sensor", ("lbf", None)),
        ((4.44822, 0.112985), "base", ("lbf", "lbf*in")),
        ((1, 1), "base", ("N", "N*m")),
        ((2, 1), "sensor", (None, None)),
    ],
)
def test_units(rng, tool, sizes, about, units):
    wrenches, R, p = at_rest(rng, tool, 14)
    given = readings(None, rewritten(wrenches, R, p, about=about) / np.repeat(sizes, 3), R, p)
    found = diagnose(given, tool.mass)
    assert (found.about, found.force_unit, found.torque_unit) == (about, *units)
    assert diagnose(given).force_unit is None


def test_a_stream_without_its_weight_shows_no_sign(rng, tool):
    tool.mass = 0
    found = diagnose(readings(None, *at_rest(rng, tool, 20)))
    assert found.sign is None
    assert "record it raw" in found.doubts[0]


def test_one_negated_axis_leaves_the_sign_open(rng, tool):
    wrenches, R, p = at_rest(rng, tool, 20)
    found = diagnose(readings(None, wrenches * (1, 1, -1, 1, 1, -1), R, p))
    assert found.sign is None
    assert "half turn" in " ".join(found.doubts)


def test_a_sensor_that_never_leaves_the_bases_origin_hides_the_point(rng, tool):
    wrenches, R, p = at_rest(rng, tool, 20)
    assert facts(diagnose(readings(None, wrenches, R, 0 * p))) == ("on_robot", "sensor", None)


def test_a_delay_in_a_steady_turn_is_neither_a_delay_nor_a_rotation(rng, tool):
    def path(times):
        return Rotation.from_rotvec(np.outer(times, (1, 0, 0))).as_matrix(), np.zeros(
            (len(times), 3)
        )

    times = np.arange(0, 8, 0.005)
    wrenches = tool.reading(path, times - 0.05) + rng.normal(0, NOISE, (len(times), 6))
    found = diagnose(readings(times, wrenches, *path(times)))
    assert (found.delay, found.mount_rpy, found.gravity) == (None, None, None)


def test_poses_that_differ_in_yaw_only_tell_nothing(tool):
    R, p = Rotation.from_rotvec(np.outer(range(9), (0, 0, 1))).as_matrix(), np.ones((9, 3))
    found = diagnose(readings(None, tool.reading(lambda _: (R, p), np.zeros(9)), R, p))
    assert facts(found) == (None, None, None)
    assert "pointing down" in found.doubts[0]
