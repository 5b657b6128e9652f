"""The mean wrench over a short window, if the arm and the force stood still."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array
from wrench_tools.tool.state import LEVER

_MOST_TURN, _MOST_TRAVEL = 0.002, 0.0005  # rad and m, within the window
_MOST_CHANGE = 0.5  # N within the window, beyond what the noise explains
_PARTS = 5


class Mean(NamedTuple):
    """The compensated wrench, its standard error and gravity, all in the tool state's frame."""

    wrench: Array
    error: Array
    gravity: Array


def mean_at_rest(rows: Sequence[Sequence[float]]) -> Mean:
    """A row holds a wrench and gravity, both in the sensor's frame, and then the sensor's pose."""
    wrenches, gravity, rotations, positions = np.split(np.array(rows), [6, 9, 18], axis=1)
    turn = np.linalg.norm(rotations - rotations[0], axis=1).max() / np.sqrt(2)
    travel = np.linalg.norm(positions - positions[0], axis=1).max()
    if turn > _MOST_TURN or travel > _MOST_TRAVEL:
        raise WrenchToolsError(
            f"the arm is moving: the sensor turned {np.degrees(turn):.2f}° and travelled "
            f"{1000 * travel:.1f} mm. Stop it, and ask again"
        )
    return Mean(wrenches.mean(axis=0), _steady_error(wrenches), gravity.mean(axis=0))


def _steady_error(wrenches: Array) -> Array:
    """Return the standard error of the mean. Raise if the parts of the window disagree."""
    parts = np.array(
        [each.mean(axis=0) for each in np.array_split(wrenches, min(_PARTS, len(wrenches)))]
    )
    # The median step from one sample to the next shows the noise, and not a knock or a slow change.
    noise = 1.05 * np.median(abs(np.diff(wrenches, axis=0)), axis=0) / np.sqrt(len(wrenches))
    error = np.maximum(noise, parts.std(axis=0, ddof=1) / np.sqrt(len(parts)))
    most, change = _MOST_CHANGE * np.repeat([1, LEVER], 3), np.ptp(parts, axis=0)
    if (is_unsteady := (change > most + 5 * np.sqrt(len(parts)) * noise) | (error > most)).any():
        worst = int(is_unsteady.argmax())
        what, unit = ("force", "N") if worst < 3 else ("torque", "N·m")
        raise WrenchToolsError(
            f"the {what} is unsteady: it varied by {np.ptp(wrenches[:, worst]):.2g} {unit}. Let go "
            "of the tool and ask again. If the sensor is that noisy, raise tare_window"
        )
    return error
