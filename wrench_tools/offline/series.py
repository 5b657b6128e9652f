"""From the results of a batch to one series for each output, and from those to whole results."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from wrench_tools.config.parameters import STATICS
from wrench_tools.errors import WrenchToolsError
from wrench_tools.offline.batches import Batch
from wrench_tools.offline.node_replay import NodeReplay
from wrench_tools.recordings.series import AnySeries, Efforts, Touches, Wrenches
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.convention import Convention
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.results import Label, Result, TorqueResult, TouchResult, WrenchResult
from wrench_tools.stages.torques.estimate import TORQUES, WRENCH, feeling_joints
from wrench_tools.stages.torques.torque_stage import missing_masses

NO_LABEL = Label("", Convention("?", "?"), {})


def series_of(batch: Batch, replay: NodeReplay) -> list[AnySeries]:
    """Return every output, also one that has no result in this batch."""
    series: list[AnySeries] = []
    if replay.transformer:
        settings = replay.transformer.cell.settings
        series += [wrenches_of(batch, output.name) for output in settings.outputs]
        if any(settings.touch):
            found = batch.results_of(TouchResult, "touch")
            series.append(Touches("touch", "", _in_rows(batch, found, "touch", 1)))
    if replay.statics and replay.statics.cell.poses.description:
        series += _all_efforts(batch, replay.statics.cell, replay.source.has_wrenches)
        series += _estimates(batch, replay.statics.cell)
    return series


def _in_rows(batch: Batch, results: Sequence[Result], field: str, width: int) -> Array:
    values = np.full((len(batch.stamps), width), np.nan)
    rows = np.array([each.row for each in results], int) - batch.first_row
    found = list(map(attrgetter(field), results))
    numbers = np.fromiter(chain.from_iterable(found), float) if field == "values" else found
    values[rows] = np.reshape(numbers, (len(rows), width))
    return values


def wrenches_of(batch: Batch, name: str) -> Wrenches:
    found = batch.results_of(WrenchResult, name)
    frame, convention, notes = found[0].label if found else NO_LABEL
    transforms = [each for result in found for each in result.transforms]
    return Wrenches(name, frame, _in_rows(batch, found, "values", 6), convention, notes, transforms)


def _efforts(batch: Batch, name: str, joints: tuple[str, ...]) -> Efforts:
    found = batch.results_of(TorqueResult, name)
    frame, joints = (found[0].frame, found[0].joints) if found else ("", joints)
    torques, q = (_in_rows(batch, found, field, len(joints)) for field in ("torques", "positions"))
    return Efforts(name, frame, torques, joints, q)


def _all_efforts(batch: Batch, statics: Cell, has_wrenches: bool) -> list[Efforts]:
    names, joints = ("gravity", "external", "holding", "motion"), statics.poses.model.tree.joints
    gravity, external, holding, motion = (_efforts(batch, name, joints) for name in names)
    if missing_masses(statics):
        return [external] if has_wrenches else []
    if not has_wrenches:
        return [gravity, replace(gravity, name="torque", values=gravity.values + motion.values)]
    gravity = replace(holding, name="gravity", values=holding.values + external.values)
    torque = replace(holding, name="torque", values=holding.values + motion.values)
    return [gravity, external, holding, torque]


def _estimates(batch: Batch, statics: Cell) -> list[AnySeries]:
    """Only the joints above the link have an estimate."""
    if not statics.settings.estimate:
        return []
    model = statics.poses.model
    link = model.named_link(statics.settings.estimate.link)
    feeling = feeling_joints(model.tree, link, statics.settings.estimate)
    joints = tuple(model.tree.joints[k] for k in feeling)
    return [_efforts(batch, TORQUES, joints), replace(wrenches_of(batch, WRENCH), node=STATICS)]


def whole_result(parts: Sequence[tuple[Batch, AnySeries]]) -> Result:
    """Return all known rows of one output of a recording, as one result of arrays."""
    first = parts[0][1]
    stamps: Any = np.concatenate([batch.stamps[each.known] for batch, each in parts])
    rows: Any = np.concatenate([b.first_row + np.flatnonzero(each.known) for b, each in parts])
    values: Any = np.concatenate([each.values[each.known] for _, each in parts])
    if isinstance(first, Touches):
        return TouchResult(first.name, stamps, rows, values[:, 0] == 1)
    conventions = {each.convention for _, each in parts if isinstance(each, Wrenches)}
    joints = {each.joints for _, each in parts if isinstance(each, Efforts)}
    if len(joints) > 1 or len({(c.axes, c.about, c.sign) for c in conventions}) > 1:
        raise WrenchToolsError(f"{first.name!r} changes its meaning midway: write a bag instead")
    if isinstance(first, Wrenches):
        convention = first.convention
        if len({each.weight for each in conventions}) > 1:  # a tare or a payload came midway
            convention = replace(convention, assumed=tuple({*convention.assumed, "weight"}))
        notes = (each.notes for _, each in parts if isinstance(each, Wrenches))
        faded = (each for each in notes if "inertia_faded" in each)  # it must not go unsaid
        label = Label(first.frame, convention, next(faded, first.notes))
        return WrenchResult(first.name, stamps, rows, label, values)
    q = np.concatenate([e.positions[e.known] for _, e in parts if isinstance(e, Efforts)])
    return TorqueResult(first.name, stamps, rows, first.frame, first.joints, q, values)
