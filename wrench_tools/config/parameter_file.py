"""A ROS 2 parameter file, read without ROS."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from os import PathLike, fspath

import numpy as np
import yaml

from wrench_tools.config import parameters
from wrench_tools.config.parameters import STATICS, TRANSFORMER
from wrench_tools.config.settings import Nodes, Settings
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import naming, read_yaml
from wrench_tools.robot.urdf import MAX_BYTES

Config = str | PathLike[str] | Mapping[str, object]
NODES = (TRANSFORMER, STATICS)
_MOST_PARAMETERS = 10_000


class ParameterLoader(yaml.SafeLoader):
    """Reads 1e-3 as a number, as rcl does."""


ParameterLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
    list("-+.0123456789"),
)


def read_config(config: Config, nodes: Sequence[str] = ()) -> dict[str, Settings]:
    """Return the settings of these nodes; by default of each that has a section or an output.

    A mapping holds what the file would, or just the parameters, as for the section `/**`.
    """
    if isinstance(config, Mapping):
        empty = {"ros__parameters": {"use_sim_time": False}}  # a file cannot hold an empty section
        config = {
            k: empty if isinstance(v, Mapping) and v == {"ros__parameters": {}} else v
            for k, v in config.items()
        }
        has_sections = any("ros__parameters" in keys for keys, _ in _leaves(config, ()))
        return _settings(config if has_sections else {"/**": {"ros__parameters": config}}, nodes)
    if not isinstance(config, str | PathLike):
        raise WrenchToolsError(f"config is {config!r}; give a parameter file, or a dict")
    with naming(fspath(config)):
        return _settings(read_yaml(fspath(config), ParameterLoader, MAX_BYTES), nodes)


def read_nodes(config: Config) -> Nodes:
    return Nodes(*map(read_config(config).get, NODES))


def dotted(parameters: Mapping[str, object]) -> dict[str, object]:
    """Return nested parameters by their dotted names."""
    return {".".join(keys): value for keys, value in _leaves(parameters, ())}


def _settings(content: object, nodes: Sequence[str]) -> dict[str, Settings]:
    given: dict[str, dict[str, object]] = {node: {} for node in NODES}
    sections: dict[str, set[str]] = {node: set() for node in NODES}
    for count, (keys, value) in enumerate(_leaves(content, ())):
        if "ros__parameters" not in keys[1:-1] or count > _MOST_PARAMETERS:
            raise WrenchToolsError(
                f"{'.'.join(keys) or 'the content'} must stand under a node's name and "
                "'ros__parameters:'"
            )
        if value is None:
            raise WrenchToolsError(f"{keys[-1]!r} has no value, which ROS refuses")
        split = keys.index("ros__parameters")
        section = "/".join(keys[:split]).strip("/")
        _check_spelling(section.rpartition("/")[2])
        for node in NODES:
            if section.rpartition("/")[2] in (node, "*", "**"):
                given[node][".".join(keys[split + 1 :])] = value
                sections[node].add(section)
    for node, names in sections.items():
        if len({name.rpartition("/")[0] for name in names if "*" not in name} - {""}) > 1:
            raise WrenchToolsError(f"the file has {node} in several namespaces: keep one")
    if not nodes:
        nodes = [node for node in NODES if any(name.endswith(node) for name in sections[node])]
        if any(name.startswith(("target_frames", "outputs")) for name in given[TRANSFORMER]):
            nodes.append(TRANSFORMER)
    if not nodes:
        raise WrenchToolsError(
            f"there are no target_frames, no outputs, and no section for {' or '.join(NODES)}"
        )
    return {n: Settings.of(n, parameters.read(n, given[n])) for n in NODES if n in nodes}


def _check_spelling(name: str) -> None:
    """Refuse a near miss. A longer name, such as wrench_transformer_2, is another node's."""
    if any(node in name and not name.endswith(f"{node}s") for node in NODES):
        return
    if near := get_close_matches(name.lower()[:200], NODES, n=1, cutoff=0.88):
        raise WrenchToolsError(f"no node reads the section {name!r}. Did you mean {near[0]!r}?")


def _leaves(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, Mapping) and len(keys) < 12:
        for key, each in value.items():
            yield from _leaves(each, (*keys, str(key)))
    elif isinstance(value, np.ndarray | np.generic):
        yield keys, value.tolist()
    else:
        yield keys, fspath(value) if isinstance(value, PathLike) else value
