"""What the user gives to `report`, besides the recording."""

from collections.abc import Mapping
from dataclasses import dataclass

from wrench_tools import files
from wrench_tools.commissioning.sensor import known_mass
from wrench_tools.config.parameter_file import ParameterLoader, read_nodes
from wrench_tools.config.settings import Nodes
from wrench_tools.recordings.options import Options
from wrench_tools.robot.urdf import MAX_BYTES


@dataclass(frozen=True)
class Request:
    """`nodes` are the settings from the file `config`, if there is one."""

    mass: float | None
    config: str
    nodes: Nodes | None
    payload_file: str
    ignore_tool: bool

    @property
    def files(self) -> list[str]:
        nodes = self.nodes.present if self.nodes else []
        named = [file for each in nodes for file in (each.payload_file, each.poses.arm_file)]
        return [self.config, self.payload_file, *named]


def read_request(
    options: Options, mass: float | None, config: str, payload_file: str, *, ignore_tool: bool
) -> Request:
    """`--payload` and `--gravity` stand over the parameter file, and over a bag's tool state."""
    flags: dict[str, object] = {"payload_file": payload_file} if payload_file else {}
    if options.gravity:
        flags |= {"gravity": list(options.gravity), "gravity_frame": options.base}
    nodes = _read_nodes(config, flags) if config else None
    return Request(known_mass(mass), config, nodes, payload_file, ignore_tool or bool(payload_file))


def _read_nodes(config: str, flags: Mapping[str, object]) -> Nodes:
    """The flags go in before the check: the file's own payload_file may be on another computer."""
    if flags:
        with files.naming(config):
            if isinstance(content := files.read_yaml(config, ParameterLoader, MAX_BYTES), dict):
                last_section = {"/flags/**": {"ros__parameters": flags}}
                return read_nodes(content | last_section)
    return read_nodes(config)
