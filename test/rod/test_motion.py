from dataclasses import replace
from math import pi

import numpy as np
import pytest

from support import close, require
from support.rods import MASS, NONE, STEEL, STIFFNESS, move
from wrench_tools import Pose, Rod, WrenchToolsError
from wrench_tools.rod.grid import Grid
from wrench_tools.rod.mechanics import Drive, Posture
from wrench_tools.rod.move import Move
from wrench_tools.rod.rest import Rest
from wrench_tools.rod.stepper import Stepper

YAW, PITCH, EARTH = (0, 0, pi / 2), (0, pi / 2, 0), np.array([0, 0, -9.81])
PLASTIC = Rod(1, 0.01, 1e8, 4e7, 1000)


def test_a_free_swing_keeps_its_energy_for_ten_periods():
    pulled = Rest(Grid(replace(STEEL, tip_force=(0, 2 * STIFFNESS, 0))), EARTH, np.zeros(0))
    grid, step = Grid(STEEL), 1 / 2.8246 / 160
    stepper, lowest = Stepper(pulled), Rest(grid, EARTH, np.zeros(0)).posture
    stepper.balance.posture = Posture(grid, pulled.posture.q)  # let go
    assert pulled.posture.tip[1] > 0.45

    def energy():
        posture = stepper.posture
        speeds = posture.grid.integral @ stepper.balance.tangent_rates
        kinetic = (posture.grid.masses * speeds**2).sum() / 2
        return kinetic + posture.potential_energy(EARTH) - lowest.potential_energy(EARTH)

    first, energies = energy(), []
    for _ in range(1600):
        stepper.advance(step, Drive(EARTH))
        energies.append(energy())
    close(np.array(energies) / first, 1, 0.01)


def test_a_swing_after_a_move_keeps_its_size_and_its_frequency():
    swing = replace(STEEL, gravity=NONE).simulate(*move(shift=(0, 0.01, 0)), settle=3.6)
    times, y = (each[swing.times > 0.5] for each in (swing.times, swing.offsets[:, 1]))
    close(abs(y[-200:]).max() / abs(y[:200]).max(), 1, 0.005)
    rising = np.flatnonzero((y[:-1] < 0) & (y[1:] >= 0))
    close((len(rising) - 1) / np.ptp(times[rising]), 2.8246, 0.005)


def test_damping_has_its_stated_ratio():
    rod = replace(STEEL, gravity=NONE, damping=0.004)
    swing = rod.simulate(*move(shift=(0, 0.01, 0)), settle=2)
    y = swing.offsets[swing.times > 0.7, 1]
    peaks = y[1:-1][(y[1:-1] > y[:-2]) & (y[1:-1] > y[2:])]
    close(np.log(peaks[:-1] / peaks[1:]) / (2 * pi), pi * 2.8246 * 0.004, 2e-4)


def test_with_damping_it_settles_on_the_sag():
    rod = replace(PLASTIC, radius=[0.012, 0.006], damping=0.05, tip_mass=0.01)
    times, poses = move((0.5, 0.7, 1.2), (0.1, 0.2, 0.3))
    swing = rod.simulate(times, poses, settle=8)
    sag = rod.sag(EARTH @ poses[-1].rotation)
    close(swing.shapes[-1], sag.shape @ poses[-1].rotation.T + poses[-1].position, 1e-4)
    close((swing.base_wrenches[-1] - sag.base_wrench).as_vector("force_torque"), 0, 1e-3)


def test_a_stiff_rod_loads_its_mount_as_a_rigid_one():
    rod = replace(STEEL, youngs_modulus=2e16, shear_modulus=1e16, damping=1e-3)
    swing = rod.simulate(*move(YAW, (0, 0, 0.2)), step=1e-3)
    u = np.minimum(swing.times / 0.5, 1)
    rate, change = 30 * (u - u * u) ** 2 / 0.5, 60 * (u - u * u) * (1 - 2 * u) / 0.25
    omega, alpha, down = pi / 2 * rate, pi / 2 * change, -9.81 - 0.2 * change
    known = MASS * np.transpose([omega**2 / 2, -alpha / 2, down, 0 * u, -down / 2, -alpha / 3])
    close(swing.base_wrenches.as_vector("force_torque"), known, 0.03)
    close(swing.tip_speeds, np.hypot(omega, 0.2 * rate), 0.002)


def test_the_mounts_force_is_the_change_of_momentum():
    swing = replace(PLASTIC, gravity=NONE).simulate(*move(shift=(0.3, 0.5, 0)), settle=0.5)
    step = swing.times[1]
    impulses = np.cumsum(swing.base_wrenches.force, axis=0) * step
    travel = -(np.cumsum(impulses, axis=0) - impulses) * step / PLASTIC.mass
    centres = (swing.shapes[:, 1:] + swing.shapes[:, :-1]).mean(axis=1) / 2
    close(travel[np.isin(swing.times, swing.shape_times)], centres - centres[0], 2e-3)


