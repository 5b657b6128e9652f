"""The same rod in PyElastica, which also stretches and shears, and steps explicitly."""

from math import cos, pi, sin, sqrt

import elastica
import numpy as np


class _System(elastica.BaseSystemCollection, elastica.Constraints, elastica.Forcing):
    pass


class _Mount(elastica.ConstraintBase):
    """Drives the first element, whose centre is the mount's origin."""

    def __init__(self, *_, peer, **more):
        super().__init__(**more)
        self.peer = peer

    def constrain_values(self, system, time):
        pass

    def constrain_rates(self, system, time):
        peer = self.peer
        angle, turning, rising = peer.motion(time + peer.step / 2 - peer.start)
        x, y = -sin(angle) * turning * peer.half, cos(angle) * turning * peer.half
        system.velocity_collection[:, :2] = (-x, x), (-y, y), (rising, rising)
        system.omega_collection[:, 0] = turning, 0, 0  # its first director is z


class Peer:
    def __init__(self, rod, elements):
        self.half = rod.length / (2 * elements - 1)  # it starts half an element inside the wall
        centres = np.arange(elements) * 2 * self.half / rod.length
        radii = np.interp(centres, np.linspace(0, 1, len(rod.radius)), rod.radius)
        start, x, z = np.array([-self.half, 0, 0]), np.eye(3)[0], np.eye(3)[2]
        self.rod = elastica.CosseratRod.straight_rod(
            elements, start, x, z, rod.length + self.half, radii, rod.density,
            youngs_modulus=rod.youngs_modulus, shear_modulus=rod.shear_modulus,
        )  # fmt: skip
        shearing = 2 / radii.min() * sqrt(rod.shear_modulus / rod.density)
        stretching = sqrt(rod.youngs_modulus / rod.density) / self.half
        self.step = 0.9 * 2 / sqrt(shearing**2 + stretching**2)  # near the limit of stability
        self.time, self.start, self.motion = 0.0, 0.0, lambda _: (0, 0, 0)
        self._system, self._stepper = _System(), elastica.PositionVerlet()
        self._system.append(self.rod)
        self._system.constrain(self.rod).using(_Mount, peer=self)
        self._system.add_forcing_to(self.rod).using(elastica.GravityForces, acc_gravity=-9.81 * z)
        self._system.finalize()
        self._stepper.step(self._system, 0.0, self.step)  # Numba compiles here

    @property
    def tip(self):
        return self.rod.position_collection[:, -1].copy()

    def settle(self, hertz, seconds):
        """Damp the mode of this frequency critically."""
        kept = 1 - 4 * pi * hertz * self.step
        for _ in range(round(seconds / self.step)):
            self.time = self._stepper.step(self._system, self.time, self.step)
            self.rod.velocity_collection *= kept
            self.rod.omega_collection *= kept

    def tips(self, yaw, lift, duration, times):
        """Turn about z and rise along it, with least jerk. Return the tip at these times."""

        def motion(time):
            u = min(time / duration, 1)
            rate = 30 * (u * (1 - u)) ** 2 / duration
            return yaw * u**3 * (10 - 15 * u + 6 * u * u), yaw * rate, lift * rate

        self.start, self.motion, tips = self.time, motion, []
        for time in times:
            while self.time - self.start < time - self.step / 2:
                self.time = self._stepper.step(self._system, self.time, self.step)
            tips.append(self.tip)
        return np.array(tips)
