"""A ROS 2 parameter file, read without ROS."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from wrench_tools.config import parameters
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import naming, read_yaml
from wrench_tools.robot.urdf import MAX_BYTES

NODES = ("wrench_transformer", "wrench_statics")
_MOST_PARAMETERS = 10_000


class _Loader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as rcl does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
    list("-+.0123456789"),
)


def read_parameter_file(path: str) -> dict[str, dict[str, Any]]:
    """Return the checked parameters of each node that the file has a section or an output for."""
    with naming(path):
        given: dict[str, dict[str, Any]] = {node: {} for node in NODES}
        sections: dict[str, set[str]] = {node: set() for node in NODES}
        for count, (keys, value) in enumerate(_leaves(read_yaml(path, _Loader, MAX_BYTES), ())):
            if "ros__parameters" not in keys[1:-1] or count > _MOST_PARAMETERS:
                raise WrenchToolsError(
                    f"{'.'.join(keys) or 'the content'} must stand under a node's name and "
                    "'ros__parameters:'"
                )
            if value is None:
                raise WrenchToolsError(f"{keys[-1]!r} has no value, which ROS refuses")
            split = keys.index("ros__parameters")
            section = "/".join(keys[:split]).strip("/")
            for node in NODES:
                if section.rpartition("/")[2] in (node, "*", "**"):
                    given[node][".".join(keys[split + 1 :])] = value
                    sections[node].add(section)
        for node, names in sections.items():
            if len({name.rpartition("/")[0] for name in names if "*" not in name} - {""}) > 1:
                raise WrenchToolsError(f"it has {node} in several namespaces: keep one")
        wanted = [node for node in NODES if any(name.endswith(node) for name in sections[node])]
        if any(name.startswith(("target_frames", "outputs")) for name in given[NODES[0]]):
            wanted.append(NODES[0])
        if not wanted:
            raise WrenchToolsError(
                f"it has no target_frames, no outputs, and no section for {' or '.join(NODES)}"
            )
        return {node: parameters.read(node, given[node]) for node in NODES if node in wanted}


def _leaves(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, dict) and len(keys) < 12:
        for key, each in value.items():
            yield from _leaves(each, (*keys, str(key)))
    else:
        yield keys, value
