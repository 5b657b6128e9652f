"""The two frames in the name of a PlotJuggler series, /tf/<parent>/<child>.

A frame's own name may hold slashes, so the other series must tell where the parent ends.
"""

from collections.abc import Collection


def parents_and_children(
    paths: Collection[str], known: Collection[str], notes: list[str]
) -> dict[str, tuple[str, str]]:
    """Split each <parent>/<child>. `known` are frames that the user or the URDF names."""
    frames = {*known, *(name for path in paths if path.count("/") == 1 for name in path.split("/"))}
    found = {}
    for path in sorted(paths, key=lambda each: each.count("/")):
        others = [f"/{other}/" for other in paths if other != path]
        splits = [(path[:k], path[k + 1 :]) for k, letter in enumerate(path) if letter == "/"]
        scores = [_evidence(*split, frames, others) for split in splits]
        parent, child = found[path] = splits[scores.index(max(scores))]
        frames |= {parent, child}
        if scores.count(max(scores)) > 1:
            notes.append(
                f"/tf/{path} is read as the pose of {child!r} in {parent!r}. If that is wrong, "
                "name its frames with --frame or --base"
            )
    return found


def _evidence(parent: str, child: str, frames: Collection[str], others: list[str]) -> float:
    has_one_prefix = "/" in parent and parent.split("/")[0] == child.split("/")[0]
    is_a_child_too = any(other.endswith(f"/{parent}/") for other in others)
    is_a_parent_too = any(other.startswith(f"/{child}/") for other in others)
    is_known = (parent in frames) + (child in frames)
    return 2 * is_known + 1.5 * has_one_prefix + is_a_child_too + is_a_parent_too
