"""Measuring the mean wrench over a short window, while making sure that the arm stands still."""

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.frames.source import PoseSource
from wrench_tools.pipeline.route import Route, input_chain
from wrench_tools.pipeline.sample import Context, Sample
from wrench_tools.pipeline.stage import Stage
from wrench_tools.pipeline.tool import Offset
from wrench_tools.problems import Tally
from wrench_tools.spatial import flat
from wrench_tools.spatial.flat import Six

_MOST_TURN, _MOST_TRAVEL = 0.002, 0.0005  # rad and m, within the window


class Rest(Stage[Sample]):
    """It takes compensated samples, and puts their tare back in."""

    name = "tare"

    def __init__(self, poses: PoseSource) -> None:
        self._poses = poses
        self._frames: set[str] = set()
        self._rows: list[Six] = []

    def prepare(self, context: Context) -> None:
        given, tool, poses = context.convention, context.tool, self._poses
        # A bias turns with the sensor, so it is measured in the sensor's frame.
        self._sensor = sensor = tool.payload.frame if tool.payload else given.acts_on or given.about
        self._to_sensor = Route(poses, given, (sensor, sensor))
        self._top_T_sensor = input_chain(poses, given, poses.top(sensor), sensor)
        if tool.tare:
            start = tool.tare.frame, tool.tare.frame
            self._tare_to_sensor = Route(poses, given, (sensor, sensor), start)

    def run(self, sample: Sample) -> list[Sample]:
        wrench = self._to_sensor.follow(sample.wrench, sample)
        if tare := sample.context.tool.tare:
            wrench = flat.add(wrench, self._tare_to_sensor.follow(tare.wrench, sample))
        self._rows.append((*wrench, *self._top_T_sensor.at(sample)))
        self._frames.add(self._sensor)
        return []

    def mean(self, tally: Tally) -> Offset:
        for error in tally.errors.values():
            if tally.published < tally.received / 2:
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
        return Offset(self._sensor, tuple(wrenches.mean(axis=0).tolist()))
