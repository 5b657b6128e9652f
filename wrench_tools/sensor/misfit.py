"""What a payload leaves unexplained beyond the noise, and what may have caused it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from wrench_tools.sensor.fit import FINEST, MASS, Fit, is_better, least_squares, signal
from wrench_tools.sensor.observations import REST_PARTS, Observations
from wrench_tools.sensor.readings import LEVEL, in_own_axes, rotations
from wrench_tools.spatial.arrays import Array, skew

_CHANCE = 0.002
_HIDDEN = 2.0  # the error that the fit takes in may be this many times the one that it leaves
CABLE, GAIN, DRIFT = "a cable that pulls on the tool", "a gain error or crosstalk", "drift"


@dataclass(frozen=True)
class Misfit:
    """`excess` is the rms in N and N·m beyond the noise. The likeliest cause is first."""

    excess: Array
    causes: list[str]

    def margin(self, fit: Fit, gradient: Array) -> Array:
        """Such an error does not average out, so take it in its worst direction."""
        influence = (fit.matrix * fit.weights[:, None] ** 2) @ (fit.inverse @ gradient.T)
        sizes = np.sqrt(np.sum(influence.reshape(len(influence), 2, 3, -1) ** 2, axis=(0, 2)))
        return _HIDDEN * np.sqrt(3 * len(influence)) * self.excess @ sizes

    @property
    def words(self) -> str:
        return f"The likely causes are {', '.join(self.causes[:-1])}, or {self.causes[-1]}"


def beyond_noise(fit: Fit, noise: Array) -> Array | None:
    """Return the rms that exceeds the noise within the rests, or None if that noise is unknown."""
    known = noise[np.isfinite(noise).all(axis=1)]
    if len(known) < max(3, len(noise) / 2):
        return None
    floor = FINEST * signal(fit.matrix @ fit.theta)
    expected = known.reshape(-1, 2, 3).mean(axis=(0, 2)) + floor**2
    # One axis often has most of the noise, so three axes count as one and a half.
    limit = fdtri(1.5 * fit.freedom, 1.5 * (REST_PARTS - 1) * len(known), 1 - _CHANCE)
    is_beyond = fit.variances > max(limit, 2) * expected
    return np.sqrt(np.where(is_beyond, fit.variances - expected, 0))


def find_misfit(fit: Fit, used: Observations) -> Misfit | None:
    """Without rests that show the noise, there is a misfit if a model of its cause fits better."""
    excess = beyond_noise(fit, used.noise)
    if excess is not None and not excess.any():
        return None
    floor, fits = FINEST * signal(used.wrenches), {}
    for cause, columns in _columns(fit, used).items():
        if len(fit.theta) + columns.shape[2] <= used.wrenches.size - 6:
            matrix = np.dstack([fit.matrix, columns])
            fits[cause] = least_squares(matrix, used.wrenches, series=fit.series)
    if excess is None:
        if not any(is_better(each, fit, floor, _CHANCE) for each in fits.values()):
            return None
        excess = np.sqrt(fit.variances)
    likely = sorted(fits, key=lambda cause: np.prod(fits[cause].variances + floor**2))
    return Misfit(excess, likely + [each for each in (CABLE, GAIN, DRIFT) if each not in fits])


def _columns(fit: Fit, used: Observations) -> dict[str, Array]:
    """Return a simple model of each cause, as further columns of the regressor."""
    count, readings = len(used), used.readings
    felt = fit.matrix[:, :3, MASS]
    gains = np.kron(felt[:, None], np.eye(6))
    # A cable pulls one way in the base, and back to one place, at any point of the tool.
    turns = rotations(used.poses).transpose(0, 2, 1)
    pulls = [] if readings.base == LEVEL else [turns[..., k] for k in range(3)]
    if readings.has_position:
        pulls.append(in_own_axes(used.poses, used.poses[:, 9:] - used.poses[:, 9:].mean(axis=0)))
    cable = np.zeros((count, 6, 4 * len(pulls)))
    for k, pull in enumerate(pulls):
        cable[:, :3, 4 * k], cable[:, 3:, 4 * k + 1 : 4 * k + 4] = pull, skew(pull)
    gone = (used.times - used.times[0]) / (np.ptp(used.times) + 1e-9)
    drift = np.kron((gone[:, None] ** (1, 2))[:, None], np.eye(6))
    models = {CABLE: cable, GAIN: gains, DRIFT: drift}
    news = {
        cause: _new_part(columns, fit.matrix) for cause, columns in models.items() if columns.size
    }
    return {cause: columns for cause, columns in news.items() if columns.size}


def _new_part(columns: Array, matrix: Array) -> Array:
    """Leave out each column that the others hold already, so that the freedom is counted right."""
    both = np.dstack([matrix, columns]).reshape(6 * len(matrix), -1)
    basis, is_new = np.zeros((len(both), 0)), []
    for column in both.T:
        rest = column - basis @ (basis.T @ column)
        is_new.append(np.linalg.norm(rest) > 1e-3 * np.linalg.norm(column) + 1e-9)
        if is_new[-1]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return columns[..., is_new[matrix.shape[2] :]]