@pytest.mark.parametrize("radius", [0.01, [0.012, 0.006]])
def test_a_large_swing_agrees_with_pyelastica(radius):
    require("elastica")
    from support.elastica_peer import Peer

    rod = replace(PLASTIC, radius=radius)
    swing = rod.simulate(*move(YAW, (0, 0, 0.2), 0.8), settle=1)
    assert swing.residual_swing > 0.3
    peer, hertz = Peer(rod, 40), rod.frequencies()[0]
    peer.settle(hertz, 2 / hertz)
    tips = peer.tips(pi / 2, 0.2, 0.8, swing.times)
    assert np.linalg.norm(tips - swing.tips, axis=1).max() < 0.01


def test_a_tapered_tip_outruns_a_uniform_one():
    uniform = replace(PLASTIC, damping=0.001)
    tapered = replace(uniform, radius=[0.01, 0.002])
    speeds = [rod.simulate(*move(YAW), settle=0.5).tip_speeds.max() for rod in (uniform, tapered)]
    assert speeds[1] > 1.5 * speeds[0]


@pytest.mark.parametrize("rotation", [YAW, PITCH])
@pytest.mark.parametrize("rod", [STEEL, replace(PLASTIC, damping=0.002)], ids=["steel", "plastic"])
def test_shaping_leaves_the_rod_still(rod, rotation):
    times, poses = move(rotation)
    found = rod.shape_move(times, poses)
    again = rod.simulate(found.times, found.poses)
    assert found.planned.residual_swing > 0.2
    assert again.residual_swing < 0.1 * found.planned.residual_swing
    for end in (0, -1):
        close(found.poses[end].as_matrix(), poses[end].as_matrix())
    assert found.detour == 0
    assert found.detour_angle < 1e-6


def test_shaping_says_how_far_it_cuts_an_arc():
    times, turns = move(YAW)
    found = STEEL.shape_move(times, turns @ Pose(position=(0.5, 0, 0)))
    close(found.detour, 0.5 - np.linalg.norm(found.poses.position, axis=1).min(), 1e-3)
    assert found.detour > 0.01


def test_the_files_gravity_is_in_the_mounts_first_axes():
    times, poses = move(shift=(0, 0.1, 0))
    hung = poses @ Pose.from_xyz_rpy(rpy=PITCH)
    close(STEEL.simulate(times, hung).tips[0], (0, 0, -1), 1e-5)
    close(replace(STEEL, gravity=EARTH).simulate(times, hung).tips[0], (-0.048, 0, -0.9987), 1e-4)


def test_a_step_that_fails_is_reported_with_its_time():
    places = np.zeros((1001, 3))
    places[500:, 1] = 40
    with pytest.raises(WrenchToolsError, match=r"the step at t = 0\.49\d\d s failed"):
        STEEL.simulate(np.arange(1001) / 1000, Pose(position=places))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"times": [0, 1]}, "one time for each"),
        ({"times": np.zeros(501)}, "rising times"),
        ({"step": 1e-9}, "more than 500,000 steps"),
        ({"step": 0.2}, "1/20 of the move"),
        ({"settle": -1}, "settle is -1"),
    ],
)
def test_bad_moves(change, words):
    times, poses = move(YAW)
    with pytest.raises(WrenchToolsError, match=words):
        STEEL.simulate(**{"times": times, "base_T_mount": poses, **change})


def test_the_mount_waits_between_equal_rows():
    places = np.outer([0, 0, 0.2, 0.2, 0], (0, 1, 0))
    waiting = Move.through([0, 2, 2.5, 6, 6.5], Pose(position=places))
    close(waiting.rows_at([0.7, 1.5, 2.25, 3, 5])[:, 1], (0, 0, 0.1, 0.2, 0.2))


def test_shaping_says_how_far_a_move_out_and_back_falls_short():
    times = np.linspace(0, 0.8, 201)
    out = np.outer(np.sin(pi * times / 0.8) ** 4, (0, 0.3, 0))
    found = STEEL.shape_move(times, Pose.from_xyz_rpy(out, out))
    close(found.detour, 0.3 - found.poses.position[:, 1].max(), 1e-4)
    close(found.detour_angle, found.detour, 1e-4)
    assert found.detour > 0.02
    assert not found.planned.is_rough


def test_rounded_rows_are_rough_for_a_stiff_rod_too():
    probe, times = Rod(0.2, 0.003, 200e9, 79e9, 7850), np.linspace(0, 0.5, 251)
    places = np.outer(0.05 * np.sin(pi * times) ** 2, (0, 1, 0))
    assert not probe.simulate(times, Pose(position=places)).is_rough
    assert probe.simulate(times, Pose(position=places.round(5))).is_rough
