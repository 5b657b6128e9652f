"""Checking changed parameters against the running cell, before they are accepted."""

from collections.abc import Mapping

from wrench_tools.config.settings import Settings
from wrench_tools.errors import SampleError, WrenchToolsError
from wrench_tools.stages.base.cell import Cell
from wrench_tools.stages.base.events import NewSettings
from wrench_tools.tool.state import fixed_pose


def checked_change(cell: Cell, changes: Mapping[str, object]) -> NewSettings:
    """Return the event for a change, unless samples could not pass after it."""
    settings = cell.settings.changed(changes)
    if cell.poses.source.frames():  # before any pose has come, nothing can be tried
        _check_frames(cell, settings)
    return NewSettings(settings, changes)


def _check_frames(cell: Cell, new: Settings) -> None:
    old, poses, context = cell.settings, cell.poses, cell.input
    source, given = poses.source, context.convention
    sensor = given.about if given.about in source.frames() else ""
    for output in set(new.outputs) - set(old.outputs):
        try:
            for frame in filter(None, (output.axes, output.about)):
                source.chain(frame, sensor or frame)
        except SampleError as error:
            raise WrenchToolsError(f"the output {output.name!r}: {error}") from error
    if new.payload and new.payload is not old.payload and not cell.tool.is_following:
        try:
            if given.weight != "included" and "estimated" not in context.notes:
                raise WrenchToolsError(f"the input's weight is already {given.weight}")
            world = poses.world()
            source.chain(world, new.payload.frame)
            on_tool = old.payload.frame if old.payload else given.acts_on or ""
            # An input in the base's axes may name the base, which says nothing about the tool.
            if on_tool in source.frames() and not source.chain(world, on_tool).fixed:
                fixed_pose(source, on_tool, new.payload.frame)
        except WrenchToolsError as error:
            raise WrenchToolsError(f"payload_file {new.payload_file!r}: {error}") from error
