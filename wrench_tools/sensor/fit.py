"""Least squares for wrenches. Force and torque are each weighted by their own noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtri, stdtrit

from wrench_tools.sensor.observations import Motion
from wrench_tools.spatial.arrays import Array, Mask, skew

CONFIDENCE = 0.95
MASS, MOMENT, BIAS, INERTIA = 0, slice(1, 4), slice(4, 10), slice(10, 16)
TENSOR = np.triu_indices(3)
_LEVER = 0.1  # m: turns a floor on force into one on torque
FINEST = 3e-4  # of the signal: a smaller error is rounding or interpolation
_OUTLIER = 5.0  # times the median residual


def regressor(motion: Motion, gravity_in_base: Array, *, inertia: bool = False) -> Array:
    """Return A, n×6×p, such that A θ is what the sensor reads, on the robot, in its own frame.

    θ is the mass, the first moment m c, the bias and, if asked for, the inertia about the origin.
    """
    felt, spin = motion.felt(gravity_in_base), motion.spin
    matrix = np.zeros((len(felt), 6, 16 if inertia else 10))
    matrix[:, :3, MASS] = felt
    matrix[:, :3, MOMENT] = np.einsum("nii,jk->njk", spin, np.eye(3)) - spin - skew(motion.alpha)
    matrix[:, 3:, MOMENT] = -skew(felt)
    matrix[:, :, BIAS] = np.eye(6)
    if inertia:
        for column, unit in enumerate(tensors(np.eye(6)), INERTIA.start):
            outer = spin @ unit  # ω (I ω)ᵀ, whose skew part is ω × I ω
            gyroscopic = (outer - outer.transpose(0, 2, 1))[:, [1, 2, 0], [2, 0, 1]]
            matrix[:, 3:, column] = -motion.alpha @ unit - gyroscopic
    return matrix


def tensors(sixes: Array) -> Array:
    """Return symmetric matrices from xx xy xz yy yz zz."""
    return sixes[..., [0, 1, 2, 1, 3, 4, 2, 4, 5]].reshape(*sixes.shape[:-1], 3, 3)


@dataclass(frozen=True)
class Fit:
    theta: Array
    residuals: Array
    weights: Array  # of the six channels
    inverse: Array  # of the weighted normal matrix
    matrix: Array
    series: bool  # the rows follow each other closely, so their errors may be correlated

    @property
    def freedom(self) -> float:
        """Degrees of freedom for each channel."""
        return max(len(self.residuals) - len(self.theta) / 6, 0.5)

    @property
    def rms(self) -> Array:
        """Of the force's components, and of the torque's."""
        return np.sqrt(np.mean(self.residuals.reshape(-1, 2, 3) ** 2, axis=(0, 2)))

    @property
    def variances(self) -> Array:
        """Of one error in the force, and of one in the torque."""
        return self.rms**2 * len(self.residuals) / self.freedom

    @property
    def independent_freedom(self) -> float:
        """`freedom`, less what neighbouring rows share."""
        return self.freedom / (correlation_length(self.residuals).mean() if self.series else 1)

    @property
    def com(self) -> Array:
        return self.theta[MOMENT] / self.theta[MASS]

    @property
    def mass_margin(self) -> float:
        return self.margin(np.eye(len(self.theta))[:1])[0]

    @cached_property
    def covariance(self) -> Array:
        """Each channel has a noise of its own: a sensor's z is often the worst."""
        variances = np.sum(self.residuals**2, axis=0) / self.freedom
        if self.series:
            variances = variances * correlation_length(self.residuals)
        scaled = self.matrix * (self.weights**2 * np.sqrt(variances))[:, None]
        scaled = scaled.reshape(-1, len(self.theta))
        return self.inverse @ scaled.T @ scaled @ self.inverse

    def margin(self, gradient: Array) -> Array:
        """Return the half-width of the confidence interval of each row of `gradient @ theta`."""
        variance = np.einsum("ip,pq,iq->i", gradient, self.covariance, gradient)
        return stdtrit(self.freedom, (1 + CONFIDENCE) / 2) * np.sqrt(np.maximum(variance, 0))


def signal(wrenches: Array) -> Array:
    """Return the size of what a fit must explain. A balanced tool gives no torque to explain."""
    force, torque = spread(wrenches) + 1e-9
    return np.array([force, max(torque, 0.05 * force)])


def is_better(new: Fit, old: Fit, floor: Array, chance: float) -> bool:
    """Tell whether further columns halve the variance of force or torque, and not by chance.

    An F test with two channels' worth of freedom, because one axis often has most of the noise.
    """
    ratio = ((old.rms**2 + floor**2) / (new.rms**2 + floor**2)).max()
    added, left = (len(new.theta) - len(old.theta)) / 3, 2 * new.independent_freedom
    return bool(ratio > 2 and (ratio - 1) * left / added > fdtri(added, left, 1 - chance))


def correlation_length(residuals: Array) -> Array:
    """Return, for each column, how many consecutive rows are worth one independent row."""
    squares = np.sum(residuals**2, axis=0) + 1e-300
    shared = np.clip(np.sum(residuals[1:] * residuals[:-1], axis=0) / squares, 0, 0.99)
    return (1 + shared) / (1 - shared)


