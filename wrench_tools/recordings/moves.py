"""A table of a mount's poses, as a move."""

from pathlib import Path

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.options import Options
from wrench_tools.recordings.tables import NoStreams, read_table
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.pose import Pose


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
    return (stamps - stamps[0]) / 1e9, Pose.from_xyz_quat_xyzw(rows[:, :3], rows[:, 3:])
