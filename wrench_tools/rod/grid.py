"""A rod as a few numbers q: the weights of strain shapes, and the stations that integrate them.

Each shape is a polynomial moment divided by the stiffness, since the moment stays smooth where the
radius has a kink. The shapes are scaled so that the elastic energy is q·q / 2.
"""

from __future__ import annotations

from functools import cache
from math import ceil, pi

import numpy as np
from numpy.polynomial import legendre

from wrench_tools.rod.properties import Properties
from wrench_tools.spatial.arrays import Array

TERMS = (8, 12, 18, 27, 40, 60)  # polynomials for each bending moment, from coarse to fine
POINTS = 51  # in each shape that the caller gets


class Grid:
    """`integral @ values` integrates from the mount to each station; the last one is the tip."""

    def __init__(self, rod: Properties, terms: int = TERMS[0]) -> None:
        self.rod, self.terms = rod, terms
        panels = max(1, len(rod.radius) - 1)
        count = max(5, ceil((2 * terms + 4) / panels**0.5))
        starts = np.arange(panels)[:, None]
        shares = np.append((starts + _lobatto(count)[:-1]).ravel(), panels) / panels
        self.integral = rod.length * _integral_to(shares, panels, count)
        self.to_points = rod.length * _integral_to(np.linspace(0, 1, POINTS), panels, count)
        self.spans = rod.length * np.diff(shares)[:, None]

        lengths = self.integral[-1]
        radii = np.interp(shares, np.linspace(0, 1, len(rod.radius)), rod.radius)
        second_moments = pi / 4 * radii**4
        self.masses = (rod.density * pi * radii**2 * lengths)[:, None]
        self.masses[-1] += rod.tip_mass
        self.inertias = (rod.density * second_moments * lengths)[:, None]  # about a diameter
        self.strains = _strains(rod, shares, lengths, second_moments, terms)
        self.turns = np.diff(np.tensordot(self.integral, self.strains, 1), axis=0)
        self.size, self._second_moments = self.strains.shape[-1], second_moments

    def helix(self) -> Array:
        """Return q under the tip torque alone, whose bending part circles in the rod's own axes."""
        rod, (twisting, y, z) = self.rod, self.rod.tip_torque
        excess = (0.5 / rod.shear_modulus - 1 / rod.youngs_modulus) / self._second_moments
        bending = complex(y, z) * np.exp(-1j * twisting * (self.integral @ excess))
        moments = np.transpose([np.full(len(bending), twisting), bending.real, bending.imag])
        return np.einsum("s,sa,saq->q", self.integral[-1], moments, self.strains)

    def finer(self) -> Grid | None:
        return next((Grid(self.rod, terms) for terms in TERMS if terms > self.terms), None)

    def padded(self, q: Array) -> Array:
        """Return a coarser grid's q as this grid's q, with the same strain."""
        return np.concatenate([q, np.zeros(self.size - len(q))])


def _strains(
    rod: Properties, shares: Array, lengths: Array, second_moments: Array, terms: int
) -> Array:
    """Return twist and both curvatures, by station, axis and entry of q; finer entries last."""
    scale = np.sqrt(lengths / second_moments)[:, None]
    shapes, triangle = np.linalg.qr(scale * legendre.legvander(2 * shares - 1, terms - 1))
    shapes *= np.sign(np.diag(triangle)) * scale / lengths[:, None]
    about = np.diag(np.array([2 * rod.shear_modulus, *[rod.youngs_modulus] * 2]) ** -0.5)
    columns = []
    for degree in range(terms):
        if degree % 3 == 0:  # a round rod's twisting moment is constant at rest, so few will do
            columns.append(np.outer(shapes[:, degree // 3], about[0]))
        columns += [np.outer(shapes[:, degree], axis) for axis in about[1:]]
    return np.stack(columns, axis=-1)


@cache
def _lobatto(count: int) -> Array:
    inner = legendre.Legendre.basis(count - 1).deriv().roots().real
    return np.concatenate([[0], (inner + 1) / 2, [1]])


def _integral_to(shares: Array, panels: int, count: int) -> Array:
    """Return the weights that integrate from 0 to each share, by one polynomial a panel."""
    through_stations = np.linalg.inv(legendre.legvander(2 * _lobatto(count) - 1, count - 1))
    primitives = legendre.legint(through_stations, lbnd=-1) / (2 * panels)
    weights = np.zeros((len(shares), panels * (count - 1) + 1))
    for panel in range(panels):
        reach, first = np.clip(shares * panels - panel, 0, 1), panel * (count - 1)
        weights[:, first : first + count] += legendre.legvander(2 * reach - 1, count) @ primitives
    return weights