def least_squares(matrix: Array, wrenches: Array, *, series: bool = False) -> Fit:
    parts = matrix.reshape(len(matrix), 2, 3, -1).swapaxes(0, 1).reshape(2, -1, matrix.shape[2])
    rows = matrix.reshape(-1, matrix.shape[2])
    targets = wrenches.reshape(-1, 2, 3).transpose(1, 0, 2).reshape(2, -1, 1)
    normals, rights = parts.transpose(0, 2, 1) @ parts, parts.transpose(0, 2, 1) @ targets
    noise = spread(wrenches)
    least = 1e-6 * noise + 1e-12
    noise = noise + least
    for _ in range(3):
        inverse = _inverse(normals[0] / noise[0] ** 2 + normals[1] / noise[1] ** 2)
        theta = inverse @ (noise**-2 @ rights[..., 0])
        weights, residuals = np.repeat(1 / noise, 3), wrenches - (rows @ theta).reshape(-1, 6)
        noise = spread(residuals) + least
    return Fit(theta, residuals, weights, inverse, matrix, series)


def spread(wrenches: Array) -> Array:
    """Return the rms deviation from the mean of the force's components, and of the torque's."""
    centred = wrenches - np.full(len(wrenches), 1 / len(wrenches)) @ wrenches
    squares = np.einsum("nc,nc->c", centred, centred)  # several times as fast as var()
    return np.sqrt(squares.reshape(2, 3).sum(axis=1) / (3 * len(wrenches)))


def without_contacts(
    matrix: Array, wrenches: Array, theta: Array | None = None
) -> tuple[Mask, Array]:
    """Return the rows that one payload explains, and their median residuals of force and torque.

    Least median of squares: nearly half the rows may be contacts. Below seven rows, all are kept.
    `theta` is a first guess, in place of that search.
    """
    count = len(matrix)
    kept = np.ones(count, bool)
    fit = least_squares(matrix, wrenches)
    floor = 0.01 * np.linalg.norm(matrix[:, :3, MASS], axis=1).mean() * np.array([1, _LEVER])
    if count < 7:
        return kept, np.median(lengths(fit.residuals), axis=0)

    if theta is None:
        theta = _best_of_subsets(matrix[..., :10] * fit.weights[:, None], wrenches * fit.weights)
    sizes = lengths(wrenches - matrix[..., : len(theta)] @ theta)
    kept = (sizes <= _OUTLIER * np.median(sizes, axis=0) + floor * abs(theta[MASS])).all(axis=1)
    for _ in range(5):
        fit = least_squares(matrix[kept], wrenches[kept])
        sizes = lengths(wrenches - matrix @ fit.theta)
        usual = np.median(sizes[kept], axis=0) * np.sqrt(kept.sum() / fit.freedom)
        # A row far from the kept ones is harder to predict, so it gets a wider limit.
        weighted = matrix * fit.weights[:, None]
        reach = np.sqrt(1 + np.einsum("ncp,ncp->n", weighted @ fit.inverse, weighted) / 6 * ~kept)
        limit = _OUTLIER * usual * reach[:, None] + floor * abs(fit.theta[MASS])
        before, kept = kept, (sizes <= limit).all(axis=1)
        if (before == kept).all():
            break
    return kept, np.median(sizes, axis=0)


def robust_guess(matrix: Array, wrenches: Array) -> Array:
    """Return a θ that a few contacts hardly move: a row far from the fit gets less weight."""
    weights = np.ones((len(matrix), 1))
    for _ in range(8):
        fit = least_squares(matrix * weights[..., None], wrenches * weights)
        sizes = np.linalg.norm((wrenches - matrix @ fit.theta) * fit.weights, axis=1, keepdims=True)
        weights = 1 / np.maximum(sizes / (np.median(sizes) + 1e-12), 1)
    return fit.theta


def _best_of_subsets(matrix: Array, wrenches: Array) -> Array:
    rng = np.random.default_rng(0)
    test_rows = slice(None, None, max(1, len(matrix) // 300))
    subsets = rng.integers(len(matrix), size=(120, 4))
    some, targets = matrix[subsets].reshape(120, 24, -1), wrenches[subsets].reshape(120, 24, 1)
    thetas = _inverse(some.transpose(0, 2, 1) @ some) @ some.transpose(0, 2, 1) @ targets
    residuals = wrenches[test_rows] - np.tensordot(thetas[..., 0], matrix[test_rows], (1, 2))
    rank = min(residuals.shape[1] // 2 + 2, residuals.shape[1] - 1)  # past the subset's own rows
    medians = np.partition(lengths(residuals), rank, axis=1)[:, rank]
    return thetas[np.argmin(np.prod(medians + 1e-9, axis=1)), :, 0]


def lengths(residuals: Array) -> Array:
    """Return the length of each force and of each torque."""
    return np.linalg.norm(residuals.reshape(*residuals.shape[:-1], 2, 3), axis=-1)


def _inverse(normal: Array) -> Array:
    """A parameter that the rows do not determine comes out near zero, and very uncertain."""
    scale = np.sqrt(np.einsum("...ii->...i", normal)) + 1e-30
    outer = scale[..., :, None] * scale[..., None, :]
    return np.linalg.inv(normal / outer + 1e-13 * np.eye(normal.shape[-1])) / outer
