"""A table of poses as the move of a rod's mount."""

from pathlib import Path

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.tables import NoStreams, read_table
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.pose import Pose
from wrench_tools.spatial.si import LONGEST_REACH, NotSI


def read_move(path: Path, options: Options) -> tuple[Array, Pose]:
    """Return seconds from the first row, and the poses."""
    wanted = f"{path} must have the columns t x y z qx qy qz qw"
    try:
        table = read_table(path, options)
    except WrenchToolsError as error:
        if isinstance(error.__cause__, NoStreams):
            raise WrenchToolsError(wanted) from error
        raise
    if not (table.timed and table.pose and table.pose.has_position):
        raise WrenchToolsError(wanted)
    if table.unsorted_line:
        raise WrenchToolsError(f"{path}: line {table.unsorted_line}: the time does not rise")
    track = table.pose.stream[:]
    stamps, rows = track.stamps, track.values
    if (reach := np.abs(rows[:, :3]).max()) > LONGEST_REACH and "length" not in table.stated_units:
        raise NotSI(
            f"{path}: a position of {reach:.0f} m is beyond an arm's reach, so it is probably in "
            "mm. Give its unit, as in --columns 'x=x[mm]'"
        )
    return (stamps - stamps[0]) / 1e9, Pose.from_xyz_quat_xyzw(rows[:, :3], rows[:, 3:])
