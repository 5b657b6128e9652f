"""Readings reduced for a fit: one mean for each rest, and one for each short span of motion."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wrench_tools.sensor.readings import Readings, in_own_axes, interpolate
from wrench_tools.spatial import flat
from wrench_tools.spatial.arrays import Array, Indices, Mask

_STEP = 0.025  # seconds, at least, over which poses are differentiated
_STILL_TURN, _STILL_SPEED = 0.02, 0.005  # rad/s and m/s
_LEAST_REST = 0.25  # seconds
_LONGEST_SILENCE = 0.3
_SWING, _LEAST_ALPHA = 2.0, 1.5  # rad/s²: what counts as a swing, and its rms about every axis
_ROWS = ("times", "wrenches", "poses", "still", "noise")
REST_PARTS = 4  # the means of this many parts of a rest show its noise, even if that is filtered


class Motion(NamedTuple):
    """For each observation: the pose at its middle, and the means of the pose, ω ωᵀ, α and a."""

    poses: Array
    mean_poses: Array
    spin: Array
    alpha: Array
    linear: Array

    def felt(self, gravity_in_base: Array) -> Array:
        """Return g − a in the sensor's axes: what a kilogram at its origin weighs."""
        return in_own_axes(self.mean_poses, gravity_in_base) - self.linear


