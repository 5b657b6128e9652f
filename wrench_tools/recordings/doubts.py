"""Values in a table that cannot be in SI units, and the unit that they are likely to have."""

from collections.abc import Iterator

import numpy as np

from wrench_tools.errors import WrenchToolsError
from wrench_tools.recordings.stream_readers import MORE_THAN_A_TURN
from wrench_tools.recordings.tracks import JointStream, PoseStream, Stream
from wrench_tools.robot.urdf import Description
from wrench_tools.spatial.arrays import Array

_LONGEST_REACH, _LONGEST_TRAVEL = 20.0, 50.0  # m, for an arm on a fixed base
_FAR_PAST = 1.0  # rad or m beyond a joint's limit


def position_doubts(pose: PoseStream) -> Iterator[str]:
    low, high = _extremes(pose.stream, 3)
    fix = "If that is mm, give --units mm, or write x [mm] in the header"
    if (travel := (high - low).max()) > _LONGEST_TRAVEL:
        raise WrenchToolsError(f"the position changes by {travel:.0f} m. {fix}")
    if (reach := np.maximum(-low, high).max()) > _LONGEST_REACH:
        yield f"a position of {reach:.0f} m is beyond any arm's reach. {fix}"


def joint_doubts(joints: JointStream, description: Description) -> Iterator[str]:
    by_name, found = {joint.name: joint for joint in description.joint_above.values()}, {}
    for name, low, high in zip(
        joints.names, *_extremes(joints.stream, len(joints.names)), strict=True
    ):
        lower, upper = by_name[name].limits
        value = low if lower - low > high - upper else high
        is_prismatic = by_name[name].kind == "prismatic"
        if max(lower - low, high - upper) > _FAR_PAST and (
            is_prismatic or abs(value) > MORE_THAN_A_TURN
        ):
            found[("m", "mm", "mm") if is_prismatic else ("rad", "degrees", "deg")] = name, value
    for (read, likely, flag), (name, value) in found.items():
        yield (
            f"{name!r} reaches {value:.4g} {read}, far past its limits: the joints seem to be in "
            f"{likely}. If so, give --units {flag}"
        )


def _extremes(stream: Stream, width: int) -> tuple[Array, Array]:
    blocks = (block.values[:, :width] for block in stream.blocks())
    both = np.array([(values.min(axis=0), values.max(axis=0)) for values in blocks])
    return both[:, 0].min(axis=0), both[:, 1].max(axis=0)
