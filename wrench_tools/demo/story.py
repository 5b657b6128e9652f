"""What happens to the demo arm, as a function of the stamp: so a stamp alone tells the truth."""

import numpy as np

from wrench_tools.spatial.arrays import Array

_HOME = np.array([0.0, 0.5, 1.1, 0.0, 0.9, 0.0])
_REACH = np.array([0.8, 0.25, 0.3, 0.9, 0.5, 1.2])
_RATES = 2 * np.pi / np.array([12.0, 6.0, 8.0, 6.0, 4.0, 8.0])


def joints(stamp: int) -> tuple[Array, Array]:
    """Return the positions and the velocities."""
    phases = _RATES * _seconds(stamp)
    return _HOME + _REACH * np.sin(phases), _REACH * _RATES * np.cos(phases)


def push_in_base(stamp: int) -> Array:
    """Return the force with which a hand pushes the tcp: it swells, turns and fades."""
    time = _seconds(stamp)
    strength, heading = 25 * np.sin(np.pi * time / 4) ** 2, np.pi * time / 6
    return np.array([np.cos(heading), np.sin(heading), -0.5]) * strength


def _seconds(stamp: int) -> float:
    return stamp % 24_000_000_000 / 1e9  # every period above divides 24 s
