"""Rods for the tests, and SciPy's own solution of their resting shape."""

from math import pi

import numpy as np
from scipy.integrate import solve_bvp

from wrench_tools import Rod
from wrench_tools.rod.move import minimum_jerk

STEEL = Rod(length=1, radius=0.002, youngs_modulus=200e9, shear_modulus=79e9, density=7850)
STIFFNESS, MASS = 200e9 * pi * 0.002**4 / 4, 7850 * pi * 0.002**2
STEEL_FILE = """schema: 1
length: 1
radius: 0.002
youngs_modulus: 200e9
shear_modulus: 7.9e+10
density: 7850
"""
NONE = (0, 0, 0)


def move(rotation=NONE, shift=NONE, duration=0.5):
    return minimum_jerk(np.array(rotation), np.array(shift), duration)


def scipy_sag(rod, gravity):
    """Return the 51 points and the mount's wrench, by collocation in the mount's axes.

    A round rod's centre line obeys t' = m × t / EI, whatever its twist; n' = −ρA g, m' = n × t.
    """
    shares = np.linspace(0, 1, len(rod.radius))

    def slopes(s, state):
        radius = np.interp(s / rod.length, shares, rod.radius)
        _, t, n, m = state.reshape(4, 3, -1)
        bending = np.cross(m, t, axis=0) / (rod.youngs_modulus * pi * radius**4 / 4)
        weight = np.outer(gravity, rod.density * pi * radius**2)
        return np.vstack([t, bending, -weight, np.cross(n, t, axis=0)])

    def ends(mount, tip):
        loads = [*rod.tip_force + rod.tip_mass * np.array(gravity), *rod.tip_torque]
        return np.concatenate([mount[:6] - (0, 0, 0, 1, 0, 0), tip[6:] - loads])

    s, guess = np.linspace(0, rod.length, 61), np.zeros((12, 61))
    guess[0], guess[3] = s, 1
    found = solve_bvp(slopes, ends, s, guess, tol=1e-7, max_nodes=20_000)
    assert found.success
    return found.sol(np.linspace(0, rod.length, 51))[:3].T, found.y[6:, 0]
