"""Which sections of a parameter file reach a node, and which namespace the user means.

A namespace is written as "/left", and the root as "/".
"""

import re
from collections.abc import Callable, Collection, Sequence

from wrench_tools.errors import WrenchToolsError, listed

Topics = Callable[[], Sequence[str]]  # gives a topic for each source of a recording, or ""
_WILDCARDS = {"*": "/[^/]+", "**": "(/[^/]+)*"}


def reaches(section: str, namespace: str, node: str) -> bool:
    """Match as ROS does: `*` stands for one part of the full name, and `**` for any number."""
    pattern = "".join(_WILDCARDS.get(part, f"/{re.escape(part)}") for part in _parts(section))
    return bool(re.fullmatch(pattern, _joined([*_parts(namespace), node])))


def choose_namespace(
    sections: Collection[str], nodes: Sequence[str], given: str | None, topics: Topics
) -> str:
    """Return the given namespace, or the file's only one, or the one that holds the topics."""

    def reached(namespace: str) -> set[tuple[str, str]]:
        return {(s, node) for s in sections for node in nodes if reaches(s, namespace, node)}

    # Leave out a namespace whose sections all hold in another one too, as those of `/**` do.
    found = {name: reached(name) for name in {_named_by(each, nodes) for each in sections}}
    choices = sorted(
        name for name, own in found.items() if own and not any(own < x for x in found.values())
    )
    if given is None and len(choices) <= 1:
        return choices[0] if choices else "/"
    if given is None:
        if len(told := {_holding(topic, choices) for topic in topics()}) == 1 and "" not in told:
            return told.pop()
        raise WrenchToolsError(
            f"there are sections for the namespaces {listed(choices)}. Choose one with "
            "--namespace, or in Python with namespace="
        )
    if not isinstance(given, str):
        raise WrenchToolsError(f"the namespace is {given!r}; it must be a name")
    if len(choices) > 1 and _parts(given) and reached(given) <= reached("/"):
        raise WrenchToolsError(
            f"there is no section for the namespace {given!r}. Choose one of {listed(choices)}, "
            "or '/' for the sections without a namespace"
        )
    return given


def _named_by(section: str, nodes: Sequence[str]) -> str:
    """Return the shortest namespace in which the section can hold."""
    parts = [part for part in _parts(section) if part != "**"]
    ends_in_a_node = not section.endswith("**") or (parts and parts[-1] in nodes)
    return _joined(parts[:-1] if ends_in_a_node else parts)


def _holding(topic: str, namespaces: Sequence[str]) -> str:
    """Return the deepest namespace that holds a topic, or "". The root holds only its own."""
    parents = _parts(topic)[:-1]
    above = [_joined(parents[:depth]) for depth in range(len(parents), 0, -1)] or ["/"]
    return next((name for name in above if topic and name in namespaces), "")


def _parts(name: str) -> list[str]:
    return [part for part in name.split("/") if part]


def _joined(parts: Sequence[str]) -> str:
    return "/" + "/".join(parts)
