"""The joint states of bags and tables, as arrays. Wrenches and transforms are ignored."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import nan
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wrench_tools.errors import WrenchToolsError, listed
from wrench_tools.frames.rules import REORDERING
from wrench_tools.messages import JointState
from wrench_tools.offline.magnitudes import checked_joints
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.recording import Recording
from wrench_tools.recordings.source import Source, add_notes
from wrench_tools.robot.identification.motion import Log, longest_step
from wrench_tools.robot.tree import Tree
from wrench_tools.robot.urdf import Description
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.flat import LARGEST

_TIME, _POSITION, _VELOCITY, _EFFORT = range(4)
_MOVES = 0.05  # rad or m
_FINGER = 0.05  # of the mass that moves


class _Run(NamedTuple):
    """For each joint, rows of time, position, velocity and effort, in which time only rises."""

    file: Path
    tracks: dict[str, Array]


class JointLogs:
    """`description` is the URDF of the options, or else the one in a bag."""

    def __init__(self, whole: Recording, options: Options, notes: list[str]) -> None:
        files, options = whole.files, replace(options, joints_suffice=True, default_frame="sensor")
        self.description: Description | None = options.description
        self._runs: list[_Run] = []
        self._notes = notes
        recording = whole.with_options(replace(options, ignores_wrenches=True))
        for source in recording.sources:
            self.description = self.description or source.description
            runs = [_Run(source.path, tracks) for tracks in _tracks(source) if tracks]
            if not runs:
                add_notes(notes, f"{source.path} has no joint states")
            self._runs += runs
        add_notes(notes, *recording.notes)
        if not self._runs:
            raise WrenchToolsError(f"there are no joint states in {listed(map(str, files))}")

    def measured_joints(self, tree: Tree) -> list[str]:
        """Return the joints to identify: those with efforts, except a gripper's fingers."""
        tracks = [(name, track) for run in self._runs for name, track in run.tracks.items()]
        recorded = {name for name, _ in tracks}
        if not recorded & set(tree.joints):
            raise WrenchToolsError(
                f"the recording has the joints {listed(sorted(recorded))}, but the URDF has "
                f"{listed(tree.joints)}"
            )
        fingers = _fingers(tree)
        arm = [name for name in tree.joints if name not in fingers]
        with_effort = {name for name, track in tracks if _has_effort(track)}
        if not (measured := [name for name in arm if name in with_effort]):
            raise WrenchToolsError(
                "the efforts are missing or all zero. Record JointState.effort, or give a table "
                "the columns <joint>/effort"
            )
        self._check(tree, arm, measured)
        if others := [name for name in tree.joints if name not in measured]:
            words = f"fingers and joints with no effort stay as in the URDF: {listed(others)}"
            add_notes(self._notes, words)
        return measured

    def logs(self, tree: Tree, measured: Sequence[str]) -> list[Log]:
        self._check(tree, measured, measured)
        logs = (_log(tree, run.tracks, measured) for run in self._runs)
        return [log for log in logs if log]

    def _check(self, tree: Tree, arm: Sequence[str], measured: Sequence[str]) -> None:
        links = map(tree.link_of, measured)
        needed = {tree.joints[k] for link in links for k in tree.joints_between(tree.root, link)}
        for file in dict.fromkeys(run.file for run in self._runs):
            tracks = [pair for run in self._runs if run.file == file for pair in run.tracks.items()]
            if missing := needed - {name for name, _ in tracks}:
                raise WrenchToolsError(f"{file} has no position of {listed(sorted(missing))}")
            moved = {name for name, track in tracks if np.ptp(track[:, _POSITION]) > _MOVES}
            moved -= {name for name, track in tracks if _has_effort(track)}
            if lacking := [name for name in arm if name in moved]:
                raise WrenchToolsError(
                    f"{file}: the effort of {listed(lacking)} is missing or all zero, so the arm "
                    "cannot be identified"
                )


def _tracks(source: Source) -> Iterator[dict[str, Array]]:
    """Yield each joint's rows, and start again each time that the clock goes back."""
    groups: dict[tuple[str, ...], array[float]] = defaultdict(lambda: array("d"))
    latest: dict[tuple[str, ...], int] = {}
    first = None
    for _, state in checked_joints(source):
        if not isinstance(state, JointState) or len(state.position) != len(state.names):
            continue
        if state.stamp < latest.get(state.names, state.stamp) - REORDERING:
            yield _by_joint(groups)
            groups.clear()
            latest.clear()
        first = state.stamp if first is None else first
        latest[state.names], numbers, count = state.stamp, groups[state.names], len(state.names)
        numbers.append((state.stamp - first) / 1e9)
        for values in (state.position, state.velocity, state.effort):
            numbers.extend(values if len(values) == count else [nan] * count)
    yield _by_joint(groups)


def _by_joint(groups: dict[tuple[str, ...], array[float]]) -> dict[str, Array]:
    parts, tracks = defaultdict(list), {}
    for names, numbers in groups.items():
        rows = np.frombuffer(numbers).reshape(-1, 1 + 3 * len(names))
        for k, name in enumerate(names, 1):
            parts[name].append(np.column_stack([rows[:, 0], rows[:, k :: len(names)]]))
    for name, pieces in parts.items():
        track = np.concatenate(pieces)
        track[~(abs(track) < LARGEST)] = nan
        if len(track := track[np.isfinite(track[:, _POSITION])]):
            tracks[name] = track[np.unique(track[:, _TIME], return_index=True)[1]]
    return tracks


def _has_effort(track: Array) -> bool:
    return bool(np.nan_to_num(track[:, _EFFORT]).any())


def _log(tree: Tree, tracks: dict[str, Array], measured: Collection[str]) -> Log | None:
    """Interpolate all joints at one joint's times. Leave out the gaps of any measured joint."""
    whole = {
        name: track[np.isfinite(track[:, _EFFORT])] if name in measured else track
        for name, track in tracks.items()
    }
    if any(len(whole.get(name, ())) < 2 for name in measured):
        return None
    clocks = [whole[name][:, _TIME] for name in measured]
    times = max(clocks, key=len)
    for own in clocks:
        before, after = np.searchsorted(own, times, "right") - 1, np.searchsorted(own, times)
        steps = np.append(own, np.inf)[after] - np.append(own, -np.inf)[before]
        times = times[steps <= longest_step(own)]

    q, v, effort = np.zeros((3, len(times), len(tree.joints)))
    for k, name in enumerate(tree.joints):
        joint = tree.moving[name]
        if name not in whole:
            q[:, k] = np.clip(0.0, joint.limits[0], joint.limits[1])
            continue
        own, position, velocity, torque = whole[name].T
        if joint.kind != "prismatic":
            position = np.unwrap(position)
        q[:, k] = np.interp(times, own, position)
        known = np.isfinite(velocity)
        v[:, k] = np.interp(times, own[known], velocity[known]) if known.mean() > 0.9 else nan
        if name in measured:
            effort[:, k] = np.interp(times, own, torque)
    return Log(times, q, v, effort)


def _fingers(tree: Tree) -> set[str]:
    """Return the joints of the light branches that fork off a moving body."""
    model, fingers = tree.model, set()
    parents, masses = list(model.parents), [body.mass for body in model.inertias]
    for index in range(1, model.njoints):
        branch = list(model.subtrees[index])
        forks = parents[index] and parents.count(parents[index]) > 1
        if forks and sum(masses[k] for k in branch) < _FINGER * sum(masses[1:]):
            fingers |= {model.names[k] for k in branch}
    return fingers
