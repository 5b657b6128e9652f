"""Measuring the mean wrench over a short window, while the arm and the force stand still."""

from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.route import Route, input_chain
from wrench_tools.stages.base.sample import Context, Sample
from wrench_tools.stages.base.stage import Stage
from wrench_tools.tool.state import LEVER
from wrench_tools.problems import Tally
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import Six

_MOST_TURN, _MOST_TRAVEL = 0.002, 0.0005  # rad and m, within the window
_MOST_CHANGE = 0.5  # N within the window, beyond what the noise explains
_MOST_ROWS = 200_000
_PARTS = 5


class Mean(NamedTuple):
    """The compensated wrench, its standard error and gravity, all in the tool state's frame."""

    context: Context
    wrench: Array
    error: Array
    gravity: Array


class Rest(Stage[Sample]):
    """Takes compensated samples. The window starts again when their context changes."""

    name = "rest"

    def __init__(self, poses: Poses, window: int, *, needs_gravity: bool) -> None:
        self._poses, self._window, self._needs_gravity = poses, window, needs_gravity
        self.context: Context | None = None
        self._rows: list[Six] = []
        self._first = self._last = 0

    @property
    def is_complete(self) -> bool:
        count = len(self._rows)
        return count >= _MOST_ROWS or (count > 1 and self._last - self._first >= self._window)

    def prepare(self, context: Context) -> None:
        # A bias turns with the sensor, so it is measured in the sensor's frame.
        given, sensor, poses = context.convention, context.tool.frame, self._poses.source
        self._to_sensor = Route(poses, given, (sensor, sensor))
        self._top_T_sensor = input_chain(poses, given, poses.top(sensor), sensor)
        self._sensor_T_world = None
        if self._needs_gravity:
            world = self._poses.settings.gravity_frame or poses.root()
            self._sensor_T_world = poses.chain(sensor, world)
        if context != self.context:
            self.context, self._rows = context, []

    def run(self, sample: Sample) -> list[Sample]:
        wrench, gravity = (
            self._to_sensor.follow(sample.wrench, sample),
            self._poses.settings.gravity,
        )
        down = (
            flat.turn(self._sensor_T_world.at(sample), *gravity)
            if self._sensor_T_world
            else gravity
        )
        self._rows.append((*wrench, *down, *self._top_T_sensor.at(sample)))
        self._last = int(sample.time or sample.arrived)
        if len(self._rows) == 1:
            self._first = self._last
        return []

    def mean(self, tally: Tally) -> Mean:
        for error in tally.errors.values():
            if tally.published < tally.received / 2:
                raise WrenchToolsError(f"cannot tell whether the arm moves: {error}")
        if len(self._rows) < 2 or self.context is None:
            raise WrenchToolsError(
                f"{len(self._rows)} usable samples came. See /diagnostics, or raise tare_window"
            )
        wrenches, gravity, rotations, positions = np.split(np.array(self._rows), [6, 9, 18], axis=1)
        turn = np.linalg.norm(rotations - rotations[0], axis=1).max() / np.sqrt(2)
        travel = np.linalg.norm(positions - positions[0], axis=1).max()
        if turn > _MOST_TURN or travel > _MOST_TRAVEL:
            raise WrenchToolsError(
                f"the arm is moving: the sensor turned {np.degrees(turn):.2f}° and travelled "
                f"{1000 * travel:.1f} mm. Stop it, and ask again"
            )
        return Mean(
            self.context, wrenches.mean(axis=0), _steady_error(wrenches), gravity.mean(axis=0)
        )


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
