"""The JSON of `~/tool`. docs/changing_cell.md describes its keys."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np

from wrench_tools import files
from wrench_tools.config.parameters import TRANSFORMER
from wrench_tools.errors import WrenchToolsError
from wrench_tools.spatial import flat
from wrench_tools.tool.state import ZERO, Body, Drift, Offset, ToolState
from wrench_tools.tool.timeline import Entry

SCHEMA = 1


class ToolMessage(NamedTuple):
    """A node's topics and states. `entries` are the present one and the announced ones.

    `earlier` are the last states before them, for a reader who missed a message or started late.
    `node` is its full name, `kind` its executable, and `parameters` its `sensor_parameters`.
    """

    input: str
    outputs: Sequence[str]
    entries: Sequence[Entry]
    earlier: Sequence[Entry] = ()
    node: str = ""
    kind: str = TRANSFORMER
    parameters: Mapping[str, object] = {}

    @property
    def present(self) -> ToolState:
        return self.entries[0][1]

    @property
    def all_entries(self) -> list[Entry]:
        return [*self.earlier, *self.entries]

    def since(self, time: float) -> "ToolMessage":
        """Leave out the earlier states that have ended by this time."""
        pairs = pairwise([*self.earlier, self.entries[0]])
        return self._replace(earlier=[entry for entry, (end, _) in pairs if end > time])

    def news_after(self, last: "ToolMessage") -> "ToolMessage":
        """Leave out the earlier states that the last message has brought."""
        oldest = self.all_entries[0][0]
        differing = set(self.all_entries).symmetric_difference(last.all_entries)
        return self.since(min((start for start, _ in differing if start >= oldest), default=inf))

    def entries_for(self, topic: str) -> list[Entry]:
        """Return all states for a reader of this wrench topic, or none for another sensor."""
        entries = self.all_entries
        if topic in self.outputs:  # all is removed from that wrench, but the arm carries the part
            return [(start, ToolState(each.frame, part=each.part)) for start, each in entries]
        return entries if topic == self.input else []

    def to_json(self) -> str:
        present, *upcoming = (_entry_fields(*entry) for entry in self.entries)
        others = {"upcoming": upcoming, "earlier": [_entry_fields(*each) for each in self.earlier]}
        topics = {"input": self.input, "outputs": list(self.outputs)}
        node = {"node": self.node, "kind": self.kind, "parameters": self.parameters}
        return json.dumps({"schema": SCHEMA, **topics, **node, **present, **others})

    @classmethod
    def from_json(cls, text: str) -> "ToolMessage":
        try:
            data = json.loads(text)
            files.check_schema({"schema": data["schema"]}, SCHEMA)
            entries = [_entry(each) for each in (data, *data["upcoming"])]
            earlier = [_entry(each) for each in data.get("earlier", ())]
            _check_order([start for start, _ in earlier + entries])
            outputs = [str(each) for each in data["outputs"]]
            node, kind = str(data.get("node", "")), str(data.get("kind", TRANSFORMER))
            parameters = dict(data.get("parameters", {}))
            return cls(str(data["input"]), outputs, entries, earlier, node, kind, parameters)
        except KeyError as error:
            raise WrenchToolsError(f"the tool state lacks {error}") from error
        except (ValueError, TypeError, OverflowError, RecursionError, WrenchToolsError) as error:
            raise WrenchToolsError(f"the tool state cannot be read: {error}") from error


def _entry_fields(start: int, state: ToolState) -> dict[str, object]:
    drift = state.drift
    return {
        "stamp_ns": start,
        "frame": state.frame,
        "payload_file": state.file,
        "payload": state.payload and _body_fields(state.payload),
        "bias": state.bias,
        "part": state.part and _body_fields(state.part),
        "tare": state.tare,
        "tare_id": state.tare_id,
        "estimate_tare": state.estimate_tare,
        "drift": drift and {"stamps_ns": drift.times, "force_torque": drift.wrenches},
    }


def _entry(data: Any) -> Entry:
    drift = None
    if points := data["drift"]:
        pairs = list(zip(points["stamps_ns"], points["force_torque"], strict=True))
        drift = Drift(tuple(int(t) for t, _ in pairs), tuple(_six(each) for _, each in pairs))
        _check_order(drift.times)
    bias, tare = _six(data["bias"]), None if data["tare"] is None else _six(data["tare"])
    # A bag of version 0.2.0 has no tare_id. There, the zero itself tells one tare from another.
    zero = tuple(round(each, 6) for each in flat.add(bias, tare or ZERO))
    estimate_tare = data.get("estimate_tare")
    state = ToolState(
        str(data["frame"]),
        _body(data["payload"]),
        bias,
        str(data["payload_file"]),
        _body(data["part"]),
        tare,
        drift,
        int(data.get("tare_id", hash(zero))),
        estimate_tare and tuple(files.numbers("estimate_tare", estimate_tare, None)),
    )
    return int(data["stamp_ns"]), state


def _body_fields(body: Body) -> dict[str, object]:
    return {key: value for key, value in body._asdict().items() if value != ()}


def _body(data: Any) -> Body | None:
    if data is None:
        return None
    if (mass := files.number("mass", data["mass"])) < 0:
        raise ValueError("a mass is negative")
    com, inertia = files.numbers("com", data["com"]), files.numbers("inertia", data["inertia"], 9)
    guess = files.numbers("guess", data["guess"]) if "guess" in data else ()
    return Body(mass, tuple(com), tuple(inertia), tuple(guess))


def _six(value: object) -> Offset:
    return tuple(files.numbers("a wrench", value, 6))


def _check_order(stamps: Sequence[int]) -> None:
    if not stamps or (np.diff(np.array(stamps, np.int64)) <= 0).any():
        raise ValueError("its stamps must rise")
