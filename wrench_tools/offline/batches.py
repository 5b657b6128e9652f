"""Joining the results of a batch, which come in pieces, into one series for each output."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrench_tools.config.parameters import STATICS
from wrench_tools.errors import WrenchToolsError
from wrench_tools.messages import Transform
from wrench_tools.offline.replay import Batch, Replay
from wrench_tools.pipeline.pipeline import Pipeline
from wrench_tools.recordings.series import AnySeries, Efforts, Touches, Wrenches
from wrench_tools.spatial.convention import Convention
from wrench_tools.spatial.flat import as_array
from wrench_tools.stages.base.poses import Poses
from wrench_tools.stages.base.results import Label, Result, TorqueResult, TouchResult, WrenchResult
from wrench_tools.stages.torques.estimate import TORQUES, WRENCH

_NO_LABEL = Label("", Convention("?", "?"), {})


def series_of(batch: Batch, replay: Replay) -> list[AnySeries]:
    """Return every output, also one that has no result in this batch."""
    series: list[AnySeries] = []
    for pipeline in replay.pipelines:
        series += [_wrenches(batch, output.name) for output in pipeline.settings.outputs]
        if pipeline.settings.node == STATICS and pipeline.poses.description:
            series += _all_efforts(batch, pipeline.poses, replay.source.has_wrenches)
        elif pipeline.settings.node != STATICS and any(pipeline.settings.touch):
            series.append(_touches(batch))
    if replay.estimates and (statics := replay.pipelines[-1]).poses.description:
        series += _estimates(batch, statics)
    return series


def _estimates(batch: Batch, statics: Pipeline) -> list[AnySeries]:
    """Only the joints above the link have an estimate."""
    model, estimate = statics.poses.model, statics.settings.estimate
    link = model.named_link(estimate.link if estimate else "")
    joints = tuple(model.tree.joints[k] for k in model.tree.joints_between(model.tree.root, link))
    return [_efforts(batch, TORQUES, joints), replace(_wrenches(batch, WRENCH), node=STATICS)]


def _wrenches(batch: Batch, name: str) -> Wrenches:
    values, label = np.full((len(batch.stamps), 6), np.nan), _NO_LABEL
    transforms: list[Transform] = []
    for result in batch.results:
        if isinstance(result, WrenchResult) and result.name == name:
            values[result.row - batch.first_row], label = as_array(result.values), result.label
            transforms += result.transforms
    return Wrenches(name, label.frame, values, label.convention, label.notes, transforms)


def _touches(batch: Batch) -> Touches:
    values = np.full((len(batch.stamps), 1), np.nan)
    for result in batch.results:
        if isinstance(result, TouchResult):
            values[result.row - batch.first_row, 0] = result.touch
    return Touches("touch", "", values)


def _all_efforts(batch: Batch, poses: Poses, has_wrenches: bool) -> list[Efforts]:
    names = "gravity", "external", "holding", "motion"
    gravity, external, holding, motion = (
        _efforts(batch, name, poses.model.tree.joints) for name in names
    )
    if not has_wrenches:
        return [gravity, replace(gravity, name="torque", values=gravity.values + motion.values)]
    gravity = replace(holding, name="gravity", values=holding.values + external.values)
    torque = replace(holding, name="torque", values=holding.values + motion.values)
    return [gravity, external, holding, torque]


def _efforts(batch: Batch, name: str, joints: tuple[str, ...]) -> Efforts:
    found = [r for r in batch.results if isinstance(r, TorqueResult) and r.name == name]
    joints = found[0].joints if found else joints
    positions, torques = np.full((2, len(batch.stamps), len(joints)), np.nan)
    for result in found:
        if result.joints == joints:
            rows = result.row - batch.first_row
            positions[rows], torques[rows] = result.positions, result.torques
    return Efforts(name, found[0].frame if found else "", torques, joints, positions)


def whole_result(parts: Sequence[tuple[Batch, AnySeries]]) -> Result:
    """Return all known rows of one output of a recording, as one result."""
    first = parts[0][1]
    stamps = np.concatenate([batch.stamps[each.known] for batch, each in parts])
    rows = np.concatenate([batch.first_row + np.flatnonzero(each.known) for batch, each in parts])
    values = np.concatenate([each.values[each.known] for _, each in parts])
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
        return WrenchResult(
            first.name, stamps, rows, Label(first.frame, convention, first.notes), list(values.T)
        )
    q = np.concatenate(
        [each.positions[each.known] for _, each in parts if isinstance(each, Efforts)]
    )
    return TorqueResult(first.name, stamps, rows, first.frame, first.joints, q, values)
