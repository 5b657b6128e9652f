"""Ways through a tree of frames, given each frame's parent."""

from collections.abc import Mapping

from wrench_tools.errors import Cause, SampleError


def lineage(parents: Mapping[str, str], frame: str) -> list[str]:
    """Return the frame, its parent, and so on up to the root."""
    line = [frame]
    while line[-1] in parents:
        line.append(parents[line[-1]])
        if len(line) > len(parents) + 1:
            raise SampleError(Cause.FRAMES_IN_A_LOOP, f"the parents of {frame!r} form a loop")
    return line


def branches(parents: Mapping[str, str], target: str, source: str) -> tuple[list[str], list[str]]:
    """Return the frames from each of the two up to their common ancestor, which is left out."""
    above_target, above_source = lineage(parents, target), lineage(parents, source)
    if above_target[-1] != above_source[-1]:
        raise SampleError(
            Cause.FRAMES_NOT_CONNECTED,
            f"{target!r} hangs from {above_target[-1]!r} and {source!r} from "
            f"{above_source[-1]!r}. Is a joint or a transform between them not published?",
            may_arrive=True,
        )
    while above_target and above_source and above_target[-1] == above_source[-1]:
        del above_target[-1], above_source[-1]
    return above_target, above_source
