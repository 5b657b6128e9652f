"""The parts that a bag declares, so that a fit does not take them for the tool."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from wrench_tools.config.settings import Nodes
from wrench_tools.messages import Reading
from wrench_tools.offline.replay import Replay
from wrench_tools.offline.tool_changes import ToolChanges
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.sensor.diagnosis import Diagnosis
from wrench_tools.sensor.doctor import diagnose
from wrench_tools.sensor.fit import TENSOR, regressor
from wrench_tools.sensor.observations import is_stream, observe
from wrench_tools.sensor.readings import Readings, interpolate
from wrench_tools.spatial.arrays import Array, Indices
from wrench_tools.tool.state import Body

NO_PART = Body(0.0, (0.0, 0.0, 0.0))
_AT_ONCE = 10_000  # rows
_SMALL_DELAY = 0.002  # s


class PartReplay(Replay):
    """Of a bag's tool state, only the parts count: the fit finds the rest anew."""

    def __init__(self, source: Source, keep_every: int, *, for_doctor: bool) -> None:
        super().__init__(source, keep_every, for_doctor=for_doctor)
        self._changes = ToolChanges(source, Nodes(), ignore_tool=True)

    def messages(self) -> Iterable[Logged]:
        return self._changes.reading_ahead(super().messages())

    def add_reading(self, reading: Reading, row: int) -> None:
        cell = self.cores[0].cell
        for change in self._changes.due(self._clock.now, reading.stamp - cell.delay):
            self._changes.apply(change, cell)
        super().add_reading(reading, row)


def without_parts(readings: Readings, parts: Sequence[Body], held: Indices) -> Readings:
    """Subtract the weight and the inertial load of `parts[held]` from SI wrenches at the sensor."""
    times, seen, count = readings.times_or_rows, observe(readings), len(held)
    moves = np.full(count, is_stream(readings))
    for side in (-3, 3) if moves.any() else ():  # next to a gap, the poses give no acceleration
        moves &= interpolate(times, times[:, None], times + side * seen.step)[1]
    wrenches = readings.wrenches
    rows = replace(
        seen, times=times, wrenches=wrenches, poses=readings.poses, still=~moves, noise=wrenches
    )
    loads, parameters = np.zeros((count, 6)), np.array([_parameters(each) for each in parts])
    for some in np.array_split(np.arange(count), 1 + count // _AT_ONCE):
        matrix = regressor(rows[some].motion(), readings.gravity, inertia=True)
        loads[some] = np.einsum("nij,nj->ni", matrix, parameters[held[some]])
    # A slow sensor's driver repeats each reading. The fit must still see that it is a repeat.
    is_new = np.diff(wrenches, axis=0, prepend=np.nan).any(axis=1)
    return replace(readings, wrenches=(wrenches - loads)[is_new][np.cumsum(is_new) - 1])


def diagnose_tool(
    readings: Readings, mass: float | None, parts: Sequence[Body], held: Indices
) -> Diagnosis:
    """A part can be subtracted only in the sensor's convention, so try the usual one first.

    Otherwise judge the rows with the most frequent part, and take that part out of the result.
    """
    if not held.any():
        return diagnose(readings, mass)
    found = diagnose(without_parts(readings, parts, held), mass)
    if _is_usual(found):
        return found
    index = int(np.bincount(held).argmax())
    part, rows = parts[index], held == index
    kept = {"wrenches": readings.wrenches[rows], "poses": readings.poses[rows]}
    times = None if readings.times is None else readings.times[rows]
    found = diagnose(replace(readings, times=times, **kept), mass and mass + part.mass)
    if found.mass and found.mass > part.mass:
        tool = Body(found.mass, tuple(found.com or part.com)).joined(part._replace(mass=-part.mass))
        found.mass, found.com = tool.mass, found.com and list(tool.com)
    elif part.mass:
        found.mass = found.com = None
    if part.mass:
        found.doubts.append(f"A weight in a doubt or a condition includes {part.mass:g} kg of part")
    return found


def _is_usual(found: Diagnosis) -> bool:
    is_si = found.force_unit in (None, "N") and found.torque_unit in (None, "N*m")
    is_plain = not (found.swapped or found.scale or found.mount_rpy or found.gravity)
    is_at_sensor = (found.sign, found.axes, found.about) == ("on_robot", "sensor", "sensor")
    is_on_time = abs(found.delay or 0) < _SMALL_DELAY
    return is_si and is_plain and is_at_sensor and is_on_time and bool(found.com)


def _parameters(part: Body) -> Array:
    """Return the part as `regressor` takes it: no bias, and the inertia about the origin."""
    com = np.array(part.com)
    shift = part.mass * (com @ com * np.eye(3) - np.outer(com, com))
    inertia = np.reshape(part.inertia, (3, 3)) + shift
    return np.concatenate([[part.mass], part.mass * com, np.zeros(6), inertia[TENSOR]])
