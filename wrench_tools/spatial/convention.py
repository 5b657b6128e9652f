"""The facts that give six numbers their meaning."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from wrench_tools.errors import WrenchToolsError, check_choice, listed

if TYPE_CHECKING:
    from wrench_tools.spatial.vectors import Wrench

SCHEMA = 1
_POUND_FORCE = 4.4482216152605  # exact, as are the inch, the foot and standard gravity

SIGNS = {"on_robot": 1.0, "by_robot": -1.0}
FORCE_UNITS = {"N": 1.0, "kN": 1e3, "lbf": _POUND_FORCE, "kgf": 9.80665}
TORQUE_UNITS = {
    "N*m": 1.0,
    "N*mm": 1e-3,
    "lbf*in": _POUND_FORCE * 0.0254,
    "lbf*ft": _POUND_FORCE * 0.3048,
}
SI = {"force_unit": "N", "torque_unit": "N*m"}
CHOICES = {
    "sign": tuple(SIGNS),
    "force_unit": tuple(FORCE_UNITS),
    "torque_unit": tuple(TORQUE_UNITS),
    "weight": ("included", "removed", "tared"),
}
FRAME_FACTS = ("axes", "about", "acts_on")
FACTS = (*FRAME_FACTS, *CHOICES)


@dataclass(frozen=True)
class Convention:
    """A wrench's axes, point, link, sign, units and weight; see docs/conventions.md.

    `assumed` lists the facts that nobody declared.
    """

    axes: str
    about: str
    acts_on: str | None = None
    sign: str = "on_robot"
    force_unit: str = "N"
    torque_unit: str = "N*m"
    weight: str = "included"
    assumed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for fact in FRAME_FACTS:
            frame = getattr(self, fact)
            if isinstance(frame, str) and frame.lstrip("/"):
                object.__setattr__(self, fact, frame.lstrip("/"))
            elif not (frame is None and fact == "acts_on"):
                raise WrenchToolsError(f"{fact} must be a frame's name, not {frame!r}")
        for fact, choices in CHOICES.items():
            check_choice(fact, getattr(self, fact), choices)
        if not isinstance(self.assumed, list | tuple) or not all(
            isinstance(fact, str) for fact in self.assumed
        ):
            raise WrenchToolsError(f"assumed must be a list of names, not {self.assumed!r}")
        object.__setattr__(self, "assumed", tuple(self.assumed))

    @property
    def scales(self) -> tuple[float, float]:
        """The factors that take force and torque to N and N·m, on the robot."""
        sign = SIGNS[self.sign]
        return sign * FORCE_UNITS[self.force_unit], sign * TORQUE_UNITS[self.torque_unit]

    def to_si_on_robot(self, reading: Wrench) -> Wrench:
        """Convert units and sign. Axes and point stay as they are."""
        force, torque = self.scales
        return type(reading)(reading.force * force, reading.torque * torque)

    def from_si_on_robot(self, wrench: Wrench) -> Wrench:
        """Return what a sensor with this convention reads under the wrench."""
        force, torque = self.scales
        return type(wrench)(wrench.force / force, wrench.torque / torque)

    def to_json(self, **more: object) -> str:
        """Return the text of a `<topic>/convention` message, followed by any further keys."""
        return json.dumps({"schema": SCHEMA, **asdict(self), **more})

    @classmethod
    def from_json(cls, text: str) -> Convention:
        """Read a `<topic>/convention` message. Unknown keys are ignored."""
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise WrenchToolsError(f"a convention must be JSON: {error}") from error
        if not isinstance(data, dict):
            raise WrenchToolsError("a convention must be a JSON object")
        if data.get("schema") != SCHEMA:
            raise WrenchToolsError(
                f"the convention's schema is {data.get('schema')!r}; this version reads {SCHEMA}"
            )
        if missing := [fact for fact in FACTS if fact not in data and fact != "acts_on"]:
            raise WrenchToolsError(f"the convention lacks {listed(missing)}")
        return cls(**{key: data[key] for key in (*FACTS, "assumed") if key in data})


# The zeros of `on_fault`. To a controller they are zeros. Our readers know them by their sign.
WITHHELD = (-0.0,) * 6


def is_withheld(values: ArrayLike) -> Any:
    """Take one row or many, of a topic whose convention has `on_fault`."""
    return (np.equal(values, 0) & np.signbit(values)).all(axis=-1)
