"""Noticing that the tool does not have the mass that the tool state says.

What the compensation leaves of a wrong mass points along gravity, however the sensor turns. So
the force that is left is fitted as Δm × gravity + a constant, over the arm's last turn.
"""

from collections import deque
from collections.abc import Sequence
from math import cos, radians

import numpy as np

from wrench_tools.errors import Cause
from wrench_tools.problems import Notices
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import Tared, ToolChanged
from wrench_tools.stages.base.route import Route
from wrench_tools.stages.base.sample import NO_CONTEXT, Context, Sample
from wrench_tools.stages.base.stage import Branch
from wrench_tools.stages.repeats import DEAD_BAND

_EVERY, _BLOCK = 20_000_000, 100_000_000  # one sample is looked at in each; then they are averaged
_NEW_DIRECTION = cos(radians(3))
_TURNS = [cos(radians(each)) for each in (30, 60, 120)]  # a longer turn shows a smaller error
_LEAST_MASS, _LEAST_SHARE = 0.05, 0.04  # kg, and of the tool's mass
_MOST_MISFIT = 0.2  # of the force that the wrong mass explains
_MOST_ACCELERATION = 2.0  # m/s²
_ACCELERATION_ERROR = 0.1  # its share that differences of slow poses can miss


class CheckPayload(Branch):
    name, is_counted = "payload check", False

    def __init__(self, cell: Cell) -> None:
        super().__init__(cell)
        self._context, self._warning, self._slot = NO_CONTEXT, "", 0
        self._rows: list[Sequence[float]] = []  # of this block: time, force, centre, rotation
        self._blocks: deque[Array] = deque(maxlen=3)
        self._points: deque[Array] = deque(maxlen=60)  # gravity as felt, force, acceleration

    def prepare(self, context: Context) -> None:
        if (context.convention, context.tool) != (self._context.convention, self._context.tool):
            self._context, self._warning, self._rows = context, "", []
            self._blocks.clear()
            self._points.clear()
        self.is_idle = not context.tool.body
        if (body := context.tool.body) and "estimated" not in context.notes:
            frame = context.tool.frame
            self._to_sensor = Route(self.poses, context.convention, (frame, frame))
            self._world_T_sensor = self.poses.chain(self.cell.poses.world(), frame)
            self._body, self._has_inertia = body, "inertia_removed" not in context.notes

    def run(self, sample: Sample) -> None:
        if not sample.load or sample.time // _EVERY == self._slot:
            return
        force = self._to_sensor.follow(sample.wrench, sample)[:3]
        pose = self._world_T_sensor.at(sample)
        centre = [a + b for a, b in zip(flat.turn(pose, *self._body.com), pose[9:], strict=True)]
        self._slot = sample.time // _EVERY
        self._add([sample.time, *force, *centre, *pose[:9]])

    def on_event(self, event: object) -> None:
        if isinstance(event, Tared | ToolChanged):
            self.is_idle = False

    def warnings(self) -> Notices:
        return {Cause.WRONG_PAYLOAD: self._warning}

    def _add(self, row: Sequence[float]) -> None:
        if self._rows and row[0] // _BLOCK != self._rows[0][0] // _BLOCK:
            self._blocks.append(np.array(self._rows).sum(axis=0) / len(self._rows))
            self._rows = []
            if len(self._blocks) == 3:
                self._judge(*self._blocks)
        self._rows.append(row)

    def _judge(self, before: Array, now: Array, after: Array) -> None:
        """Make a point of the middle block, unless the tool accelerates too fast."""
        back, ahead = (now[0] - before[0]) / 1e9, (after[0] - now[0]) / 1e9
        if back <= 0 or ahead <= 0:
            return
        in_world = 2 * ((after - now)[4:7] / ahead - (now - before)[4:7] / back) / (back + ahead)
        if in_world @ in_world > _MOST_ACCELERATION**2:
            return
        world_R_sensor, mass = now[7:].reshape(3, 3), self._body.mass
        acceleration = in_world @ world_R_sensor
        felt = self.cell.poses.settings.gravity @ world_R_sensor - acceleration
        force = now[1:4] + mass * acceleration if self._has_inertia else now[1:4]
        least = max(_LEAST_MASS, _LEAST_SHARE * mass)
        if self._warning and self._is_gone(felt, force, least):
            self._warning = ""
            self._points.clear()
        if felt @ felt < 1:  # no gravity, so no weight
            return
        if self._points and _cosine(self._points[-1][0], felt) > _NEW_DIRECTION:
            return
        self._points.append(np.array([felt, force, acceleration]))
        points = np.array(self._points)[::-1]
        cosines = _cosine(points[:, 0], felt)
        for turn in _TURNS:
            if (is_far := cosines < turn).any() and self._fit(points[: is_far.argmax() + 1], least):
                return

    def _is_gone(self, felt: Array, force: Array, least: float) -> bool:
        """Tell whether the force is no longer the one that caused the warning, but small."""
        expected = self._extra_mass * felt + self._offset
        return bool(
            np.linalg.norm(force) < least * np.linalg.norm(felt) < np.linalg.norm(force - expected)
        )

    def _fit(self, points: Array, least: float) -> bool:
        """Set or clear the warning, and return True, if these points settle the question."""
        felt, force, acceleration = points.transpose(1, 0, 2)
        # Two poses tell a wrong mass from a contact in one of them only if the zero is right.
        means = points.mean(axis=0) if len(points) > 2 else np.zeros((3, 3))
        swing, change = felt - means[0], force - means[1]
        size = np.linalg.norm(swing)
        extra = float(np.vdot(swing, change)) / size**2
        misfit = np.linalg.norm(change - extra * swing)
        if abs(extra) + misfit / size < least:
            self._warning = ""
            return True
        mass = self._body.mass
        doubt = misfit + _ACCELERATION_ERROR * mass * np.linalg.norm(acceleration - means[2])
        if abs(extra) < least or doubt > _MOST_MISFIT * abs(extra) * size or mass + extra < -least:
            return False
        if mass + extra < least and mass * np.linalg.norm(felt[0]) < DEAD_BAND:
            return False  # a driver's dead band can hide the whole weight of a light tool
        self._extra_mass, self._offset = extra, means[1] - extra * means[0]
        self._warning = (
            f"a mass of {max(mass + extra, 0):.2f} kg would fit the arm's last turn, but the tool "
            f"state has {mass:.2f} kg. Is payload_file this tool's? Was a part picked up or lost? "
            "A steady push straight up or down looks the same"
        )
        self.cell.poses.notices[Cause.WRONG_PAYLOAD] = self._warning
        return True


def _cosine(vectors: Array, other: Array) -> Array:
    return (
        vectors @ other / np.maximum(np.linalg.norm(vectors, axis=-1) * np.linalg.norm(other), 1e-9)
    )
