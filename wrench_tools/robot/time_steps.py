"""The time between two joint states, for finding velocities from positions.

Many drivers measure at an even rate, but stamp each message when they send it. Others have uneven
stamps that are true. The wrong one of these two readings makes the velocity jump about.
"""

from wrench_tools.spatial.arrays import Array

_MEMORY = 200  # steps


class TimeSteps:
    def __init__(self) -> None:
        self._period, self._count = 0.0, 0
        self._velocities: tuple[Array, Array] | None = None  # by the stamps, and by the even rate
        self._roughness = [0.0, 0.0]

    def seconds(self, stamped: float, moved: Array) -> float:
        """Return the step that gives the smoother motion: the stamped one, or whole periods."""
        periods = 1
        if self._velocities and stamped > 1.5 * self._period:  # late, or were messages lost?
            usual, lost = self._velocities[1] * self._period, round(stamped / self._period)
            periods = min((1, lost), key=lambda count: _squared(moved - count * usual))
        self._count = min(self._count + 1, _MEMORY)
        self._period += (stamped / periods - self._period) / self._count
        steps = stamped, periods * self._period
        before, self._velocities = self._velocities, (moved / steps[0], moved / steps[1])
        for k, (old, new) in enumerate(zip(before or (), self._velocities, strict=False)):
            change = _squared(new - old) - self._roughness[k]
            self._roughness[k] += change / min(self._count, _MEMORY // 10)
        return steps[self._roughness[1] < self._roughness[0]]


def _squared(vector: Array) -> float:
    return float(vector.dot(vector))
