"""The demo's steps, and the made-up arm's world: a hand that pushes, a part, and a tray."""

from __future__ import annotations

import json
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from wrench_tools.spatial.arrays import Array

PART_MASS, PART_COM = 0.45, (0.03, 0.01, 0.17)  # the centre is in the sensor's frame
PART_WEIGHT = 9.81 * PART_MASS
PUSH_SECONDS = 6.0

_REACH = np.array([0.8, 0.25, -0.4, 0.9, -0.8, 1.2])
_RATES = 2 * np.pi / np.array([6.0, 6.0, 12.0, 6.0, 12.0, 8.0])
_TRAY_STIFFNESS = 500.0  # N/m
TRUTH_TOPIC = "demo_arm/truth"


class Step(str, Enum):
    """The steps of the demo and of the Gazebo tour, in their order."""

    START = "wait for the nodes"
    PUSH = "a hand pushes the tool"
    PICK = "pick up an unknown part"
    WEIGH = "weigh the part"
    WEIGH_TILTED = "tilt the part, and weigh it again"
    CARRY = "carry the part"
    TOUCH_DOWN = "lower the part until it touches"
    LET_GO = "let go"
    LEAVE = "move away"


def wandering(time: float) -> Array:
    """Return how far each joint is from its start, while the hand pushes."""
    swell: float = np.sin(np.pi * min(time / PUSH_SECONDS, 1)) ** 2
    return swell * _REACH * np.sin(_RATES * time)


def push_in_base(time: float) -> Array:
    """Return the force and the torque of the hand on the tcp: they swell, turn and fade."""
    strength: float = np.sin(2 * np.pi * min(time / PUSH_SECONDS, 1)) ** 2
    cos, sin = np.cos(np.pi * time / 4), np.sin(np.pi * time / 4)
    return strength * np.array([25 * cos, 25 * sin, -12.5, -sin, 0.5, 1.5 * cos])


def tray_force(height: float) -> float:
    """Return the tray's force on the part, at this height above the place where the part rests."""
    return max(PART_WEIGHT - _TRAY_STIFFNESS * height, 0.0)


class Truth(NamedTuple):
    """What really happened to the made-up arm at one stamp. Only the checker listens to it."""

    stamp: int
    step: Step
    position: Sequence[float]
    contact: Sequence[float]  # force and torque, in the base's axes and about the tcp
    is_part_known: bool  # if not, the nodes cannot tell the part's weight from a contact

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_json(cls, text: str) -> Truth:
        fields = json.loads(text)
        return cls(**{**fields, "step": Step(fields["step"])})
