"""What the user can say about a recording that it does not say itself."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from wrench_tools.errors import WrenchToolsError, check_choice, listed, suggestion
from wrench_tools.files import number
from wrench_tools.recordings.units import COUNTS, NO_COUNTS, TIME_UNITS, factor_of, quantity_of
from wrench_tools.robot import urdf
from wrench_tools.spatial.arrays import checked
from wrench_tools.spatial.si import check_gravity

_TABLE_FLAGS = ("columns", "units", "angles", "time_unit", "rate")
FLAGS = ("topic", "frame", "base", "urdf", "gravity", *_TABLE_FLAGS)
_ORDERS = r"|rotvec|(moving|fixed)-(?!.?(.)\2)[xyz]{3}"
ANGLES = (
    "--angles moving-zyx (KUKA's A B C), moving-zyz (Doosan), fixed-xyz (roll pitch yaw), any "
    "other order in that form, or --angles rotvec for a rotation vector"
)


@dataclass(frozen=True)
class Options:
    topic: str = ""
    frame: str = ""
    base: str = ""
    urdf_file: str = ""
    description: urdf.Description | None = None
    columns: tuple[str, ...] = ()
    time_unit: str = ""
    gravity: tuple[float, ...] | None = None
    default_frame: str = ""  # of a table that names none
    default_topic: str = ""  # taken if the recording has it
    joints_suffice: bool = False
    ignores_wrenches: bool = False  # then the user does not have to choose among several
    units: tuple[str, ...] = ()  # of the columns that state none
    rate: float | None = None  # rows a second, in place of any time column
    angles: str = ""  # what three angles mean

    @property
    def stated_units(self) -> dict[str, float]:
        return {quantity_of(unit): factor_of(quantity_of(unit), unit) or 1 for unit in self.units}

    @property
    def is_at_flange(self) -> bool:
        """Tell whether the sensor's frame is the URDF's flange, under ROS-Industrial's names."""
        frame = self.frame or self.default_frame
        return self.description is not None and frame.endswith(("tool0", "flange"))

    def with_flags(self, **flags: Any) -> "Options":
        """Return these options, changed by the verbs' flags. A flag that is None is not given."""
        known = (*FLAGS, "xacro_args")
        if unknown := [name for name in flags if name not in known]:
            hint = suggestion(unknown[0], known)
            raise WrenchToolsError(f"there is no flag {unknown[0]!r}. {hint}")
        given = {name: value for name, value in flags.items() if value is not None}
        for name in {"topic", "frame", "base"} & given.keys():
            if not isinstance(given[name], str):
                raise WrenchToolsError(f"--{name} is {given[name]!r}; it must be a name")
            given[name] = given[name] if name == "topic" else given[name].lstrip("/")
        xacro_args = given.pop("xacro_args", None)
        if not isinstance(xacro_args, Mapping | None):
            raise WrenchToolsError("xacro_args must be a dict, such as {'name': 'ur5e'}")
        if path := given.pop("urdf", None):
            given |= {"urdf_file": str(path), "description": urdf.read_file(str(path), xacro_args)}
        if "columns" in given:
            given["columns"] = _words(given["columns"])
        if "units" in given:
            given["units"] = _checked_units(_words(given["units"]))
        if not re.fullmatch(_ORDERS, str(given.get("angles", ""))):
            raise WrenchToolsError(f"--angles is {given['angles']!r}. Give {ANGLES}")
        if "rate" in given:
            given["rate"] = number("--rate", given["rate"])
            if not 1e-3 <= given["rate"] <= 1e6:
                raise WrenchToolsError(
                    f"--rate is {given['rate']:g}; it is in Hz, from 0.001 to 1e6"
                )
        if given.get("time_unit"):
            check_choice("--time-unit", given["time_unit"], TIME_UNITS)
        if "gravity" in given:
            given["gravity"] = tuple(checked("--gravity", np.ravel(given["gravity"]), 3).tolist())
            check_gravity("--gravity", given["gravity"])
            if not any(given["gravity"]):
                raise WrenchToolsError("--gravity is 0 0 0, so the tool has no weight to measure")
        return replace(self, **given)

    def choose_topic(self, topics: Sequence[str], path: Path) -> str:
        wanted = self.topic or self.default_topic
        for topic in topics:
            if wanted and topic.strip("/") == wanted.strip("/"):
                return topic
        if self.topic:
            hint = suggestion(self.topic, topics)
            raise WrenchToolsError(f"{path} has no wrench topic {self.topic!r}. {hint}")
        if len(topics) > 1 and not self.ignores_wrenches:
            names = listed((topic or "/" for topic in topics), 50)
            raise WrenchToolsError(
                f"{path} has several wrench topics: {names}. Choose one with --topic"
            )
        return topics[0]


def _words(given: Any) -> tuple[str, ...]:
    """Split at commas and spaces. A single OLD=NEW stays whole, since OLD may hold spaces."""
    words: list[str] = []
    for text in map(str, np.ravel(given)):
        words += [text] if text.count("=") == 1 else text.replace(",", " ").split()
    return tuple(words)


def _checked_units(units: tuple[str, ...]) -> tuple[str, ...]:
    quantities = [
        "the wrench" if unit in (COUNTS, NO_COUNTS) else quantity_of(unit) for unit in units
    ]
    for unit, quantity in zip(units, quantities, strict=True):
        if not quantity:
            raise WrenchToolsError(f"--units: {unit!r} is unknown. Examples: lbf lbf*in mm deg")
        if quantities.count(quantity) > 1:
            raise WrenchToolsError(f"--units names more than one unit of {quantity}")
    return units
