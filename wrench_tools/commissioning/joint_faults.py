"""Joint values that are not the URDF's: in degrees, or coupled as in FANUC's logs."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from wrench_tools.frames.lineage import lineage
from wrench_tools.messages import JointState, Reading
from wrench_tools.recordings.source import Logged, Source
from wrench_tools.robot.urdf import Joint
from wrench_tools.sensor.parts import FITS, unexplained
from wrench_tools.spatial.arrays import Array
from wrench_tools.spatial.si import LARGEST_ANGLE

_TURNING = ("revolute", "continuous")
_FEWEST_ROWS, _MOST_ROWS = 6, 200


class Correction(NamedTuple):
    """A joint's true value is the sum of recorded values times `factors[joint]`, if it has any.

    `facts` tell the fault, as fields of the diagnosis.
    """

    factors: dict[str, dict[str, float]]
    facts: dict[str, Any]

    def applied(self, values: dict[str, Any]) -> dict[str, Any]:
        return values | {
            joint: sum(factor * values[name] for name, factor in terms.items())
            for joint, terms in self.factors.items()
            if terms.keys() <= values.keys()
        }


class Corrected(Source):
    def __init__(self, source: Source, correction: Correction) -> None:
        super().__init__(**{each.name: getattr(source, each.name) for each in fields(Source)})
        self._source, self._correction = source, correction
        # /tf that was made from wrong joints is wrong too, so the poses must come from the joints.
        self.has_moving_tf &= not (self.has_joints and self.description)

    def messages(self) -> Iterator[Logged]:
        for logged, message in self._source.messages():
            if isinstance(message, JointState):
                values = dict(zip(message.names, message.position, strict=False))
                message = message._replace(position=[*self._correction.applied(values).values()])
            yield logged, message


def find_correction(sources: Sequence[Source], frame: str) -> Correction | None:
    """Return a correction that is worth a second diagnosis. `frame` is the sensor's."""
    source = max(sources, key=lambda each: each.size)
    if not (source.has_joints and source.description):
        return None
    values, forces = _some_rows(source)
    above = source.description.joint_above
    turning = [joint.name for joint in above.values() if joint.kind in _TURNING]
    links = lineage({link: joint.parent for link, joint in above.items()}, frame)[:-1]
    chain = [above[link] for link in reversed(links)]
    moving = [each.name for each in chain if each.name in turning and each.name in values]
    if len(forces) >= _FEWEST_ROWS and len(moving) > 1:
        options = [_coupling(*pair, sign) for pair in pairwise(moving) for sign in (1, -1)]
        shares = [_unexplained(chain, each.applied(values), forces) for each in options]
        if min(shares) < min(2 * FITS, _unexplained(chain, values, forces) / 3):
            return options[int(np.argmin(shares))]
    if any(abs(values[name]).max() > LARGEST_ANGLE for name in turning if name in values):
        factors = {name: {name: np.pi / 180} for name in turning}
        return Correction(factors, {"joints_in_degrees": True})
    return None


def _coupling(before: str, joint: str, sign: int) -> Correction:
    held = f"{before} + {joint}" if sign > 0 else f"{joint} - {before}"
    words = (
        f"The joints are coupled: {joint} holds {held}. Make the publisher or the table give "
        f"{joint} alone, as the URDF defines it. The other findings hold after that"
    )
    return Correction({joint: {joint: 1, before: -sign}}, {"fault": words})


def _some_rows(source: Source) -> tuple[dict[str, Array], Array]:
    """Return each joint's latest values at some of the readings, and the forces of those."""
    latest: dict[str, float] = {}
    rows, forces, count = [], [], 0
    for _, message in source.messages():
        if isinstance(message, JointState):
            latest.update(zip(message.names, message.position, strict=False))
        elif isinstance(message, Reading) and latest:
            count += 1
            is_due = count % (1 + source.size // _MOST_ROWS) == 0
            if is_due and np.isfinite([*message.values[:3], *latest.values()]).all():
                rows.append(dict(latest))
                forces.append(message.values[:3])
    names = rows[-1] if rows else ()
    return {n: np.array([row.get(n, 0.0) for row in rows]) for n in names}, np.array(forces)


def _unexplained(chain: list[Joint], values: dict[str, Array], forces: Array) -> float:
    """Return the share of the forces that no weight explains, in any direction of gravity."""
    root_R_sensor = Rotation.identity(len(forces))
    for joint in chain:
        root_R_sensor *= Rotation.from_euler("xyz", joint.rpy)
        if joint.kind in _TURNING and joint.name in values:
            axis = np.divide(joint.axis, np.linalg.norm(joint.axis))
            root_R_sensor *= Rotation.from_rotvec(np.outer(values[joint.name], axis))
    return unexplained(root_R_sensor.inv().as_matrix(), forces)
