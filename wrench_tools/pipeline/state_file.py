"""Keeping the tool state over a restart. docs/changing_cell.md describes the file."""

import json
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from math import dist
from pathlib import Path
from typing import Any

from wrench_tools import files
from wrench_tools.errors import Cause, WrenchToolsError
from wrench_tools.spatial import flat
from wrench_tools.spatial.payload import Payload
from wrench_tools.stages.base.cell import Cell
from wrench_tools.tool.state import LEVER, ZERO, ToolState
from wrench_tools.tool.text import ToolMessage
from wrench_tools.tool.timeline import Entry

SCHEMA = 1
_LEAST_DRIFT = 0.05  # N: a smaller change is not worth writing
_MOST_PARTS = 50
_BAD_CONTENT = (WrenchToolsError, ValueError, TypeError, LookupError, RecursionError)


class StateFile:
    """A thread writes the file, so that no sample waits for the disk.

    `latched_parts` names the latched messages of `held_part` that the state knows already.
    """

    def __init__(self, path: str, cell: Cell, topic: str = "") -> None:
        settings = cell.settings
        self.path, self._cell = Path(os.path.realpath(os.path.expanduser(path))), cell
        if settings.payload and self.path == files.expanded(settings.payload_file).resolve():
            raise WrenchToolsError(f"state_file is {path!r}, and would overwrite payload_file")
        self.latched_parts = deque[str](maxlen=_MOST_PARTS)
        self._configured, self._input_frame = cell.tool.state, ""
        self._sensor = {"topic": topic, **settings.input.declared, "scale": [*settings.input.scale]}
        if turn := settings.input.turn:
            self._sensor["turn"] = [*turn]
        if estimate := settings.estimate:
            self._sensor["estimate"] = [estimate.link, estimate.is_external, *estimate.effort_scale]
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._written = self._entries(), list[str]()

    def restore(self) -> str:
        """Take the saved state if it is this cell's. Return words that say which state holds."""
        try:
            words = self._restore(_read(self.path).get(self._cell.settings.full_name))
        except (OSError, *_BAD_CONTENT) as error:
            words = f"the configured state holds, because the file cannot be read: {error}"
        self._written = self._entries(), list(self.latched_parts)
        return f"{words} ({self.path})"

    def save(self) -> bool:
        """Start to write the state if it has changed, and tell whether it has."""
        cell, entries, (old_entries, old_parts) = self._cell, self._entries(), self._written
        if self._writing and self._writing.done():
            if error := self._writing.exception():
                cell.poses.notices[Cause.STATE_NOT_SAVED] = (
                    f"{error}. A restart will lose the tare, the part and the tool change. "
                    "Name another state_file"
                )
            self._writing = None
        parts = old_parts if cell.parts.has_work else list(self.latched_parts)
        if parts == old_parts and _are_alike(entries, old_entries):
            return False
        self._written = entries, parts
        self._input_frame = cell.input.convention.about if cell.has_wrenches else self._input_frame
        record = {
            "sensor": self._sensor,
            "input_frame": self._input_frame,
            "configured": _calibration(self._configured),
            "latched_parts": parts,
            "tool": json.loads(ToolMessage("", (), entries, kind=cell.settings.node).to_json()),
        }
        if self._writing:
            self._writing.cancel()  # so that at most one write waits
        self._writing = self._writer.submit(_write, self.path, cell.settings.full_name, record)
        return True

    def wait(self, seconds: float) -> bool:
        """Return whether the last write has ended within this time."""
        return not (self._writing and wait([self._writing], seconds).not_done)

    def _entries(self) -> list[Entry]:
        keeper = self._cell.tool
        return keeper.timeline.restarted(keeper.now)

    def _restore(self, record: Any) -> str:
        if record is None:
            return "the configured state holds, because none is saved"
        entries = ToolMessage.from_json(json.dumps(record["tool"])).entries
        saved, parts = entries[0][1], [str(each) for each in record["latched_parts"]]
        if record["sensor"] != self._sensor:
            return "the configured state holds, because the saved one is of another sensor"
        if _calibration(self._configured) not in (record["configured"], _calibration(saved)):
            return "the configured state holds, because payload_file has changed"
        if saved.payload and _calibration(saved) != _calibration(self._configured):
            with suppress(WrenchToolsError):  # that tool may have a new calibration, or no file
                new = ToolState.of(Payload.from_file(saved.file), saved.file)
                if _calibration(new) != _calibration(saved):
                    entries = [(t, s.with_tool(new, self._cell.poses.source)) for t, s in entries]
        self._input_frame = str(record["input_frame"])
        self._cell.tool.restore(entries, self._input_frame)
        self.latched_parts.extend(parts)
        return "the saved state holds, unless the first readings clearly say otherwise"


def _calibration(state: ToolState) -> list[object] | None:
    """What a payload file holds, wherever it lies."""
    body = state.payload
    return [state.frame, body.mass, *body.com, *body.inertia, *state.bias] if body else None


def _are_alike(new: list[Entry], old: list[Entry]) -> bool:
    """Tell whether only the drift differs, and by little."""
    if new == old:
        return True
    exact = [[(start, state._replace(drift=None)) for start, state in each] for each in (new, old)]
    drifts = [each[0][1].drift for each in (new, old)]
    scaled = [flat.scale(each.at(0) if each else ZERO, 1, 1 / LEVER) for each in drifts]
    return exact[0] == exact[1] and dist(*scaled) < _LEAST_DRIFT


def _read(path: Path) -> dict[str, object]:
    """Return each node's record."""
    if not path.is_file():
        return {}
    if path.stat().st_size > files.MAX_YAML_BYTES:
        raise WrenchToolsError("it is too large")
    data = json.loads(path.read_bytes())
    files.check_schema({"schema": data["schema"]}, SCHEMA)
    return dict(data["nodes"])


def _write(path: Path, node: str, record: object) -> None:
    """Several nodes may name one file, so they take turns."""
    import fcntl  # Windows has none, and the rest of the package needs none

    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # a network file system may have no locks
            fcntl.flock(folder, fcntl.LOCK_EX)
        try:
            nodes = _read(path)
        except _BAD_CONTENT:  # it may be a later version's, or a file of the user's
            nodes = {}
            path.replace(f"{path}.unreadable")
        with files.replacing(path) as new, new.open("w") as file:
            file.write(json.dumps({"schema": SCHEMA, "nodes": {**nodes, node: record}}))
            file.flush()
            os.fsync(file.fileno())
    finally:
        os.close(folder)
