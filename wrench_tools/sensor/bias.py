"""A bias that changes during the tour: it drifts, or it steps, as at a tare."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from wrench_tools.sensor.fit import (
    FINEST,
    MASS,
    Fit,
    is_better,
    least_squares,
    lengths,
    robust_guess,
    signal,
    without_contacts,
)
from wrench_tools.spatial.arrays import Array, Mask

_CHANCE = 1e-5  # for each of the many shapes and times that are tried
_WARM_UPS = (0.04, 0.08, 0.15, 0.3, 0.6)  # time constants, as shares of the tour
_DRIFTS = 3 + len(_WARM_UPS)
_MOST_CHANGES, _MOST_STEP_TIMES = 5, 60
_LEAST_TURN = 0.15  # rad: an offset that stays while the tool turns this far is no contact


@dataclass(frozen=True)
class BiasModel:
    """Shapes in time, each with six factors. All are 0 at the `end`, so a fit's bias is the last.

    `drifts` are indices of the smooth shapes, and `steps` are times.
    """

    start: float
    end: float
    drifts: tuple[int, ...] = ()
    steps: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.drifts) + len(self.steps)

    def shapes(self, times: Array) -> Array:
        """Return a row for each time, and a column for each drift and then for each step."""
        gone = (times[:, None] - self.start) / (self.end - self.start + 1e-9)
        rates = 1 / np.array(_WARM_UPS)
        smooth = np.hstack([(1 - gone) ** (1, 2, 3), np.exp(-gone * rates) - np.exp(-rates)])
        return np.hstack([smooth[:, list(self.drifts)], times[:, None] < np.array(self.steps)])

    def added_to(self, matrix: Array, times: Array) -> Array:
        columns = [shape[:, None, None] * np.eye(6) for shape in self.shapes(times).T]
        return np.dstack([matrix, *columns])

    def factors(self, theta: Array) -> Array:
        """Return a wrench for each shape, from the fit of a matrix that has the shapes added."""
        return theta[len(theta) - 6 * len(self) :].reshape(-1, 6)

    def with_one_less(self) -> Iterator[BiasModel]:
        for drift in self.drifts:
            yield replace(self, drifts=tuple(each for each in self.drifts if each != drift))
        for step in self.steps:
            yield replace(self, steps=tuple(each for each in self.steps if each != step))


@dataclass(frozen=True)
class BiasFit:
    """`fit` is of the `used` rows, and `residuals` are of all."""

    model: BiasModel
    fit: Fit
    used: Mask
    residuals: Array

    def change(self, times: Array) -> Array:
        """Return the bias at these times, less the last one."""
        return self.model.shapes(times) @ self.model.factors(self.fit.theta)

    def cost(self, floor: Array) -> float:
        """Return a negative log likelihood, in which a contact has a variance of its own."""
        usual = self.fit.variances + floor**2
        contacts = np.maximum(lengths(self.residuals[~self.used]) ** 2 / 3, usual)
        logs = self.used.sum() * np.log(usual).sum() + np.log(contacts).sum()
        return float(1.5 * logs + 4 * (len(self.model) + len(contacts)))


class BiasSearch:
    """Adds one drift or step at a time to a payload's regressor, while the data ask for one."""

    def __init__(self, matrix: Array, wrenches: Array, times: Array, *, series: bool) -> None:
        self._matrix, self._wrenches, self._times, self._series = matrix, wrenches, times, series
        self._floor = FINEST * signal(wrenches)
        # Each side of a step needs two rows. One row alone may be a contact.
        between = ((times[1:] + times[:-1]) / 2)[1:-1]
        self._step_times = between[:: 1 + len(between) // _MOST_STEP_TIMES]

    def best(self, used: Mask, constant: BiasModel) -> BiasFit:
        """`used` are the rows that a constant bias explains."""
        found = self.fitted(constant, used)
        while len(found.model) < min(_MOST_CHANGES, len(self._times) // 2 - 2):
            tried = [self._robustly_fitted(model) for model in self._proposals(found)]
            better = [each for each in tried if self._improves(each, found)]
            if not better:
                break
            found = min(better, key=lambda each: each.cost(self._floor))
        # A drift that stood in for a step is of no use once that step is found.
        while spare := [m for m in found.model.with_one_less() if not self._beats(found, m)]:
            simpler = [self.fitted(model, found.used) for model in spare]
            found = min(simpler, key=lambda each: each.cost(self._floor))
        return found

    def fitted(self, model: BiasModel, used: Mask) -> BiasFit:
        matrix = model.added_to(self._matrix, self._times)
        fit = least_squares(matrix[used], self._wrenches[used], series=self._series)
        return BiasFit(model, fit, used, self._wrenches - matrix @ fit.theta)

    def _robustly_fitted(self, model: BiasModel) -> BiasFit:
        matrix = model.added_to(self._matrix, self._times)
        used, _ = without_contacts(matrix, self._wrenches, robust_guess(matrix, self._wrenches))
        return self.fitted(model, used)

    def _proposals(self, found: BiasFit) -> list[BiasModel]:
        """Return the best drift and the best step. Rows that were set aside may hold either."""
        model = found.model
        options = [replace(model, drifts=(*model.drifts, k)) for k in range(_DRIFTS)]
        options += [replace(model, steps=(*model.steps, float(t))) for t in self._step_times]
        every = replace(model, drifts=tuple(range(_DRIFTS)), steps=tuple(self._step_times))
        shapes, chosen = every.shapes(self._times), []
        starts = [found]
        if not found.used.all():
            starts.append(self.fitted(model, np.ones_like(found.used)))
            chosen.append(_DRIFTS + self._step_by_medians(found))
        for start in starts:
            shares = _shares_explained(start.fit, shapes[start.used], self._floor)
            best = np.argmax(shares[:_DRIFTS]), _DRIFTS + np.argmax(shares[_DRIFTS:])
            chosen += [int(k) for k in best if shares[k] > 0.2]
        return [options[k] for k in sorted(set(chosen))]

    def _step_by_medians(self, found: BiasFit) -> int:
        """Least squares would put a small step next to a hard contact."""
        scaled = found.residuals * found.fit.weights
        costs = [
            sum(abs(side - np.median(side, axis=0)).sum() for side in np.split(scaled, [row]))
            for row in np.searchsorted(self._times, self._step_times)
        ]
        return int(np.argmin(costs))

    def _improves(self, new: BiasFit, old: BiasFit) -> bool:
        felt, times = self._matrix[new.used, :3, MASS], self._times[new.used]
        edges = np.searchsorted(times, [-np.inf, *sorted(new.model.steps), np.inf])
        least = _LEAST_TURN * np.linalg.norm(felt, axis=1).mean()
        return (
            all(
                b > a and np.linalg.norm(np.ptp(felt[a:b], axis=0)) > least
                for a, b in pairwise(edges)
            )
            and new.cost(self._floor) < old.cost(self._floor)
            and self._beats(new, old.model)
        )

    def _beats(self, new: BiasFit, simpler: BiasModel) -> bool:
        return is_better(new.fit, self.fitted(simpler, new.used).fit, self._floor, _CHANCE)


def _shares_explained(fit: Fit, shapes: Array, floor: Array) -> Array:
    """Return, for each shape, the share of the weighted squared residuals that it would remove."""
    weighted, residuals = fit.matrix * fit.weights[:, None], fit.residuals * fit.weights
    overlaps = np.tensordot(shapes.T, weighted, 1)
    sizes = np.sum(shapes**2, axis=0)[:, None, None] * np.eye(6)
    normals = 1.000001 * sizes + 1e-9 * np.eye(6) - overlaps @ fit.inverse @ overlaps.swapaxes(1, 2)
    pulls = (shapes.T @ residuals)[..., None]
    least = len(residuals) * np.sum((np.repeat(floor, 3) * fit.weights) ** 2)
    gains = np.sum(pulls * np.linalg.solve(normals, pulls), axis=(1, 2))
    return gains / (np.sum(residuals**2) + least)
