"""The tool state: all that is taken away from a reading to leave the contact."""

from typing import NamedTuple

import numpy as np

from wrench_tools.spatial.payload import Payload


class Body(NamedTuple):
    """A mass, its centre in `frame`, and the nine numbers of its inertia about that centre."""

    frame: str
    mass: float
    com: tuple[float, ...]
    inertia: tuple[float, ...]


class Offset(NamedTuple):
    """A constant wrench in `frame`: force, then torque."""

    frame: str
    wrench: tuple[float, ...]


class ToolState(NamedTuple):
    """An immutable value that travels with each sample. `bias` is in the payload's frame."""

    payload: Body | None = None
    bias: tuple[float, ...] = (0.0,) * 6
    tare: Offset | None = None

    @classmethod
    def of(cls, payload: Payload | None) -> "ToolState":
        if payload is None:
            return cls()
        inertia = np.zeros(9) if payload.inertia is None else payload.inertia.ravel()
        body = Body(
            payload.frame, payload.mass, tuple(payload.com.tolist()), tuple(inertia.tolist())
        )
        return cls(body, tuple(payload.bias.as_vector("force_torque").tolist()))
