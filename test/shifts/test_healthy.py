"""Healthy shifts lose no sample, and change neither the zero nor the delay."""

import numpy as np
import pytest

from support.script import LEVER, Script, through_pipeline, through_process
from support.wrist import BIAS, GRIPPER, push, weight

SECONDS = 8


def motion(rng):
    """Rests, and moves that start and stop softly or at once. Some shifts rest throughout."""
    times = np.sort(rng.uniform(0, SECONDS, 6))
    moves = np.diff(times, prepend=0) * rng.uniform(-1, 1, 6) * (rng.random(6) < 0.6)
    angles, is_soft = rng.uniform(-1, 1) + np.cumsum(moves) * (rng.random() < 0.8), rng.integers(2)

    def angle(t):
        k, share = divmod(np.interp(t, times, range(6)), 1)
        share = np.sin(np.pi / 2 * share) ** 2 if is_soft else share
        return np.interp(k + share, range(6), angles)

    return angle


def contacts(rng, angle):
    """A push as a step or a ramp, a vibration, and a support that takes the tool's weight."""
    starts, ramp = rng.uniform(0.5, SECONDS - 1, 3), rng.choice([1e-3, 0.05, 0.4])
    pushed = rng.normal(size=6) * LEVER * rng.choice([3, 30, 200])

    def contact(t):
        shares = np.clip(np.minimum(t - starts, starts + 1.5 - t) / [ramp, ramp, 0.6], 0, 1)
        shaken = push(4 * np.sin(90 * t), 3 * np.sin(70 * t))
        return shares @ [pushed, shaken, -weight(angle(t), GRIPPER)]

    return contact


def healthy_shift(seed):
    """Return the script, and how wrong its sensor itself may be."""
    rng = np.random.default_rng(seed)
    angle, rate = motion(rng), rng.choice([50, 100, 200])
    noise, step = rng.choice([0, 0.02, 0.2]), rng.choice([0, 0, 0.01, 0.1, 0.5])
    poses = rng.choice([20, 50, 100])
    script = Script(
        SECONDS, angle, contacts(rng, angle), noise=noise, rate=rate, pose_rate=poses, seed=seed
    )
    band = rng.choice([0, 0, 0, 2.0]) * np.repeat([1, 0.1], 3)
    if band.any() or rng.random() < 0.3:
        script.readings, script.bias = script.readings - BIAS, push(0)
    script.readings *= abs(script.readings) > band
    if step:
        script.readings = np.round(script.readings / (step * LEVER)) * step * LEVER
    every = rng.choice([1, 1, 2, rate // 8, rate // 5])
    rows = np.arange(len(script.times)) // every * every
    is_supported = (abs(script.contacts + script.loads) < 1e-9).all(axis=1)
    script.readings = script.readings[rows]
    script.present_contacts = np.where(is_supported[rows, None], -script.loads, script.contacts)
    script.contacts = script.contacts[rows]
    burst = rng.choice([0, 0, 0.02, 0.1])
    if burst:
        script.arrivals = np.ceil(script.times / burst) * burst + script.times * 1e-4
    return script, 1 + 5 * noise + 2 * step + 2 * band[0]


@pytest.mark.parametrize("seed", range(200))
def test_a_healthy_shift(tmp_path, seed):
    script, most = healthy_shift(seed)
    played = (through_pipeline if seed % 4 else through_process)(script, tmp_path)
    assert (played.dropped, len(played.times)) == (0, len(script.times)), played.words
    assert "new zero" not in played.words
    assert "delay" not in played.words
    # A slow reading that does not change says nothing about when it was new.
    present = np.linalg.norm((played.values - script.present_contacts)[:, :3], axis=1)
    assert np.minimum(played.errors, present).max() < most


@pytest.mark.parametrize("seed", range(0, 200, 5))
def test_the_removal_of_inertia_costs_no_sample(tmp_path, seed):
    script, _ = healthy_shift(seed)
    played = through_pipeline(script, tmp_path, compensate_inertia=True)
    assert (played.dropped, len(played.times)) == (0, len(script.times)), played.words
    assert "new zero" not in played.words
