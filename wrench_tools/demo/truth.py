"""What really happened to the made-up arm at one stamp. Only the checker listens to it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

from wrench_tools.demo.steps import Step

TOPIC = "demo_arm/truth"


class Truth(NamedTuple):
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
