"""The folder that `commission` writes. A cell.yaml that a person has changed is not replaced."""

import json
import shlex
from os import PathLike
from pathlib import Path
from typing import Any
from zlib import crc32

from wrench_tools import files
from wrench_tools.commissioning.live_tour import LiveTour
from wrench_tools.recordings.recording import Recording
from wrench_tools.spatial.payload import Payload


class CellFiles:
    """It refuses a bad folder at once, and so before a live tour has run in vain."""

    def __init__(
        self, folder: str | PathLike[str], tour: Recording | LiveTour, *, force: bool
    ) -> None:
        self._folder = files.expanded(folder).absolute()
        self._cell, self._tool = self._folder / "cell.yaml", self._folder / "tool.yaml"
        inputs = [*tour.files, tour.options.urdf_file]
        if self._folder.exists():
            cell_file = files.Kind("a file as `commission` wrote it", _is_unchanged)
            files.check_output(self._cell, inputs, cell_file, force=force)
            files.check_output(self._tool, inputs, files.PAYLOAD, force=force)
        else:
            files.check_output(self._folder, inputs, files.PAYLOAD, force=force)

    def write(self, shared: dict[str, Any], own: dict[str, Any], payload: Payload) -> str:
        """Take the parameters of both nodes and the transformer's own. Return the launch line."""
        sections = {
            "/**": {"ros__parameters": {**shared, "payload_file": str(self._tool)}},
            "/**/wrench_transformer": {"ros__parameters": own},
        }
        text = _yaml(sections).encode()
        self._folder.mkdir(exist_ok=True)
        with files.replacing(self._cell) as new:
            new.write_bytes(_header(text) + b"\n" + text)
            payload.save(self._tool)
        argument = shlex.quote(f"params_file:={self._cell}")
        return f"ros2 launch wrench_tools cell.launch.py {argument}"


def _yaml(values: dict[str, Any], indent: str = "") -> str:
    """All text is in quotes: ROS reads more words as truth values or numbers than PyYAML does."""
    return "".join(
        f"{indent}{name}:\n{_yaml(value, indent + '  ')}"
        if isinstance(value, dict)
        else f"{indent}{name}: {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in values.items()
    )


def _header(text: bytes) -> bytes:
    return b"# From `commission`, with the checksum %08x. You may edit this file." % crc32(text)


def _is_unchanged(file: Path) -> bool:
    with file.open("rb") as stream:
        header, _, text = stream.read(files.MAX_YAML_BYTES).partition(b"\n")
    return header == _header(text)
