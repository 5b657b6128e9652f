"""A ROS 2 parameter file, read without ROS."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from difflib import get_close_matches
from os import PathLike, fspath

import numpy as np
import yaml

from wrench_tools.config import parameters
from wrench_tools.config.namespaces import Topics, choose_namespace, reaches
from wrench_tools.config.parameters import NODES, STATICS, TRANSFORMER
from wrench_tools.config.settings import Nodes, Settings
from wrench_tools.errors import WrenchToolsError
from wrench_tools.files import LimitedComposer, naming, read_yaml
from wrench_tools.robot.urdf import MAX_BYTES

Config = str | PathLike[str] | Mapping[str, object]
_MOST_PARAMETERS, _MOST_SECTIONS = 10_000, 256
_MOST_DIGITS = 30


class _Pairs(list[tuple[object, object]]):
    """A mapping in which a key may stand twice. ROS reads both, as with two sections `/**`."""


class _Loader(LimitedComposer, yaml.SafeLoader):
    """Reads 1e-3 as a number and a date as text, and keeps a repeated key, as rcl does."""

    def construct_all_pairs(self, node: yaml.MappingNode) -> _Pairs:
        self.flatten_mapping(node)
        return _Pairs(self.construct_pairs(node, deep=True))

    def construct_short_int(self, node: yaml.ScalarNode) -> object:
        """Python can neither print a huge integer nor turn it into a float."""
        is_short = len(node.value) <= _MOST_DIGITS
        return self.construct_yaml_int(node) if is_short else self.construct_scalar(node)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_short_int)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.construct_all_pairs)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
    list("-+.0123456789"),
)


def read_nodes(
    config: Config,
    nodes: Sequence[str] = (),
    *,
    namespace: str | None = None,
    topics: Topics = list,
    overrides: Mapping[str, object] | None = None,
) -> Nodes:
    """Return the settings of these nodes; by default of each that has a section or an output.

    A mapping holds what the file would, or just the parameters, as for the section `/**`.
    `topics` is asked only if the namespace is in doubt. `overrides` replace the file's values.
    """
    if not isinstance(config, Mapping | str | PathLike):
        raise WrenchToolsError(f"config is {config!r}; give a parameter file, or a dict")
    with nullcontext() if isinstance(config, Mapping) else naming(fspath(config)):
        sections = _sections(_content(config))
        namespace = choose_namespace(sections, nodes or NODES, namespace, topics)
        given = {node: dict[str, object]() for node in NODES}
        wanted = set(nodes)
        for section, values in sections.items():  # a later one wins, however general it is
            for node in (node for node in NODES if reaches(section, namespace, node)):
                given[node] |= {**values, **(overrides or {})}
                if not nodes and node in section.split("/"):
                    wanted.add(node)
        has_outputs = any(n.startswith(("target_frames", "outputs")) for n in given[TRANSFORMER])
        if has_outputs and not nodes:
            wanted.add(TRANSFORMER)
        if not wanted:
            raise WrenchToolsError(
                f"there are no target_frames, no outputs, and no section for {' or '.join(NODES)}"
                + ("" if namespace == "/" else f" in the namespace {namespace!r}")
            )
        if STATICS in wanted and "arm_file" in given[STATICS]:  # one arm has one gravity
            given[TRANSFORMER].setdefault("arm_file", given[STATICS]["arm_file"])
        found = {n: Settings.of(n, parameters.read(n, given[n])) for n in NODES if n in wanted}
    return Nodes(found.get(TRANSFORMER), found.get(STATICS))


def dotted(parameters: Mapping[str, object]) -> dict[str, object]:
    """Return nested parameters by their dotted names."""
    return {".".join(keys): value for keys, value in _leaves(parameters, ())}


def _content(config: Config) -> object:
    if not isinstance(config, Mapping):
        return read_yaml(fspath(config), _Loader, MAX_BYTES)
    empty = {"ros__parameters": {"use_sim_time": False}}  # a file cannot hold an empty section
    content = {
        k: empty if isinstance(v, Mapping) and v == {"ros__parameters": {}} else v
        for k, v in config.items()
    }
    has_sections = any("ros__parameters" in keys for keys, _ in _leaves(content, ()))
    return content if has_sections else {"/**": {"ros__parameters": content}}


def _sections(content: object) -> dict[str, dict[str, object]]:
    """Return each section's parameters. A repeated section keeps its first place, as in rcl."""
    sections: dict[str, dict[str, object]] = {}
    for count, (keys, value) in enumerate(_leaves(content, ()), 1):
        if "ros__parameters" not in keys[1:-1]:
            raise WrenchToolsError(
                f"{'.'.join(keys) or 'the content'} must stand under a node's name and "
                "'ros__parameters:'"
            )
        if value is None:
            raise WrenchToolsError(f"{keys[-1]!r} has no value, which ROS refuses")
        if isinstance(value, list) and any(isinstance(each, list | tuple) for each in value):
            raise WrenchToolsError(f"{keys[-1]!r} is a nested list, which ROS refuses")
        split = keys.index("ros__parameters")
        section = "/".join(key.rstrip("/") for key in keys[:split])
        _check_spelling(section.rpartition("/")[2])
        sections.setdefault(section, {})[".".join(keys[split + 1 :])] = value
        if count > _MOST_PARAMETERS or len(sections) > _MOST_SECTIONS:
            raise WrenchToolsError(
                f"the limits are {_MOST_PARAMETERS:,} parameters and {_MOST_SECTIONS} sections"
            )
    return sections


def _check_spelling(name: str) -> None:
    """Refuse a near miss. A longer name, such as wrench_transformer_2, is another node's."""
    if any(node in name and not name.endswith(f"{node}s") for node in NODES):
        return
    if near := get_close_matches(name.lower()[:200], NODES, n=1, cutoff=0.88):
        raise WrenchToolsError(f"no node reads the section {name!r}. Did you mean {near[0]!r}?")


def _leaves(value: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], object]]:
    if isinstance(value, Mapping | _Pairs) and len(keys) < 12:
        for key, each in value.items() if isinstance(value, Mapping) else value:
            yield from _leaves(each, (*keys, str(key)))
    elif isinstance(value, np.ndarray | np.generic):
        yield keys, value.tolist()
    else:
        yield keys, fspath(value) if isinstance(value, PathLike) else value
