"""The tool states that could be the right one, until the readings decide."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wrench_tools.errors import Cause, SampleError
from wrench_tools.frames.source import PoseSource
from wrench_tools.tool.state import ZERO, ToolState


class Candidate(NamedTuple):
    state: ToolState
    words: str  # for the log, if it wins


class Choice(NamedTuple):
    """`state` holds from the time `since`, unless one of `others` explains the readings.

    `words` are logged if it wins. `input_frame` is the sensor that a saved state belongs to.
    """

    state: ToolState
    others: Sequence[Candidate]
    cause: Cause
    since: int = 0
    words: str = ""
    input_frame: str = ""

    def is_about(self, state: ToolState) -> bool:
        """A later tare ends the choice. A part or the drift does not."""
        ours = self.state
        return (state.payload, state.bias, state.tare) == (ours.payload, ours.bias, ours.tare)

    def replaced(self, state: ToolState, other: Candidate, poses: PoseSource) -> ToolState:
        """Return the other state, with what has changed in `state` since the choice began."""
        new = other.state._replace(tare_id=state.tare_id, estimate_tare=state.estimate_tare)
        if state.part == self.state.part:
            return new
        held = ToolState(state.frame, part=state.part).in_frame(new.frame or state.frame, poses)
        return new._replace(frame=held.frame, part=held.part)


def after_tool_change(
    old: ToolState, new: ToolState, since: int, poses: PoseSource
) -> Choice | None:
    """The zero is either the new file's bias, or the one that was in use."""
    if not (old.payload and new.payload):
        return None
    if new.tare or new.drift:
        other = Candidate(without_zero(new), f"the bias of {new.file!r} replaces the tare")
    else:
        try:
            kept = old._replace(tare=ZERO).with_tool(new, poses)
        except SampleError:  # the two frames are not known yet
            return None
        other = Candidate(kept, f"the last tool's zero replaces the bias of {new.file!r}")
    return Choice(new, [other], Cause.CHOSEN_ZERO, since) if other.state.tare != ZERO else None


def after_restart(saved: ToolState, configured: ToolState, input_frame: str) -> Choice:
    """A sensor that was switched off may have lost its zero, and a gripper its part."""
    others = [Candidate(configured, "the configured state replaces the saved one")]
    if saved.tare or saved.drift:
        others.insert(0, Candidate(without_zero(saved), "the saved state holds without its tare"))
    if saved.part:
        empty = saved._replace(part=None).without_unused_frame()
        others.insert(0, Candidate(empty, "the saved state holds without its part"))
    words = "the saved state holds: no other fits the readings better"
    return Choice(saved, others, Cause.SAVED_STATE, 0, words, input_frame)


def without_zero(state: ToolState) -> ToolState:
    return state._replace(tare=None, drift=None).without_unused_frame()