@dataclass(frozen=True)
class Observations:
    """`poses` is used for the rows that are `still`. A moving row's pose is found by its time.

    `noise` is the variance of a rest's mean, from the scatter within that rest, or else NaN.
    With `fits_inertia`, the tool's inertia is among the unknowns of a hypothesis.
    """

    readings: Readings
    times: Array
    wrenches: Array
    poses: Array
    still: Mask
    noise: Array
    step: float = _STEP
    fits_inertia: bool = False

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: Mask | Indices) -> Observations:
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROWS})

    def thinned(self, most: int) -> Observations:
        """Keep every rest, and at most this many moving rows."""
        moving = np.flatnonzero(~self.still)
        kept = moving[:: max(1, -(-len(moving) // most))]
        return self[np.union1d(kept, np.flatnonzero(self.still))]

    def motion(self, delay: float = 0.0) -> Motion:
        moving = ~self.still
        spin, rates = np.zeros((len(self), 3, 3)), np.zeros((2, len(self), 3))
        motion = Motion(self.poses.copy(), self.poses.copy(), spin, *rates)
        if moving.any():
            found = _motion(self.readings, self.times[moving] - delay, self.step)
            for whole, part in zip(motion, found, strict=True):
                whole[moving] = part
        return motion


def is_stream(readings: Readings) -> bool:
    """Tell a sensor's stream from a table with one row for each pose."""
    times = readings.times
    if times is None or len(times) < 3:
        return False
    return bool(np.median(np.diff(times)) <= _LONGEST_SILENCE)


def shows_inertia(observations: Observations, motion: Motion) -> bool:
    alpha = motion.alpha[np.linalg.norm(motion.alpha, axis=1) > _SWING]
    if len(alpha) < 30 or not observations.readings.has_position:
        return False
    return bool(np.linalg.eigvalsh(alpha.T @ alpha / len(alpha))[0] > _LEAST_ALPHA**2)


def observe(readings: Readings, margin: float = 0.0) -> Observations:
    """Moving rows have poses for `margin` seconds on either side, so that a delay can be tried."""
    times, count = readings.times, len(readings.wrenches)
    if times is None or not is_stream(readings):
        rows = readings.times_or_rows
        still, noise = np.ones(count, bool), np.full((count, 6), np.nan)
        return Observations(readings, rows, readings.wrenches, readings.poses, still, noise)

    # A step is whole pose periods. Otherwise the interpolation's corners look like acceleration.
    period = _period(readings)
    step = period * np.ceil(_STEP / period - 0.05)
    width = step * np.sqrt(2)
    starts = np.flatnonzero(np.diff((times - times[0]) // width, prepend=-1))
    is_new = _is_new(readings.wrenches, times)
    has_new = np.logical_or.reduceat(is_new, starts)
    counted = (is_new | np.repeat(~has_new, np.diff(starts, append=count)))[:, None] * 1.0
    centres, wrenches, poses = (
        np.add.reduceat(each * counted, starts) / np.add.reduceat(counted, starts)
        for each in (times[:, None], readings.wrenches, readings.poses)
    )
    centres = centres[:, 0]
    edges = np.flatnonzero(np.diff(times, prepend=-np.inf, append=np.inf) > _LONGEST_SILENCE)
    run = np.searchsorted(edges, starts, "right") - 1
    room = np.minimum(centres - times[edges[run]], times[edges[run + 1] - 1] - centres)

    still, noise = np.zeros(len(starts), bool), np.full_like(wrenches, np.nan)
    windows = Observations(readings, centres, wrenches, poses, still, noise, step)
    still = _is_still(readings, centres, times[edges[run]], times[edges[run + 1] - 1])
    breaks = np.flatnonzero((np.diff(still) != 0) | (np.diff(run) != 0)) + 1
    rests = [
        _steady(windows[rows])
        for rows in np.split(np.arange(len(starts)), breaks)
        if still[rows[0]] and (len(rows) * width >= _LEAST_REST or room[rows].max() < _LEAST_REST)
    ]
    parts = [*rests, windows[~still & has_new & (room >= 3 * step + margin)]]
    columns = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _ROWS}
    joined = Observations(readings, step=step, fits_inertia=False, **columns)
    return joined[np.argsort(joined.times)]


def _is_new(wrenches: Array, times: Array) -> Mask:
    """A slow sensor's driver repeats each reading. Only the first belongs to the row's pose."""
    changes = np.diff(wrenches, axis=0, prepend=np.nan) != 0
    is_new = changes.any(axis=1)
    is_slow = 20 < is_new.sum() < 0.7 * len(times) and np.median(np.diff(times[is_new])) < 1.1
    return is_new if is_slow and changes[is_new].mean() > 0.5 else np.ones(len(times), bool)


def _poses_at(readings: Readings, times: Array) -> Array:
    return interpolate(readings.times_or_rows, readings.poses, times)[0]


def _motion(readings: Readings, times: Array, step: float) -> Motion:
    """Return the means over each window, so that the motion is blurred just as the wrench is."""
    poses = np.stack([_poses_at(readings, times + k * step) for k in range(-3, 4)])
    columns = np.nan_to_num(poses).transpose(2, 0, 1)
    shifted = [list(columns[:, k : k + 3]) for k in range(5)]  # each has three poses in a row
    near: Array = np.array(flat.motion(shifted[1], shifted[2], shifted[3], step))
    far: Array = np.array(flat.motion(shifted[0], shifted[2], shifted[4], 2 * step))
    omega, alpha, linear = np.moveaxis(4 * near - far, 1, -1) / 3  # Richardson: fourth order
    # A window of √2 steps has the variance step²/6. Lines between poses blur by period²/6 already.
    share = max(1 - (_period(readings) / step) ** 2, 0) / 12
    means = (
        np.tensordot([share, 1 - 2 * share, share], each, 1)
        for each in (poses[2:5], omega[..., :, None] * omega[..., None, :], alpha, linear)
    )
    return Motion(poses[3], *means)


def _period(readings: Readings) -> float:
    times = readings.times_or_rows
    return max(readings.pose_period, float(np.median(np.diff(times[:1000]))), 1e-4)


def _is_still(readings: Readings, times: Array, first: Array, last: Array) -> Mask:
    """Look before and after: a tool vibrates after a stop, and a late sensor shows the move."""
    reach, now = 0.15, _poses_at(readings, times)
    still = np.ones(len(times), bool)
    for shift in (-reach, reach):
        change = np.nan_to_num(_poses_at(readings, np.clip(times + shift, first, last)) - now)
        still &= np.linalg.norm(change[:, :9], axis=1) < np.sqrt(2) * _STILL_TURN * reach
        still &= np.linalg.norm(change[:, 9:], axis=1) < _STILL_SPEED * reach
    return still


def _steady(rest: Observations) -> Observations:
    """Return a rest's mean, without the moments in which something touched the tool."""
    off = abs(rest.wrenches - np.median(rest.wrenches, axis=0))
    usual = off <= 7 * np.median(off, axis=0) + 1e-9
    if len(quiet := np.flatnonzero(usual.all(axis=1))):
        rest = rest[quiet]
    rows = rest.times, rest.wrenches, rest.poses
    time, wrench, pose = (each.mean(axis=0, keepdims=True) for each in rows)
    noise = np.full((1, 6), np.nan)
    if len(rest) >= REST_PARTS:
        means = [part.mean(axis=0) for part in np.array_split(rest.wrenches, REST_PARTS)]
        noise[0] = np.var(means, axis=0, ddof=1) / REST_PARTS
    return Observations(rest.readings, time, wrench, pose, np.ones(1, bool), noise, rest.step)
