"""From logged joint states to filtered positions, velocities, accelerations and efforts.

Both sides of the equation of motion pass the same filter, so that the equation still holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from math import ceil, exp, tau
from typing import NamedTuple

import numpy as np
from scipy import signal

from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial.arrays import Array, Mask

FRICTION_SPEEDS = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1])  # the fit chooses one of these
USUAL_SPEED = 2  # the index of the one to start with
STILL = 0.01  # rad/s or m/s: below this a joint may stick
FIT_HZ = 5.0  # above this, a rigid model is poor and accelerations are mostly noise
NOISE_HZ = 10.0  # the arm file's `noise` is behind a causal first-order filter with this corner
_RATES_HZ = 20.0  # differences of positions need this much smoothing in any case
_SAMPLE_HZ, _MOST_SAMPLES = 50.0, 10_000
_EDGE = 0.2  # s: the filters are wrong for this long at both ends of a stretch
_LEAST_SECONDS, _LEAST_TRAVEL, _LONGEST_PERIOD = 3.0, 0.1, 0.11


class Log(NamedTuple):
    """Joint states at rising times, with a column for each joint. A missing velocity is NaN."""

    times: Array
    q: Array
    v: Array
    effort: Array


@dataclass(frozen=True)
class Signals:
    """A row for each sample. `turning` is tanh(v / speed) for each of `FRICTION_SPEEDS`."""

    q: Array
    v: Array
    a: Array
    effort: Array
    turning: Array

    def __getitem__(self, rows: Mask | slice) -> Signals:
        return Signals(*(getattr(self, each.name)[rows] for each in fields(self)))

    @staticmethod
    def joined(parts: Sequence[Signals]) -> Signals:
        names = (each.name for each in fields(Signals))
        return Signals(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


@dataclass(frozen=True)
class Motion:
    """The samples at which the arm moves: `smooth` to fit the model, and `causal` to judge it."""

    smooth: Signals
    causal: Signals
    slides: Mask  # where each joint neither sticks nor has just stuck
    seconds: float

    @property
    def period(self) -> float:
        return self.seconds / len(self.slides)

    def scaled(self, factors: Array) -> Motion:
        smooth, causal = (replace(s, effort=s.effort * factors) for s in (self.smooth, self.causal))
        return replace(self, smooth=smooth, causal=causal)


def longest_step(times: Array) -> float:
    """Return the longest time between two samples that is not yet a gap."""
    return max(0.05, 3 * float(np.percentile(np.diff(times), 90))) if len(times) > 1 else 0.0


def motion_of(logs: Sequence[Log], joints: Sequence[int]) -> Motion:
    """Filter the logs, and leave out the samples at which none of these joints moves."""
    smooth, causal, slides, seconds = [], [], [], 0.0
    for log in (stretch for each in logs for stretch in _without_gaps(each)):
        fitted, judged, sliding, period = _filtered(log)
        moves = np.asarray(sliding[:, joints].any(axis=1))
        smooth.append(fitted[moves])
        causal.append(judged[moves])
        slides.append(sliding[moves])
        seconds += period * moves.sum()
    if seconds < _LEAST_SECONDS:
        raise WrenchToolsError(
            f"there is too little motion: the arm moves for {seconds:.1f} s between gaps in the "
            "recording. Record 30 s or more, in which every joint moves both ways"
        )
    rows = slice(None, None, ceil(sum(map(len, slides)) / _MOST_SAMPLES))
    fitted, judged = Signals.joined(smooth)[rows], Signals.joined(causal)[rows]
    if (travel := np.ptp(fitted.q[:, joints], axis=0).max()) < _LEAST_TRAVEL:
        raise WrenchToolsError(
            f"there is too little motion: no joint travels more than {travel:.3f} rad or m. "
            "Move every joint through a wide range"
        )
    return Motion(fitted, judged, np.concatenate(slides)[rows], float(seconds))


def _without_gaps(log: Log) -> Iterator[Log]:
    steps = np.diff(log.times)
    if len(steps) > 1 and (period := np.median(steps)) > _LONGEST_PERIOD:
        raise WrenchToolsError(
            f"the joint states are {period:.3g} s apart, which is too slow for accelerations. "
            "Record at 50 Hz or more. If a table's time is not in seconds, give --time-unit"
        )
    jumps = abs(np.diff(log.q, axis=0)).max(axis=1) > 0.1 + 20 * steps  # no joint is this fast
    starts = np.flatnonzero(jumps | (steps > longest_step(log.times))) + 1
    for part in map(Log, *(np.split(each, starts) for each in log)):
        if len(part.times) > 15 and np.ptp(part.times) > 3 * _EDGE:
            yield part


def _filtered(log: Log) -> tuple[Signals, Signals, Mask, float]:
    """Return the smooth and the causal signals, where the joints slide, and the samples' period."""
    times = np.linspace(log.times[0], log.times[-1], len(log.times))
    step = times[1] - times[0]
    q, given, effort = (
        np.column_stack([np.interp(times, log.times, column) for column in each.T])
        for each in log[1:]
    )

    def smooth(values: Array, hertz: float = FIT_HZ) -> Array:
        sections = signal.butter(4, min(hertz * step * 2, 0.6), output="sos")
        padding = min(len(times) - 1, round(1 / step))
        return np.asarray(signal.sosfiltfilt(sections, values, axis=0, padlen=padding))

    def causal(values: Array) -> Array:
        kept = exp(-tau * NOISE_HZ * step)
        return signal.lfilter([1 - kept], [1, -kept], values - values[0], axis=0) + values[0]

    # A driver's velocities do not suffer from jitter in the stamps, but some drivers send zeros.
    derived = smooth(np.gradient(q, step, axis=0), _RATES_HZ)
    errors = smooth(np.nan_to_num(given) - derived, 1.0).std(axis=0)
    is_sound = np.isfinite(given).all(axis=0) & (errors <= 0.1 * derived.std(axis=0))
    v = np.where(is_sound, given, derived)
    a = np.gradient(np.where(is_sound, smooth(v, _RATES_HZ), v), step, axis=0)

    every, edge = max(1, round(1 / (_SAMPLE_HZ * step))), ceil(_EDGE / step)
    rows = slice(edge, -edge, every)

    def through(low_pass: Callable[[Array], Array]) -> Signals:
        turning = [low_pass(np.tanh(v / speed))[rows].copy() for speed in FRICTION_SPEEDS]
        q_, v_, a_, effort_ = (low_pass(each)[rows].copy() for each in (q, v, a, effort))
        return Signals(q_, v_, a_, effort_, np.stack(turning, axis=-1))

    # A quick reversal is short enough to stay in. A rest also spoils the samples next to it.
    sticks = smooth((abs(smooth(v)) < STILL).astype(float))[rows] > 0.25
    return through(smooth), through(causal), ~sticks, every * step
