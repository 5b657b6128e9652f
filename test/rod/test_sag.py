from dataclasses import replace
from math import cos, pi, sin, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support import close
from support.rods import MASS, NONE, STEEL, STIFFNESS, scipy_sag
from wrench_tools import Rod, WrenchToolsError

TENTACLE = Rod(0.6, [0.02, 0.012, 0.011, 0.004], 4e6, 1.4e6, 1100)


def weighed(load, direction):
    """Return the gravity at which the steel rod has this wL³/EI."""
    return load * STIFFNESS / MASS * np.array(direction)


@pytest.mark.parametrize(
    ("force", "weight", "x", "drop", "angle", "moment"),
    [
        (1, 0, 0.943567, 0.301721, 0.461352, 0.943567),
        (5, 0, 0.612372, 0.713792, 1.215368, 3.061858),
        (10, 0, 0.445004, 0.810609, 1.430286, 4.450044),
        (0, 1, 0.991246, 0.123471, 0.165116, 0.496933),
        (0, 10, 0.656354, 0.700200, 1.052643, 3.742191),
        (0, 20, 0.445232, 0.829881, 1.339502, 5.761533),
    ],
)
def test_the_reference_values(force, weight, x, drop, angle, moment):
    sag = replace(STEEL, tip_force=(0, 0, -force * STIFFNESS)).sag(weighed(weight, (0, 0, -1)))
    close(sag.tip, (x, 0, -drop), 2e-6)
    close(sag.tip_pose.rotation[:, 0], (cos(angle), 0, -sin(angle)), 2e-6)
    close(sag.base_wrench.torque / STIFFNESS, (0, moment, 0), 1e-5)
    close(sag.base_wrench.force / STIFFNESS, (0, 0, -force - weight))


def test_the_steel_rod():
    close(STEEL.sag().tip[2], -0.04804, 5e-6)
    close(STEEL.mass, MASS)
    found = STEEL.frequencies(NONE)
    np.testing.assert_allclose(found, np.repeat([2.8246, 17.701, 49.564], 2), 1e-4)


def test_the_first_mode_of_twist():
    assert min(abs(STEEL.frequencies(NONE, count=22) - sqrt(79e9 / 7850) / 4)) < 1e-3


def test_a_heavy_tip_rings_as_a_mass_on_a_spring():
    hertz = sqrt(3 * STIFFNESS / (5 + 33 / 140 * MASS)) / (2 * pi)
    close(replace(STEEL, tip_mass=5).frequencies(NONE, count=2), hertz, 1e-5)


@pytest.mark.parametrize("angle", [0.5, pi, 2 * pi])
def test_an_end_moment_bends_a_circle(angle):
    sag = replace(STEEL, tip_torque=(0, 0, angle * STIFFNESS)).sag(NONE)
    along = np.linspace(0, angle, 51)
    close(sag.shape, np.transpose([np.sin(along), 1 - np.cos(along), 0 * along]) / angle, 1e-6)
    close(sag.potential_energy, STIFFNESS * angle**2 / 2)


@pytest.mark.parametrize("turning", [(1, 2, 0), (3, 4, 5), (-10, 20, 0)])
def test_an_oblique_end_moment_winds_a_helix(turning):
    sag = replace(STEEL, tip_torque=STIFFNESS * np.array(turning)).sag(NONE)
    rate, s = np.linalg.norm(turning), np.linspace(0, 1, 51)[:, None]
    axis = np.array(turning) / rate
    along, across, ahead = axis[0] * axis, (1, 0, 0) - axis[0] * axis, np.cross(axis, (1, 0, 0))
    helix = along * s + (across * np.sin(rate * s) + ahead * (1 - np.cos(rate * s))) / rate
    close(sag.shape, helix, 1e-5)


def test_a_torque_along_the_rod_twists_it():
    sag = replace(STEEL, tip_torque=(1, 0, 0)).sag(NONE)
    twist = Rotation.from_matrix(sag.tip_pose.rotation.copy()).as_rotvec()
    close(twist, (1 / (79e9 * pi * 0.002**4 / 2), 0, 0))


def test_an_upright_rod_buckles_at_the_known_load():
    close(STEEL.sag(weighed(7.8373 * 0.999, (-1, 0, 0))).tip, (1, 0, 0))
    gravity = weighed(7.8373 * 1.001, (-1, 0, 0))
    buckled = STEEL.sag(gravity)
    assert buckled.tip[2] < -0.05
    assert buckled.potential_energy < 0
    assert STEEL.frequencies(gravity)[0] == 0


def test_a_rod_that_leans_falls_to_that_side():
    tip = STEEL.sag(weighed(50, (-1, 1e-3, 0))).tip
    assert tip[0] < 0 < tip[1]
    close(tip[2], 0, 1e-6)


@pytest.mark.parametrize("load", [100, 10_000])
def test_a_limp_rod_hangs(load):
    sag = STEEL.sag(weighed(load, (0, 0, -1)))
    steps = np.diff(sag.shape, axis=0)
    assert steps[:, 0].min() > -1e-6
    assert steps[:, 2].max() < 0
    assert sag.tip_pose.rotation[2, 0] < -0.999
    lever = np.trapezoid if hasattr(np, "trapezoid") else np.trapz
    close(sag.base_wrench.torque[1] / STIFFNESS / load, lever(sag.shape[:, 0], dx=0.02), 1e-3)


@pytest.mark.parametrize(
    ("rod", "gravity"),
    [
        (TENTACLE, (0, 0, -9.81)),
        (replace(TENTACLE, radius=[0.02, 0.002]), (3, -4, -8)),
        (replace(TENTACLE, tip_force=(0, 0.1, 0), tip_mass=0.005), (0, 0, -9.81)),
        (replace(STEEL, tip_force=(-1, 3, 0), tip_torque=(1, 0, 0.5)), (0, 0, -50)),
    ],
)
def test_tapers_and_loads_out_of_plane_agree_with_scipy(rod, gravity):
    shape, wrench = scipy_sag(rod, gravity)
    sag = rod.sag(gravity)
    assert np.linalg.norm(shape[-1] - (rod.length, 0, 0)) > 0.1 * rod.length
    close(sag.shape, shape, 2e-5 * rod.length)
    close(sag.base_wrench.as_vector("force_torque"), wrench, 1e-5)


def test_the_energy_falls_by_the_work_of_the_tip_force():
    less, mean, more = (replace(TENTACLE, tip_force=(0, f, 0)).sag() for f in (0.099, 0.1, 0.101))
    close((less.potential_energy - more.potential_energy) / 0.002, mean.tip[1], 1e-5)


@settings(max_examples=20)
@given(st.floats(0, 200), st.floats(0.01, 3.13), st.floats(-pi, pi))
def test_gravity_from_any_side_gives_a_stable_shape_in_its_plane(load, tilt, roll):
    gravity, turn = weighed(load, (cos(tilt), sin(tilt), 0)), Rotation.from_rotvec((roll, 0, 0))
    flat, rolled = STEEL.sag(gravity), STEEL.sag(turn.apply(gravity))
    close(rolled.shape, turn.apply(flat.shape), 1e-5)
    assert flat.tip[1] >= 0
    assert STEEL.frequencies(gravity, count=1)[0] > 0


def test_what_cannot_be_solved_is_said():
    with pytest.raises(WrenchToolsError, match=r"found no stable resting shape.*in Pa"):
        replace(STEEL, youngs_modulus=2e3, shear_modulus=1e3).sag()
