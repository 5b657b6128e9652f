"""When and by how much a bias changed, in words."""

from dataclasses import replace

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.sensor.bias import BiasFit
from wrench_tools.sensor.fit import lengths, regressor, signal
from wrench_tools.sensor.observations import Motion, Observations, is_stream
from wrench_tools.sensor.readings import COMPONENTS, Readings
from wrench_tools.spatial.arrays import Array, Indices

_END = 0.2  # s: the last readings, which the saved bias must explain
_MOST_ROWS = 20_000


def with_exact_steps(found: BiasFit, observations: Observations) -> BiasFit:
    """The fit puts a step between two rests. Move it to the reading at which it shows."""
    readings, model = observations.readings, found.model
    times, used = readings.times_or_rows, observations.times[found.used]
    jumps, steps = model.factors(found.fit.theta)[len(model.drifts) :], []
    for step, jump in zip(model.steps, jumps, strict=True):
        rows = np.flatnonzero((times >= used[used < step][-1]) & (times <= used[used >= step][0]))
        rows = rows[:: 1 + len(rows) // _MOST_ROWS]
        after = _left_at_rest(found, readings, rows) + np.outer(times[rows] < step, jump)
        along = jump * found.fit.weights**2
        is_before = after @ along > jump @ along / 2
        last = np.argmax(np.cumsum(is_before - 0.5)[:-1]) if len(rows) > 1 else -1
        steps.append(float(times[rows[last + 1]]) if len(rows) else step)
    return replace(found, model=replace(model, steps=tuple(steps)))


def describe(found: BiasFit, readings: Readings) -> list[str]:
    model, notes = found.model, []
    factors, count = model.factors(found.fit.theta), len(model.drifts)
    for step, jump in sorted(zip(model.steps, lengths(factors[count:]).tolist(), strict=True)):
        notes.append(
            f"The bias steps by {jump[0]:.3g} N and {jump[1]:.2g} N·m {_when(readings, step)}, as "
            "it does at a tare"
        )
    if count:
        smooth = model.shapes(np.linspace(model.start, model.end, 50))[:, :count] @ factors[:count]
        drift = -smooth[abs(smooth).argmax(axis=0), range(6)]
        sizes = abs(drift) * found.fit.weights
        parts = ", ".join(
            f"{COMPONENTS[k]} by {drift[k]:.3g} {'N' if k < 3 else 'N·m'}"
            for k in np.flatnonzero(sizes >= min(max(5, 0.02 * sizes.max()), sizes.max()))
        )
        notes.append(f"The bias drifts during the tour: {parts}. Let the sensor warm up first")
    return notes


def check_the_end(found: BiasFit, everything: Observations, last_used: float) -> list[str]:
    """A step in the last pose looks like a contact. A tare differs: it reads 0 at first."""
    readings, times = everything.readings, everything.readings.times_or_rows
    rows = np.flatnonzero(times >= times[-1] - (_END if is_stream(readings) else 0))
    is_still = np.ptp(readings.poses[rows, :9], axis=0).max() < 0.005
    if is_still:
        left = _left_at_rest(found, readings, rows)
        usual = lengths(left.std(axis=0)) / np.sqrt(len(rows))
    else:
        matrix = regressor(everything.motion(), readings.gravity)
        left = everything.wrenches - matrix @ found.fit.theta[:10] - found.change(everything.times)
        left, usual = left[-3:], np.quantile(lengths(left), 0.7, axis=0)
    off = lengths(np.median(left, axis=0))
    limit = 5 * (np.sqrt(3 * found.fit.variances) + usual) + 0.02 * signal(everything.wrenches)
    if (off <= limit).all():
        return []
    rows = np.flatnonzero(times >= last_used)[-_MOST_ROWS:]
    left = _left_at_rest(found, readings, rows)
    is_zero = (lengths(readings.wrenches[rows]) < np.maximum(limit, 0.1 * off)).all(axis=1)
    if len(tared := rows[is_zero & (lengths(left) > np.maximum(0.7 * off, limit)).any(axis=1)]):
        raise WrenchToolsError(
            f"the bias steps by {off[0]:.3g} N {_when(readings, times[tared[0]])}: the sensor was "
            "tared too late in the tour. Add two poses after the tare, or record the tour again"
        )
    return [
        f"The tour ends with {off[0]:.3g} N and {off[1]:.2g} N·m that are not the payload's. "
        "If that is a step in the bias and no contact, the bias is out of date: record again"
    ]


def _left_at_rest(found: BiasFit, readings: Readings, rows: Indices) -> Array:
    """Return what the weight and the bias leave of these readings."""
    poses, zeros = readings.poses[rows], np.zeros((len(rows), 3))
    motion = Motion(poses, poses, np.zeros((len(rows), 3, 3)), zeros, zeros)
    expected = regressor(motion, readings.gravity) @ found.fit.theta[:10]
    return readings.wrenches[rows] - expected - found.change(readings.times_or_rows[rows])


def _when(readings: Readings, time: float) -> str:
    if readings.times is None:
        row = round(time) * readings.rows_apart + 1
        return f"at row {row}" if readings.rows_apart == 1 else f"near row {row}"
    if not readings.start:
        return f"at {time:.1f} s"
    return f"at {readings.start + time:.1f} s ({time:.1f} s after the start)"
