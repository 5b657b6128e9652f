"""Measuring the offset that zeroes a sensor, while making sure that the arm stands still."""

import numpy as np

from wrench_tools.config.settings import Compensation
from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.compensation import Offset
from wrench_tools.pipeline.lane import Lane, Step
from wrench_tools.pipeline.route import input_chain, route
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import Six

_MOST_TURN, _MOST_TRAVEL = 0.002, 0.0005  # rad and m, within the window


class Tare:
    """Push the window's samples into `lane`, then ask for the `result`."""

    def __init__(self, settings: Compensation, poses: PoseSource) -> None:
        self._settings, self._poses = settings, poses
        self.lane = Lane("tare", self._plan, poses)
        self._frames: set[str] = set()
        self._rows: list[tuple[float, ...]] = []

    def result(self) -> Offset:
        for error in self.lane.tally.news.values():
            if len(self._rows) < self.lane.tally.received / 2:
                raise WrenchToolsError(f"cannot tell whether the arm moves: {error}")
        if len(self._rows) < 2 or len(self._frames) > 1:
            raise WrenchToolsError(
                f"{len(self._rows)} usable samples came. See /diagnostics, or raise tare_window"
            )
        wrenches, rotations, positions = np.split(np.array(self._rows), [6, 15], axis=1)
        turn = np.linalg.norm(rotations - rotations[0], axis=1).max() / np.sqrt(2)
        travel = np.linalg.norm(positions - positions[0], axis=1).max()
        if turn > _MOST_TURN or travel > _MOST_TRAVEL:
            raise WrenchToolsError(
                f"the arm is moving: the sensor turned {np.degrees(turn):.2f}° and travelled "
                f"{1000 * travel:.1f} mm. Stop it, and ask again"
            )
        return self._frames.pop(), wrenches.mean(axis=0).tolist()

    def _plan(self, given: Convention) -> Step:
        payload, poses = self._settings.payload, self._poses
        sensor = payload.frame if payload else given.acts_on or given.about  # a bias turns with it
        to_sensor = route(poses, given, sensor, sensor)
        chain = input_chain(poses, given, poses.top(sensor), sensor)

        def step(_: int, time: int, wrench: Six) -> None:
            self._rows.append((*to_sensor(time, wrench), *chain.at(time)))
            self._frames.add(sensor)

        return step
